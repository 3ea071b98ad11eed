"""Builds every package from a clone of the last commit, and deletes the clone before any test uses one."""

import os
import shutil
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
    from_git: Path  # A virtual environment into which pip has built and installed the clone.


def build_settings(scratch):
    """With these, ccache lets pip's build reuse most of `make package`, and either reuse an earlier run."""
    return {
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
        "XDG_CONFIG_HOME": os.environ.get("XDG_CONFIG_HOME", str(Path.home() / ".config")),
        "CCACHE_BASEDIR": str(scratch),
        "CCACHE_NOHASHDIR": "1",
        "SKBUILD_BUILD_DIR": "build-package",
        "TMPDIR": str(scratch),
        "CMAKE_BUILD_PARALLEL_LEVEL": os.environ.get("JOBS", "2"),
    }


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("packages")
    checkout = scratch / "checkout"
    builder = Computer(scratch / "builder", has_cuda=True, hides_checkout=False, settings=build_settings(scratch))
    builder.must("git", "-c", "safe.directory=*", "clone", "--quiet", ROOT, checkout)
    builder.must("make", "-C", checkout, "package")
    dist = (checkout / "dist").rename(scratch / "dist")

    student = Computer(scratch / "student", settings=build_settings(scratch))
    environment = student.make_environment("from git")
    url = checkout.as_uri().replace("://", "://localhost")  # An older pip refuses a URL without a host.
    student.must(environment / "bin/pip", "install", f"warpwhy[cuda] @ git+{url}")
    shutil.rmtree(checkout)
    (wheel,), (deb,), (tarball,) = (dist.glob(pattern) for pattern in ("*.whl", "*.deb", "*.tar.gz"))
    yield Packages(wheel, deb, tarball, environment)
    shutil.rmtree(scratch)


@pytest.fixture
def computer(tmp_path):
    yield Computer(tmp_path / "home")
    shutil.rmtree(tmp_path)  # It may hold a copy of NVIDIA's compiler.
