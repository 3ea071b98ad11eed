// What `bench` found on a real GPU: plain data, and its JSON.
#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/gpu.h"

namespace warpwhy::gpu {

/// The groups are listed in the order in which they run.
inline constexpr std::array<std::string_view, 12> kBenchGroups = {"startup",    "allocation", "copies",  "launch",
                                                                  "arithmetic", "on-chip",    "memory",  "atomics",
                                                                  "control",    "mapped",     "managed", "tensor"};

struct Statistic {
  double median = 0;
  double spread = 0;  ///< The distance between the quartiles, as a fraction of the median.
  int samples = 0;
  double clock_mhz = 0;    ///< The SMs' clock meanwhile; 0 where it was not read.
  std::string throttling;  ///< What held that clock down, if anything did.
};

/// The median and spread of one or more samples.
Statistic summarise(std::vector<double> samples);

struct Figure {
  std::string table;
  std::string row;
  std::string column;  ///< Empty in a table that is a plain list.
  std::string unit;
  Statistic value;
  double peak = 0;  ///< The best value in theory; 0 where there is none.
};

struct MeasuredParameter {
  double value = 0;
  std::string method;
};

struct GroupResult {
  std::string name;
  std::vector<Figure> figures;
  std::map<std::string, MeasuredParameter> parameters;  ///< The keys are those of a GPU file.
  std::string failure;                                  ///< Why the group stopped early, if it did.
};

struct BenchResult {
  Gpu gpu;
  std::vector<GroupResult> groups;
  double seconds = 0;
};

std::string group_to_json(const GroupResult& group);
GroupResult group_from_json(std::string_view text);

std::string bench_to_json(const BenchResult& result);

/// Puts the group's parameters into `gpu`, and estimates again those that were derived from the old values.
void apply_measurements(const GroupResult& group, Gpu& gpu);

/// Takes from an earlier file of the same card the timing parameters that `gpu` has only estimated.
void keep_measurements(Gpu earlier, Gpu& gpu);

}  // namespace warpwhy::gpu
