// What `device`, `occupancy` and `bench` show.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu/measurements.h"
#include "gpu/occupancy.h"
#include "report/terminal.h"

namespace warpwhy::report {

/// `ordinal` is CUDA's number for one of the computer's own GPUs.
std::string device_page(const gpu::Gpu& gpu, std::optional<int> ordinal, const TerminalOptions& options);
std::string device_list(const std::vector<gpu::Gpu>& gpus, const TerminalOptions& options);

std::string occupancy_page(const gpu::Gpu& gpu, const gpu::BlockNeeds& needs, const TerminalOptions& options);

// `bench` shows each group as it ends, between these two.
std::string bench_heading(const gpu::Gpu& gpu, const TerminalOptions& options);
std::string bench_group(const gpu::GroupResult& group, const TerminalOptions& options);
std::string bench_ending(const gpu::BenchResult& result, const TerminalOptions& options);

/// Three digits, or all before the point: "0.0412", "4.03", "66,210".
std::string three_digits(double number);

}  // namespace warpwhy::report
