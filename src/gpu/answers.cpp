#include "gpu/answers.h"

#include "gpu/occupancy_changes.h"
#include "gpu/peaks.h"
#include "support/json.h"

namespace warpwhy::gpu {
namespace {

constexpr int kAnswerSchema = 1;

Json peaks_json(const Peaks& peaks) {
  Json json;
  json["fp32_gflops"] = peaks.fp32_gflops;
  json["fp64_gflops"] = peaks.fp64_gflops;
  json["dram_gb_per_s"] = peaks.dram_gb_per_s;
  json["fp32_ridge_flops_per_byte"] = peaks.fp32_ridge();
  json["fp64_ridge_flops_per_byte"] = peaks.fp64_ridge();
  return json;
}

void add_occupancy(const OccupancyChange& point, Json& json) {
  json["block"] = point.needs.threads;
  json["registers"] = point.needs.registers_per_thread;
  json["shared_bytes"] = point.needs.shared_bytes;
  json["blocks_per_sm"] = point.result.blocks_per_sm;
  json["warps_per_sm"] = point.result.warps_per_sm;
  json["occupancy"] = point.result.fraction;
  json["limited_by"] = Json::array();
  for (const Resource resource : point.result.limited_by) json["limited_by"].push_back(resource_name(resource));
}

Json occupancy_list(const std::vector<OccupancyChange>& points) {
  Json list = Json::array();
  for (const OccupancyChange& point : points) add_occupancy(point, list.emplace_back());
  return list;
}

}  // namespace

std::string devices_to_json(const std::vector<Gpu>& gpus, bool installed) {
  Json json;
  json["schema"] = kAnswerSchema;
  json["installed"] = installed;
  json["gpus"] = Json::array();
  for (const Gpu& gpu : gpus) {
    Json& entry = json["gpus"].emplace_back(parse_versioned_json(gpu_to_json(gpu), kGpuFileSchema));
    entry["peaks"] = peaks_json(peaks_of(gpu));
  }
  return json_text(json, 1) + "\n";
}

std::string occupancy_to_json(const Gpu& gpu, const BlockNeeds& needs) {
  Json json;
  json["schema"] = kAnswerSchema;
  json["gpu"]["name"] = gpu.name;
  add_occupancy({needs, occupancy(gpu, needs)}, json);
  json["improvements"] = occupancy_list(nearest_improvements(gpu, needs));
  json["by_block_size"] = occupancy_list(by_block_size(gpu, needs));
  return json_text(json, 1) + "\n";
}

}  // namespace warpwhy::gpu
