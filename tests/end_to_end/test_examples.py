"""The demo and the benchmark, at small sizes."""

import subprocess
import sys

import pytest
from harness import LIMIT_SECONDS, ROOT, WARPWHY


@pytest.mark.parametrize("size", [1, 64, 75])
def test_the_stencil_study_agrees_with_the_cpu(warpwhy, size):
    result = warpwhy.run("--fail-on=error", "studies/stencil/stencil.cu", "--", "--size", size, "--steps", 2)
    assert (result.status, result.stdout.count("agrees with the CPU")) == (0, 2), result.stderr
    assert [launch["kernel"] for launch in result.saved["launches"]] == 4 * ["sweep_global"] + 4 * ["sweep_shared"]


def test_the_benchmark_prints_a_row_for_each_workload(warpwhy):
    command = [sys.executable, ROOT / "benchmarks/run.py", "--warpwhy", WARPWHY, "--shrink=32"]
    done = subprocess.run(command, env=warpwhy.environment, capture_output=True, text=True, timeout=LIMIT_SECONDS)
    assert done.returncode == 0, done.stderr
    first_words = {line.split()[0] for line in done.stdout.splitlines() if line}
    assert first_words >= {"arithmetic", "divergent", "stencil", "scattered", "tiled", "geometric"}
