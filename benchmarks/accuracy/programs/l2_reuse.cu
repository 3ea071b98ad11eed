// Memory that is read again: by its own block in a later pass, by later waves, and at random.
#include "buffers.cuh"

constexpr int kSms = 132, kMi = 1 << 20;

// Each block goes over its own row several times, as a softmax does. The last pass may write another.
__global__ void pass_over_row(const float* in, float* out, int length, int passes, bool writes) {
  const float* row = in + size_t{blockIdx.x} * length;
  float sum = 0;
  for (int pass = 0; pass < passes - writes; ++pass) {
    for (int at = threadIdx.x; at < length; at += blockDim.x) sum += row[at] * (pass + 1);
    __syncthreads();
  }
  for (int at = threadIdx.x; writes && at < length; at += blockDim.x)
    out[size_t{blockIdx.x} * length + at] = row[at] * sum;
  if (sum == -1) *out = sum;
}

// Each warp has a row.
__global__ void normalise_rows(const float* in, float* out, int length) {
  const size_t first = size_t(thread_index() / 32) * length;
  float sum = 0, squares = 0;
  for (int at = threadIdx.x % 32; at < length; at += 32) sum += in[first + at];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);
  for (int at = threadIdx.x % 32; at < length; at += 32) squares += (in[first + at] - sum) * (in[first + at] - sum);
  for (int step = 16; step > 0; step /= 2) squares += __shfl_xor_sync(~0U, squares, step);
  for (int at = threadIdx.x % 32; at < length; at += 32) out[first + at] = (in[first + at] - sum) * squares;
}

// Every `period` blocks read the whole table between them.
__global__ void sweep_table(const float* table, float* out, int words, int period) {
  float sum = 0;
  for (int at = blockIdx.x % period * blockDim.x + threadIdx.x; at < words; at += period * blockDim.x) sum += table[at];
  if (sum == -1) *out = sum;
}

// `together` lanes read a random row of as many words.
__global__ void gather_rows(const float* table, float* out, unsigned rows, int together, int trips) {
  float sum = 0;
#pragma unroll 4
  for (int trip = 0; trip < trips; ++trip)
    sum += table[size_t{scramble(thread_index() / together * trips + trip) % rows} * together + threadIdx.x % together];
  if (sum == -1) *out = sum;
}

int main() {
  float* in = zeroed_buffer<float>(128 * kMi);
  float* out = zeroed_buffer<float>(128 * kMi);
  for (const int threads : {256, 1024}) {
    for (const int length : {4096, 8192, 16384, 32768, 65536}) {
      pass_over_row<<<128 * kMi / length, threads>>>(in, out, length, 2, false);
      pass_over_row<<<128 * kMi / length, threads>>>(in, out, length, 3, true);
      pass_over_row<<<32 * kMi / length, threads>>>(in, out, length, 2, true);
    }
  }
  for (const int length : {256, 512, 1024, 2048, 4096}) normalise_rows<<<8 * kMi / length, 256>>>(in, out, length);
  for (const int mib : {16, 32, 48, 96}) {
    for (const int halves : {3, 4, 8, 24})
      sweep_table<<<halves * 4 * kSms, 256>>>(in, out, mib * kMi / 4, halves < 8 ? 4 * kSms : 8 * kSms);
  }
  for (const int mib : {32, 48, 96, 512}) {
    for (const int together : {1, 4, 8, 16, 32}) {
      gather_rows<<<8 * kSms, 256>>>(in, out, mib * kMi / 4 / together, together, 32 * std::min(together, 4));
      gather_rows<<<128 * kSms, 256>>>(in, out, mib * kMi / 4 / together, together, 2 * std::min(together, 4));
    }
  }
  return finish();
}
