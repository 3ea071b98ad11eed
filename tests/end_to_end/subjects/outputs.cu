// Launches whose grids do or do not reach the end of their output, and indices that do or do not fit in 32 bits. The
// kernel's name says what must be found: `short_` an unwritten output, `wraps_` an overflow, `unset_` an uninitialised
// read, `clean_` nothing.
#include <algorithm>
#include <vector>

#define KERNEL(name) extern "C" __global__ void name(const float* in, float* out, int n)

constexpr int kCount = 1000, kBlock = 128, kSide = 30;

__device__ int thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ void scale(const float* in, float* out, int n) {
  if (thread_number() < n) out[thread_number()] = 2 * in[thread_number()];
}
KERNEL(short_rounded_down) { scale(in, out, n); }
KERNEL(short_single_block) { scale(in, out, n); }
KERNEL(short_into_cleared_memory) { scale(in, out, n); }
KERNEL(short_into_managed_memory) { scale(in, out, n); }
KERNEL(clean_rest_written_later) { scale(in, out, n); }
KERNEL(clean_rest_not_copied) { scale(in, out, n); }
KERNEL(clean_spare_capacity) { scale(in, out, n); }
KERNEL(clean_the_rest) { scale(in, out, n); }
KERNEL(unset_rest_read_by_the_next_kernel) { scale(in, out, n); }

__device__ void scale_image(const float* in, float* out, int n, int border) {
  const int x = thread_number(), y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= border && y >= border && x < n - border && y < n - border) out[y * n + x] = 2 * in[y * n + x];
}
KERNEL(short_along_x) { scale_image(in, out, n, 0); }
KERNEL(short_along_y) { scale_image(in, out, n, 0); }
KERNEL(clean_interior_only) { scale_image(in, out, n, 1); }

KERNEL(short_with_axes_swapped) {
  const int x = thread_number(), y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 32 && y < n) out[y * 32 + x] = 2 * in[y * 32 + x];
}
KERNEL(short_flattened_grid) {
  const int at = blockIdx.y * gridDim.x * blockDim.x + thread_number();
  if (at < n) out[at] = 2 * in[at];
}
KERNEL(short_by_several_blocks) { scale(in, out, n); }
KERNEL(short_without_a_bounds_test) { out[thread_number()] = 2 * in[thread_number()]; }
KERNEL(clean_padding_of_managed_memory) { out[thread_number()] = 2 * in[thread_number()]; }
KERNEL(clean_rest_written_by_the_host) { scale(in, out, n); }

__device__ void scale_row(const float* in, float* out, int n) {
  if (threadIdx.x < n) out[blockIdx.x * n + threadIdx.x] = 2 * in[blockIdx.x * n + threadIdx.x];
}
KERNEL(short_of_threads) {
  if (threadIdx.x < n) out[threadIdx.x] = 2 * in[threadIdx.x];
}
KERNEL(short_of_threads_in_each_row) { scale_row(in, out, n); }
KERNEL(clean_two_elements_for_each_thread) {
  if (threadIdx.x < n) out[threadIdx.x] = 2 * in[threadIdx.x];
  if (threadIdx.x + kBlock < n) out[threadIdx.x + kBlock] = 3 * in[threadIdx.x + kBlock];
}
KERNEL(clean_one_thread_for_each_element) { out[threadIdx.x] = 2 * in[threadIdx.x]; }

KERNEL(unset_managed_sums) { out[thread_number()] += in[thread_number()]; }
KERNEL(clean_managed_sums) { out[thread_number()] += in[thread_number()]; }

__device__ cudaTextureObject_t texture_in;
__device__ void scale_texels(float* out, int n) {
  if (thread_number() < n) out[thread_number()] = 2 * tex1Dfetch<float>(texture_in, thread_number());
}
KERNEL(short_with_a_texture) { scale_texels(out, n); }
KERNEL(unset_texels) { scale_texels(out, n); }

KERNEL(clean_one_sum_for_each_block) {
  const int any = __syncthreads_count(thread_number() < n && in[thread_number()] == 0);
  if (threadIdx.x == 0) out[blockIdx.x] = any;
}
KERNEL(clean_grid_stride) {
  float sum = 0;
  for (int at = thread_number(); at < n; at += gridDim.x * blockDim.x) sum += in[at];
  out[thread_number()] = sum;
}

// `out` has 5 GiB, of which the host touches only a few pages.
KERNEL(wraps_unsigned_in_bounds) { reinterpret_cast<char*>(out)[blockIdx.x * unsigned(n) + threadIdx.x] = 1; }
KERNEL(clean_wide_index) { reinterpret_cast<char*>(out)[blockIdx.x * size_t(n) + threadIdx.x] = 1; }
KERNEL(clean_hash) { out[thread_number() * 2654435761u % n] = 1; }
// The compiler divides in 32 bits where the operands allow it, and takes the remainder from a product above 2^31.
KERNEL(clean_wide_remainder) {
  const long at = (1L << 31) + 99L * n + thread_number();
  reinterpret_cast<char*>(out)[(1L << 32) + at % n] = at / n;
}
KERNEL(wraps_before_a_division) { out[thread_number()] = in[thread_number() * n / (n / 2)]; }

using Kernel = void (*)(const float*, float*, int);

float* allocate(size_t elements, bool clears) {
  float* buffer;
  cudaMalloc(&buffer, elements * sizeof(float));
  if (clears) cudaMemset(buffer, 0, elements * sizeof(float));
  return buffer;
}

float* allocate_managed(size_t elements) {
  float* buffer;
  cudaMallocManaged(&buffer, elements * sizeof(float));
  return buffer;
}

void bind_texture(float* texels) {
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {texels, cudaCreateChannelDesc<float>(), kCount * sizeof(float)};
  const cudaTextureDesc plain{};
  cudaTextureObject_t object;
  cudaCreateTextureObject(&object, &resource, &plain, nullptr);
  cudaMemcpyToSymbol(texture_in, &object, sizeof object);
}

void take(float* out, int elements) {
  std::vector<float> host(elements);
  cudaMemcpy(host.data(), out, elements * sizeof(float), cudaMemcpyDeviceToHost);
  cudaFree(out);
}

int main() {
  constexpr int kTooFew = kCount / kBlock, kDone = kTooFew * kBlock;
  const float* in = allocate(kCount, true);
  const auto launch = [&](Kernel kernel, dim3 grid, dim3 block, int n, bool clears = false) {
    float* out = allocate(kCount, clears);
    kernel<<<grid, block>>>(in, out, n);
    return out;
  };
  take(launch(short_rounded_down, kTooFew, kBlock, kCount), kCount);
  take(launch(short_single_block, 1, kBlock, kCount), kCount);
  take(launch(short_into_cleared_memory, kTooFew, kBlock, kCount, true), kCount);
  take(launch(clean_rest_not_copied, kTooFew, kBlock, kCount), kDone);
  take(launch(clean_spare_capacity, 3, kBlock, 3 * kBlock), kCount);
  take(launch(short_along_x, {3, 4}, {8, 8}, kSide), kSide * kSide);
  take(launch(short_along_y, {4, 3}, {8, 8}, kSide), kSide * kSide);
  take(launch(clean_interior_only, {4, 4}, {8, 8}, kSide), kSide * kSide);
  take(launch(clean_one_sum_for_each_block, kTooFew + 1, kBlock, kCount), kCount);
  take(launch(clean_grid_stride, 2, kBlock, kCount), kCount);
  take(launch(short_with_axes_swapped, {2, 4}, {8, 8}, 16), 32 * 16);
  take(launch(short_flattened_grid, {3, 2}, kBlock, kCount), kCount);
  take(launch(short_by_several_blocks, 2, kBlock, kCount, true), kCount);
  take(launch(short_without_a_bounds_test, kTooFew, kBlock, kCount), kCount);
  take(launch(short_of_threads, 1, kBlock, kCount), kCount);
  take(launch(short_of_threads_in_each_row, 5, kBlock, kCount / 5), kCount);
  take(launch(clean_two_elements_for_each_thread, 1, kBlock, 200), kCount);
  take(launch(clean_one_thread_for_each_element, 1, kBlock, kCount), kCount);
  bind_texture(allocate(kCount, true));
  take(launch(short_with_a_texture, kTooFew, kBlock, kCount), kCount);
  bind_texture(allocate(kCount, false));
  take(launch(unset_texels, kTooFew + 1, kBlock, kCount), kCount);

  float* out = launch(clean_rest_written_later, kTooFew, kBlock, kCount);
  clean_the_rest<<<1, kBlock>>>(in + kDone, out + kDone, kCount - kDone);
  take(out, kCount);

  // A copy within the device keeps what is unwritten so.
  float *part = allocate(kCount, false), *copy = allocate(kCount, true);
  cudaMemset(part, 0, kDone * sizeof(float));
  cudaMemcpy(copy, part, kCount * sizeof(float), cudaMemcpyDeviceToDevice);
  unset_rest_read_by_the_next_kernel<<<kTooFew + 1, kBlock>>>(copy, part, kCount);
  take(part, kCount);

  out = allocate_managed(kCount);
  short_into_managed_memory<<<kTooFew, kBlock>>>(in, out, kCount);
  cudaDeviceSynchronize();
  cudaFree(out);

  unset_managed_sums<<<2, kBlock>>>(in, allocate_managed(kCount), kCount);
  out = allocate_managed(kCount);
  clean_rest_written_by_the_host<<<kTooFew, kBlock>>>(in, out, kCount);
  cudaDeviceSynchronize();
  std::fill(out + kDone, out + kCount, 1.0f);
  out = allocate_managed(kCount);
  clean_padding_of_managed_memory<<<1, kBlock>>>(in, out, kCount);
  cudaDeviceSynchronize();
  std::fill_n(out, kCount, 0.0f);
  clean_managed_sums<<<2, kBlock>>>(in, out, kCount);

  float* huge = allocate(size_t{5} << 28, false);
  clean_wide_index<<<5, 32>>>(in, huge, (1 << 30) + 64);
  wraps_unsigned_in_bounds<<<5, 32>>>(in, huge, (1 << 30) + 64);
  clean_hash<<<2, 32>>>(in, huge, 1009);
  clean_wide_remainder<<<2, 32>>>(in, huge, 160);
  wraps_before_a_division<<<1, kBlock>>>(in, huge, 1 << 25);
  return cudaDeviceSynchronize();
}
