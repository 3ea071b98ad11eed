// The decoders of the arithmetic family, by the file that holds them. Each takes its own type modifiers.
#pragma once

#include "sim/instructions/decoder.h"

namespace warpwhy::sim::arithmetic {

// integer.cpp
void decode_integer_add(Decoder& decoder);
void decode_integer_sub(Decoder& decoder);
void decode_integer_mul(Decoder& decoder);
void decode_integer_mad(Decoder& decoder);
void decode_integer_div(Decoder& decoder);
void decode_rem(Decoder& decoder);
void decode_integer_abs(Decoder& decoder);
void decode_integer_neg(Decoder& decoder);
void decode_integer_min_max(Decoder& decoder);

// logic.cpp
void decode_and(Decoder& decoder);
void decode_or(Decoder& decoder);
void decode_xor(Decoder& decoder);
void decode_not(Decoder& decoder);
void decode_cnot(Decoder& decoder);
void decode_lop3(Decoder& decoder);
void decode_shl(Decoder& decoder);
void decode_shr(Decoder& decoder);
void decode_shf(Decoder& decoder);

// float.cpp
void decode_float_add(Decoder& decoder);
void decode_float_sub(Decoder& decoder);
void decode_float_mul(Decoder& decoder);
void decode_float_fma(Decoder& decoder);
void decode_float_div(Decoder& decoder);
void decode_rcp(Decoder& decoder);
void decode_sqrt(Decoder& decoder);
void decode_float_abs(Decoder& decoder);
void decode_float_neg(Decoder& decoder);
void decode_float_min_max(Decoder& decoder);
void decode_copysign(Decoder& decoder);

// approximate.cpp
void decode_approximate_div(Decoder& decoder);
void decode_approximate_rcp(Decoder& decoder);
void decode_approximate_sqrt(Decoder& decoder);
void decode_rsqrt(Decoder& decoder);
void decode_sin(Decoder& decoder);
void decode_cos(Decoder& decoder);
void decode_lg2(Decoder& decoder);
void decode_ex2(Decoder& decoder);
void decode_tanh(Decoder& decoder);

// compare.cpp
void decode_setp(Decoder& decoder);
void decode_set(Decoder& decoder);
void decode_selp(Decoder& decoder);
void decode_slct(Decoder& decoder);
void decode_testp(Decoder& decoder);

// integer_special.cpp
void decode_mul24(Decoder& decoder);
void decode_mad24(Decoder& decoder);
void decode_sad(Decoder& decoder);
void decode_dp4a(Decoder& decoder);
void decode_dp2a(Decoder& decoder);

// carry.cpp
void decode_chained_add(Decoder& decoder);
void decode_chained_sub(Decoder& decoder);
void decode_chained_mad(Decoder& decoder);

// bits.cpp
void decode_popc(Decoder& decoder);
void decode_clz(Decoder& decoder);
void decode_bfind(Decoder& decoder);
void decode_brev(Decoder& decoder);
void decode_fns(Decoder& decoder);
void decode_bfe(Decoder& decoder);
void decode_bfi(Decoder& decoder);
void decode_szext(Decoder& decoder);
void decode_bmsk(Decoder& decoder);
void decode_prmt(Decoder& decoder);

// half.cpp
void decode_half_add(Decoder& decoder);
void decode_half_sub(Decoder& decoder);
void decode_half_mul(Decoder& decoder);
void decode_half_ex2(Decoder& decoder);
void decode_half_tanh(Decoder& decoder);
void decode_half_fma(Decoder& decoder);
void decode_half_abs(Decoder& decoder);
void decode_half_neg(Decoder& decoder);
void decode_half_min_max(Decoder& decoder);

// video.cpp
void decode_scalar_video(Decoder& decoder);
void decode_simd_video(Decoder& decoder);
void decode_vmad(Decoder& decoder);

// convert.cpp
void decode_cvt(Decoder& decoder);

}  // namespace warpwhy::sim::arithmetic
