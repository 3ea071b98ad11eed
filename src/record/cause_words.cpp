#include "record/cause_words.h"

#include <array>

#include "record/fields.h"
#include "support/wording.h"

namespace warpwhy::record {
namespace {

struct StallWords {
  std::string_view label, words;
};

// The lists are in the order of the enumerators.
constexpr std::array<StallWords, 9> kStallWords{{
    {"issue", "issuing instructions"},
    {"memory", "waiting for global memory"},
    {"shared", "waiting for shared or constant memory"},
    {"queue", "waiting for room in the memory pipeline"},
    {"result", "waiting for arithmetic results"},
    {"unit", "waiting for a busy unit"},
    {"barrier", "waiting at barriers"},
    {"branch", "taking branches"},
    {"issue", "waiting for a turn to issue"},
}};

constexpr std::array<std::string_view, 18> kLimitWords{
    "the bandwidth of DRAM",
    "the bandwidth of the L2 cache",
    "passes through L1 and shared memory",
    "the texture units",
    "the constant cache",
    "atomics or stores that take turns",
    "the rate at which instructions issue",
    "the FP32 units",
    "the FP64 units",
    "the FP16 units",
    "the integer units",
    "the units for special functions and conversions",
    "the tensor cores",
    "the rate at which blocks start",
    "latency",
    "the fixed cost of a launch",
    "accesses to the host's memory over PCIe",
    "page faults on managed memory",
};

constexpr std::array<std::string_view, 11> kDoubtWords{
    "warps spin while they wait for others",
    "threads retry an atomic or take a lock",
    "malloc and free in a kernel are not timed",
    "printf in a kernel is not timed",
    "the model missed some of the counted work",
    "only a sample of the blocks ran",
    "the machine code was guessed",
    "this card is not calibrated",
    "all blocks store to the same few lines",
    "warps that drift apart evict each other's lines of a constant table",
    "one long warp decides the time, and its addresses were not sampled",
};

template <class Table>
std::vector<std::string> look_up(const std::vector<Doubt>& doubts, const Table& table) {
  std::vector<std::string> texts;
  texts.reserve(doubts.size());
  for (const Doubt doubt : doubts) texts.emplace_back(table.at(static_cast<size_t>(doubt)));
  return texts;
}

}  // namespace

std::string_view limit_words(Limit limit) { return kLimitWords.at(static_cast<size_t>(limit)); }
std::string_view stall_words(Stall stall) { return kStallWords.at(static_cast<size_t>(stall)).words; }
std::string_view stall_label(Stall stall) { return kStallWords.at(static_cast<size_t>(stall)).label; }

std::string range_words(const Confidence& confidence) {
  return duration_text(confidence.low_ns) + " to " + duration_text(confidence.high_ns);
}

std::string doubt_words(const std::vector<Doubt>& doubts) { return listed(look_up(doubts, kDoubtWords)); }

std::vector<std::string> doubt_names(const std::vector<Doubt>& doubts) {
  return look_up(doubts, enum_names(Type<Doubt>{}));
}

}  // namespace warpwhy::record
