"""The floor, the report's opening, and advice that would be wrong. Each rule's own example is on its page."""

import re

import pytest
from harness import SUBJECTS, line_of

SOURCE = SUBJECTS / "advice.cu"


def run(warpwhy, way, *options):
    result = warpwhy.run(*options, SOURCE, "--", way)
    assert result.status == 0, result.stderr
    return result


@pytest.mark.parametrize(
    ("way", "rule"),
    [
        ("look-up", "low-reuse"),
        ("shifted-passes", "low-reuse"),
        ("chase", "few-loads-in-flight"),
        ("roots", "few-loads-in-flight"),
        ("angles", "slow-math"),
        ("heartbeat", "global-accumulator"),
        ("stencil", "fusable-kernels"),
        ("tiled-filter", "needless-shared-memory"),
        ("many-values", "low-occupancy"),
        ("windows", "load-imbalance"),
        ("chosen", "tensor-cores-unused"),
        ("timed-waits", "needless-sync"),
        ("host-changes", "round-trip"),
        ("reset", "round-trip"),
    ],
)
def test_advice_that_would_do_harm_is_not_given(warpwhy, way, rule):
    result = run(warpwhy, way)
    assert result.saved["launches"]
    assert result.findings(rule) == []


def test_the_floor_counts_each_byte_once(warpwhy):
    result = run(warpwhy, "copy", "--cache-control", "all")
    (launch,) = result.saved["launches"]
    assert result.saved["executions"][0]["least_work"]["distinct_bytes"] == pytest.approx(12 << 20, rel=0.03)
    assert launch["time_ns"] / 2 < launch["floor_ns"] < launch["time_ns"]
    assert re.search(r"copy_twice +100% .* none: near its floor", result.stderr)


def test_a_slow_kernel_that_no_rule_fits_is_explained_by_line(warpwhy):
    result = run(warpwhy, "chase")
    (note,) = result.findings("above-floor")
    assert (note["severity"], note["line"]) == ("note", line_of(SOURCE, "at = next[at] + thread_index() + step"))
    assert "waiting for global memory" in " ".join(note["evidence"])
    assert f"above-floor at advice.cu:{note['line']}" in result.stderr


def fact(finding, name):
    return next(fact["value"] for fact in finding["facts"] if fact["name"] == name)


def test_threads_that_walk_rows_are_told_to_give_them_to_warps(warpwhy):
    result = run(warpwhy, "rows")
    by_threads, by_warps = result.saved["launches"]
    finding = result.saved["findings"][0]
    assert finding["rule"] == "small-grid"
    assert "row to a whole warp, in 512 blocks of 256" in finding["fix"]
    assert 1 / 1.5 < finding["speedup"] / (by_threads["time_ns"] / by_warps["time_ns"]) < 1.5


def test_a_row_that_is_loaded_twice_is_to_be_kept_in_registers(warpwhy):
    result = run(warpwhy, "passes")
    twice, once = result.saved["launches"]
    (finding,) = result.findings("low-reuse")
    assert (finding["launches"], fact(finding, "thread_bytes")) == ([0], 32)
    assert 1 / 1.5 < finding["speedup"] / (twice["time_ns"] / once["time_ns"]) < 1.5


def test_a_tile_whose_columns_feed_patches_may_be_transposed(warpwhy):
    assert "transposed" in run(warpwhy, "patch").findings("bank-conflict")[0]["fix"]
    assert "transposed" not in run(warpwhy, "half-tile").findings("bank-conflict")[0]["fix"]


@pytest.mark.parametrize(("way", "by_shuffles"), [("row-trees", True), ("column-trees", False)])
def test_shuffles_are_advised_only_for_a_tree_within_warps(warpwhy, way, by_shuffles):
    (finding,) = run(warpwhy, way).findings("barrier-bound")
    assert ("__shfl_down_sync" in finding["fix"]) == by_shuffles


def test_advice_on_a_histograms_grid_does_not_go_round_in_circles(warpwhy):
    def with_blocks(blocks):
        return warpwhy.run(SOURCE, "--", "counts", blocks)

    few = with_blocks(66)
    (finding,) = few.findings("small-grid")
    advised = with_blocks(round(fact(finding, "advised_blocks")))
    gain = few.saved["launches"][0]["time_ns"] / advised.saved["launches"][0]["time_ns"]
    assert 1 / 1.5 < finding["speedup"] / gain < 1.5
    full = with_blocks(1056)
    assert advised.saved["launches"][0]["time_ns"] < full.saved["launches"][0]["time_ns"]
    assert "the same threads in blocks of 1024" in full.findings("atomic-contention")[0]["fix"]
    assert "about 1,056 blocks" in with_blocks(4224).findings("atomic-contention")[0]["fix"]


@pytest.mark.parametrize(("trips", "factor"), [(16, 8), (21, 4)])
def test_a_loop_is_unrolled_so_that_few_trips_are_left_over(warpwhy, trips, factor):
    (finding,) = warpwhy.run("--cache-control", "all", SOURCE, "--", "turns", trips).findings("few-loads-in-flight")
    assert fact(finding, "trips") == factor


def test_padding_is_counted_in_the_arrays_own_type(warpwhy):
    assert "[64 + 2]" in run(warpwhy, "half-tile").findings("bank-conflict")[0]["fix"]


def test_an_input_that_is_sent_again_unchanged_is_a_round_trip(warpwhy):
    (finding,) = run(warpwhy, "sent-again").findings("round-trip")
    assert finding["message"] == "11 copies send the device what it already holds"


def test_an_inlined_functions_time_is_shown_at_its_calls(warpwhy):
    report = run(warpwhy, "two-calls").stderr
    brief, long = (
        int(re.search(rf"(\d+)% +{re.escape(call)}", report.split("that it calls")[1])[1])
        for call in ("const float brief", "data[thread_index()] = churn")
    )
    assert 2 * brief < long < 4 * brief


@pytest.mark.parametrize(("way", "is_in_full"), [("copy", False), ("timed-start", True)])
def test_start_up_is_laid_out_in_full_only_if_the_program_times_it(warpwhy, way, is_in_full):
    report = run(warpwhy, way).stderr
    assert "note[first-call-cost]" in report
    assert ("cudaFree(0)" in report) == is_in_full


def test_markdown_has_the_table_and_the_findings(warpwhy):
    report = run(warpwhy, "half-tile", "--format", "markdown").stderr
    assert re.search(r"^\| half\\_columns \| 100% \|.* bank-conflict at advice.cu:\d+ \|$", report, re.MULTILINE)
    assert "- **warning bank-conflict**" in report
