#!/usr/bin/env python3
"""Runs instruction forms on a real GPU, and saves the results that tests/sim/conformance_test.cpp replays.

A recording is one zstd frame of fields, each a 32-bit length and that many bytes. The first names the GPU. Then
each form has five: its text; its kernel, named `form`; a line of its cases, tolerance in ulps, absolute tolerance,
input kinds, `->` and output kinds; its input columns (empty if they are the previous form's); and its output columns.
"""

import argparse
import ctypes
import os
import re
import struct
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from driver import Gpu
from forms import INPUTS, MODULE_HEADER, OUTPUTS, Form, column_bytes, kernel, read_forms
from operands import operand_columns

HERE = Path(__file__).resolve().parent
FORMS_PER_MODULE = 100


def assemble(forms: list[Form]) -> tuple[list[Form], bytes]:
    """The forms that ptxas accepts, and a cubin in which the Nth of them is the kernel `formN`."""
    while forms:
        kernels = [kernel(form, f"form{index}") for index, form in enumerate(forms)]
        owners = [-1] * (1 + MODULE_HEADER.count("\n"))
        for index, text in enumerate(kernels):
            owners += [index] * text.count("\n")
        with tempfile.TemporaryDirectory() as folder:
            source, cubin = Path(folder, "forms.ptx"), Path(folder, "forms.cubin")
            source.write_text(MODULE_HEADER + "".join(kernels), encoding="utf-8")
            command = ["ptxas", "-arch=sm_90", str(source), "-o", str(cubin)]
            ptxas = subprocess.run(command, capture_output=True, text=True, check=False)
            if ptxas.returncode == 0:
                return forms, cubin.read_bytes()
        rejected = {owners[int(line)] for line in re.findall(r"line (\d+); (?:error|fatal)", ptxas.stderr)}
        if not rejected - {-1}:
            raise SystemExit(f"ptxas failed near {forms[0].origin}:\n{ptxas.stderr}")
        forms = [form for index, form in enumerate(forms) if index not in rejected]
    return [], b""


def assemble_file(path: Path, scale: int) -> list[tuple[list[Form], bytes]]:
    """A line may name combinations that PTX lacks, which are left out, but must name at least one that it has."""
    forms = read_forms(path, scale)
    batches = [forms[first : first + FORMS_PER_MODULE] for first in range(0, len(forms), FORMS_PER_MODULE)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        modules = [module for module in pool.map(assemble, batches) if module[0]]
    accepted = [form for batch, _ in modules for form in batch]
    useless = {form.origin for form in forms} - {form.origin for form in accepted}
    if useless:
        raise SystemExit(f"ptxas accepts no form of {', '.join(sorted(useless))}")
    print(f"{path.stem}: ptxas accepts {len(accepted)} of {len(forms)} forms", flush=True)
    return modules


def record(gpu: Gpu, modules: list[tuple[list[Form], bytes]]) -> bytes:
    """Runs every form, and returns the fields of the recording."""
    fields = [gpu.name().encode()]
    previous_inputs = b""
    for forms, cubin in modules:
        module = gpu.load(cubin)
        for index, form in enumerate(forms):
            input_kinds, output_kinds = tuple(form.kinds(INPUTS).values()), form.kinds(OUTPUTS).values()
            inputs = operand_columns(input_kinds, form.cases)
            output_bytes = form.cases * sum(column_bytes(kind) for kind in output_kinds)
            try:
                outputs = gpu.run(module, f"form{index}", form.cases, inputs, output_bytes)
            except RuntimeError as error:
                raise SystemExit(f"{form.origin}: {form.text}: {error}") from error
            layout = " ".join([str(form.cases), form.tolerance, *input_kinds, "->", *output_kinds])
            fields += [text.encode() for text in (form.text, MODULE_HEADER + kernel(form, "form"), layout)]
            fields += [b"" if inputs == previous_inputs else inputs, outputs]
            previous_inputs = inputs
    return b"".join(struct.pack("<I", len(field)) + field for field in fields)


def save(path: Path, recording: bytes, level: int) -> None:
    """Compresses a recording into a file."""
    zstd = ctypes.CDLL("libzstd.so.1")
    zstd.ZSTD_compress.restype = zstd.ZSTD_compressBound.restype = ctypes.c_size_t
    size = ctypes.c_size_t(len(recording))
    packed = ctypes.create_string_buffer(zstd.ZSTD_compressBound(size))
    length = zstd.ZSTD_compress(packed, ctypes.c_size_t(len(packed)), recording, size, level)
    if length > len(packed):
        raise SystemExit(f"cannot compress {path}")
    path.write_bytes(packed.raw[:length])


def main() -> None:
    """Records the files of forms that the command line names."""
    parser = argparse.ArgumentParser(description="Record what a real GPU gives for each instruction form.")
    parser.add_argument("files", nargs="*", type=Path, help="files of forms (default: all)")
    parser.add_argument("--check", action="store_true", help="only assemble the forms, which needs no GPU")
    parser.add_argument("--output", type=Path, default=HERE / "recorded", help="the folder for the recordings")
    parser.add_argument("--scale", type=int, default=1, help="run this many times the usual number of cases")
    options = parser.parse_args()

    gpu = None if options.check else Gpu()
    with ThreadPoolExecutor() as pool:
        saves = []
        for path in options.files or sorted((HERE / "forms").glob("*.txt")):
            modules = assemble_file(path, options.scale)
            if gpu:
                options.output.mkdir(parents=True, exist_ok=True)
                level = 19 if options.scale == 1 else 7
                saves.append(pool.submit(save, options.output / f"{path.stem}.zst", record(gpu, modules), level))
        for pending in saves:
            pending.result()


if __name__ == "__main__":
    main()
