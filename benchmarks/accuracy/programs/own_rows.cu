// Threads that write along a row of their own in narrow steps, and that read back what they have just written.
#include "buffers.cuh"

constexpr int kPitchBytes = 2080;

// Only `mask` + 1 elements of each row are used.
template <class T>
__global__ void write_row(T* out, int step, int mask, int steps) {
  T* row = out + thread_index() * (kPitchBytes / sizeof(T));
#pragma unroll 1
  for (int s = 0; s < steps; ++s) row[s * step & mask] = s;
}

template <class T>
__global__ void copy_row(const T* in, T* out, int steps) {
  const int first = thread_index() * (kPitchBytes / sizeof(T));
  for (int s = 0; s < steps; ++s) out[first + s] = in[first + s] + 1;
}

// Each element comes from the one that lies `back` before it.
template <class T>
__global__ void recur(T* out, int lane_stride, int step, int back, int steps) {
  T* row = out + blockIdx.x * blockDim.x * (kPitchBytes / sizeof(T)) + threadIdx.x * lane_stride;
#pragma unroll 1
  for (int s = back; s < steps; ++s) row[s * step] = row[(s - back) * step] + 1;
}

template <class T>
void run(void* first, void* second) {
  constexpr int kSteps = 256, kPitch = kPitchBytes / sizeof(T), kInSector = 32 / sizeof(T);
  T *in = static_cast<T*>(first), *out = static_cast<T*>(second);
  for (const int blocks : {8, 48, 132}) {
    for (const int threads : {32, 128}) {
      write_row<<<blocks, threads>>>(out, 1, kSteps - 1, kSteps);
      write_row<<<blocks, threads>>>(out, 1, kInSector - 1, kSteps);
      write_row<<<blocks, threads>>>(out, kInSector, 64 * kInSector - 1, kSteps);
      copy_row<<<blocks, threads>>>(in, out, kSteps);
    }
  }
  for (const int threads : {1, 32, 128}) {
    for (const int back : {1, 2, kInSector / 2, kInSector, 2 * kInSector})
      recur<<<48, threads>>>(out, kPitch, 1, back, kSteps);
    for (const int back : {1, 4}) recur<<<48, threads>>>(out, 1, threads, back, kSteps);
  }
}

int main() {
  float* in = zeroed_buffer<float>(12 << 20);
  float* out = zeroed_buffer<float>(12 << 20);
  run<unsigned char>(in, out);
  run<unsigned short>(in, out);
  run<unsigned>(in, out);
  return finish();
}
