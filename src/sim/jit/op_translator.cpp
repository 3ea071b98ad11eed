#include "sim/jit/op_translator.h"

#ifdef WARPWHY_AVX2
#include <bit>
#include <stdexcept>

#include "sim/exec/warp.h"
#include "sim/jit/offsets.h"

namespace warpwhy::sim::jit {
namespace {

using Xbyak::Xmm;

Xmm lower_half(const Vector& whole) { return {whole.isZMM() ? Xmm::YMM : Xmm::XMM, whole.getIdx()}; }

}  // namespace

void no_translation() { throw std::logic_error("an op names a primitive that has no translation"); }

OpTranslator::OpTranslator(const ListedOp& listed, RegisterCache& registers, Xbyak::CodeGenerator& code)
    : listed_(listed),
      op_(*listed.op),
      primitive_(listed.operands->primitive),
      is_wide_(primitive_.result.is_wide()),
      registers_(registers),
      code_(code) {}

void OpTranslator::translate() {
  if (listed_.width_of(0) == Width::kPredicate) return set_predicate();
  for (part_ = 0; part_ < registers_.parts_of(listed_.width_of(0)); ++part_) {
    const Vector result = registers_.temporary();
    PendingWrite pending{.lasts = op_.scratch_lanes == 0};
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
    registers_.write(part_of(0, part_), result, pending);
    registers_.free_temporaries();
  }
}

uint8_t OpTranslator::float_test() const {
  constexpr std::array<uint8_t, 10> kByRelation{0x00, 0x0c, 0x11, 0x12, 0x08, 0x04, 0x19, 0x1a, 0x07, 0x03};
  return kByRelation.at(op_.flags);
}

/// The lanes of a 32-bit source that go with this part of a 64-bit result.
Xmm OpTranslator::half_of(int index) {
  if (part_ % 2 == 0) return lower_half(registers_.read(part_of(index, part_ / 2)));
  const Xmm half = lower_half(registers_.temporary());
  extract_upper(half, registers_.read(part_of(index, part_ / 2)));
  return half;
}

void OpTranslator::extend(const Vector& result, int index, bool is_signed) {
  const auto from = [&](const Xbyak::Operand& half) {
    is_signed ? code_.vpmovsxdq(result, half) : code_.vpmovzxdq(result, half);
  };
  const Part whole = part_of(index, part_ / 2);
  if (registers_.holds(whole)) return from(half_of(index));
  from(code_.ptr[registers_.start_of(whole) + (part_ % 2 == 0 ? 0 : result.getBit() / 16)]);
}

/// With lanes as wide as the result's.
Vector OpTranslator::widened(int index) {
  if (listed_.operands->is_wide(index) == is_wide_) return source(index);
  const Vector wide = registers_.temporary();
  extend(wide, index, false);
  return wide;
}

/// Fills a 32-bit result from two parts of a 64-bit source.
void OpTranslator::from_two_parts(const Vector& result, const Narrow& narrow) {
  const Xmm upper = lower_half(registers_.temporary());
  narrow(lower_half(result), registers_.read(part_of(1, 2 * part_)));
  narrow(upper, registers_.read(part_of(1, 2 * part_ + 1)));
  insert_upper(result, upper);
}

Xmm OpTranslator::rounded(const Xmm& result) const {
  static const std::array kModes{Xbyak::util::T_rz_sae, Xbyak::util::T_rd_sae, Xbyak::util::T_ru_sae};
  return op_.flags == 0 ? result : result | kModes.at(op_.flags - 1);
}

void OpTranslator::convert(const Vector& result) {
  const LaneType from = primitive_.source, to = primitive_.result;
  if (from.bytes > to.bytes) {
    return from_two_parts(result, [&](const Xmm& half, const Vector& wide) {
      if (from.is_float) return code_.vcvtpd2ps(rounded(half), wide);
      if (!to.is_float) return truncate(half, wide);
      from.is_signed ? code_.vcvtqq2ps(rounded(half), wide) : code_.vcvtuqq2ps(rounded(half), wide);
    });
  }
  if (from.bytes < to.bytes) {
    if (from.is_float) return code_.vcvtps2pd(result, half_of(1));
    if (!to.is_float) return extend(result, 1, from.is_signed);
    return from.is_signed ? code_.vcvtdq2pd(result, half_of(1)) : code_.vcvtudq2pd(result, half_of(1));
  }
  const Vector a = source(1);
  if (from.is_float == to.is_float) return code_.vmovaps(result, a);
  if (is_wide_) return from.is_signed ? code_.vcvtqq2pd(rounded(result), a) : code_.vcvtuqq2pd(rounded(result), a);
  from.is_signed ? code_.vcvtdq2ps(rounded(result), a) : unsigned_to_float(result, a);
}

void OpTranslator::fuse(const Vector& result, const Vector& a, const Vector& b, const Vector& c) {
  code_.vmovaps(result, c);
  is_wide_ ? code_.vfmadd231pd(result, a, b) : code_.vfmadd231ps(result, a, b);
  // Xbyak 6 takes no rounding mode for these, so it goes straight into the last byte of the EVEX prefix.
  constexpr std::array<uint8_t, 3> kModeBits{0x70, 0x30, 0x50};
  const size_t at = code_.getSize() - 3;
  if (op_.flags != 0) code_.rewrite(at, (code_.getCode()[at] & 0x8f) | kModeBits.at(op_.flags - 1), 1);
}

void OpTranslator::compute_single(const Vector& result) {
  constexpr uint32_t kSign = 0x8000'0000;
  const Vector a = number(1);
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
void OpTranslator::compute_double(const Vector& result) {
  const Vector a = source(1);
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

void OpTranslator::multiply(const Vector& result) {
  const Vector a = widened(1), b = widened(2);
  if (!is_wide_) return code_.vpmulld(result, a, b);
  if (primitive_.source.is_wide()) return multiply_wide(result, a, b);
  primitive_.source.is_signed ? code_.vpmuldq(result, a, b) : code_.vpmuludq(result, a, b);
}

/// The host multiplies every other lane at a time.
void OpTranslator::multiply_high(const Vector& result) {
  const auto of_even_lanes = [&](const Vector& product, const Vector& a, const Vector& b) {
    primitive_.source.is_signed ? code_.vpmuldq(product, a, b) : code_.vpmuludq(product, a, b);
  };
  const Vector a = source(1), b = source(2), other = registers_.temporary();
  code_.vmovshdup(result, a);
  code_.vmovshdup(other, b);
  of_even_lanes(result, result, other);
  of_even_lanes(other, a, b);
  move_odd_to_even(result, other);
}

void OpTranslator::extreme(const Vector& result, const Vector& a, const Vector& b) {
  const bool is_signed = primitive_.source.is_signed;
  if (primitive_.operation == Operation::kMinimum) {
    if (is_wide_) return is_signed ? code_.vpminsq(result, a, b) : code_.vpminuq(result, a, b);
    return is_signed ? code_.vpminsd(result, a, b) : code_.vpminud(result, a, b);
  }
  if (is_wide_) return is_signed ? code_.vpmaxsq(result, a, b) : code_.vpmaxuq(result, a, b);
  is_signed ? code_.vpmaxsd(result, a, b) : code_.vpmaxud(result, a, b);
}

/// A count of the width or more does on the host what it does in PTX.
void OpTranslator::shift(const Vector& result, const Vector& a, const Vector& count) {
  if (primitive_.operation == Operation::kShiftLeft)
    return is_wide_ ? code_.vpsllvq(result, a, count) : code_.vpsllvd(result, a, count);
  if (primitive_.source.is_signed) return is_wide_ ? code_.vpsravq(result, a, count) : code_.vpsravd(result, a, count);
  is_wide_ ? code_.vpsrlvq(result, a, count) : code_.vpsrlvd(result, a, count);
}

void OpTranslator::add(const Vector& result, const Vector& a, const Vector& b) {
  is_wide_ ? code_.vpaddq(result, a, b) : code_.vpaddd(result, a, b);
}

void OpTranslator::subtract(const Vector& result, const Vector& a, const Vector& b) {
  is_wide_ ? code_.vpsubq(result, a, b) : code_.vpsubd(result, a, b);
}

void OpTranslator::take_word(const Vector& result) {
  from_two_parts(result, [&](const Xmm& half, const Vector& wide) {
    const Vector shifted(half.getIdx(), wide.getKind(), static_cast<int>(wide.getBit()));
    code_.vpsrlq(shifted, wide, static_cast<uint8_t>(op_.flags));
    truncate(half, shifted);
  });
}

void OpTranslator::read_index(const Vector& result) {
  using Xbyak::util::r8, Xbyak::util::rax;
  if (primitive_.operation == Operation::kThreadIndex) {
    code_.mov(rax, code_.ptr[r8 + offset_of(&Warp::thread_ids)]);
    return code_.vmovups(result, code_.ptr[in_row(rax + op_.flags * sizeof(Row))]);
  }
  constexpr std::array kAxes{&Dim3::x, &Dim3::y, &Dim3::z};
  code_.mov(rax, code_.ptr[r8 + offset_of(&Warp::block)]);
  code_.vpbroadcastd(result, code_.ptr[rax + offset_of(&Block::position) + offset_of(kAxes.at(op_.flags))]);
}

void OpTranslator::compute_integer(const Vector& result) {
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
    case Operation::kAnd:
    case Operation::kOr:
    case Operation::kXor: return bitwise(primitive_.operation, result, source(1), source(2));
    case Operation::kNot: return bitwise(Operation::kXor, result, source(1), registers_.constant(~0U));
    case Operation::kLookUp:
      code_.vmovaps(result, source(1));
      return code_.vpternlogd(result, source(2), source(3), static_cast<uint8_t>(op_.flags));
    case Operation::kShiftLeft:
    case Operation::kShiftRight: return shift(result, source(1), widened(2));
    case Operation::kJoinWords:
      code_.vpsllq(result, widened(2), 32);
      return bitwise(Operation::kOr, result, result, widened(1));
    case Operation::kThreadIndex:
    case Operation::kBlockIndex: return read_index(result);
    case Operation::kTakeWord: return take_word(result);
    default: no_translation();
  }
}

}  // namespace warpwhy::sim::jit
#endif
