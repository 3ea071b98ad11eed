// The summary of each kernel.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "report/sections.h"
#include "report/times.h"
#include "support/text.h"
#include "support/wording.h"

namespace warpwhy::report {
namespace {

using profile::Counters;
using profile::Profile;

/// A kernel with more shapes than this is one entry.
constexpr size_t kMostShapes = 4;
constexpr size_t kMostFullEntries = 8;
constexpr size_t kMostTableRows = 20;

struct KernelEntry {
  profile::LaunchGroup launches;
  size_t shapes = 1;
  const profile::Launch* largest = nullptr;  ///< The launch with the most threads.
  profile::GroupCounters sum;
  GroupTime time;
  bool flagged = false;  ///< It has a warning or an error.
};

std::vector<KernelEntry> group_by_shape(const Profile& profile) {
  const std::vector<profile::LaunchGroup> groups = profile::group_launches(profile, profile::Alike::kShape);
  std::vector<size_t> shapes(profile.kernels.size());
  for (const auto& group : groups) ++shapes[profile.launches[group.front()].kernel];

  const auto threads = [](const profile::Launch& launch) { return launch.grid.count() * launch.block.count(); };
  std::vector<KernelEntry> entries;
  std::map<int, size_t> joined;
  for (const auto& group : groups) {
    const profile::Launch& launch = profile.launches[group.front()];
    const bool is_joined = shapes[launch.kernel] > kMostShapes;
    const size_t position = is_joined ? joined.emplace(launch.kernel, entries.size()).first->second : entries.size();
    if (position == entries.size()) entries.push_back({{}, is_joined ? shapes[launch.kernel] : 1, &launch});
    KernelEntry& entry = entries[position];
    entry.launches.insert(entry.launches.end(), group.begin(), group.end());
    if (threads(launch) > threads(*entry.largest)) entry.largest = &launch;
  }
  return entries;
}

std::vector<KernelEntry> kernel_entries(const Profile& profile) {
  std::vector<bool> flagged(profile.launches.size());
  for (const profile::Finding& finding : profile.findings) {
    if (finding.severity == profile::Severity::kNote) continue;
    for (const int position : finding.launches) flagged[position] = true;
  }
  std::vector<KernelEntry> entries = group_by_shape(profile);
  for (KernelEntry& entry : entries) {
    entry.sum = profile::add_up(profile, entry.launches);
    entry.time = time_of_group(profile, entry.launches);
    entry.flagged = std::any_of(entry.launches.begin(), entry.launches.end(), [&](int at) { return flagged[at]; });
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

std::string occupancy_text(const Profile& profile, const profile::Launch& launch) {
  constexpr std::array<std::string_view, 4> kLimits = {"the block's size", "the number of blocks an SM holds",
                                                       "registers", "shared memory"};
  const gpu::BlockNeeds needs = profile::block_needs(profile, launch);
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

std::string work_text(const profile::GroupCounters& sum) {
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
  return list_of({some(totals.local_load_requests + totals.local_store_requests, "local access"),
                  some(totals.texture_requests, "texture fetch"), some(totals.atomic_operations, "atomic operation"),
                  some(totals.fp16_operations, "FP16 operation"), some(totals.fp32_operations, "FP32 operation"),
                  some(totals.fp64_operations, "FP64 operation")});
}

void write_entry(Page& page, const Profile& profile, const KernelEntry& entry) {
  constexpr int kValueColumn = 13;
  const profile::Kernel& kernel = profile.kernels[entry.largest->kernel];
  const Counters& totals = entry.sum.totals;
  page.end_line();
  page.add(shorten_name(kernel.name, page.width() * 2 / 3), Style::kBold);
  const profile::SourceLine call = profile::host_line(profile, entry.largest->host_site);
  if (!kernel.source.file.empty() || !call.file.empty()) {
    const std::string place =
        kernel.source.file.empty() ? "launched at " + page.place(call) : page.place(kernel.source);
    if (columns_of(place) + 2 > page.room()) page.end_line();
    page.add("  ").add(place, Style::kFaint);
  }
  page.end_line();

  const auto row = [&](std::string_view label, const std::string& value) {
    if (!value.empty()) page.add("  ").add(label, Style::kFaint).pad_to(kValueColumn).add_wrapped(value);
  };
  const profile::Prediction* prediction = entry.time.prediction;
  row("time", verdict_text(entry.time, entry.launches.size()));
  row("launches", launches_text(entry));
  row("occupancy", list_of({occupancy_text(profile, *entry.largest),
                            prediction != nullptr ? percent_text(prediction->achieved_occupancy) + " achieved" : ""}));
  row("executed", work_text(entry.sum));
  row("global", list_of({requests_text(totals.global_load_requests, "load", totals.global_load_sectors, "sector",
                                       totals.global_load_sectors_ideal),
                         requests_text(totals.global_store_requests, "store", totals.global_store_sectors, "sector",
                                       totals.global_store_sectors_ideal)}));
  row("shared", requests_text(totals.shared_requests, "access", totals.shared_wavefronts, "wavefront",
                              totals.shared_wavefronts_ideal));
  row("also", other_work_text(totals));
  // A launch that is all overhead has no rates worth reading.
  if (prediction != nullptr && !prediction->bounds.empty() &&
      prediction->bounds[0].limit != profile::Limit::kOverhead) {
    row("rates", rates_text(profile, *entry.time.costliest));
    row("caches", caches_text(*prediction));
    row("warps", stalls_text(*prediction));
  }
  write_hot_lines(page, profile, entry.sum, prediction, kernel.source.file);
}

void write_lesser_entries(Page& page, const Profile& profile, const std::vector<KernelEntry>& entries) {
  Table table({"time", "launches", "warp instructions", "lanes", "occupancy", "other kernels"});
  const size_t end = std::min(entries.size(), kMostFullEntries + kMostTableRows);
  for (size_t position = kMostFullEntries; position < end; ++position) {
    const KernelEntry& entry = entries[position];
    const gpu::BlockNeeds needs = profile::block_needs(profile, *entry.largest);
    const bool counted = entry.sum.counted_launches > 0;
    table.add_row({entry.time.costliest != nullptr ? duration_text(entry.time.total_ns) : "",
                   with_commas(entry.launches.size()), counted ? with_commas(entry.sum.totals.warp_instructions) : "",
                   counted ? active_lanes(entry.sum.totals) : "",
                   needs.registers_per_thread > 0 ? percent_text(gpu::occupancy(profile.gpu, needs).fraction) : "",
                   shorten_name(profile.kernels[entry.largest->kernel].name, page.width() / 2)});
  }
  page.end_line();
  table.write(page);
  if (end < entries.size()) {
    page.add("  ").add_wrapped(
        fmt::format("and {} more; --json FILE saves them all", with_commas(entries.size() - end)), Style::kFaint);
  }
}

}  // namespace

void write_kernels(Page& page, const Profile& profile) {
  std::vector<KernelEntry> entries = kernel_entries(profile);
  const bool too_many = entries.size() > kMostFullEntries;
  if (too_many) {
    std::stable_sort(entries.begin(), entries.end(), [](const KernelEntry& a, const KernelEntry& b) {
      return std::tie(a.flagged, a.time.total_ns, a.sum.totals.warp_instructions) >
             std::tie(b.flagged, b.time.total_ns, b.sum.totals.warp_instructions);
    });
  }
  for (size_t position = 0; position < std::min(entries.size(), kMostFullEntries); ++position) {
    write_entry(page, profile, entries[position]);
  }
  if (too_many) write_lesser_entries(page, profile, entries);
}

}  // namespace warpwhy::report
