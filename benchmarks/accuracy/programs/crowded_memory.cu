// Stacks that outgrow L2, random updates of large tables, and words that many threads update at once.
#include <cuda_fp16.h>

#include "buffers.cuh"

// Each thread fills its array once, and then goes over the first `hot` words of it again and again.
template <int kWords>
__global__ void use_stack(float* out, int hot, int rounds, bool stores) {
  float stack[kWords];
#pragma unroll 4
  for (int i = 0; i < kWords; ++i) stack[i] = threadIdx.x + i;
  float sum = 0;
  for (int round = 0; round < rounds; ++round) {
#pragma unroll 4
    for (int i = 0; i < hot; ++i) {
      sum += stack[i];
      if (stores) stack[i] = sum;
    }
  }
  if (sum == -1) *out = sum;
}

enum class Update { kRead, kWrite, kAdd, kAtomic, kSwap };

template <Update kUpdate>
__global__ void visit_table(unsigned* table, unsigned mask) {
  unsigned* word = table + (scramble(thread_index()) & mask);
  if (kUpdate == Update::kRead && *word == ~0U) *table = 1;
  if (kUpdate == Update::kWrite) *word = 1;
  if (kUpdate == Update::kAdd) *word += 1;
  if (kUpdate == Update::kAtomic) atomicAdd(word, 1);
  if (kUpdate == Update::kSwap && atomicCAS(word, 0, 1) == ~0U) *table = 1;
}

template <class T>
__global__ void add_to_few(T* sums, unsigned mask, T value) {
  atomicAdd(&sums[thread_index() & mask], value);
}

// Every block stores the same `count` words.
template <class T>
__global__ void store_alike(T* out, int count, int stride) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) out[i * stride] = i;
}

template <int kWords>
void run_stacks(float* out) {
  use_stack<kWords><<<4224, 256>>>(out, kWords, 1, false);
  for (const int hot : {8, kWords}) {
    for (const bool stores : {false, true}) use_stack<kWords><<<2112, 256>>>(out, hot, 2 * kWords / hot, stores);
  }
}

template <class T>
void run_sums(unsigned* table, T value) {
  for (const unsigned count : {1, 32, 256, 1024})
    add_to_few<<<count == 1 ? 128 : 2048, 256>>>(reinterpret_cast<T*>(table), count - 1, value);
}

int main() {
  constexpr unsigned kMi = 1 << 20;
  unsigned* table = zeroed_buffer<unsigned>(128 * kMi);
  auto* floats = reinterpret_cast<float*>(table);
  run_stacks<16>(floats);
  run_stacks<24>(floats);
  run_stacks<32>(floats);
  run_stacks<48>(floats);
  run_stacks<64>(floats);
  run_stacks<128>(floats);
  for (const unsigned words : {4 * kMi, 16 * kMi, 128 * kMi}) {
    visit_table<Update::kRead><<<8192, 256>>>(table, words - 1);
    visit_table<Update::kWrite><<<8192, 256>>>(table, words - 1);
    visit_table<Update::kAdd><<<8192, 256>>>(table, words - 1);
    visit_table<Update::kAtomic><<<8192, 256>>>(table, words - 1);
    visit_table<Update::kSwap><<<8192, 256>>>(table, words - 1);
  }
  run_sums(table, 1);
  run_sums(table, 1.0F);
  run_sums(table, 1.0);
  run_sums(table, __floats2half2_rn(1, 1));
  for (const int count : {32, 128, 512, 2048, 8192}) {
    for (const int stride : {1, 4}) store_alike<<<kMi * 4 / std::max(count, 256), 256>>>(floats, count, stride);
  }
  return finish();
}
