"""What the benchmarks that need a real GPU share."""

import ctypes
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def gpu_name() -> str | None:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    name = ctypes.create_string_buffer(256)
    return name.value.decode() if driver.cuInit(0) == 0 and driver.cuDeviceGetName(name, len(name), 0) == 0 else None


def output_of(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} ended with status {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def find_nvcc() -> str:
    return output_of(ROOT / "scripts/find-nvcc").strip()
