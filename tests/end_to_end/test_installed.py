"""What `cmake --install` leaves, and the CMake package in it. tests/install has the packages."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, LIMIT_SECONDS, ROOT, SUBJECTS, find_nvcc, line_of

GATED = SUBJECTS / "gated"
TOOLKIT = Path(find_nvcc()).resolve().parents[1]


def tool(*words, environment=None):
    return subprocess.run([*map(str, words)], env=environment, capture_output=True, text=True, timeout=LIMIT_SECONDS)


def must_work(*words, environment=None):
    done = tool(*words, environment=environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Staged with DESTDIR, and then moved to a place that it was never told of."""
    stage = tmp_path_factory.mktemp("stage")
    must_work("cmake", "--install", BUILD, "--prefix", "/opt/tools", environment={**os.environ, "DESTDIR": str(stage)})
    return (stage / "opt/tools").rename(stage / "an installed copy")


@pytest.fixture
def installed(warpwhy, prefix):
    warpwhy.executable = prefix / "bin/warpwhy"
    warpwhy.environment["WARPWHY_NVCC"] = find_nvcc()
    return warpwhy


def files_under(root):
    found = (file for folder in ("bin", "lib", "share") for file in (root / folder).rglob("*"))
    return {str(file.relative_to(root)) for file in found if file.is_file() and not file.is_symlink()}


def configure(prefix, folder, lines):
    """A project with no language, which only has tests."""
    start = ["cmake_minimum_required(VERSION 3.22)", "project(tests NONE)", "enable_testing()"]
    (folder / "CMakeLists.txt").write_text("\n".join([*start, "find_package(warpwhy REQUIRED)", *lines]))
    return tool("cmake", "-S", folder, "-B", folder / "build", f"-DCMAKE_PREFIX_PATH={prefix}")


def test_it_has_the_layout_of_the_build_folder(prefix):
    assert files_under(BUILD) - files_under(prefix) == {"lib/warpwhy/build-toolkits.txt"}
    assert not any(file.is_symlink() for file in prefix.rglob("*"))  # A wheel could not hold one.


def test_no_file_points_at_the_checkout_or_the_toolkit(prefix):
    for file in (prefix / "bin/warpwhy", *(prefix / "lib/warpwhy").glob("l*")):
        assert not re.search("RPATH|RUNPATH", must_work("readelf", "--dynamic", file)), file
    for file in (prefix / "share/cmake/warpwhy").iterdir():
        assert str(ROOT) not in file.read_text()


def test_it_runs_programs_and_has_its_data(installed):
    result = installed.run(SUBJECTS / "tiled_product.cu")
    assert (result.status, len(result.saved["launches"])) == (0, 1)
    assert "# bank-conflict" in installed("explain", "bank-conflict").stdout
    assert "rtx4090" in installed("device", "--list").stdout


def test_a_library_opened_without_its_version_is_the_same_stand_in(installed, tmp_path):
    (tmp_path / "open.c").write_text(
        "#include <dlfcn.h>\n"
        "#define SAME(name, version) (dlopen(name, RTLD_NOW) == dlopen(name version, RTLD_NOW))\n"
        'int main() { return SAME("libcudart.so", ".13") && SAME("libcuda.so", ".1") ? 7 : 8; }\n'
    )
    must_work("gcc", tmp_path / "open.c", "-o", tmp_path / "open", "-ldl")
    assert installed("run", tmp_path / "open").status == 7


def test_without_a_host_compiler_it_says_what_to_install(installed, tmp_path):
    installed.environment["PATH"] = str(tmp_path)
    installed.run(SUBJECTS / "tiled_product.cu").assert_refused("no g++", "apt install g++")


@pytest.mark.skipif(not any(TOOLKIT.glob("lib*/libcudart.so")), reason="CMake needs a toolkit that has libcudart.so")
def test_a_cmake_target_is_made_fit_for_the_simulator(installed, prefix, tmp_path):
    def verdicts():
        log = tool("ctest", "--test-dir", tmp_path, "-L", "warpwhy", environment=installed.environment).stdout
        return dict(re.findall(r"#\d: (\w+) \.+\W+(\w+)", log))

    settings = [f"-Dwarpwhy_ROOT={prefix}", f"-DCMAKE_CUDA_COMPILER={find_nvcc()}", "-DSTRIDE=1"]
    must_work("cmake", "-S", GATED, "-B", tmp_path, *settings)
    must_work("cmake", "--build", tmp_path, "--target", "warpwhy_baselines", environment=installed.environment)
    assert verdicts() == {"packed": "Passed", "strided": "Failed", "timed": "Passed"}
    must_work("cmake", "-DSTRIDE=32", tmp_path)
    assert verdicts()["timed"] == "Failed"
    assert "slower-than-baseline" in (tmp_path / "timed.sarif").read_text()

    saved = json.loads((tmp_path / "runs/strided.json").read_text())
    assert "A100" in saved["gpu"]["name"]
    (finding,) = [finding for finding in saved["findings"] if finding["rule"] == "uncoalesced-access"]
    assert (finding["file"], finding["line"]) == (
        str(GATED / "kernels.cu"),
        line_of(GATED / "kernels.cu", "__global__"),
    )


def test_each_keyword_reaches_the_command_as_it_was_written(prefix, tmp_path):
    (tmp_path / "card.json").touch()
    test = """warpwhy_add_test(NAME all SOURCES "a b.cu" c.cpp GPU card.json FAIL_ON none RUN_ON auto
        DEFINITIONS "TEXT=\\"$x\\"" INCLUDE_DIRECTORIES include NVCC_FLAGS -O3 OPTIONS --check races
        BASELINE saved.json MAX_SLOWDOWN 5% SARIF a.sarif HTML a.html WORKING_DIRECTORY data ARGS "" "x;y" ON)"""
    assert configure(prefix, tmp_path, [test]).returncode == 0
    build = tmp_path / "build"
    (listed,) = json.loads(must_work("ctest", "--test-dir", build, "--show-only=json-v1"))["tests"]
    assert listed["command"] == [
        *(f"{prefix}/bin/warpwhy", "run", "--on=auto", f"{tmp_path}/a b.cu", f"{tmp_path}/c.cpp"),
        *(f"--gpu={tmp_path}/card.json", "-D", 'TEXT="$x"', "-I", f"{tmp_path}/include", "--nvcc-flags=-O3"),
        *("--check", "races", f"--baseline={tmp_path}/saved.json", "--max-slowdown=5%"),
        *(f"--sarif={build}/a.sarif", f"--html={build}/a.html", "--", "", "x;y", "ON"),
    ]
    assert {"name": "WORKING_DIRECTORY", "value": f"{build}/data"} in listed["properties"]


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        ("SOURCES a.cu", "NAME is missing"),
        ("NAME a", "either TARGET or SOURCES"),
        ("NAME a TARGET nothing", "no target 'nothing'"),
        ("NAME a FAILON warning SOURCES a.cu", "does not take 'FAILON'"),
        ("NAME a SOURCES a.cu FAIL_ON note", "error, warning or none"),
        ("NAME a SOURCES a.cu MAX_SLOWDOWN 5%", "needs a BASELINE"),
        ("NAME a SOURCES a.cu BASELINE ${unset}", "BASELINE needs a value"),
    ],
)
def test_a_wrong_call_stops_the_configuration(prefix, tmp_path, words, problem):
    done = configure(prefix, tmp_path, [f"warpwhy_add_test({words})"])
    assert done.returncode != 0
    assert problem in " ".join(done.stderr.split())
