#include "cudart/module_code.h"

#include <optional>
#include <span>

#include "binary/selection.h"
#include "support/environment.h"
#include "support/files.h"
#include "support/process.h"
#include "support/temp_folder.h"

namespace warpwhy::cudart {
namespace {

/// Nothing where ptxas does not know the GPU, or the PTX needs linking.
std::optional<binary::Cubin> assemble(const std::filesystem::path& ptxas, const std::string& ptx, int capability) {
  const TempFolder folder;
  const std::filesystem::path input = folder.path() / "module.ptx";
  const std::filesystem::path output = folder.path() / "module.cubin";
  write_file(input, ptx);
  const bool debug = ptx.find(", debug\n") != std::string::npos;
  const Command command{
      {ptxas, fmt::format("-arch=sm_{}", capability), debug ? "-g" : "-lineinfo", input, "-o", output},
      {{"LD_PRELOAD", std::nullopt}}};
  if (run_captured(command).status.code != 0) return std::nullopt;
  const std::string cubin = read_file(output);
  return binary::read_cubin(std::as_bytes(std::span(cubin)));
}

}  // namespace

binary::DeviceCode read_module_code(const void* fatbin_wrapper, int capability, const std::filesystem::path& toolkit) {
  binary::DeviceCode code = binary::select_device_code(binary::unwrap_fatbins(fatbin_wrapper), capability);
  if (code.ptx.empty()) {
    fail(
        "this device code holds no PTX, which is what the simulator runs; compile it with -arch=sm_{0}, or add "
        "-gencode arch=compute_{0},code=compute_{0}",
        capability);
  }
  const std::filesystem::path ptxas = toolkit / "bin" / "ptxas";
  const bool could_assemble =
      code.ptx.size() == 1 && code.ptx_capability <= capability && !toolkit.empty() && is_executable_file(ptxas);
  if (could_assemble && !binary::cubin_runs_on(code.cubin.capability, capability)) {
    if (std::optional<binary::Cubin> cubin = assemble(ptxas, code.ptx[0], capability)) code.cubin = std::move(*cubin);
  }
  return code;
}

}  // namespace warpwhy::cudart
