"""CuPy, PyCUDA, Triton and PyTorch on the simulator. They take gigabytes, so only `make test-python` runs this."""

import pytest
from harness import line_of
from python_stacks import SCRIPTS, activate, assert_explained_by_python_lines


@pytest.mark.parametrize("library", ["cupy", "pycuda", "triton", "load_inline"])
def test_a_kernel_is_explained_by_python_lines(warpwhy, library):
    activate(warpwhy, "stacks")
    assert_explained_by_python_lines(warpwhy, SCRIPTS / f"with_{library}.py")


def test_pytorch_holds_tensors_and_its_own_kernel_stops_the_run(warpwhy):
    activate(warpwhy, "stacks")
    script = SCRIPTS / "row_kernels.py"
    result = warpwhy.run("--on=sim", script)
    assert result.stdout == "ok\n", result.stderr
    assert [finding for finding in result.saved["findings"] if finding["severity"] == "error"] == []
    result.assert_refused("PyTorch's own kernel", "on the CPU", f"row_kernels.py:{line_of(script, 'randn(4')}")


def test_tritons_matrix_kernels_give_numpys_results(warpwhy):
    activate(warpwhy, "stacks")
    result = warpwhy.run("--on=sim", SCRIPTS / "triton_matrices.py")
    assert result.stdout == "ok\n", result.stderr
    assert [finding for finding in result.saved["findings"] if finding["severity"] == "error"] == []
    first = result.saved["executions"][0]["prediction"]  # Four trips of eight products, of 64 cycles each.
    assert {"limit": "tensor", "time_ns": pytest.approx(4 * 8 * 64 / (1.98 * 0.87))} in first["bounds"]
    assert all(execution["prediction"]["tensor_peak_gflops"] > 500e3 for execution in result.saved["executions"])
