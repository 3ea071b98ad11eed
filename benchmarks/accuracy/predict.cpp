// warpwhy-predict GPU.json TRACE...
//
// Prints the model's prediction for each saved trace, as a line of JSON. score_folder.py reads these.
#include <cstdio>
#include <span>

#include "model/model.h"
#include "record/fields.h"
#include "support/error.h"
#include "support/json.h"

namespace warpwhy {
namespace {

Json describe_prediction(const char* file, const gpu::Gpu& gpu) {
  const record::Trace trace = record::load_trace(file);
  const record::Prediction prediction = model::predict(trace, gpu);
  Json line{{"file", file},
            {"kernel", trace.kernel->mangled_name},
            {"blocks", trace.launch.shape.grid_blocks},
            {"time_ns", prediction.time_ns},
            {"is_unsure", prediction.confidence.value().is_unsure()},
            {"machine_instructions", prediction.machine_instructions},
            {"dram_read_bytes", prediction.dram_read_bytes},
            {"dram_write_bytes", prediction.dram_write_bytes},
            {"l2_sectors", prediction.l2_bytes / gpu::kSectorBytes},
            {"achieved_occupancy_percent", 100 * prediction.achieved_occupancy}};
  for (const record::Bound& bound : prediction.bounds) {
    line["bounds"][enum_names(record::Type<record::Limit>{}).at(static_cast<size_t>(bound.limit))] = bound.time_ns;
  }
  for (const record::StallShare& stall : prediction.stalls) {
    line["stalls"][enum_names(record::Type<record::Stall>{}).at(static_cast<size_t>(stall.stall))] = stall.share;
  }
  return line;
}

}  // namespace
}  // namespace warpwhy

int main(int count, char** arguments) try {
  if (count < 2) warpwhy::fail("usage: warpwhy-predict GPU.json TRACE...");
  const warpwhy::gpu::Gpu gpu = warpwhy::gpu::load_gpu(arguments[1]);
  for (const char* file : std::span(arguments + 2, count - 2)) {
    std::puts(warpwhy::describe_prediction(file, gpu).dump().c_str());
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
