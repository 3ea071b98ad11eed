#include "observe/probes/index_overflow.h"

#include <algorithm>
#include <unordered_map>

#include "observe/first_thread.h"
#include "observe/register_marks.h"

namespace warpwhy::observe {
namespace {

enum class Arithmetic : uint8_t {
  kOther,
  kCopy,
  kAdd,
  kSubtract,
  kMultiply,
  kMultiplyAdd,
  kShift,
  kDivide,
  kRemainder
};

Arithmetic arithmetic_of(const ptx::Instruction& syntax, const sim::Operands& operands) {
  for (const ptx::Modifier& modifier : syntax.modifiers) {
    const std::optional<ptx::Type> type = modifier.type;
    if (modifier == "hi" || modifier == "sat" || (type && (ptx::is_float(*type) || ptx::size_of(*type) < 4)))
      return Arithmetic::kOther;
  }
  if (!operands.is_pure || operands.predicates != 0) return Arithmetic::kOther;
  const std::string_view opcode = syntax.opcode;
  if (operands.sources == 1) return operands.is_copy || opcode == "cvt" ? Arithmetic::kCopy : Arithmetic::kOther;
  if (operands.sources == 3) return opcode == "mad" ? Arithmetic::kMultiplyAdd : Arithmetic::kOther;
  if (opcode == "add" || opcode == "cvta") return Arithmetic::kAdd;
  if (opcode == "sub") return Arithmetic::kSubtract;
  if (opcode == "mul") return Arithmetic::kMultiply;
  if (opcode == "shl") return Arithmetic::kShift;
  return opcode == "div" ? Arithmetic::kDivide : opcode == "rem" ? Arithmetic::kRemainder : Arithmetic::kOther;
}

uint64_t exact_result(Arithmetic arithmetic, const std::array<uint64_t, 3>& in) {
  switch (arithmetic) {
    case Arithmetic::kAdd: return in[0] + in[1];
    case Arithmetic::kSubtract: return in[0] - in[1];
    case Arithmetic::kMultiply: return in[0] * in[1];
    case Arithmetic::kMultiplyAdd: return in[0] * in[1] + in[2];
    case Arithmetic::kShift: return in[0] << in[1] % 64;
    case Arithmetic::kDivide: return in[1] != 0 ? in[0] / in[1] : 0;
    case Arithmetic::kRemainder: return in[1] != 0 ? in[0] % in[1] : 0;
    default: return in[0];
  }
}

/// A mark holds a register's exact value where that differs from the actual one. Its tag is the number of a Wrap.
class ExactArithmetic final : public sim::Observer {
 public:
  explicit ExactArithmetic(const ProbedLaunch& launch)
      : Observer({}), launch_(launch), program_(*launch.kernel.program) {}

  std::vector<record::IndexOverflow> overflows() const { return overflows_.values(); }

  bool on_block_start(const sim::Block& block) override {
    for (const sim::Warp& warp : block.warps) single_step(warp, *this, true);
    std::byte* constants = block.warps.front().core->grid.constants;
    for (size_t index = 0; index < program_.prologue.size(); index += 2) {
      const sim::Step step{&program_.prologue[index], constants, constants, sim::kAllLanes, nullptr};
      on_op(step, program_.prologue_operands[index]);
      on_op_done(step, program_.prologue_operands[index]);
    }
    return false;
  }

  bool on_segment(const sim::Warp& warp, uint32_t /*segment*/, sim::Mask /*lanes*/) override {
    constexpr uint64_t kMostInstructions = 100'000;
    if (warp.instructions > kMostInstructions) single_step(warp, *this, false);
    return true;
  }

  void on_op(const sim::Step& step, const sim::Operands& operands) override {
    if (operands.accesses_memory) check_address(step, operands);
    arithmetic_ = arithmetic_of(*program_.instructions[step.op->instruction].syntax, operands);
    if (arithmetic_ == Arithmetic::kOther) return;
    const ptx::Instruction& syntax = *program_.instructions[step.op->instruction].syntax;
    const bool widens_unsigned = operands.is_wide(0) && syntax.source_type() == ptx::Type::kU32;
    sim::for_each_lane(step.mask, [&](int lane) {
      std::array<uint64_t, 3> sources{};
      results_[lane].tag = 0;
      for (int index = 1; index <= operands.sources; ++index) {
        const Mark mark = mark_at(step, step.op->slots[index], lane);
        sources[index - 1] = mark.tag != 0 ? mark.bits : actual(step, operands, index, lane, widens_unsigned);
        results_[lane].tag = std::max(results_[lane].tag, mark.tag);
      }
      results_[lane].bits = exact_result(arithmetic_, sources);
    });
  }

  void on_op_done(const sim::Step& step, const sim::Operands& operands) override {
    for (int index = 0; index < operands.destinations; ++index) {
      const sim::Slot slot = slot_of(step.op, index);
      marks_for(step, slot).clear(std::abs(slot), step.mask);
    }
    if (arithmetic_ == Arithmetic::kOther) return;
    const bool divides = arithmetic_ >= Arithmetic::kDivide;
    sim::for_each_lane(step.mask, [&](int lane) {
      Mark result = results_[lane];
      if (result.bits == actual(step, operands, 0, lane, false)) return;
      // An operand above 2^31 may have been unsigned, so a result below zero shows nothing.
      if (!operands.is_wide(0) && static_cast<int64_t>(result.bits) < 0) return;
      if (result.tag == 0) {
        if (operands.is_wide(0) || divides || arithmetic_ == Arithmetic::kCopy) return;
        wraps_.push_back({step.op->instruction, result.bits});
        result.tag = static_cast<uint32_t>(wraps_.size());
      }
      if (divides) result.tag |= kDivided;
      marks_for(step, step.op->slots[0]).set(std::abs(step.op->slots[0]), lane, result);
    });
  }

 private:
  static constexpr uint32_t kDivided = 1U << 31;
  struct Wrap {
    uint32_t instruction;
    uint64_t value;
  };

  static uint64_t actual(const sim::Step& step, const sim::Operands& operands, int index, int lane, bool is_unsigned) {
    if (operands.is_wide(index)) return step.in<uint64_t>(index)[lane];
    return is_unsigned ? int64_t{step.in<uint32_t>(index)[lane]} : int64_t{step.in<int32_t>(index)[lane]};
  }

  RegisterMarks& marks_for(const sim::Step& step, sim::Slot slot) {
    return slot < 0 ? constants_ : frames_[step.registers];
  }
  Mark mark_at(const sim::Step& step, sim::Slot slot, int lane) {
    return marks_for(step, slot).at(std::abs(slot), lane);
  }

  void check_address(const sim::Step& step, const sim::Operands& operands) {
    const sim::AccessSite& site = program_.sites[step.op->site];
    if (site.is_warp_wide || site.is_mbarrier || site.is_bulk) return;
    const int index = site.is_async                          ? 1
                      : site.kind == sim::AccessKind::kStore ? operands.count() - 1
                                                             : operands.destinations;
    if (index >= sim::Op::kInlineSlots || !operands.is_wide(index)) return;
    sim::for_each_lane(step.mask, [&](int lane) {
      const Mark mark = mark_at(step, step.op->slots[index], lane);
      const sim::Region meant = mark.tag != 0 ? launch_.memory.find(mark.bits + step.op->offset) : sim::Region{};
      if (meant.bytes == 0) return;
      // A product may wrap on purpose before a remainder, so long as the access stays in bounds.
      const bool is_in_bounds = meant.holds(step.in<uint64_t>(index)[lane] + step.op->offset, 1);
      if (is_in_bounds && (mark.tag & kDivided) != 0) return;
      const Wrap& wrap = wraps_[(mark.tag & ~kDivided) - 1];
      const KernelCode& kernel = launch_.kernel;
      overflows_.offer(kernel.sources.line_of(step.op->instruction), rank_of(*step.warp, lane), [&] {
        return record::IndexOverflow{.at = thread_at(kernel, *step.warp, lane, step.op->instruction),
                                     .computed_at = kernel.sources.source_of(wrap.instruction),
                                     .exact_value = wrap.value,
                                     .allocation_bytes = meant.bytes,
                                     .is_in_bounds = is_in_bounds};
      });
    });
  }

  const ProbedLaunch& launch_;
  const sim::Program& program_;
  RegisterMarks constants_;
  std::unordered_map<const std::byte*, RegisterMarks> frames_;  ///< By their registers.
  std::vector<Wrap> wraps_;
  Arithmetic arithmetic_ = Arithmetic::kOther;  ///< Of the op that is running, as are its exact results.
  std::array<Mark, sim::kLanes> results_;
  FirstByKey<uint32_t, record::IndexOverflow> overflows_;
};

}  // namespace

std::vector<record::IndexOverflow> find_index_overflows(const ProbedLaunch& launch, Dim3 position) {
  ExactArithmetic observer(launch);
  probe_block(launch, position, observer);
  return observer.overflows();
}

}  // namespace warpwhy::observe
