"""Builds from clones of the last commit, and deletes each clone before a test uses what came of it."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[1] / "end_to_end"))
pytest.register_assert_rewrite("computer")

from computer import Computer  # noqa: E402
from harness import ROOT  # noqa: E402


@dataclass
class Packages:
    wheel: Path
    deb: Path
    tarball: Path


def build_settings(scratch):
    """With these, ccache lets pip's build reuse most of `make package`, and either reuse an earlier run."""
    return {
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
        "XDG_CONFIG_HOME": os.environ.get("XDG_CONFIG_HOME", str(Path.home() / ".config")),
        "CCACHE_BASEDIR": str(scratch),
        "CCACHE_NOHASHDIR": "1",
        "CXX": os.environ.get("CXX", "c++"),
        "SKBUILD_BUILD_DIR": "build-package",
        "TMPDIR": str(scratch),
        "CMAKE_BUILD_PARALLEL_LEVEL": os.environ.get("JOBS", "2"),
    }


def clone_into(folder):
    subprocess.run(["git", "clone", "--quiet", ROOT, folder / "checkout"], check=True)
    return folder / "checkout"


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("packages")
    checkout = clone_into(scratch)
    builder = Computer(scratch / "builder", has_cuda=True, hides_checkout=False, settings=build_settings(scratch))
    builder.must("make", "-C", checkout, "package")
    dist = (checkout / "dist").rename(scratch / "dist")
    shutil.rmtree(checkout)
    (wheel,), (deb,), (tarball,) = (dist.glob(pattern) for pattern in ("*.whl", "*.deb", "*.tar.gz"))
    return Packages(wheel, deb, tarball)


@pytest.fixture
def built_by_pip(tmp_path):
    """A virtual environment into which pip has built and installed a clone, with no CUDA on the computer."""
    checkout = clone_into(tmp_path)
    student = Computer(tmp_path / "student", settings=build_settings(tmp_path))
    environment = student.make_environment("from git")
    url = checkout.as_uri().replace("://", "://localhost")  # An older pip refuses a URL without a host.
    student.must(environment / "bin/pip", "install", f"warpwhy[cuda] @ git+{url}")
    shutil.rmtree(checkout)
    return environment


@pytest.fixture
def computer(tmp_path):
    yield Computer(tmp_path / "home")
    shutil.rmtree(tmp_path)  # It may hold a copy of NVIDIA's compiler.
