// The exactly rounded instructions on f32 and f64.
#include <cmath>

#include "sim/instructions/arithmetic/decoders.h"
#include "sim/instructions/arithmetic/directed_rounding.h"
#include "sim/instructions/arithmetic/float_extreme.h"

namespace warpwhy::sim::arithmetic {
namespace {

template <class T, bool Ftz>
T float_sum(T a, T b) {
  return finished<Ftz>(flushed<Ftz>(a) + flushed<Ftz>(b), b, a);
}

template <class T, bool Ftz>
T float_difference(T a, T b) {
  return finished<Ftz>(flushed<Ftz>(a) - flushed<Ftz>(b), b, a);
}

template <class T, bool Ftz>
T float_product(T a, T b) {
  a = flushed<Ftz>(a);
  b = flushed<Ftz>(b);
  if constexpr (Ftz) return canonical(flushed_after_rounding(a * b, 2 * a * b));
  return finished<false>(a * b, b, a);
}

template <class T, bool Ftz>
T fused_multiply_add(T a, T b, T c) {
  a = flushed<Ftz>(a);
  b = flushed<Ftz>(b);
  c = flushed<Ftz>(c);
  if constexpr (Ftz) return canonical(flushed_after_rounding(std::fma(a, b, c), std::fma(2 * a, b, 2 * c)));
  return finished<false>(std::fma(a, b, c), b, c, a);
}

template <class T, bool Ftz>
T float_quotient(T a, T b) {
  a = flushed<Ftz>(a);
  b = flushed<Ftz>(b);
  if constexpr (Ftz) return canonical(flushed_after_rounding(a / b, 2 * a / b));
  return finished<false>(a / b, a, b);
}

template <class T, bool Ftz>
T square_root(T a) {
  return finished<Ftz>(std::sqrt(flushed<Ftz>(a)), a);
}

template <class T, bool Ftz>
T float_absolute(T a) {
  return finished<Ftz>(std::fabs(a), a);
}

template <class T, bool Ftz>
T float_negated(T a) {
  return finished<Ftz>(-a, a);
}

template <class T>
T with_sign_of(T sign, T size) {
  return std::copysign(size, sign);
}

float single_extreme(float a, float b, Flags flags) {
  return modified_extreme(a, b, from_flags<ExtremeOptions>(flags));
}

/// Handles the type, the rounding and .sat around `emit(T{}, ftz, rounding, result)`.
template <class Emit>
void decode_saturable(Decoder& decoder, int sources, Emit emit) {
  if (decoder.operand_count() != 1 + sources) decoder.unsupported();
  const Rounding rounding = take_rounding(decoder).value_or(Rounding::kNearestEven);
  with_float_type(decoder, decoder.take_type(), [&]<class T>(T type, auto ftz) {
    decoder.counts_as(kFloatWork<T>, sources - 1);
    const bool saturate = sizeof(T) == 4 && decoder.take("sat");
    const Value result = saturate ? decoder.temporary(Form::kFloat32) : decoder.operand(0);
    emit(type, ftz, rounding, result);
    if (saturate) decoder.emit<saturated<float>, Operation::kSaturate>({decoder.operand(0), result});
  });
}

/// The same for the instructions that are routines on the GPU, and must name their rounding.
template <class Emit>
void decode_routine(Decoder& decoder, Emit emit) {
  const auto rounding = take_rounding(decoder);
  if (!rounding) decoder.unsupported("it needs a rounding modifier or .approx");
  with_float_type(decoder, decoder.take_type(), [&, mode = *rounding]<class T>(T type, auto ftz) {
    decoder.counts_as(sizeof(T) == 8 ? Work::kFp64Divide : Work::kFp32Divide, 1);
    emit(type, ftz, mode);
  });
}

}  // namespace

void decode_float_add(Decoder& decoder) {
  decode_saturable(decoder, 2, [&]<class T, class Ftz>(T, Ftz, Rounding rounding, Value result) {
    // roundf() adds with .rz.
    emit_rounded<float_sum<T, Ftz::value>, unless(Ftz::value, Operation::kAdd), sizeof(T) == 4>(
        decoder, rounding, result, decoder.operand(1), decoder.operand(2));
  });
}

void decode_float_sub(Decoder& decoder) {
  decode_saturable(decoder, 2, [&]<class T, class Ftz>(T, Ftz, Rounding rounding, Value result) {
    emit_rounded<float_difference<T, Ftz::value>, unless(Ftz::value, Operation::kSubtract)>(
        decoder, rounding, result, decoder.operand(1), decoder.operand(2));
  });
}

void decode_float_mul(Decoder& decoder) {
  decode_saturable(decoder, 2, [&]<class T, class Ftz>(T, Ftz, Rounding rounding, Value result) {
    emit_rounded<float_product<T, Ftz::value>, unless(Ftz::value, Operation::kMultiply)>(
        decoder, rounding, result, decoder.operand(1), decoder.operand(2));
  });
}

void decode_float_fma(Decoder& decoder) {
  decode_saturable(decoder, 3, [&]<class T, class Ftz>(T, Ftz, Rounding rounding, Value result) {
    // expf() multiplies and adds with .rm.
    emit_rounded<fused_multiply_add<T, Ftz::value>, unless(Ftz::value, Operation::kMultiplyAdd), true>(
        decoder, rounding, result, decoder.operand(1), decoder.operand(2), decoder.operand(3));
  });
}

void decode_float_div(Decoder& decoder) {
  if (decoder.has("approx") || decoder.has("full")) return decode_approximate_div(decoder);
  decode_routine(decoder, [&]<class T, class Ftz>(T, Ftz, Rounding rounding) {
    emit_rounded<float_quotient<T, Ftz::value>, unless(Ftz::value, Operation::kDivide)>(
        decoder, rounding, decoder.operand(0), decoder.operand(1), decoder.operand(2));
  });
}

void decode_rcp(Decoder& decoder) {
  if (decoder.has("approx")) return decode_approximate_rcp(decoder);
  if (decoder.peek_type() == ptx::Type::kF64) decoder.take("ftz");  // The GPU keeps subnormals all the same.
  decode_routine(decoder, [&]<class T, class Ftz>(T, Ftz, Rounding rounding) {
    emit_rounded<float_quotient<T, Ftz::value>, unless(Ftz::value, Operation::kDivide)>(
        decoder, rounding, decoder.operand(0), Value::constant(bits_of(T{1})), decoder.operand(1));
  });
}

void decode_sqrt(Decoder& decoder) {
  if (decoder.has("approx")) return decode_approximate_sqrt(decoder);
  decode_routine(decoder, [&]<class T, class Ftz>(T, Ftz, Rounding rounding) {
    emit_rounded<square_root<T, Ftz::value>, unless(Ftz::value, Operation::kSquareRoot)>(
        decoder, rounding, decoder.operand(0), decoder.operand(1));
  });
}

void decode_float_abs(Decoder& decoder) {
  with_float_type(decoder, decoder.take_type(), [&]<class T, class Ftz>(T, Ftz) {
    decoder.counts_as(kFloatWork<T>);
    decoder.emit<float_absolute<T, Ftz::value>, unless(Ftz::value, Operation::kAbsolute)>();
  });
}

void decode_float_neg(Decoder& decoder) {
  with_float_type(decoder, decoder.take_type(), [&]<class T, class Ftz>(T, Ftz) {
    decoder.counts_as(kFloatWork<T>);
    decoder.emit<float_negated<T, Ftz::value>, unless(Ftz::value, Operation::kNegate)>();
  });
}

void decode_float_min_max(Decoder& decoder) {
  if (decoder.operand_count() != 3) decoder.unsupported("three sources need sm_100");
  const bool max = decoder.opcode() == "max";
  with_float_type(decoder, decoder.take_type(), [&]<class T, class Ftz>(T, Ftz) {
    decoder.counts_as(kFloatWork<T>);
    if (sizeof(T) == 4 && (decoder.has("NaN") || decoder.has("xorsign"))) {
      const ExtremeOptions options{max, Ftz::value, decoder.take("NaN"), take_xor_sign(decoder)};
      return decoder.emit_scalar<single_extreme>({}, to_flags(options));
    }
    max ? decoder.emit<float_extreme<T, Ftz::value, true>>() : decoder.emit<float_extreme<T, Ftz::value, false>>();
  });
}

void decode_copysign(Decoder& decoder) {
  with_float_type(decoder, decoder.take_type(), [&]<class T, class Ftz>(T, Ftz) {
    if (Ftz::value) decoder.unsupported();
    decoder.emit<with_sign_of<T>>();
  });
}

}  // namespace warpwhy::sim::arithmetic
