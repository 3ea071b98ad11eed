"""wgmma in a program that names no architecture: its checks and its time."""

import pytest
from harness import SUBJECTS, line_of

PROGRAM = SUBJECTS / "warpgroups.cu"
LOWERED_GHZ = 1.98 * 0.87


def test_each_missing_wait_or_fence_is_found_at_its_line_and_the_twin_is_clean(warpwhy):
    result = warpwhy.run(PROGRAM)
    assert result.status == 0, result.stderr
    found = {
        (finding["rule"], finding["line"], finding["related"][0]["line"], tuple(finding["launches"]))
        for finding in result.saved["findings"]
        if finding["severity"] == "error"
    }
    product, narrow = line_of(PROGRAM, "The product."), line_of(PROGRAM, "(tile) / 16));")
    assert found == {
        ("data-race", line_of(PROGRAM, "The refill."), product, (1, 2)),
        ("data-race", line_of(PROGRAM, "The bulk refill."), line_of(PROGRAM, "The consumer."), (8,)),
        ("early-accumulator", line_of(PROGRAM, "The early read."), product, (3,)),
        ("data-race", narrow, line_of(PROGRAM, "The operand's write."), (10,)),
        ("early-accumulator", narrow, line_of(PROGRAM, "The change."), (11,)),
    }
    fixes = " ".join(finding["fix"] for finding in result.findings("data-race"))
    assert "wgmma.wait_group" in fixes
    assert "fence.proxy.async" in fixes


def test_each_type_runs_at_its_own_rate(warpwhy):
    result = warpwhy.run(PROGRAM)
    for launch, bits in zip(result.saved["launches"][4:7], (32, 16, 8), strict=True):
        execution = result.saved["executions"][launch["execution"]]
        assert execution["metrics"]["tensor_operations"] == 2 * 400 * 2 * 64 * 64 * 256 // bits
        prediction = execution["prediction"]
        assert prediction["tensor_peak_gflops"] == pytest.approx(4096 * 16 / bits * 132 * 1.98)
        # Each of the 800 products holds the SM's tensor cores for 32 cycles.
        assert prediction["bounds"][0] == {"limit": "tensor", "time_ns": pytest.approx(800 * 32 / LOWERED_GHZ)}
        assert prediction["time_ns"] < 1.3 * prediction["bounds"][0]["time_ns"]
        assert sum(stall["share"] for stall in prediction["tensor_stalls"]) == pytest.approx(1)
    report = " ".join(result.stderr.split())
    assert "tensor GFLOP/s" in report
    assert "while they idle, their warps are" in report
