// This arranges the machine code of a program by PTX segment, because the segments' counts tell how often it runs.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "binary/device_code.h"
#include "gpu/gpu.h"
#include "observe/counters/access_counter.h"
#include "record/trace.h"
#include "sim/program.h"

namespace warpwhy::observe {

using record::MachineBlock;
using record::PlacedOp;
using record::Translation;
using record::Unit;

struct MachineCode {
  std::vector<std::vector<record::Translation>> of_segment;  ///< The most unrolled comes first.
  std::map<int, std::vector<MachineBlock>> guards;           ///< By loop. See record::LoopShape.
  std::vector<bool> is_predicated;  ///< Whether ptxas replaced each segment's branch by predicates.
  std::vector<SiteMerge> merges;    ///< Each site has one.
  std::vector<bool> has_vote;       ///< Whether each PTX instruction got a vote, as an aggregated atomic does.
  /// For each segment whose branch ptxas has put in a jump table, the segment that jumps.
  std::map<uint32_t, uint32_t> tables;
  bool from_cubin = false;
};

/// Uses the cubin's line table. Where there is none, it guesses the machine code from the PTX.
MachineCode find_machine_code(const sim::Program& program, const std::vector<uint32_t>& meeting_points,
                              const binary::Cubin& cubin, const gpu::Gpu& gpu);

}  // namespace warpwhy::observe
