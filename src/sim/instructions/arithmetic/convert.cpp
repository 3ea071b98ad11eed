// cvt: chooses the steps of a conversion, and holds those between f32 and f64.
#include "sim/instructions/arithmetic/convert.h"

#include "sim/instructions/arithmetic/decoders.h"
#include "sim/instructions/arithmetic/directed_rounding.h"
#include "sim/instructions/arithmetic/integer.h"
#include "sim/instructions/arithmetic/narrow_float.h"

namespace warpwhy::sim::arithmetic {
namespace {

/// A NaN keeps its sign and the top of its payload, in both directions.
double to_double(float a) {
  const uint64_t bits = bits_of(a);
  const double nan = as_double((bits >> 31) << 63 | 0x7ff8'0000'0000'0000 | (bits & 0x7f'ffff) << 29);
  return std::isnan(a) ? nan : a;
}

float to_single(double a) {
  const auto top = static_cast<uint32_t>(bits_of(a) >> 32);
  const float nan = as_float((top & 0x8000'0000) | 0x7fc0'0000 | (static_cast<uint32_t>(bits_of(a) >> 29) & 0x7f'ffff));
  const auto single = static_cast<float>(a);
  return std::isnan(single) ? nan : single;
}

float to_flushed_single(double a) { return flushed_after_rounding(to_single(a), to_single(2 * a)); }

float flushed_canonical(float a) { return finished<true>(a); }

template <Rounding Mode, class T>
T whole_number(T a) {
  return finished<false>(rounded_to_whole<Mode>(a), a);
}

template <class T>
void emit_whole_number(Decoder& decoder, Rounding rounding, std::initializer_list<Value> values) {
  switch (rounding) {
    case Rounding::kTowardZero: return decoder.emit<whole_number<Rounding::kTowardZero, T>>(values);
    case Rounding::kDown: return decoder.emit<whole_number<Rounding::kDown, T>>(values);
    case Rounding::kUp: return decoder.emit<whole_number<Rounding::kUp, T>>(values);
    default: return decoder.emit<whole_number<Rounding::kNearestEven, T>>(values);
  }
}

Form float_form(Type type) { return type == Type::kF64 ? Form::kFloat64 : Form::kFloat32; }

/// Leaves `conversion` with an f32 or f64 source that is flushed as .ftz asks.
void prepare_float_source(Decoder& decoder, Conversion& conversion, bool ftz) {
  if (is_half(conversion.from)) {
    const Value wide = decoder.temporary(Form::kFloat32);
    emit_widening(decoder, {conversion.to, conversion.from, wide, conversion.source});
    conversion = {conversion.to, Type::kF32, conversion.result, wide};
  }
  if (conversion.from != Type::kF32 && conversion.from != Type::kF64) decoder.unsupported();
  if (conversion.from == Type::kF32 && ftz) {
    const Value source = decoder.temporary(Form::kFloat32);
    decoder.emit<flushed_canonical>({source, conversion.source});
    conversion.source = source;
  }
}

void round_source_to_whole(Decoder& decoder, Conversion& conversion, Rounding rounding) {
  const Value whole = decoder.temporary(float_form(conversion.from));
  const auto emit = conversion.from == Type::kF64 ? emit_whole_number<double> : emit_whole_number<float>;
  emit(decoder, rounding, {whole, conversion.source});
  conversion.source = whole;
}

/// Since 0 and 1 are exact in every format, .sat may come before the rounding.
void saturate_source(Decoder& decoder, Conversion& conversion) {
  const auto values = {decoder.temporary(float_form(conversion.from)), conversion.source};
  conversion.from == Type::kF64 ? decoder.emit_scalar<saturated<double>>(values)
                                : decoder.emit<saturated<float>, Operation::kSaturate>(values);
  conversion.source = *values.begin();
}

void emit_float_to_float(Decoder& decoder, const Conversion& conversion, Rounding rounding, bool ftz) {
  const auto values = {conversion.result, conversion.source};
  const bool from_double = conversion.from == Type::kF64;
  if (conversion.to == Type::kF64)
    return from_double ? decoder.emit<unchanged<double>, Operation::kConvert>(values)
                       : decoder.emit<to_double, Operation::kConvert>(values);
  if (conversion.to != Type::kF32) return emit_narrowing(decoder, conversion, rounding);
  if (!from_double) return decoder.emit<unchanged<float>, Operation::kConvert>(values);
  if (ftz) return emit_rounded<to_flushed_single>(decoder, rounding, conversion.result, conversion.source);
  emit_rounded<to_single, Operation::kConvert>(decoder, rounding, conversion.result, conversion.source);
}

void decode_from_float(Decoder& decoder, Conversion conversion) {
  // On the way to f16, the GPU does not flush.
  const bool ftz = decoder.take("ftz") && conversion.to != Type::kF16;
  const auto to_whole = decoder.take_one_of({"rni", "rzi", "rmi", "rpi"});
  const bool saturate = decoder.take("sat");
  prepare_float_source(decoder, conversion, ftz);
  if (!ptx::is_float(conversion.to)) {
    if (!to_whole) decoder.unsupported("it needs .rni, .rzi, .rmi or .rpi");
    const auto rounding = static_cast<Rounding>(*to_whole);
    if (rounding != Rounding::kTowardZero) round_source_to_whole(decoder, conversion, rounding);
    return emit_float_to_integer(decoder, conversion);
  }
  if (to_whole) round_source_to_whole(decoder, conversion, static_cast<Rounding>(*to_whole));
  if (saturate) saturate_source(decoder, conversion);
  const bool away = conversion.to == Type::kTf32 && decoder.take("rna");
  emit_float_to_float(decoder, conversion,
                      away ? Rounding::kNearestAway : take_rounding(decoder).value_or(Rounding::kNearestEven), ftz);
}

void decode_from_integer(Decoder& decoder, Conversion conversion) {
  if (!ptx::is_float(conversion.to)) return emit_integer_to_integer(decoder, conversion);
  const Rounding rounding = take_rounding(decoder).value_or(Rounding::kNearestEven);
  decoder.take("ftz");  // No integer becomes a subnormal number.
  const bool saturate = decoder.take("sat");
  if (!saturate && !is_half(conversion.to)) return emit_integer_to_float(decoder, conversion, rounding);

  const Value wide = decoder.temporary(Form::kFloat64);
  emit_integer_to_odd_double(decoder, {Type::kF64, conversion.from, wide, conversion.source});
  conversion = {conversion.to, Type::kF64, conversion.result, wide};
  if (saturate) saturate_source(decoder, conversion);
  emit_float_to_float(decoder, conversion, rounding, false);
}

}  // namespace

void decode_cvt(Decoder& decoder) {
  if (decoder.take("pack")) return decode_cvt_pack(decoder);
  if (decoder.has("e4m3x2") || decoder.has("e5m2x2")) return decode_cvt_fp8(decoder);
  const Conversion conversion{decoder.take_type(), decoder.take_type(), decoder.operand(0), decoder.operand(1)};
  if (is_half_pair(conversion.from) || decoder.operand_count() != (is_half_pair(conversion.to) ? 3 : 2))
    decoder.unsupported();
  if (is_half_pair(conversion.to) && (decoder.has("ftz") || decoder.has("sat"))) decoder.unsupported();
  if (ptx::is_float(conversion.to) || ptx::is_float(conversion.from)) {
    const bool has_64_bits = ptx::size_of(conversion.to) == 8 || ptx::size_of(conversion.from) == 8;
    decoder.counts_as(has_64_bits ? Work::kConvert64 : Work::kConvert);
  }
  ptx::is_float(conversion.from) ? decode_from_float(decoder, conversion) : decode_from_integer(decoder, conversion);
}

}  // namespace warpwhy::sim::arithmetic
