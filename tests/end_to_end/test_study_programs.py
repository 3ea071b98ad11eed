"""Every version in the studies is right at awkward sizes, and the top of each ladder is free of races."""

import struct

import pytest


def run_study(warpwhy, source, arguments, *options):
    return warpwhy.run("--on=sim", "--fail-on=error", *options, f"studies/{source}", "--", *arguments.split())


@pytest.mark.parametrize(
    ("source", "arguments", "versions"),
    [
        ("allocation/first_call.cu", "--apart", 1),
        ("allocation/rounds.cu", "--kib 3 --rounds 2 --runs 0", 4),
        ("peak-flops/peak.cu", "--blocks 2 --block 33 --rounds 2 --runs 0", 8),
        ("peak-flops/peak.cu", "--double --blocks 1 --block 32 --rounds 1 --runs 0", 8),
        ("stencil/solver.cu", "--size 1 --sweeps 7 --runs 0", 12),
        ("stencil/solver.cu", "--size 64 --sweeps 1 --runs 0", 12),
        ("stencil/solver.cu", "--size 107 --sweeps 7 --runs 0", 12),
        ("stencil/solver.cu", "--double --size 111 --sweeps 5 --runs 0", 12),
        ("stencil/volume.cu", "--size 9 --runs 0", 6),
        ("divergence/matmul.cu", "--size 1 --runs 0", 4),
        ("divergence/matmul.cu", "--size 132 --rows 131 --depth 24 --runs 0", 4),
        ("divergence/matmul.cu", "--size 132 --rows 131 --depth 48 --runs 0", 4),
        ("divergence/matmul.cu", "--size 131 --rows 3 --depth 17 --runs 0", 4),
        ("divergence/matmul.cu", "--size 1100 --rows 1000 --depth 32 --versions pipelined --runs 0", 1),
        ("divergence/matmul.cu", "--size 1101 --rows 1000 --depth 19 --versions pipelined --runs 0", 1),
        ("divergence/reduce.cu", "--size 1 --offset 1 --runs 0", 6),
        ("divergence/reduce.cu", "--size 70000 --offset 3 --runs 1", 6),
    ],
)
def test_every_version_agrees_with_the_cpu(warpwhy, source, arguments, versions):
    result = run_study(warpwhy, source, arguments)
    assert (result.status, result.stdout.count("agrees with the CPU")) == (0, versions), result.stdout + result.stderr


@pytest.mark.parametrize("gpu", ["t4", "h100"])
@pytest.mark.parametrize("depth", [48, 41])
def test_the_pipelined_product_is_right_with_shallow_and_deep_slabs(warpwhy, gpu, depth):
    arguments = f"--size 132 --depth {depth} --versions pipelined --runs 0"
    result = run_study(warpwhy, "divergence/matmul.cu", arguments, f"--gpu={gpu}", "--check=races")
    assert (result.status, result.stdout.count("agrees with the CPU")) == (0, 1), result.stdout + result.stderr


@pytest.mark.parametrize("graph", ["--rmat 9", "--grid 9", "--random 1"])
@pytest.mark.parametrize("block", [7, 32, 1024])
def test_the_correct_searches_give_the_same_depths_for_any_block_size(warpwhy, graph, block):
    result = run_study(warpwhy, "bfs/bfs.cu", f"{graph} --block {block} --versions two-phase,queue,direction --runs 0")
    assert (result.status, result.stdout.count("agrees with the CPU")) == (0, 3), result.stdout + result.stderr


@pytest.mark.parametrize(
    ("source", "arguments", "kernel"),
    [
        ("allocation/rounds.cu", "--versions pool --kib 4 --rounds 2", "use_scratch"),
        ("peak-flops/peak.cu", "--versions 8-chains --blocks 2 --rounds 1", "multiply_add"),
        ("stencil/solver.cu", "--size 107 --sweeps 6 --versions several-sweeps", "sweep_fused"),
        ("stencil/solver.cu", "--size 40 --sweeps 1", "sweep_shared"),
        ("bfs/bfs.cu", "--versions direction --rmat 10", "step_bottom_up"),
        ("divergence/matmul.cu", "--versions pipelined --size 132 --depth 48", "product_pipelined"),
        ("divergence/reduce.cu", "--versions vectors --size 40000", "sum_vectors"),
    ],
)
def test_has_no_race(warpwhy, source, arguments, kernel):
    result = run_study(warpwhy, source, f"{arguments} --runs 0", "--check=races")
    assert (result.status, result.findings("data-race")) == (0, []), result.stderr
    assert any(kernel in launch["kernel"] for launch in result.saved["launches"])


def test_the_racy_search_has_a_race_and_skips_vertices_in_smaller_blocks(warpwhy):
    result = run_study(warpwhy, "bfs/bfs.cu", "--versions racy --grid 20 --block 128 --runs 0", "--check=races")
    assert "error" in [finding["severity"] for finding in result.findings("data-race")]
    assert "DIFFERS from the CPU" in result.stdout


@pytest.mark.parametrize("precision", ["", "--double"])
def test_the_solver_converges_to_the_analytic_solution_at_second_order(warpwhy, precision):
    errors = []
    for size in (15, 31):
        result = run_study(warpwhy, "stencil/solver.cu", f"--size {size} {precision}")
        assert result.status == 0, result.stdout + result.stderr
        errors.append(float(result.stdout.split("error ")[1].split(":")[0]))
    assert errors[0] / errors[1] == pytest.approx(4, rel=0.05)


def test_the_solver_draws_its_field(warpwhy, tmp_path):
    assert run_study(warpwhy, "stencil/solver.cu", f"--size 15 --picture {tmp_path}/field.bmp").status == 0
    picture = (tmp_path / "field.bmp").read_bytes()
    assert struct.unpack_from("<2sI12xii", picture) == (b"BM", len(picture), 17, 17)
    crest, trough = (picture[54 + 52 * y + 3 * 8 :][:3] for y in (4, 12))
    assert crest[2] == trough[0] == 255 > max(crest[0], trough[2])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--size 0", "--size takes a whole number from 1 to 32000, not '0'"),
        ("--size", "--size needs a value"),
        ("--sise 3", "unknown flag '--sise'"),
        ("--versions global,fast", "there is no version 'fast'; there are global,"),
        ("--size 8 --tolerance 1e-30", "rounding does not let it reach"),
        ("--size 2 --picture /no/folder/field.bmp", "cannot write /no/folder/field.bmp"),
    ],
)
def test_a_wrong_flag_is_named(warpwhy, arguments, message):
    result = run_study(warpwhy, "stencil/solver.cu", arguments)
    assert result.status == 2
    assert message in result.stderr
