// The parts of cvt. A rare conversion goes in steps through a wider type, of which only one rounds.
#pragma once

#include "sim/instructions/arithmetic/integer_types.h"
#include "sim/instructions/arithmetic/modifiers.h"

namespace warpwhy::sim::arithmetic {

struct Conversion {
  Type to, from;
  Value result, source;
};

// convert_integer.cpp
void emit_integer_to_integer(Decoder& decoder, const Conversion& conversion);
void emit_integer_to_float(Decoder& decoder, const Conversion& conversion, Rounding rounding);
/// Rounds to odd, so that a second rounding to a narrower format gives what a single one would.
void emit_integer_to_odd_double(Decoder& decoder, const Conversion& conversion);
/// From f32 or f64, toward zero.
void emit_float_to_integer(Decoder& decoder, const Conversion& conversion);
void decode_cvt_pack(Decoder& decoder);

// convert_narrow.cpp
/// From f32 or f64 to a 16-bit format, a pair of them, or tf32.
void emit_narrowing(Decoder& decoder, const Conversion& conversion, Rounding rounding);
/// From a 16-bit format to f32, on the way to the type `conversion.to`.
void emit_widening(Decoder& decoder, const Conversion& conversion);
/// To or from a pair of 8-bit floats.
void decode_cvt_fp8(Decoder& decoder);

}  // namespace warpwhy::sim::arithmetic
