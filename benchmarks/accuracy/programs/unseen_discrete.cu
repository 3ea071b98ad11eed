// Image, search and sorting kernels. They are held out: no part of the timing model was chosen with them in view.
#include "buffers.cuh"

__constant__ float weights[49];

__global__ void blur(const float* in, float* out, int side) {
  const int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  float sum = 0;
  for (int dy = -3; dy <= 3; ++dy) {
    for (int dx = -3; dx <= 3; ++dx) {
      sum += weights[dy * 7 + dx + 24] * in[min(max(y + dy, 0), side - 1) * side + min(max(x + dx, 0), side - 1)];
    }
  }
  out[y * side + x] = sum;
}

__global__ void to_grey(const uchar3* in, unsigned char* out) {
  const uchar3 pixel = in[thread_index()];
  out[thread_index()] = 0.299F * pixel.x + 0.587F * pixel.y + 0.114F * pixel.z;
}

__global__ void life(const unsigned char* in, unsigned char* out, int side) {
  const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  int alive = 0;
  for (int dy = side - 1; dy <= side + 1; ++dy) {
    for (int dx = side - 1; dx <= side + 1; ++dx) alive += in[(y + dy) % side * side + (x + dx) % side] & 1;
  }
  out[y * side + x] = alive == 3 || (alive == 4 && (in[y * side + x] & 1) != 0);
}

__global__ void median_3x3(const float* in, float* out, int side) {
  const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 4 + threadIdx.y;
  float v[9];
  for (int k = 0; k < 9; ++k) v[k] = in[(y + k / 3) * side + x + k % 3];
  for (int i = 0; i < 5; ++i) {
    for (int j = i + 1; j < 9; ++j) {
      const float low = fminf(v[i], v[j]);
      v[j] = fmaxf(v[i], v[j]), v[i] = low;
    }
  }
  out[y * side + x] = v[4];
}

__global__ void rotate(const float* in, float* out, int side) {
  const int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  const int u = 0.8F * x - 0.6F * y + 0.4F * side, v = 0.6F * x + 0.8F * y - 0.2F * side;
  out[y * side + x] = u >= 0 && v >= 0 && u < side && v < side ? in[v * side + u] : 0;
}

__global__ void block_scan(const int* in, int* out) {
  __shared__ int sums[2][512];
  int side = 0;
  sums[0][threadIdx.x] = in[thread_index()];
  __syncthreads();
  for (unsigned step = 1; step < blockDim.x; step *= 2, side ^= 1) {
    sums[side ^ 1][threadIdx.x] = sums[side][threadIdx.x] + (threadIdx.x >= step ? sums[side][threadIdx.x - step] : 0);
    __syncthreads();
  }
  out[thread_index()] = sums[side][threadIdx.x];
}

__global__ void bitonic_sort(const int* in, int* out) {
  __shared__ int keys[512];
  const unsigned t = threadIdx.x;
  keys[t] = in[thread_index()];
  __syncthreads();
  for (unsigned size = 2; size <= blockDim.x; size *= 2) {
    for (unsigned step = size / 2; step > 0; step /= 2) {
      const unsigned other = t ^ step;
      if (other > t && (keys[t] > keys[other]) == ((t & size) == 0)) {
        const int key = keys[t];
        keys[t] = keys[other], keys[other] = key;
      }
      __syncthreads();
    }
  }
  out[thread_index()] = keys[t];
}

__global__ void binary_search(const int* sorted, const int* queries, int* out, int count) {
  const int query = queries[thread_index()];
  int low = 0;
  for (int high = count; low < high;) {
    const int middle = (low + high) / 2;
    if (sorted[middle] < query) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  out[thread_index()] = low;
}

__global__ void shortest_paths_step(int* distance, int n, int k) {
  const int x = blockIdx.x * 128 + threadIdx.x, y = blockIdx.y;
  const int through = distance[y * n + k] + distance[k * n + x];
  if (through < distance[y * n + x]) distance[y * n + x] = through;
}

__global__ void checksums(const unsigned* in, unsigned* out, int words) {
  __shared__ unsigned table[256];
  table[threadIdx.x] = scramble(threadIdx.x);
  __syncthreads();
  unsigned sum = ~0U;
  for (int w = 0; w < words; ++w) {
    sum ^= in[w * gridDim.x * blockDim.x + thread_index()];
    for (int byte = 0; byte < 4; ++byte) sum = table[sum & 255] ^ (sum >> 8);
  }
  out[thread_index()] = sum;
}

__global__ void keep_odd(const int* in, int* out, int* count) {
  const int value = in[thread_index()];
  const unsigned kept = __ballot_sync(~0U, value % 2 == 1), lane = threadIdx.x % 32;
  const int start = __shfl_sync(~0U, lane == 0 ? atomicAdd(count, __popc(kept)) : 0, 0);
  if (value % 2 == 1) out[start + __popc(kept & ((1U << lane) - 1))] = value;
}

__global__ void hash_insert(const int* keys, int* slots, unsigned mask) {
  const int key = keys[thread_index()] + 1;
  for (unsigned at = scramble(key);; ++at) {
    const int found = atomicCAS(&slots[at & mask], 0, key);
    if (found == 0 || found == key) break;
  }
}

__global__ void embed(const float* table, const int* tokens, float* out) {
  out[thread_index()] = table[tokens[blockIdx.x] % 65536 * 128 + threadIdx.x];
}

__global__ void modular_power(const int* in, int* out, unsigned long long modulus) {
  unsigned long long base = in[thread_index()], power = 1;
  for (unsigned exponent = 40961; exponent > 0; exponent /= 2, base = base * base % modulus) {
    if (exponent % 2 == 1) power = power * base % modulus;
  }
  out[thread_index()] = power;
}

__global__ void collatz(int* out) {
  int steps = 0;
  for (unsigned long long n = thread_index() + 1; n != 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  out[thread_index()] = steps;
}

__global__ void nearest_fingerprint(const uint4* queries, const uint4* known, int* out, int count) {
  const uint4 q = queries[thread_index()];
  int best = 128;
  for (int i = 0; i < count; ++i) {
    const uint4 k = known[i];
    best = min(best, __popc(q.x ^ k.x) + __popc(q.y ^ k.y) + __popc(q.z ^ k.z) + __popc(q.w ^ k.w));
  }
  out[thread_index()] = best;
}

int main() {
  constexpr int kMi = 1 << 20;
  float* image = random_buffer<float>(9 * kMi);
  float* pixels = zeroed_buffer<float>(8 * kMi);
  int* numbers = random_buffer<int>(8 * kMi);
  int* out = zeroed_buffer<int>(8 * kMi);
  int* slots = zeroed_buffer<int>(2 * kMi + 1);
  std::vector<int> rising(kMi);
  for (int i = 0; i < kMi; ++i) rising[i] = i * 1024;
  int* sorted = upload(rising);
  auto* bytes = reinterpret_cast<unsigned char*>(numbers);

  blur<<<dim3(96, 96), dim3(16, 16)>>>(image, pixels, 1536);
  to_grey<<<8 * kMi / 256, 256>>>(reinterpret_cast<uchar3*>(bytes), reinterpret_cast<unsigned char*>(out));
  life<<<dim3(64, 256), dim3(32, 8)>>>(bytes, reinterpret_cast<unsigned char*>(out), 2048);
  median_3x3<<<dim3(64, 512), dim3(32, 4)>>>(image, pixels, 2050);
  rotate<<<dim3(160, 160), dim3(16, 16)>>>(image, pixels, 2560);
  block_scan<<<4 * kMi / 512, 512>>>(numbers, out);
  bitonic_sort<<<kMi / 512, 512>>>(numbers, out);
  binary_search<<<kMi / 256, 256>>>(sorted, numbers, out, kMi);
  checksums<<<1024, 256>>>(reinterpret_cast<unsigned*>(numbers), reinterpret_cast<unsigned*>(out), 24);
  keep_odd<<<2 * kMi / 256, 256>>>(numbers, out, slots + 2 * kMi);
  hash_insert<<<kMi / 256, 256>>>(numbers, slots, 2 * kMi - 1);
  embed<<<49152, 128>>>(image, numbers, pixels);
  modular_power<<<2048, 256>>>(numbers, out, 4294967291ULL);
  collatz<<<2048, 256>>>(out);
  nearest_fingerprint<<<512, 256>>>(reinterpret_cast<uint4*>(numbers), reinterpret_cast<uint4*>(image), out, 256);
  shortest_paths_step<<<dim3(16, 2048), 128>>>(numbers, 2048, 5);
  return finish();
}
