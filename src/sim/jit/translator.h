// The AVX-512 instructions for each Primitive.
#pragma once

#include <span>

#include "sim/jit/register_cache.h"

#ifdef WARPWHY_AVX2
namespace warpwhy::sim::jit {

struct ListedOp {
  const Op* op = nullptr;
  const Operands* operands = nullptr;
  uint64_t dead_slots = 0;  ///< A bit for each of its slots that the rest of its segment does not read.

  bool is_load() const { return operands->primitive.operation == Operation::kLoadShared; }
};

/// Appends a Handler that does the work of these ops, which follow one another.
void translate_run(std::span<const ListedOp> run, bool ends_segment, Xbyak::CodeGenerator& code);

}  // namespace warpwhy::sim::jit
#endif
