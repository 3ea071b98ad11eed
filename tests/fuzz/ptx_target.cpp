// PTX text, through linking and the lowering of each kernel.
#include <deque>

#include "fuzz/targets.h"
#include "sim/lower/lower.h"
#include "support/error.h"

namespace warpwhy::fuzz {
namespace {

void read_ptx(const std::string& input) {
  constexpr uint64_t kLargestVariable = 1 << 20;
  std::deque<std::vector<std::byte>> memory;
  const sim::Module module({ptx::parse_module(input)}, [&memory](const ptx::Variable& variable) {
    if (variable.bytes > kLargestVariable) fail("there is no room for a variable");
    std::byte* data = memory.emplace_back(std::max<uint64_t>(variable.bytes, 1)).data();
    return sim::Region{memory.size() * kLargestVariable, variable.bytes, data};
  });
  for (const ptx::Function& function : module.unit(0).functions) {
    const sim::Symbol* symbol = module.find(function.name);
    if (!function.is_kernel || symbol == nullptr || symbol->function != &function) continue;
    ptx::first_location(function);
    sim::kernel_parameter_layout(function);
    sim::lower(module, *symbol, {});
  }
}

}  // namespace

Target ptx_target() {
  return {"ptx", true, read_ptx, [] { return files_of("tests/fuzz/inputs/ptx", "valid"); }};
}

}  // namespace warpwhy::fuzz
