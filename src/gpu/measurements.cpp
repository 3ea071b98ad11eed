#include "gpu/measurements.h"

#include <algorithm>
#include <cmath>

#include "gpu/architecture.h"
#include "gpu/parameters.h"
#include "support/error.h"
#include "support/json.h"

namespace warpwhy::gpu {
namespace {

constexpr int kBenchSchema = 1;

double quantile(const std::vector<double>& sorted, double fraction) {
  const double place = fraction * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], place - std::floor(place));
}

Json null_if_zero(double number) { return number != 0 ? Json(number) : Json(); }

double number_or_zero(const Json& object, std::string_view key) {
  const Json* member = json_member(object, key);
  return member != nullptr ? json_number(*member) : 0;
}

Json figure_json(const Figure& figure) {
  Json json;
  json["table"] = figure.table;
  json["row"] = figure.row;
  json["column"] = figure.column;
  json["value"] = figure.value.median;
  json["unit"] = figure.unit;
  json["peak"] = null_if_zero(figure.peak);
  json["spread"] = figure.value.spread;
  json["samples"] = figure.value.samples;
  json["clock_mhz"] = null_if_zero(figure.value.clock_mhz);
  json["throttling"] = figure.value.throttling;
  return json;
}

Figure figure_from(const Json& json) {
  return {.table = json_string(json.at("table")),
          .row = json_string(json.at("row")),
          .column = json_string(json.at("column")),
          .unit = json_string(json.at("unit")),
          .value = {number_or_zero(json, "value"), number_or_zero(json, "spread"), json_int(json.at("samples")),
                    number_or_zero(json, "clock_mhz"), json_string(json.at("throttling"))},
          .peak = number_or_zero(json, "peak")};
}

Json group_json(const GroupResult& group) {
  Json json;
  json["name"] = group.name;
  json["failure"] = group.failure;
  json["figures"] = Json::array();
  for (const Figure& figure : group.figures) json["figures"].push_back(figure_json(figure));
  json["parameters"] = Json::object();
  for (const auto& [name, parameter] : group.parameters) {
    json["parameters"][name]["value"] = parameter.value;
    json["parameters"][name]["method"] = parameter.method;
  }
  return json;
}

/// More digits would be noise.
double to_four_digits(double number) { return std::stod(fmt::format("{:.4g}", number)); }

}  // namespace

Statistic summarise(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  const double median = quantile(samples, 0.5);
  const double between_quartiles = quantile(samples, 0.75) - quantile(samples, 0.25);
  return {median, median != 0 ? between_quartiles / median : 0, static_cast<int>(samples.size())};
}

std::string group_to_json(const GroupResult& group) {
  Json json = group_json(group);
  json["schema"] = kBenchSchema;
  return json_text(json);
}

GroupResult group_from_json(std::string_view text) {
  const Json json = parse_versioned_json(text, kBenchSchema);
  GroupResult group{.name = json_string(json.at("name")), .failure = json_string(json.at("failure"))};
  for (const Json& figure : json.at("figures")) group.figures.push_back(figure_from(figure));
  for (const auto& entry : json.at("parameters").items()) {
    group.parameters[entry.key()] = {number_or_zero(entry.value(), "value"), json_string(entry.value().at("method"))};
  }
  return group;
}

std::string bench_to_json(const BenchResult& result) {
  Json json;
  json["schema"] = kBenchSchema;
  json["gpu"] = parse_versioned_json(gpu_to_json(result.gpu), kGpuFileSchema);
  json["seconds"] = result.seconds;
  json["groups"] = Json::array();
  for (const GroupResult& group : result.groups) json["groups"].push_back(group_json(group));
  return json_text(json, 1) + "\n";
}

void apply_measurements(const GroupResult& group, Gpu& gpu) {
  for (const auto& [name, parameter] : group.parameters) {
    if (parameter.value <= 0) continue;  // The timer was too coarse for it.
    const double value = name.ends_with("_bytes") ? std::round(parameter.value) : to_four_digits(parameter.value);
    set_parameter(gpu, name, {value}, "measured by warpwhy bench: " + parameter.method);
    gpu.measured = true;
  }
  for (const std::string& name : gpu.estimated) gpu.sources.erase(name);
  fill_in(gpu);
}

void keep_measurements(Gpu earlier, Gpu& gpu) {
  if (earlier.name != gpu.name || earlier.sm_count != gpu.sm_count) return;
  for (const Parameter& parameter : parameters_of(earlier)) {
    const std::string name(parameter.name);
    // The errors were found with the values that are now being replaced.
    if (!parameter.is_timing || name.ends_with("_time_error")) continue;
    if (earlier.estimated.contains(name) || !gpu.estimated.contains(name)) continue;
    set_parameter(gpu, name, numbers_of(parameter), earlier.sources[name]);
  }
}

}  // namespace warpwhy::gpu
