// Solves a 2D Poisson equation by red-black successive over-relaxation, in any of the ways in sweepers.cuh.
//
// By default it sweeps until the residual is small, and checks the field against the analytic solution. With --sweeps
// it times that many sweeps, and checks every bit against the CPU.
#include <cmath>
#include <cstdio>
#include <limits>
#include <string>

#include "../common/ladder.cuh"
#include "picture.h"
#include "problem.cuh"
#include "sweepers.cuh"

constexpr int kSweepsBetweenResiduals = 48;

/// A point's residual is its distance from the value that its neighbours and its source ask for.
template <class T>
__global__ void find_largest_residual(Grid<T> grid, float* largest) {
  float residual = 0;
  const int y = blockIdx.x + 1;
  for (int x = threadIdx.x + 1; x <= grid.size; x += blockDim.x) {
    const T* const p = grid.field + grid.at(x, y);
    const T differences = (p[-1] - *p) + (p[1] - *p) + (p[-grid.pitch] - *p) + (p[grid.pitch] - *p);
    residual = fmaxf(residual, fabs(differences + grid.source[grid.at(x, y)]) / 4);
  }
  for (int lanes = 16; lanes > 0; lanes /= 2) residual = fmaxf(residual, __shfl_down_sync(~0u, residual, lanes));
  // Floats that are not negative are in the same order as their bits.
  if (threadIdx.x % 32 == 0) atomicMax(reinterpret_cast<int*>(largest), __float_as_int(residual));
}

struct Progress {
  int sweeps = 0;
  double residual = INFINITY;
};

/// The error shrinks by about e^(-2 pi) in `size` sweeps, so after 20 times as many only rounding is left.
template <class T>
Progress sweep_to_tolerance(Sweeper<T>& sweeper, const Grid<T>& grid, double tolerance) {
  DeviceArray<float> largest(1);
  Progress progress;
  while (progress.residual > tolerance && progress.sweeps < 20 * grid.size) {
    sweeper.sweep(kSweepsBetweenResiduals);
    sweeper.write_back();
    largest.fill_bytes(0);
    find_largest_residual<<<grid.size, 256>>>(grid, largest.data());
    check(cudaGetLastError());
    progress = {progress.sweeps + kSweepsBetweenResiduals, largest.first()};
  }
  return progress;
}

template <class T>
bool solve(const Problem<T>& problem, const Version<T>& version, const Grid<T>& grid, const DeviceArray<T>& field,
           double tolerance) {
  const Progress progress = sweep_to_tolerance(*version.start(grid), grid, tolerance);
  if (progress.residual > tolerance) {
    fail("the residual is still %.1e after %d sweeps: rounding does not let it reach %.1e", progress.residual,
         progress.sweeps, tolerance);
  }
  const double error = problem.error_of(field.download()), bound = problem.error_bound(progress.residual);
  std::printf("%-20s %d sweeps, residual %.1e, error %.2e: %s the bound of %.2e from the analytic solution\n",
              version.name, progress.sweeps, progress.residual, error, error <= bound ? "within" : "OUTSIDE", bound);
  if (bound > 0.1 && bound > 2 * problem.error_bound(0)) {
    std::printf("At this size such a residual proves little. Use a smaller --tolerance, with --double.\n");
  }
  return error <= bound;
}

/// Rounding errors pile up as omega nears 2, which leaves a residual that grows with the root of the size.
template <class T>
double read_tolerance(Flags& flags, int size) {
  const std::string word =
      flags.text("--tolerance", "", "the residual to stop at; by default, near the rounding error");
  if (word.empty()) return std::max(1e-13, 2 * std::numeric_limits<T>::epsilon() * std::sqrt(size));
  char* end = nullptr;
  const double tolerance = std::strtod(word.c_str(), &end);
  if (*end != '\0' || !(tolerance > 0 && tolerance < 1)) {
    fail("--tolerance takes a number between 0 and 1, not '%s'", word.c_str());
  }
  return tolerance;
}

template <class T>
int run(Flags& flags) {
  const int size = flags.integer("--size", 128, 1, 32000, "unknowns along each side");
  const int sweeps = flags.integer("--sweeps", 0, 0, 1000000, "time this many sweeps, instead of solving");
  const double tolerance = read_tolerance<T>(flags, size);
  const std::string picture = flags.text("--picture", "", "write the last field to this BMP file");
  const auto versions = flags.versions(all_versions<T>(), sweeps > 0 ? "all" : "several-sweeps");
  Ladder ladder(flags, "G updates/s");
  flags.finish();

  const Problem<T> problem(size);
  const std::vector<T> first = problem.first_field(), expected = problem.sweep_on_cpu(first, sweeps);
  DeviceArray<T> field(first.size()), source(problem.source());
  const Grid<T> grid = problem.grid(field.data(), source.data());
  bool all_solved = true;
  for (const Version<T>& version : versions) {
    field.upload(first);
    if (sweeps == 0) {
      all_solved &= solve(problem, version, grid, field, tolerance);
      continue;
    }
    const auto sweeper = version.start(grid);
    const auto judge = [&] {
      sweeper->write_back();
      return against_cpu(field.download() == expected);
    };
    ladder.measure(
        version.name, double(size) * size * sweeps, [] {}, [&] { sweeper->sweep(sweeps); }, judge);
  }
  if (!picture.empty()) write_picture(picture, sweeps > 0 ? expected : field.download(), size + 2, grid.pitch);
  return all_solved ? ladder.exit_status() : 1;
}

int main(int argc, char** argv) {
  Flags flags(argc, argv);
  return flags.given("--double", "compute in double, not float") ? run<double>(flags) : run<float>(flags);
}
