#include "device/loaded_module.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "device/block_indexing.h"
#include "device/compiled_lines.h"
#include "device/float_lines.h"
#include "device/kernel_code.h"
#include "observe/names.h"
#include "sim/float_environment.h"
#include "support/error.h"

namespace warpwhy::device {
namespace {

std::vector<int> lines_with_code(const ptx::Function& function, int file) {
  const ptx::Body body = ptx::parse_body(function);
  std::set<int> lines;
  for (const ptx::Instruction& instruction : body.instructions) {
    // The compiler gives these the line of whatever statement they were moved to, even one that is gone.
    const bool reads_parameter = instruction.opcode == "ld" && instruction.space() == ptx::StateSpace::kParam;
    if (instruction.opcode == "cvta" || instruction.opcode == "mov" || reads_parameter) continue;
    for (int at = instruction.location; at >= 0; at = body.locations[at].inlined_at) {
      if (body.locations[at].file == file) lines.insert(body.locations[at].line);
    }
  }
  return {lines.begin(), lines.end()};
}

class LoadedModule final : public Module {
 public:
  LoadedModule(binary::DeviceCode code, sim::DeviceMemory& memory, const VariablePlacer& place)
      : memory_(memory), cubin_(std::make_shared<const binary::Cubin>(std::move(code.cubin))) {
    const sim::DefaultFloatEnvironment environment;  // For decimal initialisers.
    std::vector<ptx::Module> units;
    for (std::string& text : code.ptx) units.push_back(ptx::parse_module(std::move(text)));
    module_ = std::make_shared<const sim::Module>(std::move(units), [&](const ptx::Variable& variable) {
      const std::optional<sim::Region> placed =
          place ? place(std::string(variable.name), variable.bytes) : std::nullopt;
      return placed ? *placed : allocate(variable);
    });
  }

  ~LoadedModule() override {
    for (const uint64_t address : variables_) memory_.free(address);
  }

  const Kernel* kernel(const std::string& name) override {
    const std::lock_guard lock(mutex_);
    if (const auto known = kernels_.find(name); known != kernels_.end()) return &known->second;
    const sim::Symbol* symbol = module_->find(name);
    if (symbol == nullptr || symbol->function == nullptr || !symbol->function->is_kernel) return nullptr;
    return &kernels_.emplace(name, describe(*symbol)).first->second;
  }

  std::vector<std::string> kernel_names() const override {
    std::vector<std::string> names;
    for (const ptx::Module& unit : module_->units()) {
      for (const ptx::Function& function : unit.functions) {
        if (function.is_kernel) names.emplace_back(function.name);
      }
    }
    return names;
  }

  std::optional<sim::Region> variable(const std::string& name) const override {
    const sim::Symbol* symbol = module_->find(name);
    if (symbol == nullptr || symbol->region.data == nullptr) return std::nullopt;
    return symbol->region;
  }

 private:
  sim::Region allocate(const ptx::Variable& variable) {
    const std::string name = observe::variable_name(variable.name);
    const std::optional<sim::Region> region =
        memory_.allocate(std::max<uint64_t>(variable.bytes, 1),
                         variable.is_managed ? sim::MemoryKind::kManaged : sim::MemoryKind::kVariable, name);
    if (!region) fail("the GPU's memory has no room for the {} bytes of the variable {}", variable.bytes, name);
    variables_.push_back(region->address);
    return *region;
  }

  Kernel describe(const sim::Symbol& symbol) const {
    const ptx::Function& function = *symbol.function;
    const ptx::Module& unit = module_->unit(symbol.unit);
    Kernel kernel{.info = {.name = observe::kernel_name(function.name),
                           .mangled_name = std::string(function.name),
                           .debug_build = unit.is_debug,
                           .indexing = read_block_indexing(unit, function)},
                  .max_threads = function.max_threads ? static_cast<int>(function.max_threads->count()) : 0,
                  .required_block = function.required_threads,
                  .required_cluster = function.required_cluster,
                  .needs_cluster = function.needs_cluster,
                  .max_cluster_blocks = static_cast<int>(function.max_cluster_blocks),
                  .module_constant_bytes = cubin_->constant_bytes,
                  .ptx_capability = unit.target,
                  .binary_capability = cubin_->capability,
                  .code = std::make_shared<Kernel::Code>(Kernel::Code{module_, &symbol, cubin_})};
    for (const sim::FrameRange& range : sim::kernel_parameter_layout(function)) {
      kernel.parameters.push_back({range.offset, range.bytes});
      kernel.parameter_bytes = range.offset + range.bytes;
    }
    if (const std::optional<ptx::Location> first = ptx::first_location(function)) {
      const std::string file = observe::user_file(unit, first->file);
      if (!file.empty()) {
        kernel.info.source = {file, first->line};
        kernel.info.lines_with_code = lines_with_code(function, first->file);
        kernel.info.float_lines = read_float_lines(unit, function);
        kernel.info.code = read_compiled_lines(*module_, symbol, *cubin_);
        const auto has_machine_code = [](const auto& line) { return line.machine != record::CodeExcerpt{}; };
        if (std::ranges::any_of(kernel.info.code, has_machine_code)) kernel.info.code_capability = cubin_->capability;
      }
    }
    if (const auto compiled = cubin_->functions.find(kernel.info.mangled_name); compiled != cubin_->functions.end()) {
      kernel.info.registers_per_thread = compiled->second.registers;
      kernel.info.static_shared_bytes = compiled->second.static_shared_bytes;
      kernel.info.stack_bytes = compiled->second.stack_bytes;
    }
    return kernel;
  }

  sim::DeviceMemory& memory_;
  std::shared_ptr<const binary::Cubin> cubin_;
  std::vector<uint64_t> variables_;
  std::shared_ptr<const sim::Module> module_;
  std::mutex mutex_;
  std::map<std::string, Kernel> kernels_;
};

}  // namespace

std::unique_ptr<Module> load_module(binary::DeviceCode code, sim::DeviceMemory& memory, const VariablePlacer& place) {
  return std::make_unique<LoadedModule>(std::move(code), memory, place);
}

}  // namespace warpwhy::device
