#include "sim/jit/translator.h"

#ifdef WARPWHY_AVX2
#include <bit>
#include <stdexcept>

#include "sim/exec/warp.h"
#include "sim/jit/offsets.h"
#include "sim/jit/shared_load.h"

namespace warpwhy::sim::jit {
namespace {

using Xbyak::Ymm;
using Xbyak::Zmm;
using Xbyak::util::eax;
using Xbyak::util::ecx;
using Xbyak::util::k3;

int parts_of(bool is_wide) { return is_wide ? 4 : 2; }

[[noreturn]] void no_translation() { throw std::logic_error("an op names a primitive that has no translation"); }

class OpTranslator {
 public:
  OpTranslator(const ListedOp& listed, RegisterCache& registers, Xbyak::CodeGenerator& code)
      : op_(*listed.op),
        operands_(*listed.operands),
        primitive_(operands_.primitive),
        is_wide_(primitive_.result.is_wide()),
        registers_(registers),
        code_(code) {}

  void translate() {
    if (operands_.is_predicate(0)) return set_predicate();
    for (part_ = 0; part_ < parts_of(is_wide_); ++part_) {
      const Zmm result = registers_.temporary();
      PendingWrite pending{.is_wide = is_wide_, .lasts = op_.scratch_lanes == 0};
      if (primitive_.operation == Operation::kConvert) {
        convert(result);
      } else if (primitive_.operation == Operation::kSelect) {
        select(result);
      } else if (primitive_.result.is_float) {
        is_wide_ ? compute_double(result) : compute_single(result);
        pending.has_host_nans = !is_wide_;
      } else {
        compute_integer(result);
      }
      registers_.write(op_.slots[0], part_, result, pending);
      registers_.free_temporaries();
    }
  }

 private:
  Zmm source(int index) { return registers_.read(op_.slots[index], part_); }
  Zmm number(int index) { return registers_.read_number(op_.slots[index], part_); }

  /// The 8 lanes of a 32-bit source that go with this part of a 64-bit result.
  Ymm half_of(int index) {
    const Slot slot = op_.slots[index];
    if (part_ % 2 == 0) return Ymm(registers_.read(slot, part_ / 2).getIdx());
    const Ymm half(registers_.temporary().getIdx());
    code_.vextracti64x4(half, registers_.read(slot, part_ / 2), 1);
    return half;
  }

  void extend(const Zmm& result, int index, bool is_signed) {
    const auto from = [&](const Xbyak::Operand& half) {
      is_signed ? code_.vpmovsxdq(result, half) : code_.vpmovzxdq(result, half);
    };
    if (registers_.holds(op_.slots[index], part_ / 2)) return from(half_of(index));
    from(registers_.address_of(op_.slots[index], part_ * kPartBytes / 2));
  }

  /// With lanes as wide as the result's.
  Zmm widened(int index, bool is_signed = false) {
    if (operands_.is_wide(index) == is_wide_) return source(index);
    const Zmm wide = registers_.temporary();
    extend(wide, index, is_signed);
    return wide;
  }

  /// Fills a 32-bit result from two parts of a 64-bit source, by `narrow(half, wide)`.
  template <class Narrow>
  void from_two_parts(const Zmm& result, Narrow narrow) {
    const Ymm upper(registers_.temporary().getIdx());
    narrow(Ymm(result.getIdx()), registers_.read(op_.slots[1], 2 * part_));
    narrow(upper, registers_.read(op_.slots[1], 2 * part_ + 1));
    code_.vinserti64x4(result, result, upper, 1);
  }

  template <class Register>
  Register rounded(const Register& result) const {
    static const std::array kModes{Xbyak::util::T_rz_sae, Xbyak::util::T_rd_sae, Xbyak::util::T_ru_sae};
    return op_.flags == 0 ? result : result | kModes.at(op_.flags - 1);
  }

  void convert(const Zmm& result) {
    const LaneType from = primitive_.source, to = primitive_.result;
    if (from.bytes > to.bytes) {
      return from_two_parts(result, [&](const Ymm& half, const Zmm& wide) {
        if (from.is_float) return code_.vcvtpd2ps(rounded(half), wide);
        if (!to.is_float) return code_.vpmovqd(half, wide);
        from.is_signed ? code_.vcvtqq2ps(rounded(half), wide) : code_.vcvtuqq2ps(rounded(half), wide);
      });
    }
    if (from.bytes < to.bytes) {
      if (from.is_float) return code_.vcvtps2pd(result, half_of(1));
      if (!to.is_float) return extend(result, 1, from.is_signed);
      return from.is_signed ? code_.vcvtdq2pd(result, half_of(1)) : code_.vcvtudq2pd(result, half_of(1));
    }
    const Zmm a = source(1);
    if (from.is_float == to.is_float) return code_.vmovaps(result, a);
    if (is_wide_) return from.is_signed ? code_.vcvtqq2pd(rounded(result), a) : code_.vcvtuqq2pd(rounded(result), a);
    from.is_signed ? code_.vcvtdq2ps(rounded(result), a) : code_.vcvtudq2ps(rounded(result), a);
  }

  void select(const Zmm& result) {
    const Zmm a = source(1), b = source(2);
    if (is_wide_) {
      code_.kmovb(k3, registers_.address_of(op_.slots[3], part_));
      return code_.vpblendmq(result | k3, b, a);
    }
    code_.kmovw(k3, registers_.address_of(op_.slots[3], 2 * part_));
    code_.vpblendmd(result | k3, b, a);
  }

  void fuse(const Zmm& result, const Zmm& a, const Zmm& b, const Zmm& c) {
    code_.vmovaps(result, c);
    is_wide_ ? code_.vfmadd231pd(result, a, b) : code_.vfmadd231ps(result, a, b);
    // Xbyak 6 takes no rounding mode for these, so it goes straight into the last byte of the EVEX prefix.
    constexpr std::array<uint8_t, 3> kModeBits{0x70, 0x30, 0x50};
    const size_t at = code_.getSize() - 3;
    if (op_.flags != 0) code_.rewrite(at, (code_.getCode()[at] & 0x8f) | kModeBits.at(op_.flags - 1), 1);
  }

  void compute_single(const Zmm& result) {
    constexpr uint32_t kSign = 0x8000'0000;
    const Zmm a = number(1);
    switch (primitive_.operation) {
      case Operation::kAdd: return code_.vaddps(rounded(result), a, number(2));
      case Operation::kSubtract: return code_.vsubps(rounded(result), a, number(2));
      case Operation::kMultiply: return code_.vmulps(rounded(result), a, number(2));
      case Operation::kDivide: return code_.vdivps(rounded(result), a, number(2));
      case Operation::kSquareRoot: return code_.vsqrtps(rounded(result), a);
      case Operation::kNegate: return code_.vxorps(result, a, registers_.constant(kSign));
      case Operation::kAbsolute: return code_.vandnps(result, registers_.constant(kSign), a);
      case Operation::kMultiplyAdd: return fuse(result, a, number(2), number(3));
      case Operation::kSaturate:
        code_.vmaxps(result, a, registers_.constant(0));
        return code_.vminps(result, result, registers_.constant(std::bit_cast<uint32_t>(1.0F)));
      default: no_translation();
    }
  }

  /// Of two NaNs, the host passes on its first source, and the GPU its second, except in a division.
  void compute_double(const Zmm& result) {
    const Zmm a = source(1);
    switch (primitive_.operation) {
      case Operation::kAdd: return code_.vaddpd(rounded(result), source(2), a);
      case Operation::kMultiply: return code_.vmulpd(rounded(result), source(2), a);
      case Operation::kDivide: return code_.vdivpd(rounded(result), a, source(2));
      case Operation::kSquareRoot: return code_.vsqrtpd(rounded(result), a);
      case Operation::kNegate:
        code_.vpsllq(result, registers_.constant(1), 63);
        code_.vxorpd(result, a, result);
        return pass_on_nans(result, a);
      case Operation::kAbsolute:
        code_.vpsllq(result, registers_.constant(1), 63);
        code_.vandnpd(result, result, a);
        return pass_on_nans(result, a);
      case Operation::kSubtract: code_.vsubpd(rounded(result), a, source(2)); return pass_on_nans(result, source(2));
      case Operation::kMultiplyAdd:
        fuse(result, a, source(2), source(3));
        pass_on_nans(result, source(3));
        return pass_on_nans(result, source(2));
      default: no_translation();
    }
  }

  /// Adding a NaN to itself makes it quiet.
  void pass_on_nans(const Zmm& result, const Zmm& value) {
    code_.vcmpunordpd(k3, value, value);
    code_.vaddpd(result | k3, value, value);
  }

  void multiply(const Zmm& result) {
    const bool is_signed = primitive_.source.is_signed;
    const Zmm a = widened(1), b = widened(2);
    if (!is_wide_) return code_.vpmulld(result, a, b);
    if (primitive_.source.is_wide()) return code_.vpmullq(result, a, b);
    is_signed ? code_.vpmuldq(result, a, b) : code_.vpmuludq(result, a, b);
  }

  /// The host multiplies every other lane at a time.
  void multiply_high(const Zmm& result) {
    const auto of_even_lanes = [&](const Zmm& product, const Zmm& a, const Zmm& b) {
      primitive_.source.is_signed ? code_.vpmuldq(product, a, b) : code_.vpmuludq(product, a, b);
    };
    const Zmm a = source(1), b = source(2), other = registers_.temporary();
    code_.vmovshdup(result, a);
    code_.vmovshdup(other, b);
    of_even_lanes(result, result, other);
    of_even_lanes(other, a, b);
    code_.mov(eax, 0x5555);
    code_.kmovw(k3, eax);
    code_.vmovshdup(result | k3, other);
  }

  void extreme(const Zmm& result, const Zmm& a, const Zmm& b) {
    const bool is_signed = primitive_.source.is_signed;
    if (primitive_.operation == Operation::kMinimum) {
      if (is_wide_) return is_signed ? code_.vpminsq(result, a, b) : code_.vpminuq(result, a, b);
      return is_signed ? code_.vpminsd(result, a, b) : code_.vpminud(result, a, b);
    }
    if (is_wide_) return is_signed ? code_.vpmaxsq(result, a, b) : code_.vpmaxuq(result, a, b);
    is_signed ? code_.vpmaxsd(result, a, b) : code_.vpmaxud(result, a, b);
  }

  /// A count of the width or more does on the host what it does in PTX.
  void shift(const Zmm& result, const Zmm& a, const Zmm& count) {
    if (primitive_.operation == Operation::kShiftLeft)
      return is_wide_ ? code_.vpsllvq(result, a, count) : code_.vpsllvd(result, a, count);
    if (primitive_.source.is_signed)
      return is_wide_ ? code_.vpsravq(result, a, count) : code_.vpsravd(result, a, count);
    is_wide_ ? code_.vpsrlvq(result, a, count) : code_.vpsrlvd(result, a, count);
  }

  void add(const Zmm& result, const Zmm& a, const Zmm& b) {
    is_wide_ ? code_.vpaddq(result, a, b) : code_.vpaddd(result, a, b);
  }

  void subtract(const Zmm& result, const Zmm& a, const Zmm& b) {
    is_wide_ ? code_.vpsubq(result, a, b) : code_.vpsubd(result, a, b);
  }

  void take_word(const Zmm& result) {
    from_two_parts(result, [&](const Ymm& half, const Zmm& wide) {
      const Zmm shifted(half.getIdx());
      code_.vpsrlq(shifted, wide, static_cast<uint8_t>(op_.flags));
      code_.vpmovqd(half, shifted);
    });
  }

  void read_index(const Zmm& result) {
    using Xbyak::util::r8, Xbyak::util::rax;
    if (primitive_.operation == Operation::kThreadIndex) {
      code_.mov(rax, code_.ptr[r8 + offset_of(&Warp::thread_ids)]);
      return code_.vmovups(result, code_.ptr[rax + op_.flags * sizeof(Row) + size_t{kPartBytes} * part_]);
    }
    constexpr std::array kAxes{&Dim3::x, &Dim3::y, &Dim3::z};
    code_.mov(rax, code_.ptr[r8 + offset_of(&Warp::block)]);
    code_.vpbroadcastd(result, code_.ptr[rax + offset_of(&Block::position) + offset_of(kAxes.at(op_.flags))]);
  }

  void compute_integer(const Zmm& result) {
    constexpr uint8_t kNotOfLast = 0x55;
    switch (primitive_.operation) {
      case Operation::kAdd: return add(result, source(1), source(2));
      case Operation::kSubtract: return subtract(result, source(1), source(2));
      case Operation::kNegate: return subtract(result, registers_.constant(0), source(1));
      case Operation::kAbsolute: return is_wide_ ? code_.vpabsq(result, source(1)) : code_.vpabsd(result, source(1));
      case Operation::kMultiply: return multiply(result);
      case Operation::kMultiplyHigh: return multiply_high(result);
      case Operation::kMultiplyAdd: multiply(result); return add(result, result, source(3));
      case Operation::kMinimum:
      case Operation::kMaximum: return extreme(result, source(1), source(2));
      case Operation::kAnd: return code_.vpandd(result, source(1), source(2));
      case Operation::kOr: return code_.vpord(result, source(1), source(2));
      case Operation::kXor: return code_.vpxord(result, source(1), source(2));
      case Operation::kNot: return code_.vpternlogd(result, source(1), source(1), kNotOfLast);
      case Operation::kLookUp:
        code_.vmovaps(result, source(1));
        return code_.vpternlogd(result, source(2), source(3), static_cast<uint8_t>(op_.flags));
      case Operation::kShiftLeft:
      case Operation::kShiftRight: return shift(result, source(1), widened(2));
      case Operation::kJoinWords: code_.vpsllq(result, widened(2), 32); return code_.vporq(result, result, widened(1));
      case Operation::kThreadIndex:
      case Operation::kBlockIndex: return read_index(result);
      case Operation::kTakeWord: return take_word(result);
      default: no_translation();
    }
  }

  void compare_part(const Xbyak::Opmask& truths) {
    // The host's codes, in the order of Relation.
    constexpr std::array<uint8_t, 4> kOfIntegers{0, 4, 1, 2};
    constexpr std::array<uint8_t, 10> kOfFloats{0x00, 0x0c, 0x11, 0x12, 0x08, 0x04, 0x19, 0x1a, 0x07, 0x03};
    const LaneType type = primitive_.source;
    const uint8_t test = type.is_float ? kOfFloats.at(op_.flags) : kOfIntegers.at(op_.flags);
    const Zmm a = type.is_float ? number(1) : source(1), b = type.is_float ? number(2) : source(2);
    if (type.is_float) return type.is_wide() ? code_.vcmppd(truths, a, b, test) : code_.vcmpps(truths, a, b, test);
    if (type.is_wide()) return type.is_signed ? code_.vpcmpq(truths, a, b, test) : code_.vpcmpuq(truths, a, b, test);
    type.is_signed ? code_.vpcmpd(truths, a, b, test) : code_.vpcmpud(truths, a, b, test);
  }

  void compare() {
    const auto of_part = [](int part) { return Xbyak::Opmask(k3.getIdx() + part); };
    const bool is_wide = primitive_.source.is_wide();
    for (part_ = 0; part_ < parts_of(is_wide); ++part_) compare_part(of_part(part_));
    if (is_wide) {
      code_.kunpckbw(of_part(0), of_part(1), of_part(0));
      code_.kunpckbw(of_part(1), of_part(3), of_part(2));
    }
    code_.kunpckwd(k3, of_part(1), of_part(0));
    code_.kmovd(eax, k3);
  }

  void combine_predicates() {
    code_.mov(eax, registers_.address_of(op_.slots[1]));
    switch (primitive_.operation) {
      case Operation::kConvert: return;
      case Operation::kNot: return code_.not_(eax);
      case Operation::kAnd: return code_.and_(eax, registers_.address_of(op_.slots[2]));
      case Operation::kOr: return code_.or_(eax, registers_.address_of(op_.slots[2]));
      case Operation::kXor: return code_.xor_(eax, registers_.address_of(op_.slots[2]));
      default: no_translation();
    }
  }

  /// Predicates stay in their slots.
  void set_predicate() {
    primitive_.operation == Operation::kCompare ? compare() : combine_predicates();
    const Xbyak::Address predicate = registers_.address_of(op_.slots[0]);
    if (op_.scratch_lanes != 0) return code_.mov(predicate, eax);
    code_.xor_(eax, predicate);
    code_.and_(eax, ecx);
    code_.xor_(predicate, eax);
  }

  const Op& op_;
  const Operands& operands_;
  Primitive primitive_;
  bool is_wide_;
  RegisterCache& registers_;
  Xbyak::CodeGenerator& code_;
  int part_ = 0;
};

}  // namespace

void translate_run(std::span<const ListedOp> run, bool ends_segment, Xbyak::CodeGenerator& code) {
  using Xbyak::util::rax, Xbyak::util::rdi;
  RegisterCache registers(code);
  std::deque<SideExit> exits;
  for (const ListedOp& listed : run) {
    if (listed.is_load()) {
      translate_shared_load(*listed.op, listed.operands->handler, registers, exits, code);
    } else {
      OpTranslator(listed, registers, code).translate();
    }
    for (int index = 0; index < listed.operands->count(); ++index) {
      if ((listed.dead_slots >> index & 1) != 0 && !listed.operands->is_predicate(index))
        registers.release(listed.op->slots[index], parts_of(listed.operands->is_wide(index)));
    }
  }
  registers.write_back_all();
  code.mov(ends_segment ? rax : rdi, reinterpret_cast<uintptr_t>(run.back().op + 1));
  static_assert(offsetof(Op, run) == 0);
  ends_segment ? code.ret() : code.jmp(code.qword[rdi]);
  for (SideExit& exit : exits) {
    code.L(exit.label);
    exit.registers.write_back_all();
    code.mov(rdi, reinterpret_cast<uintptr_t>(exit.op));
    code.mov(rax, reinterpret_cast<uintptr_t>(exit.handler));
    code.jmp(rax);
  }
}

}  // namespace warpwhy::sim::jit
#endif
