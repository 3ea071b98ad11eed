#include "sim/program.h"

#include "sim/address_spaces.h"
#include "support/error.h"

namespace warpwhy::sim {

std::string Program::describe_position(uint32_t instruction) const {
  const ptx::Instruction& syntax = *instructions[instruction].syntax;
  const Function& function = functions[instructions[instruction].function];
  std::string text;
  for (int at = syntax.location; at >= 0; at = function.body.locations[at].inlined_at) {
    const ptx::Location& location = function.body.locations[at];
    const auto file = function.module->files.find(location.file);
    if (file == function.module->files.end()) continue;
    text += fmt::format("{}{}:{}", text.empty() ? "" : ", inlined at ", file->second, location.line);
  }
  return text.empty() ? fmt::format("line {} of the PTX", syntax.ptx_line) : text;
}

std::vector<FrameRange> kernel_parameter_layout(const ptx::Function& kernel) {
  constexpr uint64_t kMostBytes = 1 << 20;
  std::vector<FrameRange> layout;
  uint64_t end = 0;
  for (const ptx::Variable& parameter : kernel.parameters) {
    const uint64_t offset = round_up(end, parameter.alignment);
    end = offset + parameter.bytes;
    if (end > kMostBytes) fail("the parameters of kernel {} take more than {} bytes", kernel.name, kMostBytes);
    layout.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(parameter.bytes)});
  }
  return layout;
}

}  // namespace warpwhy::sim
