"""`--on gpu`. All but the first need a real GPU: `make test-gpu` runs them."""

import os
import shlex
import subprocess
import sys
from importlib.util import find_spec

import pytest
from harness import PROGRAMS, SUBJECTS, count_gpus, flags_of, line_of, nvcc

TRACED = SUBJECTS / "traced.cu"
VARIANTS = SUBJECTS / "variants.cu"
needs_gpu = pytest.mark.skipif(count_gpus() == 0, reason="this machine has no NVIDIA GPU with a driver")


@pytest.fixture
def traced(warpwhy):
    del warpwhy.environment["CUDA_VISIBLE_DEVICES"]
    warpwhy.environment.update(os.environ, TMPDIR=str(warpwhy.temporary))
    return lambda *parts, options=(), program=TRACED: warpwhy.run("--on", "gpu", *options, program, "--", *parts)


def payer_of_context(saved):
    (context,) = [overhead for overhead in saved["overheads"] if overhead["kind"] == "context"]
    origin = saved["call_origins"][context["origin"]]
    return origin["name"], saved["host_sites"][origin["host_site"]]["lines"][0]["line"]


def test_an_option_for_the_simulator_is_refused(warpwhy):
    warpwhy.run("--on", "gpu", "--check", "races", TRACED).assert_refused("--check races works only on the simulator")


@needs_gpu
@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.stem)
def test_a_program_that_checks_itself_passes_when_traced(traced, program):
    result = traced(options=[f"--nvcc-flags={shlex.join(flags_of(program))}"], program=program)
    assert (result.status, result.saved["backend"]) == (0, "gpu"), result.stdout + result.stderr


@needs_gpu
@pytest.mark.usefixtures("traced")
def test_fix_measures_its_gains(warpwhy):
    result = warpwhy("fix", "--on", "gpu", "--json", warpwhy.saved_file, SUBJECTS / "fixable.cu", "--", "plain")
    (trial,) = [trial for trial in result.saved["trials"] if trial["kind"] == "accumulator"]
    assert (trial["verdict"], trial["time_source"]) == ("kept", "measured")


@needs_gpu
def test_a_replay_makes_the_checks_that_it_can(traced):
    result = traced("only-those-that-end", program=SUBJECTS / "values.cu")
    launches = result.saved["launches"]
    errors = [finding for finding in result.saved["findings"] if finding["severity"] == "error"]
    accused = {launches[position]["kernel"] for error in errors for position in error["launches"]}
    assert {"unset_shared_edge", "unset_local", "mask_sum_of_absent_lanes"} <= accused
    assert not [kernel for kernel in accused if kernel.startswith("clean_")]
    assert "uninitialised global memory" in " ".join(result.stderr.rpartition("Not checked:")[2].split())


@needs_gpu
def test_the_call_that_creates_the_context_is_named(traced):
    assert payer_of_context(traced("host").saved) == ("cudaMalloc", line_of(TRACED, "cudaMalloc(&data, host"))
    assert payer_of_context(traced("set-device", "host").saved) == ("cudaSetDevice", line_of(TRACED, "set-device"))


@needs_gpu
def test_launches_have_their_own_line_and_events_leave_the_replay_out(traced):
    result = traced("host")
    (launch,) = result.saved["launches"]
    assert launch["time_source"] == "measured"
    assert result.saved["host_sites"][launch["host_site"]]["lines"][0]["line"] == line_of(TRACED, "200'000")
    assert float(result.stdout.split()[0]) * 1e6 == pytest.approx(
        result.saved["timed_spans"][0]["elapsed_ns"], rel=1e-3
    )
    assert [error["line"] for error in result.findings("unchecked-error")] == [line_of(TRACED, "4096")]


@needs_gpu
def test_a_replay_reads_every_kind_of_memory_and_changes_none(traced, tmp_path):
    nvcc("-arch=sm_75", "-lineinfo", TRACED, "-o", tmp_path / "static")
    result = traced("memories", program=tmp_path / "static")
    assert result.stdout == "1 1 1 3\n"
    sectors = [launch["metrics"]["global_store_sectors"] for launch in result.saved["launches"]]
    assert sectors == [blocks * 256 + 1 for blocks in (2048, 8, 4)]


@needs_gpu
def test_a_large_grid_is_sampled_and_scaled(traced):
    result = traced("large")
    (launch,) = result.saved["launches"]
    assert 0 < launch["sampled_blocks"] < 1 << 20
    assert launch["metrics"]["global_store_sectors"] == pytest.approx(32 << 20, rel=0.01)
    assert "scaled up from a sample" in " ".join(result.stderr.split())


@needs_gpu
def test_a_capture_is_left_alone(traced):
    result = traced("graph")
    assert result.stdout == "cudaSuccess\n"
    assert [launch["grid"][0] for launch in result.saved["launches"]] == [8, 16]


@needs_gpu
def test_a_graphs_kernels_are_replayed_on_what_its_earlier_nodes_write(traced):
    result = traced("steps")
    assert (result.stdout, result.findings("out-of-bounds")) == ("cudaSuccess\n", [])
    gathers = [launch for launch in result.saved["launches"] if launch["kernel"] == "gather"]
    assert [launch["metrics"]["global_store_sectors"] for launch in gathers] == [4, 8, 4, 8, 16, 32]
    assert [copy["bytes"] for copy in result.saved["transfers"]].count(128) == 2 + 3 * 3


@needs_gpu
def test_a_node_that_cannot_be_replayed_brings_no_false_finding(traced):
    result = traced("host-node")
    assert (result.stdout, result.findings("out-of-bounds")) == ("cudaSuccess\n", [])
    assert any("node of its graph" in remark["text"] for remark in result.saved["remarks"])


@needs_gpu
def test_stop_after_counts_a_graphs_kernels_and_lets_it_finish(traced):
    for options, launches in ((["--stop-after", 3], 4), (["--stop-after", 3, "--kernel", "gather"], 4)):
        saved = traced("steps", options=options).saved
        assert (saved["ending"], len(saved["launches"])) == ("stopped", launches)


@needs_gpu
def test_page_faults_are_on_the_timeline_with_their_launch(traced):
    result = traced("faults")
    moved = [(copy["kind"], copy["bytes"]) for copy in result.saved["transfers"] if copy["bytes"] > 4]
    there_and_back = [("faults_to_device", 4 << 20), ("faults_to_host", 4 << 20)]
    assert moved == [*there_and_back * 3, ("prefetch_to_device", 4 << 20)]
    # The first launch is replayed, and must still have its faults.
    faults = [copy for copy in result.saved["transfers"] if copy["kind"] == "faults_to_device"]
    for copy, launch in zip(faults, result.saved["launches"], strict=False):
        assert launch["start_ns"] <= copy["start_ns"] <= launch["start_ns"] + launch["time_ns"]
        assert result.saved["host_sites"][copy["host_site"]]["lines"][0]["line"] == line_of(TRACED, "It faults")


@needs_gpu
def test_a_peer_copy_is_on_the_timeline(traced):
    assert {copy["bytes"] for copy in traced("peer").saved["transfers"]} == {1 << 20}


@needs_gpu
def test_a_crash_loses_no_launch_and_an_overrun_is_found(traced):
    result = traced("overrun", "abort")
    assert (result.status, len(result.saved["launches"])) == (134, 1)
    assert [finding["line"] for finding in result.findings("out-of-bounds")] == [line_of(TRACED, "void overrun")]


@needs_gpu
def test_stop_after_ends_the_program(traced):
    result = traced("launches", 100, 0, options=["--stop-after", 3, "--replays", 0])
    assert (result.status, result.saved["ending"], len(result.saved["launches"])) == (0, "stopped", 3)


@needs_gpu
def test_a_wrong_cupti_is_refused_or_passed_over_aloud(traced, warpwhy):
    warpwhy.environment["WARPWHY_CUPTI"] = "/no/such/libcupti.so"
    traced("host").assert_refused("cannot be loaded", "pip install")
    result = warpwhy.run(TRACED, "--", "memories")
    assert result.saved["backend"] == "sim"
    assert "using the simulator" in result.stderr


@needs_gpu
def test_a_cupti_of_cuda_11_is_refused(traced, warpwhy, tmp_path):
    (tmp_path / "old.c").write_text("int cuptiGetVersion(unsigned* version) { *version = 17; return 0; }")
    subprocess.run(["gcc", "-shared", "-fPIC", tmp_path / "old.c", "-o", tmp_path / "libcupti.so"], check=True)
    warpwhy.environment["WARPWHY_CUPTI"] = str(tmp_path / "libcupti.so")
    traced("host").assert_refused("is older than CUDA 12", "pip install")


@needs_gpu
def test_child_processes_are_traced(traced, tmp_path):
    nvcc("-arch=sm_75", "-lineinfo", TRACED, "-o", tmp_path / "static")
    result = traced("-c", '"$0" memories && "$0" memories', tmp_path / "static", program="sh")
    assert result.stdout == "1 1 1 3\n" * 2
    assert [launch["process"] for launch in result.saved["launches"]] == [0, 0, 0, 1, 1, 1]


@needs_gpu
@pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed")
def test_a_pytorch_script_is_traced_and_keeps_its_result(traced):
    script = SUBJECTS / "training.py"
    result = traced(script, program=sys.executable)
    assert result.stdout == subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout
    assert len(result.saved["launches"]) > 50
    assert {launch["time_source"] for launch in result.saved["launches"]} == {"measured"}
    assert [span["name"] for span in result.saved["ranges"]].count("step") == 5
    assert any("no PTX" in remark["text"] for remark in result.saved["remarks"])


@needs_gpu
@pytest.mark.skipif(not (find_spec("torch") and find_spec("triton")), reason="Triton is not installed")
def test_a_triton_kernel_is_explained_by_its_python_lines(traced):
    script = SUBJECTS / "triton_gather.py"
    result = traced(script, program=sys.executable)
    assert result.stdout == "1048576.0\n"
    (finding,) = result.findings("uncoalesced-access")
    assert (finding["file"], finding["line"]) == (str(script), line_of(script, "tl.load"))


@needs_gpu
@pytest.mark.usefixtures("traced")
def test_compare_gives_measured_times_with_their_spread(warpwhy):
    words = ["compare", "--on", "gpu", "--json", warpwhy.saved_file, VARIANTS, "--flags-a=-G", "--", "total"]
    saved = warpwhy(*words).saved
    assert saved["faster"] == 1
    assert [side["time_source"] for side in saved["sides"]] == ["measured"] * 2
    assert all(side["spread_ns"] is not None for side in saved["sides"])


@needs_gpu
@pytest.mark.usefixtures("traced")
def test_two_kernels_of_one_program_are_compared(warpwhy):
    words = ["compare", "--on", "gpu", "--json", warpwhy.saved_file, VARIANTS, "smooth", "smooth_tiled", "--", "smooth"]
    saved = warpwhy(*words).saved
    assert (saved["same_result"], saved["sides"][0]["time_source"]) == (True, "measured")


@needs_gpu
@pytest.mark.usefixtures("traced")
def test_a_sweep_measures_each_point_and_compares_its_results(warpwhy):
    words = ["sweep", "--on", "gpu", "--json", warpwhy.saved_file, "--fresh", "-D", "BLOCK=64,256", VARIANTS]
    points = warpwhy(*words, "--", "scale").saved["points"]
    assert [(point["time_source"], point["same_result"]) for point in points] == [("measured", True)] * 2
