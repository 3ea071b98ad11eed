#!/usr/bin/env python3
"""Prints the simulator's speed against plain C++ loops, for one and two jobs, and against Oclgrind if it is there."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

HERE = Path(__file__).resolve().parent
HOST_FLAGS = ["-O2", "-fno-tree-vectorize"]
OCLGRIND_SHRINK = 16


@dataclass
class Timing:
    """The best of a workload's rounds, in seconds."""

    cpu: float
    wall: float
    loop: float
    cpu_per_work: float


@dataclass
class Column:
    title: str
    values: list[float]
    is_ratio: bool = False

    def cells(self) -> list[str]:
        if not self.is_ratio:
            return [self.title, *(f"{value:.3f}" for value in self.values), ""]
        ratios = [*self.values, geometric_mean(self.values)]
        return [self.title, *(f"{ratio:.2f}" if ratio < 100 else f"{ratio:.0f}" for ratio in ratios)]


def measure(command: list[str], standard_input: str = "") -> dict[str, Timing]:
    done = subprocess.run(command, input=standard_input, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{command[0]} ended with status {done.returncode}:\n{done.stderr}")
    rounds: dict[str, list[tuple[float, ...]]] = {}
    for line in done.stdout.splitlines():
        name, *figures = line.split()
        work, cpu, wall, loop = (max(float(figure), 1e-6) for figure in figures)  # The clocks' resolution.
        rounds.setdefault(name, []).append((cpu, wall, loop, cpu / work))
    return {name: Timing(*map(min, zip(*rows, strict=True))) for name, rows in rounds.items()}


def on_warpwhy(warpwhy: Path, jobs: int, shrink: int) -> dict[str, Timing]:
    flags = f"--nvcc-flags=-O2 -Xcompiler {','.join(HOST_FLAGS)}"
    return measure(
        [str(warpwhy), "run", "--on=sim", f"--jobs={jobs}", flags, str(HERE / "speed.cu"), "--", str(shrink)]
    )


def on_oclgrind(shrink: int) -> dict[str, Timing] | None:
    if not shutil.which("oclgrind"):
        print("Oclgrind is left out. To compare with it, install the packages oclgrind and ocl-icd-opencl-dev.")
        return None
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/speed_opencl"
        compiler = ["g++", "-std=c++17", *HOST_FLAGS, str(HERE / "speed_opencl.cpp"), "-o", program, "-lOpenCL"]
        if subprocess.run(compiler, check=False).returncode != 0:
            print("Oclgrind is left out: its test program needs the package ocl-icd-opencl-dev.")
            return None
        return measure(["oclgrind", "--num-threads", "1", program, str(shrink)], (HERE / "speed.cl").read_text())


def print_table(names: list[str], columns: list[Column]) -> None:
    for name, *cells in zip(["workload", *names, "geometric mean"], *(c.cells() for c in columns), strict=True):
        print(name.ljust(14), *(cell.rjust(len(c.title) + 1) for cell, c in zip(cells, columns, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpwhy", type=Path, default=HERE.parent / "build/bin/warpwhy")
    parser.add_argument("--shrink", type=int, default=1, choices=[1, 2, 4, 8, 16, 32], help="divides each side")
    arguments = parser.parse_args()

    one, two = (on_warpwhy(arguments.warpwhy, jobs, arguments.shrink) for jobs in (1, 2))
    columns = [
        Column("loops (s)", [timing.loop for timing in one.values()]),
        Column("1 job (s)", [timing.cpu for timing in one.values()]),
        Column("1 job / loops", [timing.cpu / timing.loop for timing in one.values()], is_ratio=True),
        Column("2 jobs (s)", [timing.wall for timing in two.values()]),
        Column("speed-up", [one[name].wall / two[name].wall for name in one], is_ratio=True),
    ]
    oclgrind_shrink = max(OCLGRIND_SHRINK, arguments.shrink)
    oclgrind = on_oclgrind(oclgrind_shrink)
    if oclgrind:
        ratios = [oclgrind[name].cpu_per_work / one[name].cpu_per_work for name in one]
        columns.append(Column("Oclgrind / 1 job", ratios, is_ratio=True))

    print_table(list(one), columns)
    print(f"\nMeasured on {len(os.sched_getaffinity(0))} cores, with all counters on; each is the best of 3 rounds.")
    print("Loops and 1 job are CPU time. 2 jobs, and their speed-up over 1 job, are wall time.")
    if oclgrind:
        share = (oclgrind_shrink // arguments.shrink) ** 2
        print(
            f"Oclgrind ran on one thread with 1/{share} of the threads, and is compared by CPU time per unit of work."
        )


if __name__ == "__main__":
    main()
