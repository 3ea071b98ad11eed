#include "rules/rules.h"

#include <array>

#include "rules/host/host_rule.h"
#include "rules/kernel/estimates.h"
#include "rules/rule.h"

namespace warpwhy::rules {
namespace {

struct Rule {
  std::string_view id;
  Check* check;
};

/// Errors are reported in this order, which puts causes before their consequences.
constexpr std::array kRules = {
    Rule{"index-overflow", check_index_overflow},
    Rule{"out-of-bounds", check_out_of_bounds},
    Rule{"misaligned-access", check_misaligned_access},
    Rule{"use-after-free", check_use_after_free},
    Rule{"stack-overflow", check_stack_overflow},
    Rule{"heap-overflow", check_heap_overflow},
    Rule{"kernel-trap", check_kernel_trap},
    Rule{"unchecked-error", check_unchecked_error},
    Rule{"barrier-divergence", check_barrier_divergence},
    Rule{"data-race", check_data_race},
    Rule{"early-accumulator", check_early_accumulator},
    Rule{"stream-race", check_stream_race},
    Rule{"read-before-sync", check_read_before_sync},
    Rule{"warp-mask", check_warp_mask},
    Rule{"unwritten-output", check_unwritten_output},
    Rule{"uninitialised-read", check_uninitialised_read},
    Rule{"debug-build", check_debug_build},
    Rule{"optimised-away", check_optimised_away},
    Rule{"fusable-kernels", check_fusable_kernels},
    // About the host.
    Rule{"memory-leak", check_memory_leak},
    Rule{"allocation-in-loop", check_allocation_in_loop},
    Rule{"pageable-copy", check_pageable_copy},
    Rule{"tiny-launches", check_tiny_launches},
    Rule{"small-copies", check_small_copies},
    Rule{"round-trip", check_round_trip},
    Rule{"needless-sync", check_needless_sync},
    Rule{"page-migration", check_page_migration},
    Rule{"cold-timing", check_cold_timing},
    Rule{"first-call-cost", check_first_call_cost},
};

/// The rules whose gain, and so whose severity, comes from the timing model.
constexpr std::array kSpeedRules = {
    SpeedRule{"uncoalesced-access", find_uncoalesced_access},
    SpeedRule{"bank-conflict", find_bank_conflict},
    SpeedRule{"divergence", find_divergence},
    SpeedRule{"low-occupancy", find_low_occupancy, true},
    SpeedRule{"small-grid", find_small_grid},
    SpeedRule{"tiny-blocks", find_tiny_blocks},
    SpeedRule{"partial-warps", find_partial_warps},
    SpeedRule{"dependent-chain", find_dependent_chain, true},
    SpeedRule{"local-memory", find_local_memory, true},
    SpeedRule{"double-precision", find_double_precision},
    SpeedRule{"integer-division", find_integer_division, true},
    SpeedRule{"atomic-contention", find_atomic_contention},
    SpeedRule{"constant-divergence", find_constant_divergence},
    SpeedRule{"constant-thrashing", find_constant_thrashing},
    SpeedRule{"needless-shared-memory", find_needless_shared_memory},
    SpeedRule{"low-reuse", find_low_reuse, true},
    SpeedRule{"narrow-access", find_narrow_access, true},
    SpeedRule{"few-loads-in-flight", find_few_loads_in_flight, true},
    SpeedRule{"load-imbalance", find_load_imbalance, true},
    SpeedRule{"slow-math", find_slow_math, true},
    SpeedRule{"global-accumulator", find_global_accumulator, true},
    SpeedRule{"barrier-bound", find_barrier_bound, true},
    SpeedRule{"tensor-cores-unused", find_tensor_cores_unused, true},
    SpeedRule{"register-banks", find_register_banks, true},
    SpeedRule{"few-stages", find_few_stages, true},
    SpeedRule{"missing-swizzle", find_missing_swizzle},
    SpeedRule{"last-wave", find_last_wave},
    SpeedRule{"host-memory-access", find_host_memory_access},
};

constexpr std::string_view kAboveFloor = "above-floor";

}  // namespace

Case case_of(const Run& run, int position) {
  static const record::Execution kNotCounted;
  const record::Profile& profile = run.profile;
  const record::Launch& launch = profile.launches[position];
  return {profile,
          {position},
          launch,
          profile.kernels[launch.kernel],
          launch.execution >= 0 ? profile.executions[launch.execution] : kNotCounted,
          run.fits_in_registers};
}

std::vector<Finding> find_all(const record::Profile& profile, const FitsInRegisters& fits) {
  Run run{profile, fits};
  for (record::LaunchGroup& group : record::group_launches(profile, record::Alike::kExecution)) {
    run.cases.push_back(case_of(run, group.front()));
    run.cases.back().positions = std::move(group);
  }

  Findings findings;
  for (const Rule& rule : kRules) {
    findings.begin_rule(rule.id);
    rule.check(run, findings);
  }
  // A launch that ended early has not done its work, so its speed says nothing.
  std::vector<Case> whole;
  for (Case& where : run.cases) {
    if (where.execution.aborts.empty()) whole.push_back(std::move(where));
  }
  run.cases = std::move(whole);
  const std::vector<Estimate> estimates = estimate_gains(run, kSpeedRules);
  report_estimates(run, estimates, findings);
  findings.begin_rule(kAboveFloor);
  report_kernels_above_floor(run, estimates, findings);
  return findings.take_ranked();
}

std::vector<std::string_view> rule_ids() {
  std::vector<std::string_view> ids{kAboveFloor};
  for (const Rule& rule : kRules) ids.push_back(rule.id);
  for (const SpeedRule& rule : kSpeedRules) ids.push_back(rule.id);
  return ids;
}

}  // namespace warpwhy::rules
