#!/usr/bin/env python3
"""Records each launch of the programs beside this script on a real GPU. Needs nvcc and Nsight Compute's ncu."""

import argparse
import csv
import json
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
TIME = "gpu__time_duration.sum"
TIMED_RUNS = 3
COUNTERS = {
    "machine_instructions": "smsp__inst_executed.sum",
    "dram_read_bytes": "dram__bytes_read.sum",
    "dram_write_bytes": "dram__bytes_write.sum",
    "l2_sectors": "lts__t_sectors_srcunit_tex.sum",
    "l1_wavefronts": "l1tex__data_pipe_lsu_wavefronts.sum",
    "achieved_occupancy_percent": "sm__warps_active.avg.pct_of_peak_sustained_active",
    "cycles": "sm__cycles_elapsed.max",
}


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def profile(program: Path, metrics: list[str], cache_control: str) -> list[dict[str, str]]:
    options = ["--clock-control=none", f"--cache-control={cache_control}", "--csv", "--page=raw", "--print-units=base"]
    lines = output_of("ncu", *options, f"--metrics={','.join(metrics)}", program).splitlines()
    return [row for row in csv.DictReader(line for line in lines if line.startswith('"')) if row["ID"]]


def number(cell: str) -> float:
    return float(cell.replace(",", ""))


def record(program: Path) -> list[dict[str, str | float]]:
    cold = [profile(program, [TIME], "all") for _ in range(TIMED_RUNS)]
    warm = profile(program, [TIME], "none")
    return [
        {
            "kernel": row["Kernel Name"].split("(")[0].removeprefix("void "),
            "cold_ns": statistics.median(number(run[index][TIME]) for run in cold),
            "warm_ns": number(warm[index][TIME]),
            **{name: number(row[metric]) for name, metric in COUNTERS.items()},
        }
        for index, row in enumerate(profile(program, list(COUNTERS.values()), "all"))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="recorded/GPU.json; other programs in it are kept")
    parser.add_argument("programs", nargs="*", type=Path, default=sorted((HERE / "programs").glob("*.cu")))
    arguments = parser.parse_args()
    result = json.loads(arguments.output.read_text()) if arguments.output.exists() else {"programs": {}}
    result["gpu"] = output_of("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader").strip()
    result["nvcc"] = output_of("nvcc", "--version").splitlines()[-1]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:

        def build(source: Path) -> Path:
            output_of("nvcc", "-arch=native", "-lineinfo", source, "-o", Path(folder, source.stem))
            return Path(folder, source.stem)

        for program in list(pool.map(build, arguments.programs)):
            result["programs"][program.name] = record(program)
            arguments.output.write_text(json.dumps(result, indent=1) + "\n")
            print(f"{program.name}: {len(result['programs'][program.name])} launches on {result['gpu']}", flush=True)


if __name__ == "__main__":
    main()
