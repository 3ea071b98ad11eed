#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "gpu/occupancy_changes.h"
#include "report/gpu_pages.h"
#include "report/page.h"
#include "support/text.h"
#include "support/wording.h"

namespace warpwhy::report {
namespace {

using gpu::Resource;

std::string resource_words(Resource resource) {
  return resource == Resource::kSharedMemory ? "shared memory" : std::string(gpu::resource_name(resource));
}

std::string limits_text(const gpu::Occupancy& result) {
  std::vector<std::string> names(result.limited_by.size());
  std::transform(result.limited_by.begin(), result.limited_by.end(), names.begin(), resource_words);
  return join(names, " and ");
}

std::string residents_text(const gpu::Occupancy& result) {
  return fmt::format("{} and {} on each SM", count_of(result.blocks_per_sm, "block"),
                     count_of(result.warps_per_sm, "warp"));
}

std::string why_it_cannot_run(const gpu::Limits& limits, const gpu::BlockNeeds& needs, Resource resource) {
  if (resource == Resource::kWarps)
    return fmt::format("a block can have at most {}", count_of(limits.threads_per_block, "thread"));
  if (resource == Resource::kSharedMemory) {
    return fmt::format("a block can have at most {} of shared memory",
                       size_text(std::max(limits.shared_per_block, limits.shared_per_block_optin)));
  }
  if (needs.registers_per_thread > limits.registers_per_thread) {
    return fmt::format("a thread can have at most {} registers", limits.registers_per_thread);
  }
  return fmt::format("its warps' registers, once rounded up, are more than a block's {}",
                     with_commas(limits.registers_per_block));
}

void write_verdict(const gpu::Gpu& gpu, const gpu::BlockNeeds& needs, const gpu::Occupancy& result, Page& page) {
  if (result.blocks_per_sm == 0) {
    std::vector<std::string> reasons(result.limited_by.size());
    std::transform(result.limited_by.begin(), result.limited_by.end(), reasons.begin(),
                   [&](Resource resource) { return why_it_cannot_run(gpu.limits, needs, resource); });
    page.add_wrapped(fmt::format("Occupancy 0%: the launch would fail, because {}.", join(reasons, ", and ")),
                     Style::kError);
    return;
  }
  page.add_wrapped(fmt::format("Occupancy {}: {}, which can hold {}. Limited by {}.", percent_text(result.fraction),
                               residents_text(result), count_of(gpu.limits.threads_per_sm / gpu::kWarpSize, "warp"),
                               limits_text(result)),
                   Style::kBold);
  page.add_wrapped(fmt::format("A grid needs {} to fill the {} once.",
                               count_of(uint64_t{1} * result.blocks_per_sm * gpu.sm_count, "block"),
                               count_of(gpu.sm_count, "SM")));
  if (const int used = needs.threads % gpu::kWarpSize; used != 0) {
    page.add_wrapped(fmt::format("Each block's last warp uses only {} of its {} lanes.", used, gpu::kWarpSize));
  }
  if (needs.shared_bytes > gpu.limits.shared_per_block) {
    page.add_wrapped(
        fmt::format("More than {} of shared memory must be dynamic, and allowed with cudaFuncSetAttribute.",
                    size_text(gpu.limits.shared_per_block)));
  }
}

void write_room(const gpu::Gpu& gpu, const gpu::BlockNeeds& needs, Page& page) {
  const gpu::Limits& limits = gpu.limits;
  const std::array<std::pair<Resource, std::string>, 4> supplies = {{
      {Resource::kWarps, with_commas(limits.threads_per_sm / gpu::kWarpSize)},
      {Resource::kBlocks, with_commas(limits.blocks_per_sm)},
      {Resource::kRegisters, with_commas(limits.registers_per_sm)},
      {Resource::kSharedMemory, size_text(limits.shared_per_sm)},
  }};
  Table table({"resource", "an SM has", "room for"});
  for (const auto& [resource, supply] : supplies) {
    const std::optional<int> blocks = gpu::blocks_allowed_by(gpu, needs, resource);
    table.add_row({resource_words(resource), supply, blocks ? count_of(*blocks, "block") : "any number"});
  }
  table.write(page);
}

std::string change_text(const gpu::BlockNeeds& from, const gpu::BlockNeeds& to) {
  std::vector<std::string> parts;
  if (to.threads != from.threads) parts.push_back(fmt::format("blocks of {} threads", to.threads));
  if (to.registers_per_thread != from.registers_per_thread) {
    parts.push_back(fmt::format("at most {} registers (__launch_bounds__ or -maxrregcount)", to.registers_per_thread));
  }
  if (to.shared_bytes != from.shared_bytes)
    parts.push_back(fmt::format("at most {} of shared memory", count_of(to.shared_bytes, "byte")));
  return join(parts, " and ");
}

void write_improvements(const gpu::Gpu& gpu, const gpu::BlockNeeds& needs, const gpu::Occupancy& result, Page& page) {
  const std::vector<gpu::OccupancyChange> changes = gpu::nearest_improvements(gpu, needs);
  if (changes.empty()) {
    page.add_wrapped(result.fraction == 1 ? "The SM is full, so no change raises it."
                                          : "Only changing the block size and its resources together would raise it.");
    return;
  }
  page.add("The nearest changes that raise it", Style::kBold).end_line();
  for (const gpu::OccupancyChange& change : changes) {
    page.add(fmt::format("  {:>4}  ", percent_text(change.result.fraction)), Style::kFix);
    page.add_wrapped(fmt::format("{}: {}", change_text(needs, change.needs), residents_text(change.result)));
  }
}

/// A column for each whole number of warps in a block.
void write_occupancy_chart(const gpu::Gpu& gpu, const gpu::BlockNeeds& needs, Page& page) {
  constexpr int kRows = 8;
  constexpr int kMargin = 8;
  const std::vector<gpu::OccupancyChange> points = gpu::by_block_size(gpu, needs);
  const int own_column = (needs.threads - 1) / gpu::kWarpSize;
  page.add("Occupancy against block size", Style::kBold).add(", with the same registers and shared memory").end_line();
  for (int row = kRows; row > 0; --row) {
    std::string line = fmt::format("{:>6} |", row % 2 == 0 ? percent_text(1.0 * row / kRows) : "");
    for (size_t column = 0; column < points.size(); ++column) {
      // In halves of a row, so that the steps of a few warps show.
      const double halves = std::round(points[column].result.fraction * 2 * kRows);
      const bool is_own = column == static_cast<size_t>(own_column);
      const bool is_half = halves == 2 * row - 1 || (row == 1 && halves == 0 && points[column].result.fraction > 0);
      line += halves >= 2 * row ? (is_own ? " @" : " #") : (is_half ? " ." : "  ");
    }
    page.add(line.substr(0, line.find_last_not_of(' ') + 1)).end_line();
  }
  std::string axis = "       +";
  for (size_t column = 0; column < points.size(); ++column)
    axis += column == static_cast<size_t>(own_column) ? "-^" : "--";
  page.add(axis).end_line();
  for (size_t column = 3; column < points.size(); column += 4) {
    const std::string label = std::to_string(points[column].needs.threads);
    page.pad_to(static_cast<int>(kMargin + 2 * column + 3 - label.size())).add(label);
  }
  page.add(" threads").end_line();
}

}  // namespace

std::string occupancy_page(const gpu::Gpu& gpu, const gpu::BlockNeeds& needs, const TerminalOptions& options) {
  const gpu::Occupancy result = gpu::occupancy(gpu, needs);
  Page page(options);
  page.add_wrapped(fmt::format("{}: blocks of {}, with {} a thread and {} of shared memory a block", gpu.name,
                               count_of(needs.threads, "thread"), count_of(needs.registers_per_thread, "register"),
                               size_text(needs.shared_bytes)));
  page.end_line();
  write_verdict(gpu, needs, result, page);
  page.end_line();
  write_room(gpu, needs, page);
  page.end_line();
  write_improvements(gpu, needs, result, page);
  page.end_line();
  write_occupancy_chart(gpu, needs, page);
  page.end_line();
  page.add_wrapped(
      fmt::format("Calculated as the driver does{}. It is the most that an SM can hold, and more is not always faster.",
                  gpu.estimated.contains("blocks_per_sm")
                      ? fmt::format(", with limits filled in from compute capability {}.{}", gpu.major, gpu.minor)
                      : ""),
      Style::kFaint);
  return page.take();
}

}  // namespace warpwhy::report
