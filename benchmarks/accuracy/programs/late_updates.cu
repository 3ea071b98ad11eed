// Updates in place that come after other loads, when the warps that share a line have drifted apart.
#include "buffers.cuh"

constexpr int kWidth = 3072, kHeight = 1536;

template <int kWaits>
__global__ void update_after_loads(const int* offsets, int* data, int pitch) {
  const int at = (blockIdx.y * blockDim.y + threadIdx.y) * pitch + thread_index();
  int offset = 0;
  for (int k = 0; k < kWaits; ++k) offset = offsets[k * kHeight * pitch + at + offset];
  ++data[at + offset];
}

__global__ void update_fields(const int* changes, int* fields, int pitch) {
  const int at = (blockIdx.y * blockDim.y + threadIdx.y) * pitch + thread_index();
  for (int k = 0; k < 4; ++k) fields[k * kHeight * pitch + at] += changes[k * kHeight * pitch + at] + 1;
}

// The first stores of a trip pass the load that fetches the next half of their line.
__global__ void accumulate_rows(double* data, int length) {
  double* row = data + thread_index() * length;
  for (int at = 1; at < length; ++at) row[at] += row[at - 1] / 2;
}

int main() {
  constexpr size_t kElements = 5 * kWidth * kHeight;
  int *in = zeroed_buffer<int>(kElements), *data = zeroed_buffer<int>(kElements);
  for (const int pitch : {kWidth, kWidth + 8}) {
    for (const dim3 block : {dim3(8, 32), dim3(16, 16), dim3(32, 8)}) {
      const dim3 grid(kWidth / block.x, kHeight / block.y);
      update_after_loads<1><<<grid, block>>>(in, data, pitch);
      update_after_loads<4><<<grid, block>>>(in, data, pitch);
      update_fields<<<grid, block>>>(in, data, pitch);
    }
  }
  accumulate_rows<<<64, 256>>>(reinterpret_cast<double*>(data), 300);
  return finish();
}
