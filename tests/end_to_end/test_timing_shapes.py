"""Kernels whose shape once misled the model. All are in one program, which is compiled once."""

import pytest
from harness import ROOT, line_of

PROGRAM = ROOT / "tests/end_to_end/programs/timing_shapes.cu"


def times_of(result):
    assert result.status == 0, result.stderr
    return [(launch["kernel"], launch["time_ns"]) for launch in result.saved["launches"]]


def test_each_shape_takes_its_time_for_any_number_of_jobs(warpwhy):
    result = warpwhy.run("--cache-control", "all", "--jobs", "3", PROGRAM)
    assert times_of(result) == times_of(warpwhy.run("--cache-control", "all", "--jobs", "1", PROGRAM))

    def figures(kernel, name=None):
        launches = [launch for launch in result.saved["launches"] if launch["kernel"] == kernel]
        return [launch["metrics"][name] if name else launch["time_ns"] for launch in launches]

    short, long = figures("in_phases")
    assert long / short == pytest.approx(4, rel=0.25), "a loop with a cuda::barrier does work, and is no spin"

    assert figures("from_queue")[0] == pytest.approx(figures("by_index")[0], rel=0.5), "all blocks share the queue"

    ordinary, zero = figures("divide", "machine_instructions")
    assert zero > 2 * ordinary, "a zero takes the slow path"

    even, uneven = figures("uneven")
    assert uneven / even > 2.5, "an SM that gets only long blocks decides the time"

    among_few, among_many = figures("one_long_row")
    assert among_many == pytest.approx(among_few, rel=0.3), "short blocks do not decide how a long one is unrolled"

    together, apart = figures("three_sums")
    assert together / apart == pytest.approx(3, rel=0.2), "atomics on one line take turns"

    assert figures("three_extremes")[0] == pytest.approx(3 * 4096 * 8 * 0.734, rel=0.2), "a turn for each warp"

    # In each of 4 rounds a warp makes one store, and 16 loads that ptxas has merged from 64.
    assert figures("unrolled_twice", "shared_requests") == [4 * 17 * 8]

    whole, one_more, two_more = figures("last_trips")
    assert two_more - one_more < 0.6 * (one_more - whole), "two last trips wait for memory together"

    assert figures("add_anywhere", "machine_instructions")[0] < 12, "a global address skips the code for other spaces"

    shares = {line["line"]: line["share"] for line in result.saved["executions"][-1]["prediction"]["lines"]}
    first, second = (shares[line_of(PROGRAM, f"The {which} pass.")] for which in ("first", "second"))
    assert second == pytest.approx(first, rel=0.2), "each pass waits for DRAM"
