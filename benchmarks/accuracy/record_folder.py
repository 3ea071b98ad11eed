#!/usr/bin/env python3
"""Records the first launch of each kernel of a folder of executables on a real GPU. Needs Nsight Compute's ncu."""

import argparse
import csv
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from folder import arguments_of, programs_in, run_beside_its_data

from record import COUNTERS, TIME, number, output_of

MOST_KERNELS = 10
STALL = "smsp__pcsamp_warps_issue_stalled_"
SAMPLING = "group:smsp__pcsamp_warp_stall_reasons"
AGREEING = 1.04  # Now and then something lengthens a launch.


def profile(program: Path, metrics: list[str], report: Path, given: argparse.Namespace) -> dict[str, dict[str, str]]:
    """By mangled name."""
    options = ["--clock-control=none", "--cache-control=all", "--kernel-name-base=mangled", "--kernel-id=:::1"]
    # Where the number of kernels is known, ncu ends the program after the last, which saves most of the time.
    kernels = len(list((given.traces / program.name).glob("*.trace"))) if given.traces else MOST_KERNELS
    options += [
        f"--launch-count={max(1, min(kernels, MOST_KERNELS))}",
        "--kill=yes",
        "--target-processes=all",
        "--force-overwrite",
    ]
    command: list[str | Path] = ["ncu", *options, f"--metrics={','.join(metrics)}", f"--export={report}"]
    done = run_beside_its_data([*command, "timeout", str(given.timeout), program, *arguments_of(program)], program)
    if not report.exists():
        print(f"{program.name}: nothing was recorded: {(done.stdout + done.stderr)[-200:]}", flush=True)
        return {}
    shown = ["ncu", f"--import={report}", "--csv", "--page=raw", "--print-units=base", "--print-kernel-base=mangled"]
    lines = subprocess.run(shown, capture_output=True, text=True).stdout.splitlines()
    rows = csv.DictReader(line for line in lines if line.startswith('"'))
    return {row["Kernel Name"]: row for row in rows if row["ID"] and row[TIME][:1].isdigit()}


def stall_shares(row: dict[str, str]) -> dict[str, float]:
    samples = {
        key.removeprefix(STALL): number(cell.split()[0])
        for key, cell in row.items()
        if key.startswith(STALL) and cell[:1].isdigit()
    }
    total = sum(samples.values())
    return {reason: round(count / total, 2) for reason, count in samples.items() if count >= 0.02 * total > 0}


def record(program: Path, reports: Path, given: argparse.Namespace) -> dict[str, Any]:
    metrics = [TIME] if given.times_only else [TIME, *COUNTERS.values(), SAMPLING]
    rows = profile(program, metrics, reports / f"{program.name}.ncu-rep", given)
    times = {kernel: [number(row[TIME])] for kernel, row in rows.items()}
    for _ in range(given.timings - 1):
        if all(len(runs) > 1 and sorted(runs)[1] <= AGREEING * min(runs) + 500 for runs in times.values()):
            break
        with tempfile.TemporaryDirectory() as folder:
            for kernel, row in profile(program, [TIME], Path(folder, "again.ncu-rep"), given).items():
                times.get(kernel, []).append(number(row[TIME]))
    kernels: dict[str, Any] = {}
    for kernel, row in rows.items():
        kernels[kernel] = {"grid": row["Grid Size"], "block": row["Block Size"], "cold_ns_runs": sorted(times[kernel])}
        if not given.times_only:
            kernels[kernel] |= {name: round(number(row[metric])) for name, metric in COUNTERS.items()}
            kernels[kernel]["stalls"] = stall_shares(row)
    return {"arguments": arguments_of(program), "kernels": kernels}


def save(result: dict[str, Any], file: Path) -> None:
    """A line for each program."""
    lines = [f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in sorted(result["programs"].items())]
    head = json.dumps({key: value for key, value in result.items() if key != "programs"})[:-1]
    file.write_text(head + ', "programs": {\n' + ",\n".join(lines) + "\n}}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("output", type=Path, help="FILE.json; other programs in it are kept")
    parser.add_argument("programs", nargs="*", help="only these")
    parser.add_argument(
        "--reports", type=Path, help="a folder to keep ncu's reports in, with each instruction's stalls"
    )
    parser.add_argument("--times-only", action="store_true")
    parser.add_argument("--timings", type=int, default=3, help="the most for each kernel; it stops when two agree")
    parser.add_argument("--timeout", type=int, default=25, help="seconds for each program")
    parser.add_argument("--traces", type=Path, help="the folder of trace_folder.py, to record only what is in it")
    arguments = parser.parse_args()
    result = json.loads(arguments.output.read_text()) if arguments.output.exists() else {"programs": {}}
    result["gpu"] = output_of("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader").strip()
    programs = programs_in(arguments.folder, arguments.programs)
    with tempfile.TemporaryDirectory() as folder:
        reports = (arguments.reports or Path(folder)).resolve()
        reports.mkdir(exist_ok=True)
        for program in programs:  # One at a time, since only one profiler can hold the counters.
            entry = record(program, reports, arguments)
            if entry["kernels"]:
                result["programs"][program.name] = entry
                save(result, arguments.output)


if __name__ == "__main__":
    main()
