#!/usr/bin/env python3
"""Compares predicted times with those that record.py measured. Run `make` first."""

import argparse
import json
import math
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
WARPWHY = HERE.parent.parent / "build/bin/warpwhy"
SHORTEST_NS = 10_000  # Shorter launches are mostly the overhead of any launch.


@dataclass
class Launch:
    name: str
    measured_ns: float
    predicted_ns: float
    bound: str
    is_unsure: bool = False

    @property
    def error(self) -> float:
        return self.predicted_ns / self.measured_ns - 1


def simulate(program: str, gpu: str, warm: bool) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "run.json")
        options = ["--on", "sim", "--gpu", gpu, "--cache-control", "none" if warm else "all", "--json", str(saved)]
        command = [str(WARPWHY), "run", *options, "-o", "/dev/null", str(HERE / "programs" / f"{program}.cu")]
        subprocess.run(command, check=True)
        launches: list[dict[str, Any]] = json.loads(saved.read_text())["launches"]
        return launches


def plot(series: dict[str, list[Launch]]) -> str:
    """Predicted against measured, on logarithmic axes, with lines at a factor of 2 either way."""
    size, margin, low, high = 400, 60, 3.5, 7.5

    def place(ns: float) -> float:
        return (min(max(math.log10(ns), low), high) - low) / (high - low) * size

    def line(x1: float, y1: float, x2: float, y2: float, style: str) -> str:
        return f'<path d="M{x1:.1f} {size - y1:.1f}L{x2:.1f} {size - y2:.1f}" {style}/>'

    def text(x: float, y: float, words: str, style: str = 'text-anchor="middle"') -> str:
        return f'<text x="{x:.1f}" y="{size - y:.1f}" {style}>{words}</text>'

    parts = [f'<rect x="{-margin}" y="-20" width="{size + margin + 30}" height="{size + margin + 20}" fill="white"/>']
    for us in (10, 100, 1000, 10000):
        at = place(us * 1e3)
        parts += [line(at, 0, at, size, 'stroke="#ddd"'), line(0, at, size, at, 'stroke="#ddd"')]
        parts += [text(at, -18, str(us)), text(-8, at - 4, str(us), 'text-anchor="end"')]
    above, below, dashed = place(2 * 10**low), place(2 * 10**low), 'stroke="#888" stroke-dasharray="4"'
    parts += [line(0, 0, size, size, 'stroke="#444"'), line(0, above, size - above, size, dashed)]
    parts += [line(below, 0, size, size - below, dashed), text(size / 2, -42, "measured (us)")]
    parts.append(f'<text transform="translate(-44 {size / 2}) rotate(-90)" text-anchor="middle">predicted (us)</text>')
    for row, ((gpu, launches), colour) in enumerate(zip(series.items(), ("#1f6fb4", "#d9730d"), strict=False)):
        parts.append(text(12, size - 22 - 18 * row, gpu, f'fill="{colour}"'))
        for launch in launches:
            x, y = place(launch.measured_ns), size - place(launch.predicted_ns)
            parts.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3.5" fill="{colour}" fill-opacity="0.7"/>')
    box = f"{-margin} -20 {size + margin + 30} {size + margin + 20}"
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}" width="490" font-family="sans-serif" font-size="13">'
    )
    return "\n".join([head, *parts, "</svg>\n"])


def print_errors(gpu: str, launches: list[Launch]) -> None:
    print(f"{gpu:24} measured (us)  predicted (us)   error  bound by")
    for launch in sorted(launches, key=lambda launch: abs(launch.error)):
        times = f"{launch.measured_ns / 1e3:13.1f}  {launch.predicted_ns / 1e3:14.1f}"
        print(f"{launch.name:24} {times}  {launch.error:+6.0%}  {'unsure, ' * launch.is_unsure}{launch.bound}")
    errors = sorted(abs(launch.error) for launch in launches)
    tail = errors[math.ceil(0.9 * len(errors)) - 1]
    print(f"{len(errors)} launches: median error {statistics.median(errors):.1%}, nine in ten within {tail:.1%}")
    wild = [launch for launch in launches if not -0.5 < launch.error < 1]
    unsure, wild_and_sure = sum(launch.is_unsure for launch in launches), sum(not launch.is_unsure for launch in wild)
    print(f"{unsure} are called unsure; {len(wild)} are off by a factor of 2, {wild_and_sure} of them unannounced\n")


def compare(gpu: str, programs: list[str], warm: bool) -> list[Launch]:
    recorded = json.loads((HERE / "recorded" / f"{gpu}.json").read_text())["programs"]
    if missing := [program for program in programs if program not in recorded]:
        raise SystemExit(f"{gpu}.json has no times of {', '.join(missing)}")
    key = "warm_ns" if warm else "cold_ns"
    launches = [
        Launch(real["kernel"], real[key], simulated["time_ns"], simulated["metrics"]["bound_by"])
        for program in programs
        for real, simulated in zip(recorded[program], simulate(program, gpu, warm), strict=True)
        if real[key] >= SHORTEST_NS
    ]
    print_errors(gpu, launches)
    return launches


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=["unseen_discrete", "unseen_numeric"])
    parser.add_argument("--gpu", nargs="+", default=["h100", "h200"])
    parser.add_argument("--warm", action="store_true", help="without flushing the caches before each launch")
    parser.add_argument("--plot", type=Path, metavar="FILE.svg")
    arguments = parser.parse_args()
    series = {gpu: compare(gpu, arguments.programs, arguments.warm) for gpu in arguments.gpu}
    if arguments.plot:
        arguments.plot.write_text(plot(series))


if __name__ == "__main__":
    main()
