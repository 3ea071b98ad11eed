// missing-swizzle: a bank conflict in a tile of a tensor copy or of ldmatrix, which a swizzle removes.
#include <algorithm>
#include <array>
#include <set>

#include "rules/kernel/access_pattern.h"
#include "rules/kernel/candidate.h"
#include "rules/kernel/what_if.h"

namespace warpwhy::rules {
namespace {

using record::Access;

constexpr uint64_t kLineBytes = 128, kPieceBytes = 16, kWordBytes = 4;
/// A swizzle must leave no more than this share of the passes.
constexpr double kMostLeft = 0.5;

bool line_has(const Case& where, const record::SourceLine& source, std::string_view instruction) {
  const auto line =
      std::ranges::find_if(where.kernel.code, [&](const auto& one) { return is_same_line(one.source, source); });
  if (line == where.kernel.code.end()) return false;
  const auto names_it = [&](const std::string& text) { return text.find(instruction) != std::string::npos; };
  return std::ranges::any_of(line->ptx.first, names_it) ||
         std::ranges::any_of(line->ptx.rest, names_it, &record::OpcodeCount::opcode);
}

bool is_copied_as_tensor(const Case& where, const Access& access) {
  return std::ranges::any_of(where.execution.accesses, [&](const Access& other) {
    return other.space == record::Space::kShared && other.variable == access.variable &&
           line_has(where, other.source, "async.bulk.tensor");
  });
}

/// The example's passes, were each piece's place in its row xored with bits of the row's number. 0 is for no swizzle.
double passes_with(const Access& access, uint64_t row_bytes) {
  const std::vector<uint64_t> addresses = active_addresses(access);
  const uint64_t pieces = std::clamp(row_bytes, kPieceBytes, kLineBytes) / kPieceBytes;
  const size_t at_once = kLineBytes / std::max<uint64_t>(access.bytes_per_lane, kWordBytes);
  double passes = 0;
  for (size_t first = 0; first < addresses.size(); first += at_once) {
    std::array<std::set<uint64_t>, kLineBytes / kWordBytes> banks;
    for (size_t lane = first; lane < std::min(first + at_once, addresses.size()); ++lane) {
      const uint64_t address =
          addresses[lane] ^ addresses[lane] / std::max(row_bytes, kLineBytes) % pieces * kPieceBytes;
      banks.at(address % kLineBytes / kWordBytes).insert(address / kWordBytes);
    }
    passes += static_cast<double>(std::ranges::max(banks, {}, &std::set<uint64_t>::size).size());
  }
  return passes;
}

struct Swizzle {
  const Access* access = nullptr;
  uint64_t row_bytes = 0;
  double left = 1;  ///< The share of the passes.
  bool is_of_copy = false;
};

std::optional<Swizzle> swizzle_for(const Case& where, const Access& access) {
  if (access.space != record::Space::kShared || access.kind == record::AccessKind::kAtomic ||
      ratio(access.ideal, access.cost) > kMostLeft) {
    return std::nullopt;
  }
  Swizzle best{&access, 0, 1, is_copied_as_tensor(where, access)};
  if (!best.is_of_copy && !line_has(where, access.source, "matrix.sync")) return std::nullopt;
  constexpr uint64_t kLongestRow = 2048;
  for (uint64_t row_bytes = 2 * kPieceBytes; row_bytes <= kLongestRow; row_bytes *= 2) {
    const double left = passes_with(access, row_bytes) / passes_with(access, 0);
    if (left < best.left) best = {&access, row_bytes, left, best.is_of_copy};
  }
  return best.left <= kMostLeft ? std::optional(best) : std::nullopt;
}

Phrase swizzle_fix(const Swizzle& swizzle) {
  const uint64_t width = std::min(swizzle.row_bytes, kLineBytes);
  const uint64_t period = swizzle.is_of_copy ? kLineBytes : std::max(swizzle.row_bytes, kLineBytes);
  const Phrase formula("offset ^ (offset / {period} % {pieces} * 16)", period, width / kPieceBytes);
  if (!swizzle.is_of_copy)
    return Phrase("Wherever the tile is stored or loaded, turn each byte offset into {}.", formula);
  return Phrase(
      "Encode the tensor map with CU_TENSOR_MAP_SWIZZLE_{swizzle_bytes}B{}, align the tile to 1024 bytes, and turn "
      "each "
      "byte offset into it into {}. A tensor copy cannot pad its rows.",
      width, swizzle.row_bytes > width ? " and a box of 128 bytes a row" : "", formula);
}

Draft swizzle_finding(const Swizzle& swizzle) {
  const Access& access = *swizzle.access;
  const double passes = ratio(access.cost, access.requests);
  Draft finding;
  finding.message = Phrase(
      "each shared {access} takes {passes_per_request} passes through the banks, and would take {swizzled_passes} in a "
      "swizzled tile",
      kind_noun(access.kind), as_ratio(passes),
      as_ratio(std::max(passes * swizzle.left, ratio(access.ideal, access.requests))));
  finding.evidence = {
      Phrase("The lanes use the same columns of rows that are {row_bytes} bytes long, and the banks repeat "
             "every 128 bytes. A swizzle gives each row's pieces of 16 bytes another order.",
             swizzle.row_bytes)};
  finding.fix = swizzle_fix(swizzle);
  return finding;
}

}  // namespace

std::vector<Candidate> find_missing_swizzle(const Case& where) {
  std::vector<Candidate> candidates;
  for (const Access& access : where.execution.accesses) {
    const std::optional<Swizzle> swizzle = swizzle_for(where, access);
    if (!swizzle) continue;
    const double extent = (1 - swizzle->left) * ratio(access.cost, where.execution.totals.shared_wavefronts);
    if (extent < kLeastExtent) continue;
    const auto swizzle_tile = [&access, left = swizzle->left](record::Workload& workload) {
      for (record::SiteTraffic& site : workload.sites) {
        if (site.space == access.space && site.kind == access.kind && is_line(workload, site.line, access.source))
          site.passes = std::max(site.ideal_passes, site.passes * left);
      }
    };
    candidates.push_back(
        {.source = access.source, .extent = extent, .what_if = swizzle_tile, .describe = [found = *swizzle] {
           return swizzle_finding(found);
         }});
  }
  return candidates;
}

}  // namespace warpwhy::rules
