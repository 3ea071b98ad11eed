// Stores that each fill a part of the same sectors, as to a struct's fields. The model of merging was built on these.
#include "buffers.cuh"

template <int kFields>
__global__ void set_fields(float* out, int size) {
  for (int field = 0; field < kFields; ++field) out[thread_index() * size + field] = field;
}

template <int kFields>
__global__ void raise_fields(float* out) {
  for (int field = 0; field < kFields; ++field) out[thread_index() * kFields + field] += 1;
}

// In these two, something comes between one store and the next.
__global__ void set_in_a_loop(float* out, int size) {
#pragma unroll 1
  for (int field = 0; field < size; ++field) out[thread_index() * size + field] = field;
}

__global__ void copy_in_turns(const float* in, float* out) {
  for (int field = 0; field < 3; ++field) out[thread_index() * 3 + field] = in[thread_index() * 3 + field];
}

constexpr int kFloats = 4 << 20;

template <int... kSizes>
void write_whole_structs(float* out) {
  (set_fields<kSizes><<<kFloats / kSizes / 256, 256>>>(out, kSizes), ...);
  (raise_fields<kSizes><<<kFloats / kSizes / 256, 256>>>(out), ...);
}

int main() {
  float* in = zeroed_buffer<float>(kFloats);
  float* out = zeroed_buffer<float>(kFloats);
  write_whole_structs<2, 3, 4, 5, 6, 8, 12>(out);
  set_fields<3><<<kFloats / 6 / 256, 256>>>(out, 6);
  set_in_a_loop<<<kFloats / 3 / 256, 256>>>(out, 3);
  copy_in_turns<<<kFloats / 3 / 256, 256>>>(in, out);
  return finish();
}
