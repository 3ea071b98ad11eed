// Comparison and selection: setp, set, selp, slct and testp.
#include <array>
#include <utility>

#include "sim/instructions/arithmetic/decoders.h"
#include "sim/instructions/arithmetic/integer.h"
#include "sim/instructions/arithmetic/logic.h"
#include "sim/instructions/arithmetic/narrow_float.h"

namespace warpwhy::sim::arithmetic {
namespace {

struct Comparison {
  Relation relation;
  bool swapped = false;
  bool unsigned_only = false;
};

Comparison take_comparison(Decoder& decoder) {
  using enum Relation;
  static constexpr auto kComparisons = std::to_array<std::pair<std::string_view, Comparison>>({
      {"eq", {kEqual}},
      {"ne", {kNotEqual}},
      {"lt", {kLess}},
      {"le", {kLessEqual}},
      {"gt", {kLess, true}},
      {"ge", {kLessEqual, true}},
      {"lo", {kLess, false, true}},
      {"ls", {kLessEqual, false, true}},
      {"hi", {kLess, true, true}},
      {"hs", {kLessEqual, true, true}},
      {"equ", {kEqualOrNan}},
      {"neu", {kNotEqualOrNan}},
      {"ltu", {kLessOrNan}},
      {"leu", {kLessEqualOrNan}},
      {"gtu", {kLessOrNan, true}},
      {"geu", {kLessEqualOrNan, true}},
      {"num", {kNumbers}},
      {"nan", {kNan}},
  });
  for (const auto& [name, comparison] : kComparisons) {
    if (decoder.take(name)) return comparison;
  }
  decoder.unsupported("it names no comparison");
}

template <class T, bool Ftz, Relation Wanted>
bool related(T a, T b) {
  a = flushed<Ftz>(a);
  b = flushed<Ftz>(b);
  if constexpr (Wanted == Relation::kEqual) return a == b;
  if constexpr (Wanted == Relation::kLess) return a < b;
  if constexpr (Wanted == Relation::kLessEqual) return a <= b;
  if constexpr (std::is_floating_point_v<T>) {
    if constexpr (Wanted == Relation::kNotEqual) return (a < b) | (a > b);
    if constexpr (Wanted == Relation::kEqualOrNan) return (a == b) | std::isunordered(a, b);
    if constexpr (Wanted == Relation::kLessOrNan) return !(a >= b);
    if constexpr (Wanted == Relation::kLessEqualOrNan) return !(a > b);
    if constexpr (Wanted == Relation::kNumbers) return !std::isunordered(a, b);
    if constexpr (Wanted == Relation::kNan) return std::isunordered(a, b);
  }
  return a != b;
}

template <class T, bool Ftz, Relation Wanted>
void emit_related(Decoder& decoder, std::initializer_list<Value> values) {
  decoder.emit<related<T, Ftz, Wanted>, unless(Ftz, Operation::kCompare)>(values, static_cast<uint32_t>(Wanted));
}

template <class T, bool Ftz = false>
void emit_relation(Decoder& decoder, Comparison comparison, Value result, Value a, Value b) {
  if (comparison.unsigned_only && !std::is_unsigned_v<T>) decoder.unsupported();
  if (comparison.swapped) std::swap(a, b);
  const auto values = {result, a, b};
  using enum Relation;
  const Relation relation = comparison.relation;
  if (relation == kEqual) return emit_related<T, Ftz, kEqual>(decoder, values);
  if (relation == kNotEqual) return emit_related<T, Ftz, kNotEqual>(decoder, values);
  if (relation == kLess) return emit_related<T, Ftz, kLess>(decoder, values);
  if (relation == kLessEqual) return emit_related<T, Ftz, kLessEqual>(decoder, values);
  if constexpr (std::is_floating_point_v<T>) {
    if (relation == kEqualOrNan) return emit_related<T, Ftz, kEqualOrNan>(decoder, values);
    if (relation == kNotEqualOrNan) return emit_related<T, Ftz, kNotEqualOrNan>(decoder, values);
    if (relation == kLessOrNan) return emit_related<T, Ftz, kLessOrNan>(decoder, values);
    if (relation == kLessEqualOrNan) return emit_related<T, Ftz, kLessEqualOrNan>(decoder, values);
    if (relation == kNumbers) return emit_related<T, false, kNumbers>(decoder, values);
    if (relation == kNan) return emit_related<T, false, kNan>(decoder, values);
  }
  decoder.unsupported();
}

struct HalfSource {
  bool bfloat, ftz;
  uint16_t shift;
};

float half_to_compare(uint32_t pair, Flags flags) {
  const auto source = from_flags<HalfSource>(flags);
  const uint32_t bits = pair >> source.shift;
  return source.bfloat ? Bf16::widen(bits) : F16::widen(source.ftz ? flushed_f16(bits) : bits);
}

/// Compares operands 1 and 2 into `results[0]`, and their upper halves, if they are pairs, into `results[1]`.
void emit_comparison(Decoder& decoder, Type type, const std::array<Value, 2>& results) {
  const Comparison comparison = take_comparison(decoder);
  const Value a = decoder.operand(1);
  const Value b = decoder.operand(2);
  if (is_half(type)) {
    decoder.counts_as(Work::kFp16);
    const bool ftz = !is_bfloat(type) && decoder.take("ftz");
    for (int half = 0; half < (is_half_pair(type) ? 2 : 1); ++half) {
      const auto widened = [&](Value pair) {
        const Value wide = decoder.temporary(Form::kFloat32);
        decoder.emit_scalar<half_to_compare>(
            {wide, pair}, to_flags(HalfSource{is_bfloat(type), ftz, static_cast<uint16_t>(16 * half)}));
        return wide;
      };
      const Value wide_a = widened(a);
      emit_relation<float>(decoder, comparison, results[half], wide_a, widened(b));
    }
  } else if (ptx::is_float(type)) {
    with_float_type(decoder, type, [&]<class T, class Ftz>(T, Ftz) {
      decoder.counts_as(kFloatWork<T>);
      emit_relation<T, Ftz::value>(decoder, comparison, results[0], a, b);
    });
  } else {
    with_integer_type(decoder, type, [&]<class T>(T) { emit_relation<T>(decoder, comparison, results[0], a, b); });
  }
}

/// One predicate for each result, with .and, .or or .xor applied. The second is the upper halves' for pairs, and
/// otherwise comes from the first's opposite. All are temporaries, since a destination may be a source too.
std::array<Value, 2> emit_conditions(Decoder& decoder, Type type, int count) {
  std::array<Value, 2> conditions;
  for (int index = 0; index < count; ++index) conditions[index] = decoder.temporary(Form::kPredicate);
  emit_comparison(decoder, type, conditions);
  if (count == 2 && !is_half_pair(type))
    decoder.emit_on_predicates<bitwise_not<Mask>, Operation::kNot>({conditions[1], conditions[0]});

  const auto combination = decoder.take_one_of({"and", "or", "xor"});
  for (int index = 0; combination && index < count; ++index) {
    const Value combined = decoder.temporary(Form::kPredicate);
    const auto values = {combined, conditions[index], decoder.operand(3)};
    if (combination == 0) decoder.emit_on_predicates<bitwise_and<Mask>, Operation::kAnd>(values);
    if (combination == 1) decoder.emit_on_predicates<bitwise_or<Mask>, Operation::kOr>(values);
    if (combination == 2) decoder.emit_on_predicates<bitwise_xor<Mask>, Operation::kXor>(values);
    conditions[index] = combined;
  }
  return conditions;
}

template <class T>
T selected(T a, T b, bool first) {
  using Bits = LaneBits<T>;
  const auto take_first = static_cast<Bits>(static_cast<int32_t>(to_lane(first)));
  return std::bit_cast<T>((to_lane(a) & take_first) | (to_lane(b) & ~take_first));
}

/// Floating-point types keep their own form, so that their literals are read as such.
void emit_selection(Decoder& decoder, Type type, Value condition) {
  const auto values = {decoder.operand(0), decoder.operand(1), decoder.operand(2), condition};
  if (type == Type::kF32) return decoder.emit<selected<float>, Operation::kSelect>(values);
  if (type == Type::kF64) return decoder.emit<selected<double>, Operation::kSelect>(values);
  with_integer_type(decoder, type,
                    [&]<class T>(T) { decoder.emit<selected<LaneBits<T>>, Operation::kSelect>(values); });
}

/// What `set` writes for true; for a pair, to each half.
uint32_t true_value(const Decoder& decoder, Type type) {
  if (type == Type::kF32) return bits_of(1.0F);
  if (is_half(type)) return is_bfloat(type) ? Bf16::narrow(1) : F16::narrow(1);
  if (ptx::is_float(type) || ptx::size_of(type) > 4) decoder.unsupported();
  return ~0U;
}

uint32_t pair_of_truths(bool low, bool high, Flags truth) {
  return (low ? truth.bits & 0xffff : 0) | (high ? truth.bits << 16 : 0);
}

enum Category : uint8_t { kFinite, kInfinite, kNumber, kNotANumber, kNormal, kSubnormal };

template <class T>
bool is_in_category(T a, Flags category) {
  switch (category.bits) {
    case kFinite: return std::isfinite(a);
    case kInfinite: return std::isinf(a);
    case kNumber: return !std::isnan(a);
    case kNotANumber: return std::isnan(a);
    case kNormal: return std::isnormal(a) || a == 0;
    default: return std::fpclassify(a) == FP_SUBNORMAL;
  }
}

}  // namespace

void decode_setp(Decoder& decoder) {
  const Type type = decoder.take_type();
  const int count = decoder.part_count(0);
  if (count > 2 || (is_half_pair(type) && count != 2)) decoder.unsupported();
  if (count == 1 && decoder.operand_count() == 3) return emit_comparison(decoder, type, {decoder.operand(0)});
  const auto conditions = emit_conditions(decoder, type, count);
  for (int index = 0; index < count; ++index) {
    decoder.emit_on_predicates<unchanged<Mask>, Operation::kConvert>({decoder.part(0, index), conditions[index]});
  }
}

void decode_set(Decoder& decoder) {
  const uint32_t truth = true_value(decoder, decoder.take_type());
  const Type type = decoder.take_type();
  const auto conditions = emit_conditions(decoder, type, is_half_pair(type) ? 2 : 1);
  if (is_half_pair(type))
    return decoder.emit_scalar<pair_of_truths>({decoder.operand(0), conditions[0], conditions[1]}, truth);
  decoder.emit<selected<uint32_t>, Operation::kSelect>(
      {decoder.operand(0), Value::constant(truth), Value::constant(0), conditions[0]});
}

void decode_selp(Decoder& decoder) { emit_selection(decoder, decoder.take_type(), decoder.operand(3)); }

void decode_slct(Decoder& decoder) {
  const Type type = decoder.take_type();
  const Type tested = decoder.take_type();
  const Value not_negative = decoder.temporary(Form::kPredicate);
  const auto values = {not_negative, Value::constant(0), decoder.operand(3)};
  if (tested == Type::kS32) {
    emit_related<int32_t, false, Relation::kLessEqual>(decoder, values);
  } else {
    with_float_type(decoder, tested, [&]<class T, class Ftz>(T, Ftz) {
      emit_related<T, Ftz::value, Relation::kLessEqual>(decoder, values);
    });
  }
  emit_selection(decoder, type, not_negative);
}

void decode_testp(Decoder& decoder) {
  const auto category = decoder.take_one_of({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  if (!category || decoder.has("ftz")) decoder.unsupported();
  with_float_type(decoder, decoder.take_type(),
                  [&, flags = static_cast<uint32_t>(*category)]<class T>(T, auto /*ftz*/) {
                    decoder.counts_as(kFloatWork<T>);
                    decoder.emit_scalar<is_in_category<T>>({}, flags);
                  });
}

}  // namespace warpwhy::sim::arithmetic
