"""Someone else's computer: a fresh home, and a mount namespace in which the checkout and CUDA are empty folders."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from harness import ROOT, SUBJECTS, find_nvcc

HIDE_AND_RUN = 'while [ "$1" != -- ]; do mount -t tmpfs hidden "$1" || exit; shift; done; shift; exec "$@"'
PYTHON = Path(sys.base_prefix) / "bin/python3"  # Not that of a virtual environment in the checkout.


def toolkit_folders():
    roots = {Path(find_nvcc()).resolve().parents[1], Path("/usr/local/cuda").resolve()}
    return [root for root in roots if root.is_dir() and ROOT not in root.parents]


class Computer:
    def __init__(self, home, has_cuda=False, hides_checkout=True, settings=None):
        self.home = home
        self.work = home / "work"
        for name in ("stencil", "common"):
            shutil.copytree(ROOT / "studies" / name, self.work / name)
        for name in ("lone_kernels.cu", "variants.cu", "variants.h"):
            shutil.copy(SUBJECTS / name, self.work)
        self.hidden = ([ROOT] if hides_checkout else []) + ([] if has_cuda else toolkit_folders())
        ours = ("CUDA_", "WARPWHY_", "XDG_", "LIBRARY_PATH", "LD_LIBRARY_PATH", "MAKE", "MFLAGS")
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.environment |= {"HOME": str(home), "CUDA_VISIBLE_DEVICES": "", **(settings or {})}
        self.environment["PATH"] = f"{PYTHON.parent}:/usr/sbin:/usr/bin:/sbin:/bin"
        if has_cuda:
            self.add_to_path(Path(find_nvcc()).parent)

    def add_to_path(self, folder):
        self.environment["PATH"] = f"{folder}:{self.environment['PATH']}"

    def run(self, *words):
        namespace = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
        command = [*namespace, "sh", "-c", HIDE_AND_RUN, "sh", *self.hidden, "--", *words]
        return subprocess.run([*map(str, command)], cwd=self.work, env=self.environment, capture_output=True, text=True)

    def must(self, *words):
        done = self.run(*words)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def saved(self, warpwhy, command, *words):
        self.must(warpwhy, command, "--json", "saved.json", *words)
        return json.loads((self.work / "saved.json").read_text())

    def make_environment(self, name):
        self.must(PYTHON, "-m", "venv", self.home / name)
        return self.home / name

    def does_the_main_job(self, warpwhy):
        saved = self.saved(warpwhy, "run", "stencil/stencil.cu", "--", "--size", "1024", "--steps", "1")
        found = {(finding["rule"], Path(finding.get("file", "")).name) for finding in saved["findings"]}
        assert ("uncoalesced-access", "stencil.cu") in found

    def does_every_job(self, warpwhy):
        self.does_the_main_job(warpwhy)
        assert "# bank-conflict" in self.must(warpwhy, "explain", "bank-conflict")
        assert "rtx4090" in self.must(warpwhy, "device", "--list")

        kernel = ["lone_kernels.cu", "axpy<float>", "--grid=4", "--block=256", "1024", "2", "random:1024", "zero:1024"]
        assert len(self.saved(warpwhy, "launch", *kernel)["launches"]) == 1

        (self.work / "old.cu").write_text(
            "#include <cutil_inline.h>\n__global__ void old() {}\n"
            "int main() { old<<<1, 1>>>(); cutilSafeCall(cudaThreadSynchronize()); }\n"
        )
        assert len(self.saved(warpwhy, "run", "--legacy", "old.cu")["launches"]) == 1

        sweep = self.saved(warpwhy, "sweep", "variants.cu", "--block", "64,256", "--", "scale")
        assert [point["same_result"] for point in sweep["points"]] == [True, True]

    def finds_the_cmake_package(self, *settings):
        (self.work / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.22)\nproject(tests NONE)\nenable_testing()\n"
            "find_package(warpwhy REQUIRED)\nwarpwhy_add_test(NAME scale SOURCES variants.cu ARGS scale)\n"
        )
        self.must("cmake", "-S", ".", "-B", "build", *settings)
        assert "0 tests failed out of 1" in self.must("ctest", "--test-dir", "build", "--output-on-failure")
