// Kernels and loops that look like what a rule finds, and are not; and some whose advice has to be exact.
#include <cuda_fp16.h>

#include <chrono>
#include <cstdlib>
#include <string_view>

__device__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void copy_twice(const float4* in, float4* out) { out[thread_index()] = in[thread_index() / 2]; }

__global__ void look_up(const float* table, const int* keys, float* out) {
  float sum = 0;
  int key = keys[thread_index()] + threadIdx.x;
  for (int step = 0; step < 32; ++step, key = (key * 5 + 1) % 256) sum += table[key];
  out[thread_index()] = sum;
}

__global__ void chase(const int* next, int* out, int steps) {
  int at = thread_index();
  for (int step = 0; step < steps; ++step) at = next[at] + thread_index() + step * 4096;
  out[thread_index()] = at;
}

__global__ void heartbeat(volatile int* progress, int steps) {
  for (int step = 0; step < steps; ++step) progress[thread_index()] = step;
}

__global__ void smooth(const float* in, float* out) {
  out[thread_index()] = in[thread_index()] + in[thread_index() + 1];
}
__global__ void copy_back(const float* in, float* out) { out[thread_index()] = in[thread_index()]; }

__global__ void half_columns(half2* data) {
  __shared__ half tile[64][64];
  for (int row = threadIdx.y; row < 64; row += 8) *(half2*)&tile[row][2 * threadIdx.x] = data[row * 32 + threadIdx.x];
  __syncthreads();
  half2 sum = {};
  for (int column = 0; column < 64; column += 2)
    sum += *(half2*)&tile[threadIdx.x + threadIdx.y][column ^ blockIdx.x % 32 * 2];
  data[4096 + blockIdx.x * 256 + threadIdx.y * 32 + threadIdx.x] = sum;
}

__global__ void tiled_filter(const float* in, float* out) {
  __shared__ float tile[1024 + 32];
  for (int i = threadIdx.x; i < 1024 + 32; i += 256) tile[i] = in[blockIdx.x * 1024 + i];
  __syncthreads();
  float window[20], sums[4] = {};
  for (int k = 0; k < 20; k += 4) *(float4*)&window[k] = *(float4*)&tile[4 * threadIdx.x + k];
  for (int k = 0; k < 17; ++k) {
    for (int r = 0; r < 4; ++r) sums[r] += (k + 0.5f) * window[k + r];
  }
  *(float4*)&out[4 * thread_index()] = *(float4*)sums;
}

// Every value is alive throughout, so a cap on registers would spill.
__global__ void many_values(const int* next, float* out, int steps) {
  float values[100];
  for (int k = 0; k < 100; ++k) values[k] = k + threadIdx.x;
  for (int step = 0, at = thread_index(); step < steps; ++step) {
    for (int hop = 0; hop < 8; ++hop) at = next[at] + thread_index() + (step * 8 + hop) * 4096;
    for (int k = 0; k < 100; ++k) values[k] = values[k] * at + 1;
  }
  float sum = 0;
  for (const float value : values) sum += value;
  out[thread_index()] = sum;
}

__device__ float churn(float x, int steps) {
  for (int step = 0; step < steps; ++step) x = x * x + 0.25f;
  return x;
}

__global__ void two_calls(float* data, int steps) {
  const float brief = churn(data[thread_index()], steps);
  data[thread_index()] = churn(-brief, 3 * steps);
}

__global__ void sum_rows(const float* in, float* sums, int columns) {
  float sum = 0;
  for (int column = 0; column < columns; ++column) sum += in[thread_index() * columns + column];
  sums[thread_index()] = sum;
}

__global__ void sum_rows_by_warps(const float* in, float* sums, int columns) {
  const int row = thread_index() / 32, lane = threadIdx.x % 32;
  float sum = 0;
  for (int column = lane; column < columns; column += 32) sum += in[row * columns + column];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);
  if (lane == 0) sums[row] = sum;
}

__global__ void count_values(const unsigned char* in, unsigned* bins, int count) {
  __shared__ unsigned own[256];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = thread_index(); i < count; i += gridDim.x * blockDim.x) atomicAdd(&own[(in[i] + i) % 256], 1);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

__global__ void scale_in_turns(const float* in, float* out, int trips) {
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) out[trip * 98304 + thread_index()] = 2 * in[trip * 98304 + thread_index()];
}

__global__ void attract(const float4* bodies, float* pulls, int count) {
  const float4 own = bodies[thread_index()];
  float pull = 0;
  for (int other = blockIdx.y; other < count; other += gridDim.y) {
    const float4 body = bodies[other];
    const float square = (body.x - own.x) * (body.x - own.x) + (body.y - own.y) * (body.y - own.y) + 0.01f;
    pull += (body.w + 1) / (square * sqrtf(square));
  }
  atomicAdd(&pulls[thread_index()], pull);
}

// With a shift, the second loop needs other elements than the first had.
__global__ void normalise(const float* in, float* out, int columns, int shift) {
  const int first = thread_index() / 32 * columns + threadIdx.x % 32;
  float sum = 1;
  for (int column = 0; column < columns; column += 32) sum += out[first + column] = in[first + column];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);
  for (int column = 0; column < columns; column += 32) out[first + column + shift] *= sum;
}

__global__ void normalise_once(const float* in, float* out) {
  const int first = thread_index() / 32 * 256 + threadIdx.x % 32;
  float own[8], sum = 1;
  for (int k = 0; k < 8; ++k) sum += own[k] = in[first + 32 * k];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);
  for (int k = 0; k < 8; ++k) out[first + 32 * k] = own[k] * sum;
}

__global__ void patch_columns(float* out) {
  __shared__ float tile[128][8];
  for (int i = threadIdx.x; i < 1024; i += 256) tile[i / 8][i % 8] = i;
  __syncthreads();
  float sum = 0;
#pragma unroll 1
  for (int k = 0; k < 8; ++k) {
    for (int row = 0; row < 8; ++row) sum += tile[threadIdx.x / 16 * 8 + row][k];
  }
  out[thread_index()] = sum;
}

template <bool kDownColumns>
__global__ void sum_in_tiles(float* data) {
  __shared__ float tile[32][32];
  const int x = threadIdx.x, y = threadIdx.y, place = kDownColumns ? y : x;
  float* own = &tile[y][x];
  *own = x * y;
  __syncthreads();
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    if (place < half) *own += own[kDownColumns ? 32 * half : half];
    __syncthreads();
  }
  if (place == 0) data[blockIdx.x * 32 + x + y] = *own;
}

// atan2f divides, but the user cannot change that.
__global__ void turn(float* data) {
  float angle = data[thread_index()] + 1;
  for (int step = 0; step < 16; ++step) angle = atan2f(angle, 0.5f);
  data[thread_index()] = angle;
}

void wait_and_time(float* a) {
  for (int step = 0; step < 400; ++step) {
    copy_back<<<8, 128>>>(a, a + 1024);
    cudaDeviceSynchronize();
    std::chrono::steady_clock::now();
  }
}

void change_between_copies(float* a, float* b) {
  static float host[1 << 16];
  for (int step = 0; step < 12; ++step) {
    cudaMemcpy(a, host, sizeof host, cudaMemcpyHostToDevice);
    copy_back<<<256, 256>>>(a, b);
    cudaMemcpy(host, b, sizeof host, cudaMemcpyDeviceToHost);
    ++host[step];
  }
}

void send_again(float* a, float* b, float* written) {
  static float host[1 << 16];
  for (int step = 0; step < 12; ++step) {
    cudaMemcpy(a, host, sizeof host, cudaMemcpyHostToDevice);
    copy_back<<<256, 256>>>(written == a ? b : a, written);
  }
}

// Each thread widens its window until it holds enough, so the window's loop only seems to be counted out.
__global__ void widen_windows(const float* in, int* out) {
  const float enough = threadIdx.x < 32 ? 100 : 8;
  int width = 0;
  for (float sum = 0; sum < enough;) {
    ++width;
    sum = 0;
#pragma unroll 1
    for (int k = 0; k < width; ++k) sum += in[thread_index() + k] + 1;
  }
  out[thread_index()] = width;
}

// Each vector is multiplied by a matrix of its own choice.
__global__ void multiply_by_chosen(const __half* vectors, const __half* matrices, const int* choices, float* out) {
  constexpr int kLength = 2048;
  const __half* row = matrices + (choices[blockIdx.x] * gridDim.y + blockIdx.y) * kLength;
  float sum = 0;
  for (int k = threadIdx.x; k < kLength; k += 32)
    sum += __half2float(vectors[blockIdx.x * kLength + k]) * __half2float(row[k]);
  out[(blockIdx.x * gridDim.y + blockIdx.y) * 32 + threadIdx.x] = sum;
}

int main(int /*count*/, char** words) {
  const std::string_view way = words[1];
  const int bytes = 8 << 20;
  if (way == "timed-start") std::chrono::steady_clock::now();
  float *a, *b;
  for (float** array : {&a, &b}) {
    cudaMalloc(array, bytes);
    if (way == "timed-start") std::chrono::steady_clock::now();
    cudaMemset(*array, 0, bytes);
  }
  if (way == "copy" || way == "timed-start") copy_twice<<<2048, 256>>>((float4*)a, (float4*)b);
  if (way == "look-up") look_up<<<1024, 256>>>(a, (int*)a + 65536, b);
  if (way == "chase") chase<<<528, 256>>>((int*)a, (int*)b, 32);
  if (way == "heartbeat") heartbeat<<<1024, 256>>>((int*)a, 32);
  if (way == "stencil") smooth<<<1024, 256>>>(a, b), copy_back<<<1024, 256>>>(b, a);
  if (way == "half-tile") half_columns<<<528, dim3(32, 8)>>>((half2*)a);
  if (way == "tiled-filter") tiled_filter<<<1024, 256>>>(a, b);
  if (way == "many-values") many_values<<<1056, 256>>>((int*)a, b, 3);
  if (way == "two-calls") two_calls<<<528, 256>>>(a, 64);
  if (way == "rows") sum_rows<<<16, 256>>>(a, b, 256), sum_rows_by_warps<<<512, 256>>>(a, b, 256);
  if (way == "passes") normalise<<<1000, 256>>>(a, b, 256, 0), normalise_once<<<1000, 256>>>(a, b);
  if (way == "shifted-passes") normalise<<<512, 256>>>(a, b, 256, 1 << 20);
  if (way == "patch") patch_columns<<<1056, 256>>>(b);
  if (way == "row-trees") sum_in_tiles<false><<<1056, dim3(32, 32)>>>(a);
  if (way == "column-trees") sum_in_tiles<true><<<1056, dim3(32, 32)>>>(a);
  if (way == "angles") turn<<<1024, 256>>>(a);
  if (way == "counts") count_values<<<std::atoi(words[2]), 256>>>((unsigned char*)a, (unsigned*)b, 2 << 20);
  if (way == "turns") scale_in_turns<<<768, 128>>>(a, b, std::atoi(words[2]));
  if (way == "roots") attract<<<dim3(8, 99), 256>>>((float4*)a, b, 2048);
  if (way == "windows") widen_windows<<<132, 128>>>(a, (int*)b);
  if (way == "chosen")
    multiply_by_chosen<<<dim3(256, 32), 32>>>((half*)a, (half*)a + (1 << 20), (int*)a + (1 << 20), b);
  if (way == "timed-waits") wait_and_time(a);
  if (way == "host-changes") change_between_copies(a, b);
  if (way == "sent-again") send_again(a, b, b);
  if (way == "reset") send_again(a, b, a);
  return cudaDeviceSynchronize();
}
