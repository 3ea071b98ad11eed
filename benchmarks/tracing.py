#!/usr/bin/env python3
"""Measures what tracing on this machine's GPU adds to a program's time, and the memory that a long run takes."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from commands import ROOT, find_nvcc, gpu_name, output_of

ROUNDS = 5
MILLISECOND_CYCLES = 2_000_000  # About a millisecond at 2 GHz.


def seconds_a_launch(tracer: list[str | Path], program: Path, count: int, cycles: int) -> tuple[float, float]:
    """Without and with the tracer, in turns, by the program's own timer."""
    arguments = [str(count), str(cycles)]
    rounds = [(output_of(program, *arguments), output_of(*tracer, program, "--", *arguments)) for _ in range(ROUNDS)]
    return median(float(plain) for plain, _ in rounds), median(float(traced) for _, traced in rounds)


def peak_mebibytes(*command: str | Path) -> float:
    """The resident memory of the largest of the command's processes."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"{command[0]} ended with status {process.returncode}")
    return usage.ru_maxrss / 1024


def measure(warpwhy: Path, folder: Path) -> None:
    program = folder / "launches"
    output_of(find_nvcc(), "-O2", "-lineinfo", ROOT / "benchmarks/launches.cu", "-o", program)
    run: list[str | Path] = [warpwhy, "run", "--on=gpu", "-o", folder / "report.txt"]
    tracer = [*run, "--replays=0"]

    plain, traced = seconds_a_launch(tracer, program, 500, MILLISECOND_CYCLES)
    print(f"  a long kernel       {plain * 1e3:7.3f} ms  traced {traced * 1e3:7.3f} ms  {traced / plain - 1:+.2%}")
    plain, traced = seconds_a_launch(tracer, program, 100_000, 0)
    print(
        f"  an empty launch     {plain * 1e6:7.2f} us  traced {traced * 1e6:7.2f} us  {(traced - plain) * 1e6:+.2f} us"
    )

    alone, start = peak_mebibytes(program, "1000000", "0"), time.monotonic()
    whole = peak_mebibytes(*run, "--json", folder / "run.json", program, "--", "1000000", "0")
    print(
        f"  a million launches  {alone:7.0f} MiB traced {whole:7.0f} MiB, explained and saved in "
        f"{time.monotonic() - start:.0f} s"
    )
    start, saved = time.monotonic(), folder / "run.json"
    opened = peak_mebibytes(warpwhy, "report", saved)
    print(
        f"  its saved run       {saved.stat().st_size / 2**20:7.0f} MiB opened {opened:7.0f} MiB, in "
        f"{time.monotonic() - start:.0f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpwhy", type=Path, default=ROOT / "build/bin/warpwhy")
    warpwhy = parser.parse_args().warpwhy
    if not (gpu := gpu_name()):
        print("The cost of tracing is left out: there is no NVIDIA GPU here.")
        return
    print(f"\nThe cost of tracing on {gpu}, measured. Times are medians of {ROUNDS} runs.")
    with tempfile.TemporaryDirectory() as folder:
        measure(warpwhy, Path(folder))


if __name__ == "__main__":
    main()
