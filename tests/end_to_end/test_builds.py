"""Programs that warpwhy did not compile: CMake projects, libraries, CUDA 12, and those that need a real GPU."""

import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from harness import BUILD, LIMIT_SECONDS, SUBJECTS, find_nvcc, line_of, nvcc

PROJECT = SUBJECTS / "builds"
STAND_INS = BUILD / "lib/warpwhy"


def build(*words):
    subprocess.run([*map(str, words)], check=True, timeout=LIMIT_SECONDS, stdout=subprocess.DEVNULL)


def runtime_folder():
    """NVIDIA's wheels lack the libcudart.so that the linker wants, so CMake cannot use them as they are."""
    root = Path(find_nvcc()).resolve().parents[1]
    return next((library.parent for library in root.glob("lib*/libcudart.so")), None)


@pytest.mark.skipif(runtime_folder() is None, reason="CMake needs a toolkit that has libcudart.so")
def test_a_cmake_project_with_libraries_runs_under_ctest(warpwhy, tmp_path):
    settings = [f"COMPILER={find_nvcc()}", "RUNTIME_LIBRARY=Shared", "ARCHITECTURES=90", "FLAGS=-g -lineinfo"]
    build("cmake", "-S", PROJECT, "-B", tmp_path, *(f"-DCMAKE_CUDA_{setting}" for setting in settings))
    build("cmake", "--build", tmp_path)
    result = warpwhy.run("--on=sim", "ctest", "--", "--test-dir", tmp_path, "-j2", "--output-on-failure")
    assert result.status == 0, result.stdout
    assert Counter(launch["kernel"] for launch in result.saved["launches"]) == {"across_files": 2, "add_step": 8}
    files = {Path(line["file"]).name for kernel in result.saved["kernels"] for line in kernel["lines"]}
    assert files == {"main.cu", "device_function.cu", "library.cu"}


def test_a_cuda_12_program_gets_its_own_layouts_and_parameters(warpwhy, tmp_path):
    source = PROJECT / "cuda12_client.c"
    build("gcc", "-g", source, STAND_INS / "libcudart.so.12", f"-Wl,-rpath-link,{STAND_INS}", "-o", tmp_path / "client")
    result = warpwhy.run("--on=sim", tmp_path / "client")
    assert result.stdout.splitlines() == [
        "major 9 SMs 132 bus 5120 cluster 1 end 1",
        "type 3 end 1",
        "place -1 wait 0",
        "no kernel 98",
    ]
    result.assert_refused("cudaSetDoubleForHost", f"cuda12_client.c:{line_of(source, 'return cudaSet')}")


def test_the_driver_api_stops_at_its_first_call_and_not_before(warpwhy, tmp_path):
    source = tmp_path / "driver.c"
    source.write_text(
        "int cuInit(unsigned);\nint main(int count, char** words) {\n  return count > 1 ? cuInit(0) : 0;\n}\n"
    )
    driver = STAND_INS / "no-driver/libcuda.so.1"
    build("gcc", "-g", source, driver, f"-Wl,-rpath-link,{STAND_INS}", "-o", tmp_path / "driver")
    assert warpwhy.run("--on=sim", tmp_path / "driver").status == 0
    result = warpwhy.run("--on=sim", tmp_path / "driver", "--", "use-it")
    result.assert_refused("cuInit belongs to the driver API", "--on gpu", "driver.c:3")


def test_a_gpu_library_is_refused_whether_or_not_it_can_be_seen_beforehand(warpwhy, tmp_path):
    # As the real one does, it opens the driver only when it is called.
    library = tmp_path / "libcublas.so.13"
    (tmp_path / "library.c").write_text(
        "#include <dlfcn.h>\n"
        'int create() { return ((int (*)(int))dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuInit"))(0); }'
    )
    (tmp_path / "main.c").write_text("int create();\nint main() { return create(); }\n")
    build("gcc", "-shared", "-fPIC", f"-Wl,-soname,{library.name}", tmp_path / "library.c", "-o", library)
    build("gcc", tmp_path / "main.c", library, f"-Wl,-rpath,{tmp_path}", "-o", tmp_path / "program")
    warpwhy.run("--on=sim", tmp_path / "program").assert_refused("needs libcublas.so.13", "--on gpu")
    result = warpwhy.run("--on=sim", shutil.which("env"), "--", tmp_path / "program")
    result.assert_refused("libcublas.so.13 runs its own machine code", "--on gpu")


def test_a_static_runtime_behind_a_launcher_is_named(warpwhy, tmp_path):
    (tmp_path / "static.c").write_text("int cudaFree(void*);\nint main() { return cudaFree(0); }\n")
    libraries = Path(find_nvcc()).resolve().parents[1] / "lib"
    nvcc(tmp_path / "static.c", f"-L{libraries}", "-o", tmp_path / "static")
    result = warpwhy.run("--on=sim", shutil.which("env"), "--", tmp_path / "static")
    result.assert_refused("static has the CUDA runtime linked statically", "-cudart shared")
