#include <array>

#include "sim/instructions/arithmetic/decoders.h"
#include "sim/instructions/arithmetic/narrow_float.h"
#include "sim/instructions/families.h"

namespace warpwhy::sim::arithmetic {
namespace {

using Decode = void (*)(Decoder&);

void decode_no_such_form(Decoder& decoder) { decoder.unsupported(); }

/// Several families share an opcode, and its type says which is meant.
template <Decode Integer, Decode Float, Decode Half = decode_no_such_form>
void decode_by_type(Decoder& decoder) {
  const auto type = decoder.peek_type();
  if (!type) decoder.unsupported();
  if (!ptx::is_float(*type)) return Integer(decoder);
  is_half(*type) ? Half(decoder) : Float(decoder);
}

constexpr auto kArithmeticOpcodes = std::to_array<Opcode>({
    {"abs", decode_by_type<decode_integer_abs, decode_float_abs, decode_half_abs>},
    {"add", decode_by_type<decode_integer_add, decode_float_add, decode_half_add>},
    {"addc", decode_chained_add},
    {"and", decode_and},
    {"bfe", decode_bfe},
    {"bfi", decode_bfi},
    {"bfind", decode_bfind},
    {"bmsk", decode_bmsk},
    {"brev", decode_brev},
    {"clz", decode_clz},
    {"cnot", decode_cnot},
    {"copysign", decode_copysign},
    {"cos", decode_cos},
    {"cvt", decode_cvt},
    {"div", decode_by_type<decode_integer_div, decode_float_div>},
    {"dp2a", decode_dp2a},
    {"dp4a", decode_dp4a},
    {"ex2", decode_by_type<decode_no_such_form, decode_ex2, decode_half_ex2>},
    {"fma", decode_by_type<decode_no_such_form, decode_float_fma, decode_half_fma>},
    {"fns", decode_fns},
    {"lg2", decode_lg2},
    {"lop3", decode_lop3},
    {"mad", decode_by_type<decode_integer_mad, decode_float_fma>},
    {"mad24", decode_mad24},
    {"madc", decode_chained_mad},
    {"max", decode_by_type<decode_integer_min_max, decode_float_min_max, decode_half_min_max>},
    {"min", decode_by_type<decode_integer_min_max, decode_float_min_max, decode_half_min_max>},
    {"mul", decode_by_type<decode_integer_mul, decode_float_mul, decode_half_mul>},
    {"mul24", decode_mul24},
    {"neg", decode_by_type<decode_integer_neg, decode_float_neg, decode_half_neg>},
    {"not", decode_not},
    {"or", decode_or},
    {"popc", decode_popc},
    {"prmt", decode_prmt},
    {"rcp", decode_rcp},
    {"rem", decode_rem},
    {"rsqrt", decode_rsqrt},
    {"sad", decode_sad},
    {"selp", decode_selp},
    {"set", decode_set},
    {"setp", decode_setp},
    {"shf", decode_shf},
    {"shl", decode_shl},
    {"shr", decode_shr},
    {"sin", decode_sin},
    {"slct", decode_slct},
    {"sqrt", decode_sqrt},
    {"sub", decode_by_type<decode_integer_sub, decode_float_sub, decode_half_sub>},
    {"subc", decode_chained_sub},
    {"szext", decode_szext},
    {"tanh", decode_by_type<decode_no_such_form, decode_tanh, decode_half_tanh>},
    {"testp", decode_testp},
    {"vabsdiff", decode_scalar_video},
    {"vabsdiff2", decode_simd_video},
    {"vabsdiff4", decode_simd_video},
    {"vadd", decode_scalar_video},
    {"vadd2", decode_simd_video},
    {"vadd4", decode_simd_video},
    {"vavrg2", decode_simd_video},
    {"vavrg4", decode_simd_video},
    {"vmad", decode_vmad},
    {"vmax", decode_scalar_video},
    {"vmax2", decode_simd_video},
    {"vmax4", decode_simd_video},
    {"vmin", decode_scalar_video},
    {"vmin2", decode_simd_video},
    {"vmin4", decode_simd_video},
    {"vset", decode_scalar_video},
    {"vset2", decode_simd_video},
    {"vset4", decode_simd_video},
    {"vshl", decode_scalar_video},
    {"vshr", decode_scalar_video},
    {"vsub", decode_scalar_video},
    {"vsub2", decode_simd_video},
    {"vsub4", decode_simd_video},
    {"xor", decode_xor},
});

}  // namespace
}  // namespace warpwhy::sim::arithmetic

namespace warpwhy::sim {

std::span<const Opcode> arithmetic_opcodes() { return arithmetic::kArithmeticOpcodes; }

}  // namespace warpwhy::sim
