#!/usr/bin/env python3
"""Sets the gain that each rule promises for the slow program on its page against what the fixed one gains on a GPU."""

import argparse
import csv
import json
import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any

from commands import ROOT, find_nvcc, gpu_name, output_of

RECORDED = ROOT / "benchmarks/accuracy/recorded/gains-h100.json"
WARPWHY = ROOT / "build/bin/warpwhy"
TOLERANCE = 1.5
ROUNDS = 7
SIDES = ("slow", "fixed")
# These gains are for the run after start-up, and the others for kernels.
HOST_RULES = {
    "allocation-in-loop",
    "needless-sync",
    "page-migration",
    "pageable-copy",
    "round-trip",
    "small-copies",
    "tiny-launches",
}
PRINTS_ITS_TIME = "cold-timing"  # Its gain is that of the time which the program prints.
MAKES_A_COPY = "host_memory_access_fixed"  # The gain allows for that copy.
MAIN = """
#include <chrono>
#include <cstdio>
#include <cstring>

template <typename Example>
void time_rounds(const char* name, Example example) {
  for (int round = 0; round < %d; ++round) {
    const auto start = std::chrono::steady_clock::now();
    example();
    if (cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess) exit(1);
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    printf("%%s %%f\\n", name, time.count());
  }
}

int main() {
  cudaFree(0);
%s}
"""


def examples_of(rule: str) -> list[str]:
    return re.findall(r"^```cuda\n(.*?)^```$", (ROOT / f"docs/rules/{rule}.md").read_text(), re.MULTILINE | re.DOTALL)


def rules_with_gains() -> list[str]:
    pages = sorted((ROOT / "docs/rules").glob("*.md"))
    return [page.stem for page in pages if "[gain](" in page.read_text() or page.stem in HOST_RULES | {PRINTS_ITS_TIME}]


def saved_run(folder: Path, *arguments: str | Path) -> Any:
    output_of(WARPWHY, "run", "--json", folder / "run.json", *arguments)
    return json.loads((folder / "run.json").read_text())


def promise(rule: str, folder: Path) -> float:
    source = folder / f"{rule}.cu"
    source.write_text(examples_of(rule)[0])
    findings = saved_run(folder, "--on=sim", "--nvcc-flags=-lcuda", source)["findings"]
    return float(max(finding["speedup"] for finding in findings if finding["rule"] == rule))


def name_of(rule: str, side: str) -> str:
    return f"{rule.replace('-', '_')}_{side}"


def build(folder: Path, name: str, text: str) -> None:
    (folder / f"{name}.cu").write_text(text)
    output_of(find_nvcc(), "-O2", "-arch=sm_90", folder / f"{name}.cu", "-o", folder / name, "-lcuda")


def as_one_program(examples: dict[str, str]) -> str:
    """Each example gets a namespace. The headers come first, so that their guards keep them out of it."""
    headers = sorted({line for text in examples.values() for line in text.splitlines() if line.startswith("#include")})
    spaces = [f"namespace {name} {{\n{text.replace('int main()', 'auto run()')}}}" for name, text in examples.items()]
    calls = "".join(f'  time_rounds("{name}", {name}::run);\n' for name in examples)
    return "\n".join([*headers, *spaces, MAIN % (ROUNDS, calls)])


def build_all(rules: list[str], folder: Path) -> None:
    kernels: dict[str, str] = {}
    for rule in rules:
        for side, text in zip(SIDES, examples_of(rule), strict=True):
            name = name_of(rule, side)
            if rule == PRINTS_ITS_TIME:
                build(folder, name, text)
            elif rule in HOST_RULES:
                build(folder, name, as_one_program({name: text}))
            else:
                kernels[name] = text
    build(folder, MAKES_A_COPY, as_one_program({MAKES_A_COPY: kernels[MAKES_A_COPY]}))
    build(folder, "kernels", as_one_program(kernels))


def kernel_times(folder: Path) -> dict[str, float]:
    """By example: the sum of its kernels' medians in Nsight Compute, whose times the model predicts."""
    options = ["--clock-control=none", "--cache-control=none", "--csv", "--print-units=base"]
    options += ["--kernel-name-base=mangled", "--print-kernel-base=mangled"]
    printed = output_of("ncu", *options, "--metrics=gpu__time_duration.sum", folder / "kernels")
    rounds: dict[str, list[float]] = defaultdict(list)
    for row in csv.DictReader(line for line in printed.splitlines() if line.startswith('"')):
        rounds[row["Kernel Name"]].append(float(row["Metric Value"].replace(",", "")))
    times: dict[str, float] = defaultdict(float)
    for kernel, of_kernel in rounds.items():
        times[re.findall(r"_ZN\d+(\w+?_(?:slow|fixed))\d", kernel)[0]] += median(of_kernel)
    return times


def copy_time(folder: Path, name: str) -> float:
    transfers = saved_run(folder, "--on=gpu", "--replays=0", folder / name)["transfers"]
    return float(median(copy["duration_ns"] for copy in transfers if copy["kind"] == "to_device"))


def measure(rules: list[str], folder: Path) -> dict[str, list[int]]:
    of_kernels = kernel_times(folder)
    of_kernels[MAKES_A_COPY] += copy_time(folder, MAKES_A_COPY)

    # Whatever else the host does can only add to these times.
    def time_ns(rule: str, name: str) -> float:
        if rule == PRINTS_ITS_TIME:
            return 1e6 * min(float(output_of(folder / name).split()[0]) for _ in range(3))
        if rule in HOST_RULES:
            return min(float(line.split()[1]) for line in output_of(folder / name).splitlines())
        return of_kernels[name]

    return {rule: [round(time_ns(rule, name_of(rule, side))) for side in SIDES] for rule in rules}


def print_table(times: dict[str, list[int]], folder: Path) -> bool:
    print("| Rule | Slow (us) | Fixed (us) | Measured gain | Promised gain |\n| --- | --- | --- | --- | --- |")
    kept = 0
    for rule, (slow_ns, fixed_ns) in times.items():
        measured, promised = slow_ns / fixed_ns, promise(rule, folder)
        kept += 1 / TOLERANCE <= promised / measured <= TOLERANCE
        print(
            f"| `{rule}` | {slow_ns / 1e3:,.1f} | {fixed_ns / 1e3:,.1f} | {measured:.1f} | {promised:.1f} |", flush=True
        )
    print(f"\n{kept} of {len(times)} promises are within a factor of {TOLERANCE}.")
    return kept == len(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="measure on this machine's H100, and save the times")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if arguments.record:
            if "H100" not in (gpu_name() or ""):
                sys.exit("the times are those of an H100, and this machine has none")
            rules = rules_with_gains()
            build_all(rules, folder)
            lines = [f'"{rule}": {times}' for rule, times in measure(rules, folder).items()]
            RECORDED.write_text(f'{{"gpu": "{gpu_name()}", "slow_and_fixed_ns": {{\n' + ",\n".join(lines) + "\n}}\n")
        sys.exit(0 if print_table(json.loads(RECORDED.read_text())["slow_and_fixed_ns"], folder) else 1)


if __name__ == "__main__":
    main()
