#include "sim/jit/jit.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "sim/instructions/many_operands.h"
#include "sim/jit/run.h"
#include "sim/lower/draft.h"

namespace warpwhy::sim {

#ifdef WARPWHY_AVX2
namespace {

/// The ops of a segment, each with the slots that no later one reads.
std::vector<jit::ListedOp> list_ops(const Program& program, const Segment& segment) {
  std::vector<jit::ListedOp> ops;
  for (const Op* op = segment.ops; ops.empty() || ops.back().op->run != &stop; op += ops.back().operands->op_count())
    ops.push_back({op, &program.operands[op - program.ops.data()]});

  std::set<Slot> live;
  for (size_t at = ops.size(); at-- > 0;) {
    jit::ListedOp& listed = ops[at];
    const Operands& operands = *listed.operands;
    for (int index = 0; index < operands.count(); ++index)
      listed.dead_slots |= uint64_t{!live.contains(slot_of(listed.op, index))} << index;
    for (int index = 0; index < operands.destinations && listed.op->scratch_lanes != 0; ++index)
      live.erase(slot_of(listed.op, index));
    for (int index = operands.destinations; index < operands.count(); ++index) live.insert(slot_of(listed.op, index));
  }
  return ops;
}

class HostCode : public Xbyak::CodeGenerator {
 public:
  explicit HostCode(const jit::Backend& backend)
      : CodeGenerator(Xbyak::DEFAULT_MAX_CODE_SIZE, Xbyak::AutoGrow), backend_(backend) {}

  /// Compiles each run of these ops, unless an earlier call has compiled one from the same op.
  void add_runs(jit::Run ops) {
    while (!ops.empty()) {
      const size_t length = backend_.run_length(ops);
      if (length > 0 && entries_.try_emplace(ops.front().op, getSize()).second) {
        backend_.translate(ops.first(length), *this);
        align();
      }
      ops = ops.subspan(std::max<size_t>(length, 1));
    }
  }

  void install(Program& program) {
    calcJmpAddress();
    if (!setProtectModeRE(false)) return;
    for (const auto& [op, offset] : entries_)
      program.ops[op - program.ops.data()].run = reinterpret_cast<Handler>(const_cast<uint8_t*>(getCode() + offset));
  }

 private:
  const jit::Backend& backend_;
  std::map<const Op*, size_t> entries_;
};

}  // namespace

void compile_to_host_code(Program& program, Vectors vectors) {
  if (vectors == Vectors::kPortable) return;
  auto code = std::make_shared<HostCode>(vectors == Vectors::kAvx512 ? jit::kAvx512Backend : jit::kAvx2Backend);
  for (const Segment& segment : program.segments) {
    const std::vector<jit::ListedOp> ops = list_ops(program, segment);
    code->add_runs(ops);
    // These follow an access that has taken its side exit, and end with the next.
    const auto may_leave = std::mem_fn(&jit::ListedOp::has_side_exit);
    for (auto access = std::ranges::find_if(ops, may_leave); access != ops.end();) {
      const auto first = access + 1;
      access = std::find_if(first, ops.end(), may_leave);
      code->add_runs({first, access == ops.end() || !access->is_global_access() ? access : access + 1});
    }
  }
  code->install(program);
  program.host_code = std::move(code);
}
#else
void compile_to_host_code(Program& /*program*/, Vectors /*vectors*/) {}
#endif

}  // namespace warpwhy::sim
