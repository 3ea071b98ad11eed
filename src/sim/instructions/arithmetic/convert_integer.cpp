// The conversions that have an integer on one side or both.
#include "sim/instructions/arithmetic/convert.h"
#include "sim/instructions/arithmetic/directed_rounding.h"
#include "sim/instructions/arithmetic/float_rules.h"

namespace warpwhy::sim::arithmetic {
namespace {

template <class To, class From>
To converted(From a) {
  return static_cast<To>(a);
}

template <class To, class From>
To clamped_integer(From a) {
  return clamp_to<To, Int128>(a);
}

/// Out of range gives the nearest limit. NaN gives zero, or the top bit alone if either side has 64 bits.
template <class To, class From>
To truncated(From a) {
  using Limits = std::numeric_limits<To>;
  constexpr auto kLowest = static_cast<From>(Limits::min());
  constexpr From kTooHigh = 2 * static_cast<From>(To{1} << (Limits::digits - 1));
  constexpr auto kForNan = static_cast<To>(sizeof(To) == 8 || sizeof(From) == 8 ? uint64_t{1} << (kBitsOf<To> - 1) : 0);
  const From not_too_low = a > kLowest ? a : kLowest;
  const auto in_range = static_cast<To>(not_too_low < kTooHigh ? not_too_low : 0);
  const To result = a >= kTooHigh ? Limits::max() : in_range;
  return std::isnan(a) ? kForNan : result;
}

double odd_double(uint64_t bits, Flags is_signed) {
  const bool negative = is_signed.bits != 0 && static_cast<int64_t>(bits) < 0;
  uint64_t size = negative ? 0 - bits : bits;
  constexpr uint64_t kExcess = 0x7ff;
  if (size >> 53 != 0 && (size & kExcess) != 0) size = (size & ~kExcess) | (kExcess + 1);
  return negative ? -static_cast<double>(size) : static_cast<double>(size);
}

/// The source as a 64-bit integer of its own signedness.
Value extended_source(Decoder& decoder, const Conversion& conversion) {
  const Value extended = decoder.temporary(Form::kBits64);
  with_any_integer_type(decoder, conversion.from, [&]<class From>(From) {
    decoder.emit<converted<uint64_t, From>, Operation::kConvert>({extended, conversion.source});
  });
  return extended;
}

template <class To, class From>
void emit_cast(Decoder& decoder, std::initializer_list<Value> values) {
  // Types that give the same bits share a handler.
  using Result = std::conditional_t<sizeof(To) == 8, uint64_t, To>;
  using Source = std::conditional_t<sizeof(To) <= sizeof(From), LaneBits<From>, From>;
  decoder.emit<converted<Result, Source>, Operation::kConvert>(values);
}

struct PackOptions {
  uint16_t width;
  bool is_signed, has_rest;
};

uint32_t packed_integers(int32_t high, int32_t low, uint32_t rest, Flags flags) {
  const auto options = from_flags<PackOptions>(flags);
  const int32_t count = 1 << options.width;
  const int32_t lowest = options.is_signed ? -count / 2 : 0;
  const auto field = [=](int32_t value) {
    return static_cast<uint32_t>(std::clamp(value, lowest, lowest + count - 1) & (count - 1));
  };
  return (options.has_rest ? rest << (2 * options.width) : 0) | field(high) << options.width | field(low);
}

}  // namespace

void emit_integer_to_integer(Decoder& decoder, const Conversion& conversion) {
  const bool saturate = decoder.take("sat");
  with_any_integer_type(decoder, conversion.to, [&]<class To>(To) {
    if (!saturate) {
      return with_any_integer_type(decoder, conversion.from, [&]<class From>(From) {
        emit_cast<To, From>(decoder, {conversion.result, conversion.source});
      });
    }
    const auto values = {conversion.result, extended_source(decoder, conversion)};
    if (ptx::is_signed(conversion.from)) return decoder.emit_scalar<clamped_integer<To, int64_t>>(values);
    decoder.emit_scalar<clamped_integer<To, uint64_t>>(values);
  });
}

void emit_integer_to_float(Decoder& decoder, const Conversion& conversion, Rounding rounding) {
  if (conversion.to != Type::kF32 && conversion.to != Type::kF64) decoder.unsupported();
  with_any_integer_type(decoder, conversion.from, [&]<class From>(From) {
    const auto emit = [&]<class To>(To) {
      if constexpr (sizeof(From) < sizeof(To)) {
        decoder.emit<converted<To, From>, Operation::kConvert>(
            {conversion.result, conversion.source});  // Always exact.
      } else {
        emit_rounded<converted<To, From>, Operation::kConvert>(decoder, rounding, conversion.result, conversion.source);
      }
    };
    conversion.to == Type::kF64 ? emit(double{}) : emit(float{});
  });
}

void emit_integer_to_odd_double(Decoder& decoder, const Conversion& conversion) {
  decoder.emit_scalar<odd_double>({conversion.result, extended_source(decoder, conversion)},
                                  ptx::is_signed(conversion.from) ? 1 : 0);
}

void emit_float_to_integer(Decoder& decoder, const Conversion& conversion) {
  const auto values = {conversion.result, conversion.source};
  with_any_integer_type(decoder, conversion.to, [&]<class To>(To) {
    const auto emit = [&]<class From>(From) {
      if constexpr (sizeof(To) == 4) {
        decoder.emit<truncated<To, From>>(values);
      } else {
        decoder.emit_scalar<truncated<To, From>>(values);
      }
    };
    conversion.from == Type::kF64 ? emit(double{}) : emit(float{});
  });
}

void decode_cvt_pack(Decoder& decoder) {
  const auto field = decoder.take_one_of({"u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"});
  if (!field || !decoder.take("sat") || !decoder.take("s32")) decoder.unsupported();
  const auto width = static_cast<uint16_t>(2 << (*field / 2));
  const PackOptions options{width, *field % 2 == 1, width < 16 && decoder.take("b32")};
  const Value rest = options.has_rest ? decoder.operand(3) : Value::constant(0);
  decoder.emit_scalar<packed_integers>({decoder.operand(0), decoder.operand(1), decoder.operand(2), rest},
                                       to_flags(options));
}

}  // namespace warpwhy::sim::arithmetic
