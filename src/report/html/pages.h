// Reports as HTML: each one file, which has no script and fetches nothing. Paths under `directory` are relative to it.
#pragma once

#include <string>
#include <string_view>

#include "comparison/comparison.h"
#include "comparison/sweep.h"
#include "gpu/measurements.h"
#include "profile/profile.h"

namespace warpwhy::report::html {

std::string run_page(const profile::Profile& profile, std::string_view directory = {});
std::string comparison_page(const comparison::Comparison& comparison);
std::string sweep_page(const comparison::Sweep& sweep, std::string_view directory = {});
std::string bench_page(const gpu::BenchResult& result);

}  // namespace warpwhy::report::html
