// GPU files and deviceQuery's output, through to the pages that show them.
#include "fuzz/targets.h"
#include "gpu/answers.h"
#include "report/gpu_pages.h"
#include "support/error.h"

namespace warpwhy::fuzz {
namespace {

bool is_read_back(const std::string& saved) {
  try {
    return gpu::gpu_to_json(gpu::gpu_from_json(saved)) == saved;
  } catch (const Error&) {
    return false;
  }
}

void read_gpu(const std::string& input) {
  const gpu::Gpu card = gpu::load_gpu(as_file("card", input));
  const gpu::BlockNeeds needs{256, 64, 8192};
  report::device_page(card, std::nullopt, {});
  report::occupancy_page(card, needs, {});
  gpu::devices_to_json({card}, false);
  require(is_read_back(gpu::gpu_to_json(card)), "a GPU that was saved is read back as it was");
}

std::vector<std::string> gpu_seeds() {
  return {files_of("gpus", "h100").at(0), files_of("gpus", "gtx480").at(0), files_of("gpus", "c1060").at(0),
          files_of("tests/gpu/fixtures", "devicequery").at(0)};
}

}  // namespace

Target gpu_target() { return {"gpu", true, read_gpu, gpu_seeds}; }

}  // namespace warpwhy::fuzz
