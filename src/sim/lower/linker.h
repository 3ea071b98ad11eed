#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "sim/lower/lower.h"

namespace warpwhy::sim {

/// Finds the functions and shared variables that a kernel can reach, and gives each its place in the program.
class Linker {
 public:
  Linker(const Module& module, const Symbol& kernel, Program& program);

  const Module& module() const { return module_; }
  uint32_t function_index(const Symbol& function) const { return function_indices_.at(function.function); }
  uint32_t shared_offset(const ptx::Variable& variable) const { return shared_offsets_.at(&variable); }

 private:
  void add_function(const Symbol& symbol);
  void scan(const Function& function);
  void scan(const Function& function, const ptx::Operand& operand);
  void add_shared(const ptx::Variable& variable);
  void lay_out_shared_memory();

  const Module& module_;
  Program& program_;
  std::map<const ptx::Function*, uint32_t> function_indices_;
  std::map<const ptx::Variable*, uint32_t> shared_offsets_;
  std::vector<const ptx::Variable*> shared_variables_;
};

}  // namespace warpwhy::sim
