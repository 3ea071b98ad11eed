#!/usr/bin/env python3
"""Times the studies' ladders on this machine's GPU, each version beside its baseline; or predicts their times."""

import argparse
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from commands import ROOT, find_nvcc, gpu_name, output_of
from ladders import LADDERS, Ladder

ROW = re.compile(r"^(\S+) +(?:([\d.]+) ms +)?([\d.]+|inf) ((?:\w+ )?\w+/s)(?:  (.*))?$", re.MULTILINE)


@dataclass
class Row:
    ms: float | None  # A theoretical peak has none.
    rate: float
    unit: str
    verdict: str

    def time_text(self) -> str:
        if self.ms is None:
            return ""
        return f"{rounded(self.ms)} ms" if self.ms >= 1 else f"{rounded(1000 * self.ms)} us"

    def rate_text(self) -> str:
        return f"{rounded(self.rate)} {self.unit}"


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def rows_of(*command: str | Path) -> dict[str, Row]:
    found = ROW.findall(output_of(*command))
    return {name: Row(float(ms) if ms else None, float(rate), unit, verdict) for name, ms, rate, unit, verdict in found}


def build(ladder: Ladder, folder: Path) -> Path:
    nvcc, program = find_nvcc(), folder / ladder.name
    command = [
        nvcc,
        "-arch=native",
        "-O2",
        *ladder.flags.split(),
        str(ROOT / "studies" / ladder.source),
        "-o",
        str(program),
    ]
    if ladder.library_flags:
        libraries = Path(nvcc).resolve().parent.parent / "lib64"
        with_library = [*command, *ladder.library_flags.split(), "-Xlinker", f"-rpath={libraries}"]
        if subprocess.run(with_library, capture_output=True, check=False).returncode == 0:
            return program
        print(f"{ladder.baseline} is left out: {ladder.source} does not build with {ladder.library_flags}.")
    output_of(*command)
    return program


def print_ladder(ladder: Ladder, arguments: str, rows: dict[str, Row], kind: str) -> None:
    baseline = ladder.baseline if ladder.baseline in rows else next(iter(rows))
    print("\n" + " ".join(f"{ladder.name}, {kind}: {ladder.flags} studies/{ladder.source} {arguments}".split()))
    for name, row in rows.items():
        ratio = row.rate / rows[baseline].rate
        line = f"  {name:18} {row.time_text():>10} {row.rate_text():>22} {ratio:9.3f} x {baseline}"
        if kind == "measured" and ladder.target and ladder.target[0] == name and baseline == ladder.baseline:
            line += f"   target {ladder.target[1]:g}: {'met' if ratio >= ladder.target[1] else 'MISSED'}"
        print(line + ("   (wrong result)" if "DIFFERS" in row.verdict else ""), flush=True)


def with_column(page: str, ladder_name: str, title: str, cells: dict[str, str]) -> str:
    """The page with new cells in one column of a ladder's table, if the table has that column."""
    lines = page.split("\n")
    header = lines.index(f"<!-- ladder: {ladder_name} -->") + 1
    titles = [cell.strip() for cell in lines[header].split("|")]
    for at in range(header + 2, lines.index("", header) if title in titles else 0):
        row = lines[at].split("|")
        if (name := row[1].strip(" `")) in cells:
            row[titles.index(title)] = f" {cells[name]} "
            lines[at] = "|".join(row)
    return "\n".join(lines)


def update_page(ladder: Ladder, title: str, cells: dict[str, str]) -> None:
    page = (ROOT / "studies" / ladder.source).with_name("README.md")
    page.write_text(with_column(page.read_text(), ladder.name, title, cells))


def times_of(rows: dict[str, Row]) -> dict[str, str]:
    return {name: row.time_text() for name, row in rows.items()}


def measure(ladders: list[Ladder], write_pages: bool) -> None:
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        programs = list(pool.map(lambda ladder: build(ladder, Path(folder)), ladders))
        for ladder, program in zip(ladders, programs, strict=True):
            rows = rows_of(program, *ladder.arguments.split(), "--runs", str(ladder.runs))
            print_ladder(ladder, ladder.arguments, rows, "measured")
            if write_pages:
                update_page(ladder, "Measured", times_of(rows))
                update_page(ladder, "Rate", {name: row.rate_text() for name, row in rows.items()})
                small = rows_of(program, *ladder.small_arguments.split(), "--runs", str(ladder.runs))
                update_page(ladder, "Small, measured", times_of(small))


def predict(ladders: list[Ladder], warpwhy: Path, write_pages: bool) -> None:
    """On the simulator, the events that a program times itself with read the predicted times."""
    for ladder in ladders:
        options = ["--on=sim", "--gpu=h100", f"--nvcc-flags=-O2 {ladder.flags}"]
        program = ROOT / "studies" / ladder.source
        rows = rows_of(warpwhy, "run", *options, program, "--", *ladder.small_arguments.split(), "--runs", "1")
        print_ladder(ladder, ladder.small_arguments, rows, "predicted")
        if write_pages:
            update_page(
                ladder,
                "Predicted" if ladder.arguments == ladder.small_arguments else "Small, predicted",
                times_of(rows),
            )


def main() -> None:
    names = [ladder.name for ladder in LADDERS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ladders", nargs="*", metavar="LADDER", help=f"some of {', '.join(names)}; by default all")
    parser.add_argument("--predict", action="store_true", help="simulate an H100 at the small sizes; needs no GPU")
    parser.add_argument("--write-pages", action="store_true", help="put the figures into the studies' pages")
    parser.add_argument("--warpwhy", type=Path, default=ROOT / "build/bin/warpwhy")
    arguments = parser.parse_args()
    if unknown := set(arguments.ladders) - set(names):
        parser.error(f"there is no ladder {min(unknown)}; there are {', '.join(names)}")
    ladders = [ladder for ladder in LADDERS if ladder.name in (arguments.ladders or names)]

    if arguments.predict:
        if not arguments.warpwhy.exists():
            parser.error(f"{arguments.warpwhy} does not exist; run make")
        predict(ladders, arguments.warpwhy, arguments.write_pages)
    elif gpu := gpu_name():
        if arguments.write_pages and "H100" not in gpu:
            parser.error(f"the pages hold an H100's figures, and this GPU is {gpu}")
        print(f"The studies on {gpu}. Times are medians, by CUDA events; the targets are for an H100.")
        measure(ladders, arguments.write_pages)
    else:
        print("The studies are left out: there is no NVIDIA GPU here. `benchmarks/studies.py --predict` needs none.")


if __name__ == "__main__":
    main()
