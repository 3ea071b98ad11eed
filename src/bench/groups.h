// The groups of benchmarks, a file for each under groups/. gpu::kBenchGroups names them for users.
#pragma once

#include <string>

#include "bench/harness.h"

namespace warpwhy::bench {

/// The only group that must start with the GPU idle.
void measure_startup(Harness& harness);
void measure_allocation(Harness& harness);
void measure_copies(Harness& harness);
void measure_mapped(Harness& harness);
void measure_managed(Harness& harness);
void measure_launch(Harness& harness);
void measure_arithmetic(Harness& harness);
void measure_on_chip(Harness& harness);
void measure_memory(Harness& harness);
void measure_atomics(Harness& harness);
void measure_control(Harness& harness);
void measure_tensor(Harness& harness);

/// These two are parts of `measure_on_chip`.
void measure_filters(Harness& harness, double indexed_fetch_cycles);
void measure_uniform_reads(Harness& harness);

/// The command by which `measure_startup` has a fresh process call `time_first_calls`.
inline constexpr const char* kFirstCallsCommand = "first-calls";

/// The seconds of each step of starting CUDA, a line for each.
std::string time_first_calls(int device);

/// A size that the host can spare twice over, even as pinned memory.
uint64_t spare_host_bytes();

}  // namespace warpwhy::bench
