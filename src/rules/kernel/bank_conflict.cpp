// bank-conflict: lanes of a warp need different words of one bank of shared memory, and take turns.
#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "rules/kernel/access_pattern.h"
#include "rules/kernel/candidate.h"
#include "rules/kernel/what_if.h"
#include "source/array_shape.h"

namespace warpwhy::rules {
namespace {

using record::Access;

constexpr uint64_t kBanks = 32, kBankBytes = 4;
constexpr double kConflictRatio = 1.25;
/// Conflicts that make up this share of the launch's wavefronts get a note even if they cost no time.
constexpr double kAlwaysNotedWavefrontShare = 0.4;

bool has_conflicts(const Access& access) {
  // Atomics also take turns when lanes share an address, which no padding cures.
  return access.space == record::Space::kShared && access.kind != record::AccessKind::kAtomic &&
         ratio(access.cost, access.ideal) >= kConflictRatio;
}

/// The most words that the example would need from one bank, were each row of `row_bytes` longer by `padding` bytes.
int fullest_bank(const Access& access, uint64_t row_bytes, uint64_t padding) {
  const std::vector<uint64_t> addresses = active_addresses(access);
  const uint64_t first = *std::min_element(addresses.begin(), addresses.end());
  std::set<uint64_t> words;
  for (const uint64_t address : addresses) {
    const uint64_t moved = address + (address - first) / row_bytes * padding;
    for (int byte = 0; byte < access.bytes_per_lane; byte += kBankBytes) words.insert((moved + byte) / kBankBytes);
  }
  std::array<int, kBanks> load{};
  for (const uint64_t word : words) ++load.at(word % kBanks);
  return *std::max_element(load.begin(), load.end());
}

/// In bytes: the least that spreads the example best. Zero if none helps.
uint64_t best_padding(const Access& access, uint64_t row_bytes, uint64_t step) {
  uint64_t best = 0;
  int fewest = fullest_bank(access, row_bytes, 0);
  for (uint64_t padding = step; padding < kBanks * kBankBytes; padding += step) {
    if (const int words = fullest_bank(access, row_bytes, padding); words < fewest) {
      fewest = words;
      best = padding;
    }
  }
  return best;
}

Phrase array_name(const Access& access) {
  return access.variable.empty() ? "the array" : Phrase("`{array}`", access.variable);
}

/// Rows must stay aligned for the widest access to the array, and for the loads of the tensor cores.
uint64_t row_alignment(const Case& where, const Access& access) {
  constexpr uint64_t kMatrixRowBytes = 16;
  const auto is_tensor = [](const record::MachineOp& op) { return op.unit == record::Unit::kTensor; };
  if (where.execution.workload && std::ranges::any_of(where.execution.workload->ops, is_tensor)) return kMatrixRowBytes;
  uint64_t bytes = kBankBytes;
  for (const Access& other : where.execution.accesses) {
    if (other.space == record::Space::kShared && other.variable == access.variable)
      bytes = std::max<uint64_t>(bytes, other.bytes_per_lane);
  }
  return bytes;
}

/// It counts in the array's own elements, which need not be as wide as the access; or in bytes, if they are unknown.
std::optional<Phrase> padding_fix(const Case& where, const Access& access, uint64_t stride) {
  constexpr uint64_t kShortestRowBytes = 64;
  const std::optional<source::ArrayShape> shape = source::declared_shape(where.profile, where.kernel, access.variable);
  const bool has_rows = shape && shape->dimensions > 1;
  const bool knows_row = has_rows && shape->row_length.value_or(0) > 0;
  const uint64_t row_bytes = knows_row ? shape->row_length.value_or(0) * shape->element_bytes : stride;
  if (!knows_row && stride < kShortestRowBytes) return std::nullopt;
  const uint64_t padding =
      best_padding(access, row_bytes, std::lcm(row_alignment(where, access), shape ? shape->element_bytes : 1));
  if (padding == 0 || stride < row_bytes) return std::nullopt;
  if (!shape) {
    return Phrase("Pad {} so that each row starts in another bank: make each row {padding_bytes} bytes longer.",
                  array_name(access), padding);
  }
  if (has_rows) {
    const bool binds = shape->row_text.find_first_of("<>&|^?") == std::string::npos;
    return Phrase(
        "Pad the rows of {} so that each starts in another bank: make the last dimension [{row} + {padding}].",
        array_name(access), binds ? shape->row_text : "(" + shape->row_text + ")", padding / shape->element_bytes);
  }
  return Phrase(
      "Pad {} so that each row starts in another bank: step by {padded_row} elements, not {row}, and enlarge it.",
      array_name(access), (stride + padding) / shape->element_bytes, stride / shape->element_bytes);
}

/// Groups of lanes each read one word, as the threads of a product do whose patches lie in the same rows.
bool reads_rows_of_a_patch(const Access& access, const AccessPattern& pattern) {
  const std::vector<uint64_t> addresses = active_addresses(access);
  return access.kind == record::AccessKind::kLoad && pattern.kind == AccessPattern::Kind::kRuns &&
         std::set(addresses.begin(), addresses.end()).size() * pattern.run_lanes <= addresses.size();
}

Phrase bank_fix(const Case& where, const Access& access, const AccessPattern& pattern) {
  if (pattern.stride < static_cast<uint64_t>(std::max(access.bytes_per_lane, 1))) {
    return Phrase(
        "Arrange {} so that a warp's lanes use different banks: the bank is the 4-byte word's index modulo 32. Where "
        "the index comes from data, a copy of the table for each bank does that.",
        array_name(access));
  }
  if (const std::optional<Phrase> padding = padding_fix(where, access, pattern.stride)) {
    if (!reads_rows_of_a_patch(access, pattern)) return *padding;
    return Phrase(
        "{} Or store it transposed, so that the elements of a thread's patch are neighbours, and load those 16 bytes "
        "at a time.",
        *padding);
  }
  return Phrase(
      "Make neighbouring threads use neighbouring elements of {}. If each thread takes several, let it step by the "
      "number of threads. In a reduction, add the upper half to the lower "
      "(s[t] += s[t + half]); for structs, keep each field in an array of its own. An odd stride also avoids "
      "conflicts.",
      array_name(access));
}

Draft bank_finding(const Case& where, const std::vector<const Access*>& accesses) {
  const Access& worst = **std::ranges::max_element(
      accesses, [](const Access* a, const Access* b) { return a->cost - a->ideal < b->cost - b->ideal; });
  const AccessPattern pattern = infer_pattern(worst);
  Draft finding;
  finding.message = Phrase(
      "each shared {access} takes {passes_per_request} passes through the banks where {ideal_passes_per_request} would "
      "do",
      kind_noun(worst.kind), as_ratio(ratio(worst.cost, worst.requests)), as_ratio(ratio(worst.ideal, worst.requests)));
  if (pattern.kind != AccessPattern::Kind::kUnknown && pattern.kind != AccessPattern::Kind::kConsecutive) {
    finding.add_evidence(
        {"{} The banks repeat every 128 bytes, and lanes that use different words of one bank take turns.",
         describe_pattern(pattern, worst)});
  }
  for (const Access* access : accesses) {
    finding.add_evidence({"In all, {requests} took {passes} (wavefronts) instead of {ideal_passes}.",
                          as_count(access->requests, kind_noun(access->kind)), as_count(access->cost, "pass"),
                          as_count(access->ideal)});
  }
  finding.fix = bank_fix(where, worst, pattern);
  return finding;
}

void end_conflicts(record::Workload& workload, const record::SourceLine& source) {
  for (record::SiteTraffic& site : workload.sites) {
    if (site.space == record::Space::kShared && site.kind != record::AccessKind::kAtomic &&
        is_line(workload, site.line, source)) {
      site.passes = site.ideal_passes;
    }
  }
}

}  // namespace

std::vector<Candidate> find_bank_conflict(const Case& where) {
  std::vector<Candidate> candidates;
  for (const auto& accesses : by_line(where.execution.accesses, has_conflicts)) {
    uint64_t excess = 0;
    for (const Access* access : accesses) excess += access->cost - access->ideal;
    const double extent = ratio(excess, where.execution.totals.shared_wavefronts);
    if (extent < kLeastExtent) continue;
    const record::SourceLine& source = accesses.front()->source;
    candidates.push_back({.source = source,
                          .extent = extent,
                          .what_if = [&source](record::Workload& workload) { end_conflicts(workload, source); },
                          .describe = [&where, accesses] { return bank_finding(where, accesses); },
                          .is_always_noted = extent >= kAlwaysNotedWavefrontShare,
                          .yields_to = {"missing-swizzle"}});
  }
  return candidates;
}

}  // namespace warpwhy::rules
