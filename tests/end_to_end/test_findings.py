"""Each rule, from source file to report."""

import pytest
from harness import SUBJECTS, line_of

PATTERNS = SUBJECTS / "patterns.cu"
FILL = "out[thread_index()] = 1;"


def instructions_per_block(result):
    (launch,) = result.saved["launches"]
    return launch["metrics"]["thread_instructions"] / launch["grid"][0]


def loud(result):
    return [finding["rule"] for finding in result.saved["findings"] if finding["severity"] != "note"]


@pytest.mark.parametrize(
    ("mode", "rule", "severity", "text"),
    [
        ("strided", "uncoalesced-access", "warning", "in[i * stride % kCount]"),
        ("unpadded", "bank-conflict", "warning", "sum += tile[lane][column]"),
        ("split-lanes", "divergence", "warning", "if (threadIdx.x / group % 2 == 0)"),
        ("much-shared", "low-occupancy", "warning", "void stage("),
        ("past-the-end", "out-of-bounds", "error", FILL),
        ("odd-address", "misaligned-access", "error", FILL),
        ("freed", "use-after-free", "error", FILL),
        ("ignored-error", "unchecked-error", "error", "<<<1, 4096>>>"),
    ],
)
def test_a_rule_points_at_its_line(warpwhy, mode, rule, severity, text):
    result = warpwhy.run(PATTERNS, "--", mode)
    assert result.status == 0, result.stderr
    (finding,) = result.findings(rule)
    assert (finding["severity"], finding["file"], finding["line"]) == (severity, str(PATTERNS), line_of(PATTERNS, text))
    assert finding["fix"]
    assert rule in result.stderr
    assert text in result.stderr


@pytest.mark.parametrize("mode", ["contiguous", "padded", "split-warps", "little-shared", "in-bounds"])
def test_the_fixed_version_is_quiet(warpwhy, mode):
    result = warpwhy.run("--fail-on=warning", PATTERNS, "--", mode)
    assert (result.status, loud(result)) == (0, [])


def test_a_checked_error_is_no_finding(warpwhy):
    result = warpwhy.run(PATTERNS, "--", "checked-error")
    assert (result.status, loud(result)) == (0, [])


def test_a_debug_build_is_named_and_still_right(warpwhy):
    result = warpwhy.run("--nvcc-flags=-G", SUBJECTS / "tiled_product.cu")
    assert result.status == 0, result.stderr
    assert "debug-build" in loud(result)
    assert "nvcc warning" not in result.stderr


@pytest.mark.parametrize(
    ("mode", "error"),
    [
        ("past-the-end", "cudaSuccess"),
        ("null", "cudaErrorIllegalAddress"),
        ("odd-address", "cudaErrorMisalignedAddress"),
    ],
)
def test_after_a_bad_access_the_launch_finishes_and_the_program_gets_a_cards_answer(warpwhy, mode, error):
    result = warpwhy.run(PATTERNS, "--", mode)
    assert result.stdout == f"{error}\n"
    assert instructions_per_block(result) == instructions_per_block(warpwhy.run(PATTERNS, "--", "in-bounds"))


def test_a_bad_access_names_the_host_lines_of_its_allocation(warpwhy):
    report = warpwhy.run(PATTERNS, "--", "freed").stderr
    assert "cudaMalloc(&out" in report
    assert "cudaFree(out)" in report


@pytest.mark.parametrize("flags", ["", "-O2"])
def test_a_launch_is_placed_where_it_is_written_and_not_at_the_kernel(warpwhy, flags):
    source = SUBJECTS / "launch_sites.cu"
    findings = warpwhy.run(f"--nvcc-flags={flags}", source).findings("unchecked-error")
    launches = [number for number, line in enumerate(source.read_text().splitlines(), 1) if "<<<" in line]
    assert sorted(finding["line"] for finding in findings) == launches


@pytest.mark.parametrize(
    ("mode", "level", "status"),
    [("strided", "error", 0), ("strided", "warning", 123), ("freed", "error", 123), ("freed", "warning", 123)],
)
def test_fail_on_in_run_and_in_report(warpwhy, mode, level, status):
    assert warpwhy.run("--fail-on", level, PATTERNS, "--", mode).status == status
    assert warpwhy("report", "--fail-on", level, warpwhy.saved_file).status == status


@pytest.mark.parametrize("mode", ["strided", "unpadded", "split-lanes", "past-the-end"])
def test_the_number_of_jobs_changes_nothing(warpwhy, mode):
    one, *others = (warpwhy.run("--jobs", jobs, PATTERNS, "--", mode) for jobs in (1, 2, 5))
    assert one.saved["findings"]
    assert others == [one, one]


def test_the_bounds_check_of_a_tiled_product_splits_350_of_2744_branches(warpwhy):
    source = SUBJECTS / "tiled_product.cu"
    result = warpwhy.run(source)
    assert result.status == 0, result.stderr
    (kernel,) = result.saved["kernels"]
    (metrics,) = [line["metrics"] for line in kernel["lines"] if line["line"] == line_of(source, "left[ty][tx] =")]
    assert (metrics["divergent_branches"], metrics["branch_executions"]) == (350, 2744)
