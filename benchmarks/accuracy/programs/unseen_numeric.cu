// Numerical kernels. They are held out: no part of the timing model was chosen with them in view.
#include <cuda_fp16.h>

#include "buffers.cuh"

__global__ void nbody(const float4* bodies, float4* forces, int count) {
  __shared__ float4 tile[128];
  const float4 own = bodies[thread_index()];
  float4 force{};
  for (int base = 0; base < count; base += 128) {
    tile[threadIdx.x] = bodies[base + threadIdx.x];
    __syncthreads();
    for (const float4 other : tile) {
      const float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
      const float inverse = rsqrtf(x * x + y * y + z * z + 0.01F), pull = other.w * inverse * inverse * inverse;
      force.x += x * pull, force.y += y * pull, force.z += z * pull;
    }
    __syncthreads();
  }
  forces[thread_index()] = force;
}

template <class T>
__global__ void mandelbrot(int* depths, int side) {
  const int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  const T re = T(3) * x / side - 2, im = T(3) * y / side - T(1.5);
  T a = 0, b = 0;
  int depth = 0;
  for (; depth < 200 && a * a + b * b < 4; ++depth) {
    const T next = a * a - b * b + re;
    b = 2 * a * b + im, a = next;
  }
  depths[y * side + x] = depth;
}

__global__ void option_prices(const float* spot, const float* strike, const float* years, float* price) {
  const int i = thread_index();
  const float spread = 0.3F * sqrtf(years[i]), d = (logf(spot[i] / strike[i]) + 0.065F * years[i]) / spread;
  price[i] = spot[i] * normcdff(d) - strike[i] * expf(-0.02F * years[i]) * normcdff(d - spread);
}

__global__ void spmv_by_thread(const int* first, const int* columns, const float* values, const float* x, float* y) {
  const int row = thread_index();
  float sum = 0;
  for (int at = first[row]; at < first[row + 1]; ++at) sum += values[at] * x[columns[at]];
  y[row] = sum;
}

__device__ float warp_sum(float value) {
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

__global__ void spmv_by_warp(const int* first, const int* columns, const float* values, const float* x, float* y) {
  const int row = thread_index() / 32;
  float sum = 0;
  for (int at = first[row] + threadIdx.x % 32; at < first[row + 1]; at += 32) sum += values[at] * x[columns[at]];
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) y[row] = sum;
}

__global__ void softmax(const float* in, float* out, int width) {
  const size_t row = size_t(thread_index() / 32) * width;
  float sum = 0;
  for (int i = threadIdx.x % 32; i < width; i += 32) sum += expf(in[row + i]);
  sum = warp_sum(sum);
  for (int i = threadIdx.x % 32; i < width; i += 32) out[row + i] = expf(in[row + i]) / sum;
}

__global__ void layer_norm(const float4* in, float4* out) {
  __shared__ float sums[2][8];
  const float4 v = in[thread_index()];
  const float sum = warp_sum(v.x + v.y + v.z + v.w), squares = warp_sum(v.x * v.x + v.y * v.y + v.z * v.z + v.w * v.w);
  if (threadIdx.x % 32 == 0) sums[0][threadIdx.x / 32] = sum, sums[1][threadIdx.x / 32] = squares;
  __syncthreads();
  float mean = 0, variance = 0;
  for (int warp = 0; warp < 8; ++warp) mean += sums[0][warp] / 1024, variance += sums[1][warp] / 1024;
  const float scale = rsqrtf(variance - mean * mean + 1e-5F);
  out[thread_index()] = {(v.x - mean) * scale, (v.y - mean) * scale, (v.z - mean) * scale, (v.w - mean) * scale};
}

__global__ void matrix_vector(const float* matrix, const float* x, float* y, int n, int row_step, int column_step) {
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += matrix[thread_index() * row_step + k * column_step] * x[k];
  y[thread_index()] = sum;
}

__global__ void heat_3d(const double* in, double* out, int n) {
  const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y, z = blockIdx.z;
  if (x == 0 || y == 0 || z == 0 || x == n - 1 || y == n - 1 || z == n - 1) return;
  const int at = (z * n + y) * n + x;
  out[at] = 0.4 * in[at] + 0.1 * (in[at - 1] + in[at + 1] + in[at - n] + in[at + n] + in[at - n * n] + in[at + n * n]);
}

struct Particle {
  float position[3], velocity[3], mass;
};

__global__ void move_particles(Particle* particles, float step) {
  Particle& particle = particles[thread_index()];
  for (int axis = 0; axis < 3; ++axis) particle.position[axis] += step * particle.velocity[axis];
}

__global__ void nearest_centre(const float* points, const float* centres, int* labels, int count, int centre_count) {
  float point[8], best = 1e30F;
  for (int d = 0; d < 8; ++d) point[d] = points[d * count + thread_index()];
  int label = 0;
  for (int c = 0; c < centre_count; ++c) {
    float distance = 0;
    for (int d = 0; d < 8; ++d) distance += (point[d] - centres[c * 8 + d]) * (point[d] - centres[c * 8 + d]);
    if (distance < best) best = distance, label = c;
  }
  labels[thread_index()] = label;
}

__global__ void estimate_pi(int* hits, int samples) {
  unsigned long long state = scramble(thread_index()) + 1;
  int inside = 0;
  for (int s = 0; s < samples; ++s) {
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    const float x = unsigned(state >> 40) * 0x1p-24F, y = (unsigned(state >> 16) & 0xffffff) * 0x1p-24F;
    inside += x * x + y * y < 1;
  }
  hits[thread_index()] = inside;
}

__global__ void fft_pass(const float2* in, float2* out, int half, int span) {
  const int i = thread_index(), k = i & (span - 1);
  float sine, cosine;
  sincospif(-float(k) / span, &sine, &cosine);
  const float2 a = in[i], b = in[i + half], t = {b.x * cosine - b.y * sine, b.x * sine + b.y * cosine};
  out[2 * i - k] = {a.x + t.x, a.y + t.y};
  out[2 * i - k + span] = {a.x - t.x, a.y - t.y};
}

__global__ void half_axpy(const __half2* x, __half2* y, int count) {
  for (int i = thread_index(); i < count; i += gridDim.x * blockDim.x) y[i] = __hfma2(__float2half2_rn(2), x[i], y[i]);
}

__global__ void great_circle(const double* latitude, const double* longitude, double* distance) {
  const int i = thread_index();
  const double a = sin(latitude[i] / 2), b = sin(longitude[i] / 2);
  distance[i] = 2 * asin(sqrt(a * a + cos(latitude[i]) * b * b));
}

__global__ void tridiagonal_solve(const float* diagonal, float* factors, float* x, int systems, int length) {
  const int s = thread_index();
  float factor = 0, value = 0;
  for (int i = 0; i < length; ++i) {
    const float pivot = 1 / (diagonal[i * systems + s] + 3 + factor);
    factors[i * systems + s] = factor = -pivot;
    x[i * systems + s] = value = (x[i * systems + s] + value) * pivot;
  }
  for (int i = length - 2; i >= 0; --i)
    x[i * systems + s] = value = x[i * systems + s] - factors[i * systems + s] * value;
}

int main() {
  constexpr int kMi = 1 << 20, kRows = 1 << 17;
  float* a = random_buffer<float>(16 * kMi);
  float* b = random_buffer<float>(8 * kMi);
  float* out = zeroed_buffer<float>(16 * kMi);
  double* wide = random_buffer<double>(8 * kMi);
  int* labels = zeroed_buffer<int>(kMi);
  std::vector<int> offsets(kRows + 1);
  for (int row = 0; row < kRows; ++row) offsets[row + 1] = offsets[row] + 8 + scramble(row) % 48;
  int* first = upload(offsets);
  int* columns = random_buffer<int>(offsets.back(), kRows);
  auto* wide_out = reinterpret_cast<double*>(out);

  nbody<<<128, 128>>>(reinterpret_cast<float4*>(a), reinterpret_cast<float4*>(out), 4096);
  mandelbrot<float><<<dim3(64, 64), dim3(16, 16)>>>(labels, 1024);
  mandelbrot<double><<<dim3(64, 64), dim3(16, 16)>>>(labels, 1024);
  option_prices<<<4 * kMi / 256, 256>>>(a, b, a + 4 * kMi, out);
  spmv_by_thread<<<kRows / 128, 128>>>(first, columns, a, b, out);
  spmv_by_warp<<<kRows / 8, 256>>>(first, columns, a, b, out);
  softmax<<<1024, 256>>>(a, out, 1024);
  layer_norm<<<8192, 256>>>(reinterpret_cast<float4*>(a), reinterpret_cast<float4*>(out));
  matrix_vector<<<16, 128>>>(a, b, out, 2048, 2048, 1);
  matrix_vector<<<32, 128>>>(a, b, out, 4096, 1, 4096);
  heat_3d<<<dim3(6, 24, 192), dim3(32, 8)>>>(wide, wide_out, 192);
  move_particles<<<2 * kMi / 256, 256>>>(reinterpret_cast<Particle*>(a), 0.001F);
  nearest_centre<<<kMi / 2 / 256, 256>>>(a, b, labels, kMi / 2, 32);
  estimate_pi<<<1024, 256>>>(labels, 256);
  for (const int span : {1, 4096}) {
    fft_pass<<<2 * kMi / 256, 256>>>(reinterpret_cast<float2*>(b), reinterpret_cast<float2*>(out), 2 * kMi, span);
  }
  half_axpy<<<1024, 256>>>(reinterpret_cast<__half2*>(b), reinterpret_cast<__half2*>(out), 8 * kMi);
  great_circle<<<2 * kMi / 256, 256>>>(wide, wide + 2 * kMi, wide_out);
  tridiagonal_solve<<<256, 128>>>(a, out, b, 32768, 64);
  return finish();
}
