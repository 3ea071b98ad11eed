// What the translators of a run of ops, for AVX2 and for AVX-512, are given.
#pragma once

#include <span>

#include "sim/jit/register_cache.h"

#ifdef WARPWHY_AVX2
namespace warpwhy::sim::jit {

struct ListedOp {
  const Op* op = nullptr;
  const Operands* operands = nullptr;
  uint64_t dead_slots = 0;  ///< A bit for each of its slots that the rest of its segment does not read.

  bool is_shared_load() const { return operands->primitive.operation == Operation::kLoadShared; }
  bool is_global_access() const { return operands->primitive.operation >= Operation::kLoadGlobal; }
  bool has_side_exit() const { return is_shared_load() || is_global_access(); }
  Width width_of(int index) const {
    if (operands->is_predicate(index)) return Width::kPredicate;
    return operands->is_wide(index) ? Width::k64 : Width::k32;
  }
  void release_dead_slots(RegisterCache& registers) const {
    for (int index = 0; index < operands->count(); ++index) {
      if ((dead_slots >> index & 1) != 0) registers.release(op->slots[index], width_of(index));
    }
  }
};

/// Ops that follow one another. Another op of their segment follows them, if only the one that ends it.
using Run = std::span<const ListedOp>;

struct Backend {
  /// The number of ops, from the first of `ops` on, that make one run.
  size_t (*run_length)(Run ops);
  /// Appends a Handler that does their work.
  void (*translate)(Run run, Xbyak::CodeGenerator& code);
};

extern const Backend kAvx2Backend, kAvx512Backend;

/// Goes on to the op after the run, as a handler does.
inline void emit_end(Run run, Xbyak::CodeGenerator& code) {
  using Xbyak::util::rax, Xbyak::util::rdi;
  const Op* next = run.back().op + 1;
  const bool ends_segment = next->run == &stop;
  code.mov(ends_segment ? rax : rdi, reinterpret_cast<uintptr_t>(next));
  static_assert(offsetof(Op, run) == 0);
  ends_segment ? code.ret() : code.jmp(code.qword[rdi]);
}

/// Leaves the rest of a run to the handlers, from that op on.
inline void emit_side_exit(const ListedOp& listed, Xbyak::CodeGenerator& code) {
  using Xbyak::util::rax, Xbyak::util::rdi;
  code.mov(rdi, reinterpret_cast<uintptr_t>(listed.op));
  code.mov(rax, reinterpret_cast<uintptr_t>(listed.operands->handler));
  code.jmp(rax);
}

}  // namespace warpwhy::sim::jit
#endif
