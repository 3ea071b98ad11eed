#include "device/kernel_code.h"

#include "sim/lower/lower.h"

namespace warpwhy::device {

const observe::PreparedKernel& Kernel::Code::prepare(const gpu::Gpu& gpu, sim::Vectors vectors) {
  if (!prepared)
    prepared =
        std::make_unique<observe::PreparedKernel>(sim::lower(*module, *symbol, {.vectors = vectors}), *cubin, gpu);
  return *prepared;
}

}  // namespace warpwhy::device
