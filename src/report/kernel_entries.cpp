#include "report/kernel_entries.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "support/text.h"
#include "support/wording.h"

namespace warpwhy::report {
namespace {

using record::Counters;
using record::Profile;

/// A kernel with more shapes than this is one entry.
constexpr size_t kMostShapes = 4;

std::vector<KernelEntry> group_by_shape(const Profile& profile) {
  const std::vector<record::LaunchGroup> groups = record::group_launches(profile, record::Alike::kShape);
  std::vector<size_t> shapes(profile.kernels.size());
  for (const auto& group : groups) ++shapes[profile.launches[group.front()].kernel];

  const auto threads = [](const record::Launch& launch) { return launch.grid.count() * launch.block.count(); };
  std::vector<KernelEntry> entries;
  std::map<int, size_t> joined;
  for (const auto& group : groups) {
    const record::Launch& launch = profile.launches[group.front()];
    const bool is_joined = shapes[launch.kernel] > kMostShapes;
    const size_t position = is_joined ? joined.emplace(launch.kernel, entries.size()).first->second : entries.size();
    if (position == entries.size()) entries.push_back({{}, is_joined ? shapes[launch.kernel] : 1, &launch});
    KernelEntry& entry = entries[position];
    entry.launches.insert(entry.launches.end(), group.begin(), group.end());
    if (threads(launch) > threads(*entry.largest)) entry.largest = &launch;
  }
  return entries;
}

std::string launches_text(const KernelEntry& entry) {
  const auto shape = [](const Dim3& size, std::string_view noun) {
    return fmt::format("{} {}{}", shape_text(size), noun, size.count() == 1 ? "" : "s");
  };
  return fmt::format(
      "{} {} {} of {}", with_commas(entry.launches.size()),
      entry.shapes > 1 ? fmt::format("in {} shapes, the largest with", with_commas(entry.shapes)) : "with",
      shape(entry.largest->grid, "block"), shape(entry.largest->block, "thread"));
}

std::string occupancy_text(const Profile& profile, const record::Launch& launch) {
  constexpr std::array<std::string_view, 4> kLimits = {"the block's size", "the number of blocks an SM holds",
                                                       "registers", "shared memory"};
  const gpu::BlockNeeds needs = record::block_needs(profile, launch);
  const gpu::Occupancy occupancy = gpu::occupancy(profile.gpu, needs);
  if (occupancy.limited_by.empty()) return {};

  const bool knows_registers = needs.registers_per_thread > 0;
  std::string text = fmt::format("{}{} in theory", knows_registers ? "" : "at most ", percent_text(occupancy.fraction));
  if (occupancy.fraction < 1) {
    std::vector<std::string> limits;
    for (const gpu::Resource resource : occupancy.limited_by)
      limits.emplace_back(kLimits.at(static_cast<size_t>(resource)));
    text += ", limited by " + join(limits, " and ");
  }
  text += knows_registers ? fmt::format(" ({} a thread", count_of(needs.registers_per_thread, "register"))
                          : " (registers unknown: the program has no machine code for this GPU";
  if (needs.shared_bytes > 0) text += fmt::format(", {} shared a block", size_text(needs.shared_bytes));
  return text + ")";
}

std::string active_lanes(const Counters& counters) {
  return short_decimal(ratio(counters.thread_instructions, counters.warp_instructions));
}

std::string work_text(const record::GroupCounters& sum) {
  if (sum.counted_launches == 0) return "not counted";
  return fmt::format("{}{}, with {} of 32 lanes active", count_of(sum.totals.warp_instructions, "warp instruction"),
                     sum.counted_launches > 1 ? " in all" : "", active_lanes(sum.totals));
}

/// "1,024 loads of 32 sectors (ideal 4)"; empty for none.
std::string requests_text(uint64_t requests, std::string_view noun, uint64_t cost, std::string_view unit,
                          uint64_t ideal) {
  if (requests == 0) return {};
  const std::string each = short_decimal(ratio(cost, requests)), best = short_decimal(ratio(ideal, requests));
  return fmt::format("{} of {} {}{} (ideal{})", count_of(requests, noun), each, unit, each == "1" ? "" : "s",
                     each == best ? "" : " " + best);
}

std::string list_of(std::vector<std::string> items) {
  std::erase(items, "");
  return join(items, ", ");
}

std::string other_work_text(const Counters& totals) {
  const auto some = [](uint64_t count, std::string_view noun) { return count == 0 ? "" : count_of(count, noun); };
  return list_of(
      {some(totals.local_load_requests + totals.local_store_requests, "local access"),
       some(totals.texture_requests, "texture fetch"), some(totals.atomic_operations, "atomic operation"),
       some(totals.tensor_operations, "tensor operation"),
       some(totals.fp16_operations - std::min(totals.tensor_operations, totals.fp16_operations), "FP16 operation"),
       some(totals.fp32_operations, "FP32 operation"), some(totals.fp64_operations, "FP64 operation")});
}

}  // namespace

std::vector<KernelEntry> kernel_entries(const Profile& profile) {
  std::vector<bool> flagged(profile.launches.size());
  for (const record::Finding& finding : profile.findings) {
    if (finding.severity == record::Severity::kNote) continue;
    for (const int position : finding.launches) flagged[position] = true;
  }
  std::vector<KernelEntry> entries = group_by_shape(profile);
  for (KernelEntry& entry : entries) {
    entry.sum = record::add_up(profile, entry.launches);
    entry.time = time_of_group(profile, entry.launches);
    entry.flagged = std::ranges::any_of(entry.launches, [&](int at) { return flagged[at]; });
  }
  return entries;
}

void put_most_important_first(std::vector<KernelEntry>& entries) {
  std::ranges::stable_sort(entries, [](const KernelEntry& a, const KernelEntry& b) {
    return std::tie(a.flagged, a.time.total_ns, a.sum.totals.warp_instructions) >
           std::tie(b.flagged, b.time.total_ns, b.sum.totals.warp_instructions);
  });
}

std::vector<SummaryRow> kernel_summary(const Profile& profile, const KernelEntry& entry) {
  const Counters& totals = entry.sum.totals;
  const record::Prediction* prediction = entry.time.prediction;
  std::vector<SummaryRow> rows;
  const auto add = [&rows](std::string_view label, std::string value, std::string basis = "counted") {
    rows.push_back({label, std::move(value), std::move(basis)});
  };
  add("time", verdict_text(entry.time, entry.launches.size()), "");  // It names its basis itself.
  add("unsure", doubts_text(entry.time), "");
  add("launches", launches_text(entry));
  add("occupancy",
      list_of({occupancy_text(profile, *entry.largest),
               prediction != nullptr ? percent_text(prediction->achieved_occupancy) + " achieved" : ""}),
      prediction != nullptr ? "calculated and predicted" : "calculated");
  add("executed", work_text(entry.sum), entry.sum.counted_launches > 0 ? "counted" : "");
  add("global", list_of({requests_text(totals.global_load_requests, "load", totals.global_load_sectors, "sector",
                                       totals.global_load_sectors_ideal),
                         requests_text(totals.global_store_requests, "store", totals.global_store_sectors, "sector",
                                       totals.global_store_sectors_ideal)}));
  add("shared", requests_text(totals.shared_requests, "access", totals.shared_wavefronts, "wavefront",
                              totals.shared_wavefronts_ideal));
  add("also", other_work_text(totals));
  // A launch that is all overhead has no rates worth reading.
  if (prediction != nullptr && !prediction->bounds.empty() && prediction->bounds[0].limit != record::Limit::kOverhead) {
    add("rates", rates_text(profile, *entry.time.costliest), "predicted");
    add("caches", caches_text(*prediction), "predicted");
    add("host", host_memory_text(*prediction), "predicted");
    add("warps", stalls_text(prediction->stalls), "predicted");
    add("tensor", tensor_text(*prediction), "predicted");
  }
  return rows;
}

std::vector<std::string> kernel_cells(const Profile& profile, const KernelEntry& entry) {
  const gpu::BlockNeeds needs = record::block_needs(profile, *entry.largest);
  const bool counted = entry.sum.counted_launches > 0;
  return {total_text(entry.time), with_commas(entry.launches.size()),
          counted ? with_commas(entry.sum.totals.warp_instructions) : "", counted ? active_lanes(entry.sum.totals) : "",
          needs.registers_per_thread > 0 ? percent_text(gpu::occupancy(profile.gpu, needs).fraction) : ""};
}

}  // namespace warpwhy::report
