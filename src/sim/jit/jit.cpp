#include "sim/jit/jit.h"

#include <algorithm>
#include <map>
#include <set>

#include "sim/instructions/many_operands.h"
#include "sim/jit/translator.h"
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
  HostCode() : CodeGenerator(Xbyak::DEFAULT_MAX_CODE_SIZE, Xbyak::AutoGrow) {}

  /// Compiles each run of ops that belong, unless an earlier call has compiled one from the same op.
  template <class Test>
  void add_runs(std::span<const jit::ListedOp> ops, Test belongs) {
    for (auto first = ops.begin(); (first = std::find_if(first, ops.end(), belongs)) != ops.end();) {
      const auto end = std::find_if_not(first, ops.end(), belongs);
      if (entries_.try_emplace(first->op, getSize()).second) {
        jit::translate_run({first, end}, end->op->run == &stop, *this);
        align();
      }
      first = end;
    }
  }

  void install(Program& program) {
    calcJmpAddress();
    if (!setProtectModeRE(false)) return;
    for (const auto& [op, offset] : entries_)
      program.ops[op - program.ops.data()].run = reinterpret_cast<Handler>(const_cast<uint8_t*>(getCode() + offset));
  }

 private:
  std::map<const Op*, size_t> entries_;
};

}  // namespace

void compile_to_host_code(Program& program) {
  auto code = std::make_shared<HostCode>();
  const auto is_primitive = [](const jit::ListedOp& one) {
    return one.operands->primitive.operation != Operation::kNone;
  };
  for (const Segment& segment : program.segments) {
    const std::vector<jit::ListedOp> ops = list_ops(program, segment);
    code->add_runs(ops, is_primitive);
    // These follow a load that has taken its side exit.
    code->add_runs(ops, [&](const jit::ListedOp& one) { return is_primitive(one) && !one.is_load(); });
  }
  code->install(program);
  program.host_code = std::move(code);
}
#else
void compile_to_host_code(Program& /*program*/) {}
#endif

}  // namespace warpwhy::sim
