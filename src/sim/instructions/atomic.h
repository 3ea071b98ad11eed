// What bulk reductions share with atom and red.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "ptx/type.h"

namespace warpwhy::sim {

enum class Update : uint8_t { kAdd, kMin, kMax, kInc, kDec, kAnd, kOr, kXor, kExch, kCas };

bool can_update(Update update, ptx::Type type);
/// Updates each element at `target` atomically with its operand.
void reduce_elements(Update update, ptx::Type type, bool flushes, std::byte* target,
                     std::span<const std::byte> operands);

}  // namespace warpwhy::sim
