#pragma once

#include <memory>

#include "device/compute_engine.h"
#include "observe/trace/prepared_kernel.h"
#include "sim/isa.h"
#include "sim/module.h"

namespace warpwhy::device {

struct Kernel::Code {
  std::shared_ptr<const sim::Module> module;
  const sim::Symbol* symbol = nullptr;
  std::shared_ptr<const binary::Cubin> cubin;
  std::unique_ptr<observe::PreparedKernel> prepared;

  const observe::PreparedKernel& prepare(const gpu::Gpu& gpu, sim::Vectors vectors);
};

}  // namespace warpwhy::device
