// A rule about a kernel's speed only spots its pattern. What the pattern costs, and so whether and how loudly it is
// reported, is for the timing model to say: see estimates.h.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "rules/rule.h"

namespace warpwhy::rules {

/// Changes a copy of a launch's workload into that of the fixed kernel.
using WhatIf = std::function<void(record::Workload&)>;

struct Candidate {
  record::SourceLine source;
  /// A cheap estimate of how much of the launch the pattern touches, from 0 to 1. It is compared only within a rule.
  double extent = 0;
  WhatIf what_if;
  /// Called only for the launches that the report quotes. The source, launches, severity and gain are added later.
  std::function<Draft()> describe;
  bool is_always_noted = false;  ///< Worth a note even where it costs nothing.
  /// Its severity for a launch that the timing model cannot predict. Without one, it is not reported there.
  std::optional<Severity> severity_without_model;
  /// It is dropped if one of these rules reports the same launch, because their fix also removes it.
  std::vector<std::string_view> yields_to;
  double added_ns = 0;  ///< What the fix costs beside the launch.
};

/// A line with less than this extent is not worth the model's time.
inline constexpr double kLeastExtent = 0.02;

using PatternFinder = std::vector<Candidate>(const Case& where);
PatternFinder find_atomic_contention, find_bank_conflict, find_constant_divergence, find_dependent_chain,
    find_divergence, find_double_precision, find_integer_division, find_local_memory, find_low_occupancy,
    find_needless_shared_memory, find_partial_warps, find_small_grid, find_tiny_blocks, find_uncoalesced_access;
PatternFinder find_barrier_bound, find_few_loads_in_flight, find_global_accumulator, find_host_memory_access,
    find_load_imbalance, find_low_reuse, find_narrow_access, find_register_banks, find_slow_math,
    find_tensor_cores_unused;
PatternFinder find_constant_thrashing, find_few_stages, find_last_wave, find_missing_swizzle;

struct SpeedRule {
  std::string_view id;
  PatternFinder* find;
  bool skips_debug_builds = false;  ///< -G makes its pattern out of innocent code.
};

}  // namespace warpwhy::rules
