"""`warpwhy bench` with the simulator for a GPU. Every kernel runs at a tiny size, and its result is checked."""

import html
import json
import shlex
import shutil

import pytest
from harness import BUILD, ROOT, WARPWHY

H100 = json.loads((ROOT / "gpus/h100.json").read_text())
GROUPS = ["startup", "allocation", "copies", "launch", "arithmetic", "on-chip", "memory", "atomics", "control"]
GROUPS += ["mapped", "managed", "tensor"]


@pytest.fixture
def bench(warpwhy, tmp_path):
    """An installation whose benchmark executable is a script. It fails for the group in $BROKEN_GROUP."""
    driver_view = {**H100, "measured": False}
    driver_view["parameters"] = {
        name: entry for name, entry in H100["parameters"].items() if "driver" in entry["source"]
    }
    (tmp_path / "described.json").write_text(json.dumps(driver_view))
    simulate = [WARPWHY, "run", "--on", "sim", "-o", "/dev/null", BUILD / "tests/bench/bench_on_simulator", "--"]
    script = tmp_path / "lib/warpwhy/warpwhy-bench"
    script.parent.mkdir(parents=True)
    # A real NVML would load the simulator's driver, whose every call stops the run. This one cannot be loaded.
    (script.parent / "libnvidia-ml.so.1").touch()
    warpwhy.environment["LD_LIBRARY_PATH"] = str(script.parent)
    script.write_text(
        "#!/bin/sh\n"
        f'[ "$1" = describe ] && exec cat {shlex.quote(str(tmp_path / "described.json"))}\n'
        '[ "$1" = "$BROKEN_GROUP" ] && { echo "the GPU fell off the bus" >&2; exit 1; }\n'
        f'exec {shlex.join(map(str, simulate))} "$@" --tiny\n'
    )
    script.chmod(0o755)
    (tmp_path / "bin").mkdir()
    (tmp_path / "share").symlink_to(BUILD / "share")
    warpwhy.executable = shutil.copy(WARPWHY, tmp_path / "bin")
    return warpwhy


def measured_in(file):
    parameters = json.loads(file.read_text())["parameters"]
    return {name for name, entry in parameters.items() if entry["source"].startswith("measured by warpwhy bench")}


def test_every_group_runs_and_its_results_are_right(bench, tmp_path):
    card = tmp_path / "card.json"
    result = bench("bench", "--save", card, "--json", bench.saved_file, "--html", tmp_path / "page.html")
    page = html.unescape((tmp_path / "page.html").read_text())
    assert result.status == 0, result.stderr
    assert [(group["name"], group["failure"]) for group in result.saved["groups"]] == [(name, "") for name in GROUPS]
    for group in result.saved["groups"]:
        assert group["figures"]
        assert all(figure["table"] in result.stdout and figure["row"] in result.stdout for figure in group["figures"])
        assert all(figure["table"] in page and figure["row"] in page for figure in group["figures"])
    assert {"context_ns", "fp32_rate", "dram_read_gb_per_s", "atomics_per_ns", "wgmma_flops"} <= measured_in(card)
    assert json.loads(card.read_text())["parameters"]["median_time_error"]["value"] == 0
    assert "measured on a real card" in bench("device", "--gpu", card).stdout


def test_a_failed_group_loses_no_other_and_no_earlier_measurement(bench, tmp_path):
    card = tmp_path / "card.json"
    assert bench("bench", "copies", "--save", card).status == 0
    bench.environment["BROKEN_GROUP"] = "copies"
    bench("bench", "launch", "copies", "--save", card).assert_refused("copies stopped: the GPU fell off the bus")
    assert {"pinned_to_device_gb_per_s", "launch_gap_ns"} <= measured_in(card)
    assert "fp32_rate" not in measured_in(card)
