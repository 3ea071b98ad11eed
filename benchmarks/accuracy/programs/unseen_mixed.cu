// Kernels as they are first written: private arrays, walks along rows, structs, bytes, and small grids.
#include <cuda_fp16.h>

#include "buffers.cuh"

constexpr int kMi = 1 << 20;

__global__ void sort_own_window(const float* in, float* out, int size) {
  float window[49];
  for (int i = 0; i < size; ++i) {
    const float value = in[thread_index() + i * 67];
    int at = i;
    for (; at > 0 && window[at - 1] > value; --at) window[at] = window[at - 1];
    window[at] = value;
  }
  out[thread_index()] = window[size / 2];
}

__global__ void edit_distance(const unsigned char* text, int* out, int length) {
  int row[65];
  const unsigned char* own = text + thread_index() * length;
  for (int j = 0; j <= length; ++j) row[j] = j;
  for (int i = 1; i <= length; ++i) {
    int diagonal = row[0];
    row[0] = i;
    for (int j = 1; j <= length; ++j) {
      const int best = min(min(row[j], row[j - 1]) + 1, diagonal + (own[i - 1] != text[j - 1]));
      diagonal = row[j];
      row[j] = best;
    }
  }
  out[thread_index()] = row[length];
}

__global__ void own_histogram(const unsigned char* in, float* out, int count) {
  int bins[64] = {};
  for (int i = 0; i < count; ++i) ++bins[in[thread_index() + i * 1024] % 64];
  float entropy = 0;
  for (const int bin : bins) entropy -= bin > 0 ? bin * __log2f(bin) : 0;
  out[thread_index()] = entropy;
}

__global__ void solve_small_system(const double* in, double* out, int order) {
  double a[8][9];
  for (int i = 0; i < order; ++i) {
    for (int j = 0; j <= order; ++j) a[i][j] = in[(i * 9 + j) * 65536 + thread_index()] + (i == j) * 8;
  }
  for (int k = 0; k < order; ++k) {
    for (int i = 0; i < order; ++i) {
      const double factor = i == k ? 0 : a[i][k] / a[k][k];
      for (int j = k; j <= order; ++j) a[i][j] -= factor * a[k][j];
    }
  }
  for (int i = 0; i < order; ++i) out[thread_index() * order + i] = a[i][order] / a[i][i];
}

__global__ void series_from_table(const double* in, double* out, int terms) {
  const double table[24] = {1, .5, .33, .25, .2, .17, .14, .13, .11, .1, .09, .08, 7, 6, 5, 4, 3, 2, 9, 8, 7, 1, 2, 3};
  const double x = in[thread_index()];
  double sum = 0;
  for (int k = terms - int(x * 4); k >= 0; --k) sum = sum * x + table[k];
  out[thread_index()] = sum;
}

__global__ void softmax_by_thread(const float* in, float* out, int width) {
  const float* row = in + thread_index() * width;
  float most = 0, sum = 0;
  for (int i = 0; i < width; ++i) most = fmaxf(most, row[i]);
  for (int i = 0; i < width; ++i) sum += expf(row[i] - most);
  for (int i = 0; i < width; ++i) out[thread_index() * width + i] = expf(row[i] - most) / sum;
}

__global__ void filter_along_row(float* data, int width) {
  float* row = data + thread_index() * width;
  for (int i = 1; i < width; ++i) row[i] += 0.3F * row[i - 1];
  for (int i = width - 2; i >= 0; --i) row[i] = 0.3F * (row[i + 1] - row[i]);
}

__global__ void sum_down_column(const float* in, float* out, int width, int height) {
  float sum = 0;
  for (int y = 0; y < height; ++y) out[y * width + thread_index()] = sum += in[y * width + thread_index()];
}

__global__ void product_by_columns(const float* a, const float* b, float* c, int n) {
  const int row = blockIdx.x * 16 + threadIdx.x, column = blockIdx.y * 16 + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

__global__ void product_in_place(const double* a, const double* b, double* c, int n) {
  const int row = blockIdx.y * 16 + threadIdx.y, column = blockIdx.x * 16 + threadIdx.x;
  for (int k = 0; k < n; ++k) c[row * n + column] += a[row * n + k] * b[k * n + column];
}

// The fastest index of the threads is the slowest of the arrays.
template <class T>
__global__ void scale_across_rows(const T* in, const float* factors, T* out, int rows, int columns) {
  const int row = blockIdx.y * blockDim.x + threadIdx.x, column = blockIdx.x * blockDim.y + threadIdx.y;
  if (row < rows) out[row * columns + column] = T(__expf(float(in[row * columns + column])) * factors[row]);
}

__global__ void permute_axes(const float* in, float* out, int a, int b, int c) {
  const int i = thread_index();
  out[i] = in[(i % a * b + i / a % b) * c + i / a / b];
}

__global__ void pool(const float* in, float* out, int width, int window, int stride) {
  const int x = thread_index() % (width / stride) * stride, y = thread_index() / (width / stride) * stride;
  float most = 0;
  for (int v = 0; v < window; ++v) {
    for (int u = 0; u < window; ++u) most = x + u < width ? fmaxf(most, in[(y + v) * width + x + u]) : most;
  }
  out[thread_index()] = most;
}

__global__ void unfold_patches(const float* in, float* out, int side, int patch, int count) {
  const int i = thread_index(), x = i % side, y = i / side % side, channel = i / side / side;
  for (int v = 0; v < patch; ++v) {
    for (int u = 0; u < patch; ++u) {
      const bool is_inside = x + u < side && y + v < side;
      out[(v * patch + u) * count + i] = is_inside ? in[(channel * side + y + v) * side + x + u] : 0;
    }
  }
}

__global__ void resize_bytes(const unsigned char* in, unsigned char* out, int width, float scale) {
  const float x = thread_index() % width * scale, y = thread_index() / width * scale;
  const unsigned char* at = in + (int(y) * 2048 + int(x)) * 3;
  const float u = x - floorf(x), v = y - floorf(y);
  for (int c = 0; c < 3; ++c) {
    out[thread_index() * 3 + c] =
        (at[c] * (1 - u) + at[c + 3] * u) * (1 - v) + (at[c + 6144] * (1 - u) + at[c + 6147] * u) * v;
  }
}

__global__ void pair_forces(const float4* positions, const int* neighbours, float4* forces, int count, int atoms) {
  const float4 own = positions[thread_index()];
  float4 force = {};
  for (int k = 0; k < count; ++k) {
    const float4 other = positions[neighbours[k * atoms + thread_index()]];
    const float x = own.x - other.x, y = own.y - other.y, z = own.z - other.z, square = x * x + y * y + z * z + 0.01F;
    if (square > 0.5F) continue;
    const float inverse = 1 / square, pull = inverse * inverse * inverse * (inverse - 2);
    force = {force.x + x * pull, force.y + y * pull, force.z + z * pull, 0};
  }
  forces[thread_index()] = force;
}

struct Cell {
  double density, speed[3], energy;
  int kind, age;
};

__global__ void age_cells(Cell* cells, double step) {
  Cell& cell = cells[thread_index()];
  for (double& speed : cell.speed) speed += step * cell.density;
  cell.energy += step;
  ++cell.age;
}

__global__ void look_up_sections(const double* grid, const double* values, double* out, int points, int kinds) {
  double sum = 0;
  const double energy = scramble(thread_index()) * 0x1p-32;
  for (int kind = 0; kind < kinds; ++kind) {
    int low = 0;
    for (int high = points - 1; high - low > 1;) {
      const int middle = (low + high) / 2;
      (grid[kind * points + middle] > energy ? high : low) = middle;
    }
    const double* at = values + size_t(kind * points + low) * 6;
    for (int k = 0; k < 6; ++k) sum += at[k] + energy * at[k + 6];
  }
  out[thread_index()] = sum;
}

__global__ void walk_tree(const int* features, const float* limits, const float* samples, float* out, int trees) {
  float votes = 0;
  for (int tree = 0; tree < trees; ++tree) {
    int node = 1;
    while (node < 1024)
      node = 2 * node + (samples[thread_index() * 32 + features[tree * 1024 + node]] > limits[tree * 1024 + node]);
    votes += node;
  }
  out[thread_index()] = votes;
}

__global__ void add_rows(const float* in, const int* targets, float* out, int width) {
  atomicAdd(&out[targets[thread_index() / width] * width + thread_index() % width], in[thread_index()]);
}

__global__ void deposit(const float* positions, float* grid, int side) {
  const int x = positions[2 * thread_index()] * (side - 2), y = positions[2 * thread_index() + 1] * (side - 2);
  for (int corner = 0; corner < 4; ++corner) atomicAdd(&grid[(y + corner / 2) * side + x + corner % 2], 0.25F);
}

__global__ void centre_sums(const float* points, const int* labels, float* sums, int count) {
  __shared__ float own[16 * 4];
  if (threadIdx.x < 64) own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = thread_index(); i < count; i += gridDim.x * blockDim.x) {
    for (int axis = 0; axis < 4; ++axis) atomicAdd(&own[labels[i] % 16 * 4 + axis], points[axis * count + i]);
  }
  __syncthreads();
  if (threadIdx.x < 64) atomicAdd(&sums[threadIdx.x], own[threadIdx.x]);
}

__global__ void total_of_blocks(const float* in, float* total) {
  __shared__ float sum;
  if (threadIdx.x == 0) sum = 0;
  __syncthreads();
  float x = in[thread_index()];
  for (int by = 16; by > 0; by /= 2) x += __shfl_down_sync(~0U, x, by);
  if (threadIdx.x % 32 == 0) atomicAdd(&sum, x);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

__global__ void align_tile(const int* scores, int* out, int width) {
  __shared__ int tile[17][17], own[16][16];
  const int x = threadIdx.x, first = blockIdx.x % 128 * 16 + blockIdx.x / 128 * 16 * width;
  for (int y = 0; y < 16; ++y) own[y][x] = scores[first + y * width + x];
  tile[0][x + 1] = tile[x + 1][0] = tile[0][0] = 0;
  for (int diagonal = 0; diagonal < 31; ++diagonal) {
    __syncthreads();
    if (const int y = diagonal - x; y >= 0 && y < 16)
      tile[y + 1][x + 1] = max(tile[y][x] + own[y][x], max(tile[y][x + 1], tile[y + 1][x]) - 1);
  }
  __syncthreads();
  for (int y = 0; y < 16; ++y) out[first + y * width + x] = tile[y + 1][x + 1];
}

__global__ void likeliest_step(const float* before, const float* moves, float* after, int states) {
  float best = 0;
  for (int from = 0; from < states; ++from) best = fmaxf(best, before[from] + moves[thread_index() * states + from]);
  after[thread_index()] = best;
}

__global__ void find_word(const unsigned char* text, const unsigned char* word, int* found, int length, int each) {
  for (int at = thread_index() * each; at < (thread_index() + 1) * each; ++at) {
    int same = 0;
    while (same < length && text[at + same] % 4 == word[same] % 4) ++same;
    if (same == length) atomicAdd(found, 1);
  }
}

struct Generator {
  unsigned words[5], counter, spare[6];
};

__global__ void draw_normals(Generator* states, float* out, int count) {
  Generator& state = states[thread_index()];
  for (int k = 0; k < count; ++k) {
    const unsigned first = state.words[0] ^ state.words[0] >> 2;
    for (int i = 0; i < 4; ++i) state.words[i] = state.words[i + 1];
    state.words[4] ^= state.words[4] << 4 ^ first ^ first << 1;
    const unsigned bits = state.words[4] + (state.counter += 362437);
    out[k * gridDim.x * blockDim.x + thread_index()] = sqrtf(-2 * logf((bits | 1) * 0x1p-32F)) * cospif(bits % 999);
  }
}

__global__ void find_roots(const double* in, double* out) {
  double x = 1, step = 1;
  for (int trip = 0; trip < 50 && fabs(step) > 1e-12; ++trip) {
    step = (x * exp(x) - 100 * in[thread_index()]) / (exp(x) * (x + 1));
    x -= fmax(step, -1.0);
  }
  out[thread_index()] = x;
}

__global__ void project_back(const float* rays, float* image, int side, int angles) {
  const float x = thread_index() % side - side / 2, y = thread_index() / side - side / 2;
  float sum = 0;
  for (int angle = 0; angle < angles; ++angle) {
    const float at = x * __cosf(angle * 0.05F) + y * __sinf(angle * 0.05F) + side;
    const float* ray = rays + angle * 2 * side + int(at);
    sum += ray[0] + (at - floorf(at)) * (ray[1] - ray[0]);
  }
  image[thread_index()] = sum;
}

int main() {
  float* floats = random_buffer<float>(17 * kMi);
  double* doubles = random_buffer<double>(8 * kMi);
  auto* bytes = random_buffer<unsigned char>(16 * kMi, 256);
  int* below_32 = random_buffer<int>(kMi, 32);
  int* below_64k = random_buffer<int>(4 * kMi, 65536);
  float* out = zeroed_buffer<float>(32 * kMi);
  auto* wide = reinterpret_cast<double*>(out);
  auto* words = reinterpret_cast<int*>(out);
  std::vector<double> rising(16 * 16384);
  for (size_t i = 0; i < rising.size(); ++i) rising[i] = i % 16384 / 16384.0;

  for (const int size : {9, 49}) sort_own_window<<<36000 / size, 256>>>(floats, out, size);
  for (const int blocks : {64, 1024}) edit_distance<<<blocks, 128>>>(bytes, words, 32);
  own_histogram<<<2048, 256>>>(bytes, out, 25);
  for (const int order : {4, 8}) solve_small_system<<<512, 128>>>(doubles, wide, order);
  series_from_table<<<8192, 256>>>(doubles, wide, 20);
  for (const int width : {10, 100, 784}) softmax_by_thread<<<32000 / width, 256>>>(floats, out, width);
  for (const int width : {64, 1000, 2048}) filter_along_row<<<65536 / width, 64>>>(out, width);
  for (const int width : {2048, 32768}) sum_down_column<<<width / 128, 128>>>(floats, out, width, 4 * kMi / width);
  for (const int n : {400, 512})
    product_by_columns<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(floats, floats + kMi, out, n);
  product_in_place<<<dim3(24, 24), dim3(16, 16)>>>(doubles, doubles + kMi, wide, 384);
  scale_across_rows<<<dim3(500, 16), dim3(64, 8)>>>(floats, floats, out, 1024, 4000);
  scale_across_rows<<<dim3(4096, 8), dim3(128, 1)>>>(reinterpret_cast<__half*>(out + 16 * kMi), floats,
                                                     reinterpret_cast<__half*>(out), 1024, 4096);
  scale_across_rows<<<dim3(128, 32), dim3(32, 32)>>>(doubles, floats, wide, 1024, 4096);
  permute_axes<<<32768, 256>>>(floats, out, 64, 128, 1024);
  permute_axes<<<24576, 256>>>(floats, out, 3, 2048, 1024);
  for (const int stride : {1, 2, 4}) pool<<<32768 / stride / stride, 256>>>(floats, out, 2048, stride + 2, stride);
  unfold_patches<<<3136, 256>>>(floats, out, 56, 5, 3136 * 256);
  for (const float scale : {0.4F, 1.9F})
    resize_bytes<<<4000, 256>>>(bytes, reinterpret_cast<unsigned char*>(out), 1024, scale);
  for (const int atoms : {12288, 65536})
    pair_forces<<<atoms / 256, 256>>>(reinterpret_cast<float4*>(floats), below_64k, reinterpret_cast<float4*>(out), 64,
                                      atoms);
  for (const int blocks : {1024, 8192}) age_cells<<<blocks, 256>>>(reinterpret_cast<Cell*>(out), 0.1);
  look_up_sections<<<512, 256>>>(upload(rising), doubles, wide, 16384, 16);
  walk_tree<<<512, 256>>>(below_32, floats, floats + kMi, out, 16);
  add_rows<<<32768, 256>>>(floats, below_64k, out, 64);
  add_rows<<<8192, 256>>>(floats, below_32, out, 128);
  for (const int side : {64, 2048}) deposit<<<4096, 256>>>(floats, out, side);
  centre_sums<<<528, 256>>>(floats, below_32, out, kMi);
  for (const int threads : {256, 1024}) total_of_blocks<<<8 * kMi / threads, threads>>>(floats, out);
  for (const int blocks : {128, 16384}) align_tile<<<blocks, 16>>>(below_64k, words, 2048);
  likeliest_step<<<8, 256>>>(floats, floats + kMi, out, 2048);
  for (const int each : {1, 256}) find_word<<<16384 / each, 256>>>(bytes, bytes + 99, words, 8, each);
  for (const int blocks : {64, 1024})
    draw_normals<<<blocks, 256>>>(reinterpret_cast<Generator*>(floats + 8 * kMi), out, 32);
  find_roots<<<4096, 256>>>(doubles, wide);
  project_back<<<1024, 256>>>(floats, out, 512, 64);
  return finish();
}
