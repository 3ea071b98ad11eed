// Which lines L1 keeps, and how fast it looks them up.
#include "buffers.cuh"

constexpr int kSms = 132, kLineWords = 32;

// Each block has a table of its own. Its warps take whole lines from it, in turn or at random.
__global__ void read_lines(const float* in, float* out, unsigned lines, bool at_random, int steps) {
  const float* table = in + blockIdx.x * lines * kLineWords + threadIdx.x % 32;
  float sum = 0;
  for (int s = 0; s < steps; ++s) {
    const unsigned turn = s * (blockDim.x / 32) + threadIdx.x / 32;
    sum += table[(at_random ? __umulhi(scramble(turn), lines) : turn % lines) * kLineWords];
    __syncthreads();
  }
  out[thread_index()] = sum;
}

// Each lane takes one of the first `words` of a random line. The lines lie `pitch` words apart.
__global__ void gather_lines(const float* table, float* out, unsigned lines, unsigned pitch, unsigned words,
                             int steps) {
  float sum = 0;
  for (int s = 0; s < steps; ++s) {
    const unsigned bits = scramble(thread_index() * steps + s);
    sum += table[__umulhi(bits, lines) * pitch + (bits & (words - 1))];
  }
  out[thread_index()] = sum;
}

// Between two uses of a line of the table, its warp reads `passing` lines that are never used again.
__global__ void table_beside_stream(const float* in, float* out, int lines, int passing, int steps) {
  const float* stream = in + lines * kLineWords + thread_index();
  float sum = 0;
  for (int s = 0; s < steps; ++s) {
    sum += in[(s * blockDim.x + threadIdx.x) % (lines * kLineWords)];
    for (int k = 0; k < passing; ++k) sum += stream[(s * passing + k) * gridDim.x * blockDim.x];
    __syncthreads();
  }
  out[thread_index()] = sum;
}

// All hit, and no two lanes share a bank of data.
template <class T>
__global__ void look_up_lines(const T* in, float* out, int apart, int zero, int steps) {
  constexpr int kInALine = 128 / sizeof(T);
  const T* own = in + threadIdx.x % 32 * apart * kInALine + threadIdx.x % kInALine;
  T sum = 0;
  for (int s = 0; s < steps; ++s) sum += own[s * zero];
  out[thread_index()] = sum;
}

int main() {
  constexpr int kMi = 1 << 20;
  float* in = zeroed_buffer<float>(80 * kMi);
  float* out = zeroed_buffer<float>(kMi);
  for (const bool at_random : {false, true}) {
    for (const unsigned lines : {1024, 1536, 1792, 1920, 2048, 2304, 2560, 3072, 4096})
      read_lines<<<32, 1024>>>(in, out, lines, at_random, 512);
  }
  for (const unsigned words : {32, 8}) {
    for (const unsigned lines : {512, 1536, 2048, 3072, 4096, 8192})
      gather_lines<<<2 * kSms, 1024>>>(in, out, lines, kLineWords, words, 64);
  }
  for (const unsigned pitch : {128, 1024, 16384}) {
    for (const unsigned lines : {512, 1536}) gather_lines<<<2 * kSms, 1024>>>(in, out, lines, pitch, 32, 64);
  }
  for (const int blocks : {8, 33}) gather_lines<<<blocks, 1024>>>(in, out, 32768, kLineWords, 32, 64);
  for (const int lines : {32, 128, 512, 1024}) {
    for (const int passing : {1, 2, 4, 16}) table_beside_stream<<<16, 1024>>>(in, out, lines, passing, 256);
  }
  for (const int apart : {1, 2, 3, 4, 5, 8, 9, 16, 24, 32, 33, 100, 128, 1024})
    look_up_lines<<<kSms, 512>>>(in, out, apart, 0, 256);
  for (const int apart : {1, 3, 32}) look_up_lines<<<kSms, 512>>>(reinterpret_cast<double*>(in), out, apart, 0, 256);
  return finish();
}
