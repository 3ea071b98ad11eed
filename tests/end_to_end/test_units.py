"""Tensor cores, asynchronous copies, textures and the heap reach the counters and the findings."""

from harness import SUBJECTS, line_of

UNITS = SUBJECTS / "units.cu"


def test_each_unit_is_counted(warpwhy):
    result = warpwhy.run(UNITS)
    assert result.status == 0, result.stderr
    product, fetch, _ = (launch["metrics"] for launch in result.saved["launches"])
    assert product["fp16_operations"] == 2 * 16**3
    assert (product["global_load_requests"], product["global_load_sectors"]) == (1, 16)
    assert product["global_store_sectors"] == 32
    # The copy takes 4 passes. Each of 8 tiles takes 2, as rows of 32 bytes use only half of the banks.
    assert (product["shared_requests"], product["shared_wavefronts"]) == (1 + 8, 4 + 16)
    assert fetch["texture_requests"] == 1

    (finding,) = result.findings("out-of-bounds")
    assert finding["line"] == line_of(UNITS, "malloc(8)")
