// Kernels without a program, for `warpwhy launch`.

template <class T>
__global__ void axpy(int count, T scale, const T* x, T* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] += scale * x[i];
}

__global__ void shift(int* values) { values[threadIdx.x + 1] = values[threadIdx.x]; }
