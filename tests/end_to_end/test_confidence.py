"""What warpwhy says and does where its timing model may be wrong."""

import csv
import io
import json
import re

from harness import SUBJECTS

DOUBTFUL = SUBJECTS / "doubtful.cu"
CONTENDING = SUBJECTS / "contending.cu"
GATED = SUBJECTS / "gated.cu"

WIDENING = """
__global__ void widen(float* out, int steps) {
  float value = threadIdx.x;
  for (int step = 0; step < steps; ++step) value = value * 0.3 + 1.7;
  out[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

int main() {
  float* out;
  cudaMalloc(&out, 512 * 256 * sizeof(float));
  widen<<<512, 256>>>(out, 64);
  return cudaDeviceSynchronize();
}
"""


def words(text):
    return " ".join(text.split())


def test_each_launch_says_how_sure_it_is(warpwhy, tmp_path):
    page = tmp_path / "page.html"
    result = warpwhy.run("--html", page, DOUBTFUL)
    metrics = {launch["kernel"]: launch["metrics"] for launch in result.saved["launches"]}
    assert (metrics["plain"]["unsure"], metrics["plain"]["doubts"]) == (False, [])
    assert "spinning" in metrics["chained"]["doubts"]
    assert "atomic_retries" in metrics["locked"]["doubts"]
    assert metrics["allocating"]["doubts"] == ["heap_calls"]
    assert metrics["printing"]["doubts"] == ["printf"]
    for figures in metrics.values():
        assert figures["predicted_low_ns"] <= figures["predicted_time_ns"] < figures["predicted_high_ns"]
    assert max(map(int, re.findall(r"(\d+)% of peak", words(result.stderr)))) <= 100

    for report in (words(result.stderr), words(warpwhy("report", warpwhy.saved_file).stdout), page.read_text()):
        assert re.search(r"predicted; it may be [\d.]+ us to [\d.]+ us", report)
        assert "because printf in a kernel is not timed" in report
    rows = list(csv.DictReader(io.StringIO(warpwhy("report", "--format=csv", warpwhy.saved_file).stdout)))
    assert [row["doubts"].split() for row in rows] == [figures["doubts"] for figures in metrics.values()]
    assert float(rows[0]["predicted_high_ns"]) == metrics["plain"]["predicted_high_ns"]


def test_gains_comparisons_and_sweeps_are_unsure_on_an_uncalibrated_card(warpwhy):
    assert "unsure" not in warpwhy.run(GATED, "--", 8).stderr
    result = warpwhy.run("--gpu", "rtx4090", GATED, "--", 8)
    assert result.findings("uncoalesced-access")[0]["speedup_is_unsure"]
    assert "times as fast (predicted, but unsure)" in words(result.stderr)
    comparison = words(warpwhy("compare", warpwhy.saved_file, warpwhy.saved_file).stdout)
    assert "but that is unsure" in comparison
    assert re.search(r"may take .* to .*, because this card is not calibrated", comparison)
    sweep = warpwhy("sweep", "--gpu", "h100,rtx4090", "--json", warpwhy.saved_file, GATED, "--", 8)
    sure, unsure = sweep.saved["points"]
    assert (sure["doubts"], sure["low_ns"], unsure["doubts"]) == ([], None, ["uncalibrated_card"])
    assert unsure["low_ns"] < unsure["time_ns"] < unsure["high_ns"]
    assert "The times that have a range are unsure" in words(sweep.stdout)


def test_the_gate_fails_on_work_that_costs_no_predicted_time(warpwhy, tmp_path):
    baseline = tmp_path / "baseline.json"
    assert warpwhy("run", "--kernel", "plain", "--save-baseline", baseline, DOUBTFUL, "--", 1).status == 0
    # As if the model had been blind to the extra rounds.
    saved = json.loads(baseline.read_text())
    for kernel in saved["gate"]["kernels"]:
        kernel["time_ns"] *= 100
    baseline.write_text(json.dumps(saved))
    gate = ["--kernel", "plain", "--baseline", baseline, "--max-slowdown", "5%", DOUBTFUL, "--"]
    assert warpwhy.run(*gate, 1).status == 0
    more = warpwhy.run(*gate, 8)
    assert more.status == 123
    assert more.saved["baseline"]["kernels"][0]["grown"]["name"] == "warp_instructions"
    assert re.search(r"plain does more work than in the baseline: [\d,]+ warp instructions", words(more.stderr))


def test_the_gates_counts_leave_out_spins_and_retries(warpwhy):
    def work(jobs):
        saved = warpwhy.run("--jobs", jobs, DOUBTFUL).saved
        return {launch["kernel"]: saved["executions"][launch["execution"]] for launch in saved["launches"]}

    alone, together = work(1), work(8)
    for kernel, execution in alone.items():
        assert execution["steady_work"] == together[kernel]["steady_work"], kernel
    assert alone["locked"]["steady_work"]["atomic_operations"] == 128
    assert alone["plain"]["steady_work"]["warp_instructions"] == alone["plain"]["metrics"]["warp_instructions"]


def test_blocks_that_watch_each_other_take_the_same_time_for_any_jobs(warpwhy):
    def times(jobs):
        launches = warpwhy.run("--jobs", jobs, CONTENDING).saved["launches"]
        return {launch["kernel"]: (launch["time_ns"], launch["metrics"]["doubts"]) for launch in launches}

    alone = times(1)
    assert times(4) == alone
    assert [doubts for _, doubts in alone.values()] == [[], ["atomic_retries"], ["spinning"], ["spinning"], []]


def test_a_card_with_few_fp64_units_converts_on_them(warpwhy, tmp_path):
    source = tmp_path / "widen.cu"
    source.write_text(WIDENING)
    result = warpwhy.run("--gpu", "rtx4090", source)
    (launch,) = result.saved["launches"]
    # Each step makes two conversions and a multiply-add, on two units in each of 128 SMs at 2.52 GHz.
    assert 1 <= launch["time_ns"] / (512 * 256 * 64 * 3 / (2 * 128 * 2.52)) < 1.2
    # The gain would be below 3 if the operations that become floats still held the launch to the FP64 peak.
    assert result.findings("double-precision")[0]["speedup"] > 5
