"""Programs for old versions of CUDA: --legacy, and the hints without it."""

import pytest
from harness import SUBJECTS, line_of

OLD_PROGRAM = SUBJECTS / "legacy/old_program.cu"
OLD_HELPER = SUBJECTS / "legacy/old_helper.c"


def test_an_old_program_compiles_unchanged_and_gives_its_results(warpwhy, tmp_path):
    flags = "--nvcc-flags=-arch sm_13 -lcutil_x86_64"
    result = warpwhy.run("--legacy", flags, OLD_PROGRAM, OLD_HELPER, "--", tmp_path / "data", "--size=12", "-quiet")
    assert result.stdout.splitlines() == [
        "size 12 quiet 1 loud 0",
        "sum 496 neighbours 12 votes 10 odd aaaaaaaa total 16 count 32",
        "clock 1980000 1980000 overlap 1 SMs 132",
        "timer 1",
        "vectors 0 0 5 length 5",
        "file 3 same 1 near 1 far 0",
    ]
    assert "`-arch sm_13` is replaced by -arch=sm_90" in result.stderr
    # Its last call is wrong, and cutil's check ends it there.
    assert result.status == 1
    assert f"old_program.cu:{line_of(OLD_PROGRAM, 'cudaFree(')}: cudaFree(strided): invalid argument" in result.stderr
    # What our headers do is charged to the user's lines.
    assert {line["file"] for line in result.saved["kernels"][0]["lines"]} == {str(OLD_PROGRAM)}


@pytest.mark.parametrize(
    ("source", "hints"),
    [
        ("#include <cutil_inline.h>\n", ["Add --legacy", "cutil"]),
        ("__global__ void k(int* p) { *p = __any(*p); }\n", ["Add --legacy", "without _sync"]),
        (
            "int main() { cudaDeviceProp p; cudaThreadSynchronize(); return p.clockRate; }\n",
            ["Add --legacy", "the cudaThread calls", "fields of cudaDeviceProp"],
        ),
        ("texture<float, 1> table;\n", ["removed texture references", "cudaCreateTextureObject"]),
    ],
    ids=["cutil", "vote", "removed", "texture"],
)
def test_a_failed_compile_says_what_would_help(warpwhy, tmp_path, source, hints):
    (tmp_path / "old.cu").write_text(source)
    warpwhy.run(tmp_path / "old.cu").assert_refused(*hints)
