// Checks and times the versions of a program, and prints a row for each.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "device.cuh"
#include "flags.h"

struct Verdict {
  bool acceptable;
  std::string text;
};

inline Verdict against_cpu(bool same) { return {same, same ? "agrees with the CPU" : "DIFFERS from the CPU"}; }

class Ladder {
 public:
  /// Rates are printed as `work` / 10^9 a second, and `unit` names that: "GB/s" if the work is bytes.
  Ladder(Flags& flags, const char* unit)
      : runs_(flags.integer("--runs", 3, 0, 10000, "timed runs of each version, after the one that is checked")),
        unit_(unit) {}

  /// Calls `reset`, `run` and `judge` once, which also warms up. Then prints the median time of more calls of `run`.
  template <class Reset, class Run, class Judge>
  void measure(const std::string& name, double work, Reset reset, Run run, Judge judge) {
    reset();
    run();
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
    const Verdict verdict = judge();
    all_acceptable_ &= verdict.acceptable;
    std::printf("%-20s", name.c_str());
    if (runs_ > 0) {
      const double ms = median_ms(reset, run);
      std::printf(" %11.5f ms %12.4f %s ", ms, work / ms / 1e6, unit_);
    }
    std::printf(" %s\n", verdict.text.c_str());
  }

  int exit_status() const { return all_acceptable_ ? 0 : 1; }

 private:
  template <class Reset, class Run>
  double median_ms(Reset reset, Run run) const {
    cudaEvent_t start, stop;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    std::vector<float> times(runs_);
    for (float& ms : times) {
      reset();
      check(cudaEventRecord(start));
      run();
      check(cudaEventRecord(stop));
      check(cudaEventSynchronize(stop));
      check(cudaEventElapsedTime(&ms, start, stop));
    }
    check(cudaEventDestroy(start));
    check(cudaEventDestroy(stop));
    std::sort(times.begin(), times.end());
    return (times[(runs_ - 1) / 2] + times[runs_ / 2]) / 2;
  }

  long runs_;
  const char* unit_;
  bool all_acceptable_ = true;
};
