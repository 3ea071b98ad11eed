#!/usr/bin/env python3
"""Times the kernels of hopper/ on a real GPU, and scores the model against those times.

`record` needs a Hopper card and ncu; `trace` simulates, for some minutes; `score` then takes seconds. The first two
need nvcc, and a Python with the Triton that the recording names.
"""

import argparse
import csv
import json
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

from score_folder import BUILD, predict

from compare import HERE, WARPWHY
from record import TIME, TIMED_RUNS, number, output_of

FAMILIES, SIZES = ("pointers", "descriptors", "attention"), ("fitted", "fitted2", "unseen")
TRITON = [f"{family}/{size}/" for family in FAMILIES for size in SIZES]
CUDA = ["producer/fitted/", "cluster/fitted/"]
CYCLES = "sm__cycles_elapsed.max"


def command_for(groups: list[str], scratch: str) -> list[str | Path]:
    if groups[0] in TRITON:
        return [sys.executable, HERE / "hopper/tiles.py", *groups]
    target = "-gencode=arch=compute_90a,code=[sm_90a,compute_90a]"
    output_of(
        "nvcc", "-O3", "-lineinfo", "-cudart=shared", target, HERE / "hopper/pipelines.cu", "-o", f"{scratch}/run"
    )
    return [f"{scratch}/run", *groups]


def record(groups: list[str], file: Path) -> None:
    recorded = json.loads(file.read_text())["launches"] if file.exists() else {}
    with tempfile.TemporaryDirectory() as scratch:
        options = ["--clock-control=none", "--cache-control=all", "--csv", "--page=raw", "--print-units=base"]
        options += [f"--metrics={TIME},{CYCLES}", f"--log-file={scratch}/log"]
        names = output_of("ncu", *options, *command_for(groups * TIMED_RUNS, scratch)).split()
        lines = [line for line in Path(scratch, "log").read_text().splitlines() if line.startswith('"')]
    runs = defaultdict(list)
    for name, row in zip(names, [row for row in csv.DictReader(lines) if row["ID"]], strict=True):
        runs[name].append(row)
    for name, rows in runs.items():
        times = sorted(round(number(row[TIME])) for row in rows)
        recorded[name] = {"cold_ns_runs": times, "cycles": statistics.median(number(row[CYCLES]) for row in rows)}
    gpu = output_of("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader").strip()
    launches = ",\n".join(f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in recorded.items())
    file.write_text(f'{{"gpu": "{gpu}", "triton": "{version("triton")}", "launches": {{\n{launches}\n}}}}\n')


def trace(group: str, traces: Path) -> None:
    (traces / group).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        program, *arguments = command_for([group], scratch)
        options = ["--on=sim", "--gpu=h100", "--cache-control=all", "--check=none", "--jobs=1"]
        environment = ["env", f"WARPWHY_TRACES={traces.resolve() / group}"]
        names = output_of(*environment, WARPWHY, "run", *options, program, "--", *arguments).split()
    for name, file in zip(names, sorted((traces / group).glob("000*.trace")), strict=True):
        file.rename(traces / f"{name}.trace")


def score(group: str, traces: Path, gpu: str, file: Path) -> None:
    recorded = json.loads(file.read_text())["launches"]
    if not any(name.startswith(group) for name in recorded):
        print(f"{group} is not in {file.name}\n")
        return
    times = []
    for ours in predict(traces / group, gpu):
        name = group + Path(ours["file"]).stem
        real = statistics.median(recorded[name]["cold_ns_runs"])
        times.append((ours["time_ns"], real))
        error, limit = ours["time_ns"] / real - 1, next(iter(ours["bounds"]))
        print(f"{name:48} {real / 1e3:7.1f} us, predicted {ours['time_ns'] / 1e3:7.1f} {error:+5.0%}  {limit}")
    errors = [abs(ours / real - 1) for ours, real in times]
    loss = min(times)[1] / min(real for _, real in times) - 1
    print(
        f"{group} {len(times)} launches, median error {statistics.median(errors):.1%}, worst {max(errors):.0%};", end=""
    )
    print(f" the one predicted fastest is {loss:.1%} slower than the best\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["record", "trace", "score"])
    parser.add_argument("groups", nargs="*", default=TRITON + CUDA, help=" ".join(TRITON + CUDA))
    parser.add_argument("--traces", type=Path, default=BUILD / "hopper-traces")
    parser.add_argument("--gpu", default="h100", choices=["h100", "h200"], help="one trace serves both")
    parser.add_argument("--jobs", type=int, default=1, help="groups to simulate at a time")
    given = parser.parse_intermixed_args()
    recorded = HERE / f"recorded/hopper-{given.gpu}.json"
    if given.step == "record":
        for kind in (TRITON, CUDA):
            if groups := [group for group in given.groups if group in kind]:
                record(groups, recorded)
    elif given.step == "trace":
        with ThreadPoolExecutor(given.jobs) as pool:
            list(pool.map(lambda group: trace(group, given.traces), given.groups))
    else:
        subprocess.run(["cmake", "--build", BUILD, "--target", "warpwhy-predict"], check=True, capture_output=True)
        for group in given.groups:
            score(group, given.traces, given.gpu, recorded)


if __name__ == "__main__":
    main()
