"""Clusters and bulk copies: their results, and each mistake beside its corrected twin."""

import re

from harness import SUBJECTS, line_of

CLUSTERS = SUBJECTS / "clusters.cu"
MESSAGES = {
    "unordered": "races with",
    "exited": "a block that has exited",
    "undefined": "",
    "early": "before the wait for a bulk copy",
    "unfenced": "no proxy fence",
    "abandoned": "can exit while this bulk copy",
}
LINES = {
    "exited_exchange": "The remote read.",
    "undefined_exchange": "The remote read.",
    "early_load": "The tile's read.",
    "unfenced_store": "Stores.",
    "abandoned_store": "Stores.",
}


def test_each_kernel_gets_the_verdict_in_its_name(warpwhy):
    result = warpwhy.run("--gpu", "h100", CLUSTERS)
    assert result.status == 0, result.stdout + result.stderr
    errors = {kernel: [] for kernel in re.findall(r"^KERNEL\((?!stuck)(\w+)\)", CLUSTERS.read_text(), re.MULTILINE)}
    for finding in result.saved["findings"]:
        for launch in (
            finding["launches"] if finding["severity"] == "error" and finding["rule"] != "stream-race" else []
        ):
            errors.setdefault(result.saved["launches"][launch]["kernel"], []).append(finding)
    for kernel, findings in errors.items():
        verdict = kernel.partition("_")[0]
        assert bool(findings) == (verdict in MESSAGES), (kernel, findings)
        for finding in findings:
            assert MESSAGES[verdict] in finding["message"], kernel
            assert (finding["rule"] == "data-race") == (verdict != "undefined"), kernel
            if kernel in LINES:
                assert finding["line"] == line_of(CLUSTERS, LINES[kernel]), kernel
    assert errors["unfenced_store"][0]["related"][0]["line"] == line_of(CLUSTERS, "The tile's write.")


def test_a_dependent_launch_must_wait_before_it_reads(warpwhy):
    result = warpwhy.run("--gpu", "h100", CLUSTERS)
    races = result.findings("stream-race")
    kernels = [[result.saved["launches"][launch]["kernel"] for launch in race["launches"]] for race in races]
    assert kernels == [["produce", "consume<(Bug)1>"], ["produce", "consume<(Bug)2>"]]
    for race in races:
        assert race["line"] == line_of(CLUSTERS, "Overlaps.")
        assert "cudaGridDependencySynchronize" in race["fix"]


def test_bytes_that_never_arrive_are_a_named_deadlock(warpwhy):
    warpwhy.run("--gpu", "h100", CLUSTERS, "--", "stuck").assert_refused(
        "stuck_load can make no progress", f"clusters.cu:{line_of(CLUSTERS, 'Waits.')}", "lacks 256 expected bytes"
    )
