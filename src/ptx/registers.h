#pragma once

#include <vector>

#include "ptx/syntax.h"

namespace warpwhy::ptx {

/// Appends the registers that an operand names, as indices into Body::registers.
inline void collect_registers(const Operand& operand, std::vector<int>& registers) {
  if (operand.kind == Operand::Kind::kRegister) registers.push_back(operand.index);
  for (const Operand& part : operand.parts) collect_registers(part, registers);
}

}  // namespace warpwhy::ptx
