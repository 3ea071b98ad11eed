#include <array>

#include "sim/instructions/arithmetic/decoders.h"
#include "sim/instructions/families.h"

namespace warpwhy::sim::arithmetic {
namespace {

using Decode = void (*)(Decoder&);

void decode_no_such_form(Decoder& decoder) { decoder.unsupported(); }

/// Several families share an opcode, and its type says which is meant.
template <Decode Integer, Decode Float>
void decode_by_type(Decoder& decoder) {
  const auto type = decoder.peek_type();
  if (!type) decoder.unsupported();
  if (!ptx::is_float(*type)) return Integer(decoder);
  Float(decoder);
}

constexpr auto kArithmeticOpcodes = std::to_array<Opcode>({
    {"abs", decode_by_type<decode_integer_abs, decode_float_abs>},
    {"add", decode_by_type<decode_integer_add, decode_float_add>},
    {"and", decode_and},
    {"cnot", decode_cnot},
    {"copysign", decode_copysign},
    {"cos", decode_cos},
    {"cvt", decode_cvt},
    {"div", decode_by_type<decode_integer_div, decode_float_div>},
    {"ex2", decode_ex2},
    {"fma", decode_by_type<decode_no_such_form, decode_float_fma>},
    {"lg2", decode_lg2},
    {"lop3", decode_lop3},
    {"mad", decode_by_type<decode_integer_mad, decode_float_fma>},
    {"max", decode_by_type<decode_integer_min_max, decode_float_min_max>},
    {"min", decode_by_type<decode_integer_min_max, decode_float_min_max>},
    {"mul", decode_by_type<decode_integer_mul, decode_float_mul>},
    {"neg", decode_by_type<decode_integer_neg, decode_float_neg>},
    {"not", decode_not},
    {"or", decode_or},
    {"rcp", decode_rcp},
    {"rem", decode_rem},
    {"rsqrt", decode_rsqrt},
    {"selp", decode_selp},
    {"set", decode_set},
    {"setp", decode_setp},
    {"shf", decode_shf},
    {"shl", decode_shl},
    {"shr", decode_shr},
    {"sin", decode_sin},
    {"slct", decode_slct},
    {"sqrt", decode_sqrt},
    {"sub", decode_by_type<decode_integer_sub, decode_float_sub>},
    {"tanh", decode_tanh},
    {"testp", decode_testp},
    {"xor", decode_xor},
});

}  // namespace
}  // namespace warpwhy::sim::arithmetic

namespace warpwhy::sim {

std::span<const Opcode> arithmetic_opcodes() { return arithmetic::kArithmeticOpcodes; }

}  // namespace warpwhy::sim
