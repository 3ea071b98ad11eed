// AVX2 has too few registers for a warp's values, so a whole run is done for 8 lanes, and then for the next 8.
#include <algorithm>
#include <bit>
#include <set>

#include "sim/jit/avx2/group_loads.h"
#include "sim/jit/op_translator.h"
#include "sim/jit/repeat_check.h"

#ifdef WARPWHY_AVX2
namespace warpwhy::sim::jit {
namespace {

constexpr Xbyak::Ymm kScratch = GroupRegisters::kScratch;

class GroupTranslator final : public OpTranslator {
 public:
  GroupTranslator(const ListedOp& listed, GroupRegisters& registers, Xbyak::CodeGenerator& code)
      : OpTranslator(listed, registers, code), group_(registers) {}

 private:
  static constexpr uint8_t kEvenWords = 0x88;

  void extract_upper(const Xbyak::Xmm& half, const Vector& whole) override { code_.vextracti128(half, whole, 1); }
  void insert_upper(const Vector& whole, const Xbyak::Xmm& half) override { code_.vinserti128(whole, whole, half, 1); }

  void truncate(const Xbyak::Xmm& half, const Vector& wide) override {
    const Xbyak::Xmm upper(kScratch.getIdx());
    extract_upper(upper, wide);
    code_.vshufps(half, Xbyak::Xmm(wide.getIdx()), upper, kEvenWords);
  }

  /// Both halves convert exactly, so the sum rounds once.
  void unsigned_to_float(const Vector& result, const Vector& a) override {
    const Vector scale = registers_.constant(std::bit_cast<uint32_t>(0x1p16F));
    code_.vpand(result, a, registers_.constant(0xffff));
    code_.vpsrld(kScratch, a, 16);
    code_.vcvtdq2ps(result, result);
    code_.vcvtdq2ps(kScratch, kScratch);
    code_.vfmadd231ps(result, kScratch, scale);
  }

  void multiply_wide(const Vector& result, const Vector& a, const Vector& b) override {
    code_.vpsrlq(result, a, 32);
    code_.vpmuludq(result, result, b);
    code_.vpsrlq(kScratch, b, 32);
    code_.vpmuludq(kScratch, kScratch, a);
    code_.vpaddq(result, result, kScratch);
    code_.vpsllq(result, result, 32);
    code_.vpmuludq(kScratch, a, b);
    code_.vpaddq(result, result, kScratch);
  }

  void move_odd_to_even(const Vector& result, const Vector& from) override {
    code_.vmovshdup(kScratch, from);
    code_.vpblendd(result, result, kScratch, 0x55);
  }

  void pass_on_nans(const Vector& result, const Vector& value) override {
    const Vector quiet = registers_.temporary();
    code_.vaddpd(quiet, value, value);
    code_.vcmpunordpd(kScratch, value, value);
    code_.vblendvpd(result, result, quiet, kScratch);
  }

  void bitwise(Operation operation, const Vector& result, const Vector& a, const Vector& b) override {
    if (operation == Operation::kAnd) return code_.vpand(result, a, b);
    operation == Operation::kOr ? code_.vpor(result, a, b) : code_.vpxor(result, a, b);
  }

  Xbyak::RegExp in_row(const Xbyak::RegExp& row) const override { return row + Xbyak::util::r9 * sizeof(uint32_t); }

  void select(const Vector& result) override {
    const Vector a = source(1), b = source(2), truths = registers_.read(part_of(3, 0));
    is_wide_ ? code_.vblendvpd(result, b, a, group_.widened_truths(truths, part_))
             : code_.vblendvps(result, b, a, truths);
  }

  void invert(const Vector& result, const Vector& truths) {
    code_.vpcmpeqd(kScratch, truths, truths);
    code_.vpxor(result, truths, kScratch);
  }

  /// The host knows only "equal", and "greater" of signed numbers.
  void compare_integers(const Vector& truths, const Vector& a, const Vector& b) {
    const bool is_wide = primitive_.source.is_wide();
    const auto relation = static_cast<Relation>(op_.flags);
    if (relation == Relation::kEqual || relation == Relation::kNotEqual) {
      is_wide ? code_.vpcmpeqq(truths, a, b) : code_.vpcmpeqd(truths, a, b);
    } else {
      const Vector &high = relation == Relation::kLess ? b : a, &low = relation == Relation::kLess ? a : b;
      is_wide ? code_.vpcmpgtq(truths, high, low) : code_.vpcmpgtd(truths, high, low);
      if (!primitive_.source.is_signed) {
        // Where the top bits differ, the order is the other way round.
        code_.vpxor(kScratch, a, b);
        code_.vpxor(truths, truths, kScratch);
      }
    }
    if (relation == Relation::kNotEqual || relation == Relation::kLessEqual) invert(truths, truths);
  }

  void compare_part(const Vector& truths) {
    if (!primitive_.source.is_float) return compare_integers(truths, source(1), source(2));
    const Vector a = number(1), b = number(2);
    primitive_.source.is_wide() ? code_.vcmppd(truths, a, b, float_test()) : code_.vcmpps(truths, a, b, float_test());
  }

  void compare(const Vector& truths) {
    constexpr uint8_t kOddWords = 0xdd, kMiddleSwapped = 0xd8;
    compare_part(truths);
    if (!primitive_.source.is_wide()) return;
    const Vector upper = registers_.temporary();
    part_ = 1;
    compare_part(upper);
    code_.vshufps(truths, truths, upper, kOddWords);
    code_.vpermq(truths, truths, kMiddleSwapped);
  }

  void set_predicate() override {
    const Vector truths = registers_.temporary();
    switch (primitive_.operation) {
      case Operation::kCompare: compare(truths); break;
      case Operation::kConvert: code_.vmovaps(truths, source(1)); break;
      case Operation::kNot: invert(truths, source(1)); break;
      default: bitwise(primitive_.operation, truths, source(1), source(2));
    }
    registers_.write(part_of(0, 0), truths, {.lasts = op_.scratch_lanes == 0});
    registers_.free_temporaries();
  }

  GroupRegisters& group_;
};

/// AVX2 rounds only to nearest, and lacks some instructions for 64 bits.
bool has_translation(const ListedOp& listed) {
  const auto& [operation, result, source] = listed.operands->primitive;
  const bool is_directed = result.is_float && listed.op->flags != 0;
  switch (operation) {
    case Operation::kNone:
    case Operation::kLoadGlobal:
    case Operation::kStoreGlobal:
    case Operation::kLookUp: return false;
    case Operation::kConvert:
      if (result.is_float && !source.is_float && (source.is_wide() || (result.is_wide() && !source.is_signed)))
        return false;
      return !is_directed;
    case Operation::kMinimum:
    case Operation::kMaximum: return !result.is_wide();
    case Operation::kAbsolute: return result.is_float || !result.is_wide();
    case Operation::kShiftRight: return !result.is_wide() || !source.is_signed;
    default: return !is_directed;
  }
}

/// A run that has loads begins with one, whose handler is the way out.
size_t length_of_group_run(Run ops) {
  std::set<Slot> written;
  size_t length = 0;
  for (; length < ops.size() && has_translation(ops[length]); ++length) {
    const ListedOp& listed = ops[length];
    if (listed.is_shared_load() && (!ops.front().is_shared_load() || written.contains(listed.op->slots[1]))) break;
    written.insert(listed.op->slots[0]);
  }
  return length;
}

void translate_groups(Run run, bool are_all_lanes_active, Xbyak::CodeGenerator& code) {
  GroupRegisters registers(code);
  registers.are_all_lanes_active = are_all_lanes_active;
  registers.begin_groups();
  for (const ListedOp& listed : run) {
    if (listed.is_shared_load()) {
      translate_group_load(*listed.op, registers, code);
    } else {
      GroupTranslator(listed, registers, code).translate();
    }
    listed.release_dead_slots(registers);
  }
  registers.end_groups();
  emit_end(run, code);
}

void translate_by_groups(Run run, Xbyak::CodeGenerator& code) {
  Xbyak::Label other_way;
  if (run.front().is_shared_load()) {
    prepare_group_loads(run, other_way, code);
    translate_groups(run, true, code);
    code.L(other_way);
    code.vzeroupper();
    return emit_side_exit(run.front(), code);
  }
  if (std::ranges::any_of(run, [](const ListedOp& listed) { return listed.op->scratch_lanes == 0; })) {
    code.cmp(Xbyak::util::ecx, -1);
    code.jne(other_way, kFar);
    translate_groups(run, true, code);
    code.L(other_way);
  }
  translate_groups(run, false, code);
}

}  // namespace

const Backend kAvx2Backend{length_of_group_run, translate_by_groups};

}  // namespace warpwhy::sim::jit
#endif
