"""As much of the CUDA driver as it takes to run the forms."""

import ctypes

from forms import BLOCK_THREADS, CELL_BYTES


class Gpu:
    """The first GPU of this machine."""

    def __init__(self) -> None:
        try:
            self._driver = ctypes.CDLL("libcuda.so.1")
        except OSError as error:
            raise SystemExit(f"recording needs an NVIDIA driver: {error}") from error
        context = ctypes.c_void_p()
        self._call("cuInit", 0)
        self._call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self._call("cuCtxSetCurrent", context)
        self._buffers: list[ctypes.c_uint64] = []
        self._capacity = 0

    def _call(self, function: str, *arguments: object) -> None:
        status = getattr(self._driver, function)(*arguments)
        if status != 0:
            raise RuntimeError(f"{function} failed with CUDA error {status}")

    def _reserve(self, size: int) -> None:
        if size <= self._capacity:
            return
        for buffer in self._buffers:
            self._call("cuMemFree_v2", buffer)
        self._buffers = [ctypes.c_uint64() for _ in ("inputs", "outputs", "cells")]
        for buffer in self._buffers:
            self._call("cuMemAlloc_v2", ctypes.byref(buffer), ctypes.c_size_t(size))
        self._capacity = size

    def name(self) -> str:
        """The card's name."""
        text = ctypes.create_string_buffer(256)
        self._call("cuDeviceGetName", text, len(text), 0)
        return text.value.decode()

    def load(self, cubin: bytes) -> ctypes.c_void_p:
        """Loads a module."""
        module = ctypes.c_void_p()
        self._call("cuModuleLoadData", ctypes.byref(module), cubin)
        return module

    def run(self, module: ctypes.c_void_p, kernel: str, cases: int, inputs: bytes, output_bytes: int) -> bytes:
        """Runs a form's kernel, and returns its outputs."""
        self._reserve(max(len(inputs), output_bytes, cases * CELL_BYTES))
        function = ctypes.c_void_p()
        self._call("cuModuleGetFunction", ctypes.byref(function), module, kernel.encode())
        device_inputs, device_outputs, _ = self._buffers
        self._call("cuMemcpyHtoD_v2", device_inputs, inputs, ctypes.c_size_t(len(inputs)))
        self._call("cuMemsetD8_v2", device_outputs, 0, ctypes.c_size_t(output_bytes))
        parameters = (ctypes.c_void_p * 3)(*(ctypes.addressof(buffer) for buffer in self._buffers))
        grid = cases // BLOCK_THREADS
        self._call("cuLaunchKernel", function, grid, 1, 1, BLOCK_THREADS, 1, 1, 0, None, parameters, None)
        outputs = ctypes.create_string_buffer(output_bytes)
        self._call("cuMemcpyDtoH_v2", outputs, device_outputs, ctypes.c_size_t(output_bytes))
        return outputs.raw
