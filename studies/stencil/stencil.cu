// Why is shared memory no faster here? Red-black successive over-relaxation for the 2D Poisson equation, once with
// global memory alone and once with a tile in shared memory. Both are checked against the CPU.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

constexpr int kTile = 32;
constexpr float kOmega = 1.5f;

// The field has size x size unknowns inside a border that stays fixed. A point is red if x + y is even.
enum Colour { kRed, kBlack };

__host__ __device__ inline float relax(float centre, float neighbours, float source) {
  return (1 - kOmega) * centre + kOmega * 0.25f * (neighbours + source);
}

// A sweep reads both colours and changes one, so it reads one copy of the field and writes the other.
__global__ void sweep_global(const float* field, const float* source, float* next, int size, Colour colour) {
  const int x = blockIdx.x * kTile + threadIdx.x + 1, y = blockIdx.y * kTile + threadIdx.y + 1;
  if (x > size || y > size) return;
  const int pitch = size + 2, at = y * pitch + x;
  const float neighbours = field[at - 1] + field[at + 1] + field[at - pitch] + field[at + pitch];
  if ((x + y) % 2 == colour) next[at] = relax(field[at], neighbours, source[at]);
}

__global__ void sweep_shared(const float* field, const float* source, float* next, int size, Colour colour) {
  __shared__ float tile[kTile + 2][kTile + 2];
  const int tx = threadIdx.x + 1, ty = threadIdx.y + 1;
  const int x = blockIdx.x * kTile + tx, y = blockIdx.y * kTile + ty;
  const int pitch = size + 2, at = y * pitch + x;
  const bool inside = x <= size && y <= size;
  if (inside) {
    tile[ty][tx] = field[at];
    // Each edge of the halo is loaded by the threads beside it.
    if (ty == 1) tile[0][tx] = field[at - pitch];
    if (ty == kTile || y == size) tile[ty + 1][tx] = field[at + pitch];
    if (tx == 1) tile[ty][0] = field[at - 1];
    if (tx == kTile || x == size) tile[ty][tx + 1] = field[at + 1];
  }
  __syncthreads();
  if (inside && (x + y) % 2 == colour) {
    const float neighbours = tile[ty][tx - 1] + tile[ty][tx + 1] + tile[ty - 1][tx] + tile[ty + 1][tx];
    next[at] = relax(tile[ty][tx], neighbours, source[at]);
  }
}

struct Problem {
  int size = 512;
  int steps = 4;
  std::vector<float> start, source;
};

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

float* upload(const std::vector<float>& values) {
  float* copy = nullptr;
  check(cudaMalloc(&copy, values.size() * sizeof(float)));
  check(cudaMemcpy(copy, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice));
  return copy;
}

std::vector<float> solve_on_cpu(const Problem& problem) {
  std::vector<float> field = problem.start;
  const int pitch = problem.size + 2;
  for (int sweep = 0; sweep < 2 * problem.steps; ++sweep) {
    for (int y = 1; y <= problem.size; ++y) {
      for (int x = 1; x <= problem.size; ++x) {
        if ((x + y) % 2 != sweep % 2) continue;
        const int at = y * pitch + x;
        const float neighbours = field[at - 1] + field[at + 1] + field[at - pitch] + field[at + pitch];
        field[at] = relax(field[at], neighbours, problem.source[at]);
      }
    }
  }
  return field;
}

using Sweep = void (*)(const float*, const float*, float*, int, Colour);

std::vector<float> solve_on_gpu(const Problem& problem, Sweep sweep) {
  float* field = upload(problem.start);
  float* next = upload(problem.start);
  float* source = upload(problem.source);
  std::vector<float> result(problem.start.size());
  const size_t bytes = result.size() * sizeof(float);
  const int tiles = (problem.size + kTile - 1) / kTile;
  for (int step = 0; step < problem.steps; ++step) {
    for (const Colour colour : {kRed, kBlack}) {
      sweep<<<dim3(tiles, tiles), dim3(kTile, kTile)>>>(field, source, next, problem.size, colour);
      check(cudaGetLastError());
      check(cudaMemcpy(field, next, bytes, cudaMemcpyDeviceToDevice));
    }
  }
  check(cudaMemcpy(result.data(), field, bytes, cudaMemcpyDeviceToHost));
  for (float* buffer : {field, next, source}) check(cudaFree(buffer));
  return result;
}

// The two may round differently: a GPU fuses a multiplication with the addition after it.
bool agrees(const char* name, const std::vector<float>& result, const std::vector<float>& expected) {
  const bool same = std::equal(result.begin(), result.end(), expected.begin(), [](float got, float wanted) {
    return std::fabs(got - wanted) <= 1e-4f * (1 + std::fabs(wanted));
  });
  std::printf("%s: %s\n", name, same ? "agrees with the CPU" : "DIFFERS from the CPU");
  return same;
}

Problem read_problem(int argc, char** argv) {
  Problem problem;
  for (int i = 1; i < argc; i += 2) {
    const std::string flag = argv[i];
    char* end = nullptr;
    const long value = i + 1 < argc ? std::strtol(argv[i + 1], &end, 10) : 0;
    if ((flag != "--size" && flag != "--steps") || value < 1 || value > 32768 || *end != '\0') {
      std::fprintf(stderr, "usage: stencil [--size N] [--steps N], each from 1 to 32768\n");
      std::exit(2);
    }
    (flag == "--size" ? problem.size : problem.steps) = static_cast<int>(value);
  }
  const int pitch = problem.size + 2;
  for (int at = 0; at < pitch * pitch; ++at) {
    problem.start.push_back(std::sin(0.37f * (at % pitch)) * std::cos(0.21f * (at / pitch)));
    problem.source.push_back(at % 97 == 0 ? 0.1f : 0.0f);
  }
  return problem;
}

int main(int argc, char** argv) {
  const Problem problem = read_problem(argc, argv);
  std::printf("%d x %d points, %d steps\n", problem.size, problem.size, problem.steps);
  const std::vector<float> expected = solve_on_cpu(problem);
  const bool global_agrees = agrees("global memory", solve_on_gpu(problem, sweep_global), expected);
  const bool shared_agrees = agrees("shared memory", solve_on_gpu(problem, sweep_shared), expected);
  return global_agrees && shared_agrees ? 0 : 1;
}
