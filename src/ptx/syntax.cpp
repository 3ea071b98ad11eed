#include "ptx/syntax.h"

#include <bit>

namespace warpwhy::ptx {

uint32_t Literal::as_float32() const {
  if (kind == Kind::kFloat64) return std::bit_cast<uint32_t>(static_cast<float>(std::bit_cast<double>(bits)));
  return static_cast<uint32_t>(bits);
}

uint64_t Literal::as_float64() const {
  if (kind == Kind::kFloat32) return std::bit_cast<uint64_t>(double{std::bit_cast<float>(as_float32())});
  return bits;
}

std::string Instruction::spelling() const {
  std::string text(opcode);
  for (const std::string_view modifier : modifiers) text.append(".").append(modifier);
  return text;
}

}  // namespace warpwhy::ptx
