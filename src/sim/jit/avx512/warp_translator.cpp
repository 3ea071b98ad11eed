// With AVX-512, a run's ops are done one after another, each for the whole warp.
#include <algorithm>
#include <cstdlib>
#include <utility>

#include "sim/jit/avx512/warp_access.h"
#include "sim/jit/op_translator.h"

#ifdef WARPWHY_AVX2
namespace warpwhy::sim::jit {
namespace {

using Xbyak::util::eax, Xbyak::util::ecx, Xbyak::util::k3;

class WarpTranslator final : public OpTranslator {
 public:
  using OpTranslator::OpTranslator;

 private:
  void extract_upper(const Xbyak::Xmm& half, const Vector& whole) override {
    code_.vextracti64x4(half, Xbyak::Zmm(whole.getIdx()), 1);
  }
  void insert_upper(const Vector& whole, const Xbyak::Xmm& half) override {
    const Xbyak::Zmm both(whole.getIdx());
    code_.vinserti64x4(both, both, half, 1);
  }
  void truncate(const Xbyak::Xmm& half, const Vector& wide) override { code_.vpmovqd(half, wide); }
  void unsigned_to_float(const Vector& result, const Vector& a) override { code_.vcvtudq2ps(rounded(result), a); }
  void multiply_wide(const Vector& result, const Vector& a, const Vector& b) override { code_.vpmullq(result, a, b); }

  void move_odd_to_even(const Vector& result, const Vector& from) override {
    code_.mov(eax, 0x5555);
    code_.kmovw(k3, eax);
    code_.vmovshdup(result | k3, from);
  }

  void pass_on_nans(const Vector& result, const Vector& value) override {
    code_.vcmpunordpd(k3, value, value);
    code_.vaddpd(result | k3, value, value);
  }

  void bitwise(Operation operation, const Vector& result, const Vector& a, const Vector& b) override {
    if (operation == Operation::kAnd) return code_.vpandd(result, a, b);
    operation == Operation::kOr ? code_.vpord(result, a, b) : code_.vpxord(result, a, b);
  }

  Xbyak::RegExp in_row(const Xbyak::RegExp& row) const override {
    return row + size_t{WarpRegisters::kPartBytes} * part_;
  }

  Xbyak::Address predicate(int index, size_t byte = 0) const {
    return code_.ptr[RegisterCache::start_of(op_.slots[index]) + byte];
  }

  void select(const Vector& result) override {
    const Vector a = source(1), b = source(2);
    if (is_wide_) {
      code_.kmovb(k3, predicate(3, part_));
      return code_.vpblendmq(result | k3, b, a);
    }
    code_.kmovw(k3, predicate(3, sizeof(uint16_t) * part_));
    code_.vpblendmd(result | k3, b, a);
  }

  void compare_part(const Xbyak::Opmask& truths) {
    constexpr std::array<uint8_t, 4> kByRelation{0, 4, 1, 2};
    const LaneType type = primitive_.source;
    const uint8_t test = type.is_float ? float_test() : kByRelation.at(op_.flags);
    const Vector a = type.is_float ? number(1) : source(1), b = type.is_float ? number(2) : source(2);
    if (type.is_float) return type.is_wide() ? code_.vcmppd(truths, a, b, test) : code_.vcmpps(truths, a, b, test);
    if (type.is_wide()) return type.is_signed ? code_.vpcmpq(truths, a, b, test) : code_.vpcmpuq(truths, a, b, test);
    type.is_signed ? code_.vpcmpd(truths, a, b, test) : code_.vpcmpud(truths, a, b, test);
  }

  void compare() {
    const auto of_part = [](int part) { return Xbyak::Opmask(k3.getIdx() + part); };
    for (part_ = 0; part_ < registers_.parts_of(listed_.width_of(1)); ++part_) compare_part(of_part(part_));
    if (primitive_.source.is_wide()) {
      code_.kunpckbw(of_part(0), of_part(1), of_part(0));
      code_.kunpckbw(of_part(1), of_part(3), of_part(2));
    }
    code_.kunpckwd(k3, of_part(1), of_part(0));
    code_.kmovd(eax, k3);
  }

  void combine_predicates() {
    code_.mov(eax, predicate(1));
    switch (primitive_.operation) {
      case Operation::kConvert: return;
      case Operation::kNot: return code_.not_(eax);
      case Operation::kAnd: return code_.and_(eax, predicate(2));
      case Operation::kOr: return code_.or_(eax, predicate(2));
      case Operation::kXor: return code_.xor_(eax, predicate(2));
      default: no_translation();
    }
  }

  void set_predicate() override {
    primitive_.operation == Operation::kCompare ? compare() : combine_predicates();
    if (op_.scratch_lanes != 0) return code_.mov(predicate(0), eax);
    code_.xor_(eax, predicate(0));
    code_.and_(eax, ecx);
    code_.xor_(predicate(0), eax);
  }
};

size_t length_of_warp_run(Run ops) {
  const auto has_none = [](const ListedOp& one) { return one.operands->primitive.operation == Operation::kNone; };
  return std::ranges::find_if(ops, has_none) - ops.begin();
}

/// What was prefetched for the one then serves the other.
bool lies_beside(const Op& access, const Op* earlier) {
  constexpr int64_t kHostLineBytes = 64;
  return earlier != nullptr && earlier->slots[1] == access.slots[1] &&
         std::abs(static_cast<int64_t>(access.offset - earlier->offset)) < kHostLineBytes / 2;
}

void translate_for_warp(Run run, Xbyak::CodeGenerator& code) {
  WarpRegisters registers(code);
  std::deque<SideExit> exits;
  const Op* last_access = nullptr;
  for (const ListedOp& listed : run) {
    if (listed.is_shared_load()) {
      translate_shared_load(listed, registers, exits, code);
    } else if (listed.is_global_access()) {
      translate_global_access(listed, !lies_beside(*listed.op, std::exchange(last_access, listed.op)), registers, exits,
                              code);
    } else {
      WarpTranslator(listed, registers, code).translate();
    }
    listed.release_dead_slots(registers);
  }
  registers.finish();
  emit_end(run, code);
  for (SideExit& exit : exits) {
    code.L(exit.label);
    exit.registers.finish();
    emit_side_exit(exit.op, code);
  }
}

}  // namespace

const Backend kAvx512Backend{length_of_warp_run, translate_for_warp};

}  // namespace warpwhy::sim::jit
#endif
