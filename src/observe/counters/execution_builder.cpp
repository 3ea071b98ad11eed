#include "observe/counters/execution_builder.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "observe/counters/steady_work.h"
#include "observe/flow.h"
#include "observe/names.h"

namespace warpwhy::observe {
namespace {

using record::Counters;

uint64_t* flop_counter(Counters& counters, sim::Work work) {
  switch (work) {
    case sim::Work::kFp16:
    case sim::Work::kTensor: return &counters.fp16_operations;
    case sim::Work::kFp64:
    case sim::Work::kFp64Divide: return &counters.fp64_operations;
    default: return &counters.fp32_operations;
  }
}

/// Null for the kinds that have no counter of their own.
uint64_t* instruction_counter(Counters& counters, sim::Work work) {
  using sim::Work;
  if (work == Work::kMove) return &counters.move_instructions;
  if (work >= Work::kInteger && work <= Work::kBitCount) return &counters.integer_instructions;
  if (work >= Work::kFp16 && work <= Work::kTensor) return &counters.float_instructions;
  if (work >= Work::kLoad && work <= Work::kTexture) return &counters.memory_instructions;
  return work == Work::kBranch || work == Work::kCall ? &counters.control_instructions : nullptr;
}

void add_access(Counters& counters, sim::Space space, sim::AccessKind kind, const AccessTally& tally) {
  const bool is_load = kind == sim::AccessKind::kLoad;
  if (kind == sim::AccessKind::kAtomic) {
    (space == sim::Space::kShared ? counters.shared_atomic_requests : counters.global_atomic_requests) +=
        tally.requests;
    counters.atomic_operations += tally.lanes;
    if (space != sim::Space::kShared) return;
  }
  switch (space) {
    case sim::Space::kGlobal:
      (is_load ? counters.global_load_requests : counters.global_store_requests) += tally.requests;
      (is_load ? counters.global_load_sectors : counters.global_store_sectors) += tally.cost;
      (is_load ? counters.global_load_sectors_ideal : counters.global_store_sectors_ideal) += tally.ideal;
      break;
    case sim::Space::kShared:
      counters.shared_requests += tally.requests;
      counters.shared_wavefronts += tally.cost;
      counters.shared_wavefronts_ideal += tally.ideal;
      break;
    case sim::Space::kLocal:
      (is_load ? counters.local_load_requests : counters.local_store_requests) += tally.requests;
      (is_load ? counters.local_load_sectors : counters.local_store_sectors) += tally.cost;
      break;
    case sim::Space::kConstant: counters.constant_requests += tally.requests; break;
    case sim::Space::kTexture: counters.texture_requests += tally.requests; break;
  }
}

class ExecutionBuilder {
 public:
  ExecutionBuilder(const PreparedKernel& kernel, const sim::ExecutionCounts& counts)
      : kernel_(kernel), program_(*kernel.program), counts_(counts), lines_(kernel.sources.lines().size()) {}

  record::Execution build(const AccessTallies& accesses) {
    count_instructions();
    count_accesses(accesses);
    describe_branches();
    execution_.steady_work = count_steady_work(kernel_, counts_, accesses);
    for (size_t line = 0; line < lines_.size(); ++line) {
      if (lines_[line].warp_instructions == 0) continue;
      execution_.lines.push_back({kernel_.sources.lines()[line], lines_[line]});
      execution_.totals += lines_[line];
    }
    for (const auto& [key, instructions] : inlined_) {
      const SourceMap& sources = kernel_.sources;
      execution_.inlined_calls.push_back({sources.lines()[key.first], sources.calls()[key.second], instructions});
    }
    return std::move(execution_);
  }

 private:
  Counters& line_of(uint32_t instruction) { return lines_[kernel_.sources.line_of(instruction)]; }

  void count_instructions() {
    for (size_t index = 0; index < program_.segments.size(); ++index) {
      const sim::Segment& segment = program_.segments[index];
      const sim::SegmentCount& count = counts_.segments[index];
      if (count.warps == 0) continue;
      for (uint32_t at = segment.first_instruction; at < segment.first_instruction + segment.instruction_count; ++at) {
        const sim::Instruction& instruction = program_.instructions[at];
        Counters& line = line_of(at);
        line.warp_instructions += count.warps;
        line.thread_instructions += count.lanes;
        if (const uint32_t call = kernel_.sources.call_of(at); call != 0)
          inlined_[{kernel_.sources.line_of(at), call}] += count.warps;
        *flop_counter(line, instruction.work) += count.lanes * instruction.flops;
        if (instruction.work == sim::Work::kTensor) line.tensor_operations += count.lanes * instruction.flops;
        if (uint64_t* kind = instruction_counter(line, instruction.work)) *kind += count.warps;
        if (instruction.work == sim::Work::kBarrier) line.barriers += count.warps;
      }
      if (segment.exit != sim::Exit::kBranch && segment.exit != sim::Exit::kSwitch) continue;
      Counters& line = line_of(segment.last_instruction());
      if (segment.exit == sim::Exit::kBranch) line.predicated_off_threads += count.lanes - count.taken_lanes;
      if (segment.is_guard) continue;
      line.branch_executions += count.warps;
      line.divergent_branches += count.divergent;
    }
    for (size_t guard = 0; guard < program_.guards.size(); ++guard) {
      const sim::Instruction& instruction = program_.instructions[program_.guards[guard]];
      Counters& line = line_of(program_.guards[guard]);
      line.predicated_off_threads += counts_.guarded_off_lanes[guard];
      *flop_counter(line, instruction.work) -= counts_.guarded_off_lanes[guard] * instruction.flops;
    }
  }

  void count_accesses(const AccessTallies& accesses) {
    struct Group {
      uint32_t instruction;
      AccessTally tally;
      bool is_fragment = false;
    };
    std::map<std::tuple<uint32_t, sim::Space, sim::AccessKind, uint32_t>, Group> groups;
    for (size_t index = 0; index < accesses.size(); ++index) {
      const sim::AccessSite& site = program_.sites[index];
      for (size_t at = 0; at < kSpaces; ++at) {
        const AccessTally& tally = accesses[index][at];
        // An mbarrier lies in shared memory, but a unit of its own serves it, and not the banks.
        if (tally.requests == 0 || site.is_mbarrier) continue;
        const auto space = static_cast<sim::Space>(at);
        add_access(line_of(site.instruction), space, site.kind, tally);
        if (site.kind == sim::AccessKind::kAtomic) note_if_float_sum(site.instruction);
        Group& group = groups[{kernel_.sources.line_of(site.instruction), space, site.kind, site.bytes()}];
        if (tally.example_waste > group.tally.example_waste) group.instruction = site.instruction;
        group.tally.add(tally);
        group.is_fragment = site.is_warp_wide;
      }
    }
    for (auto& [key, group] : groups) {
      const auto [line, space, kind, bytes] = key;
      record::Access& access =
          execution_.accesses.emplace_back(record::Access{.source = kernel_.sources.source_of(group.instruction),
                                                          .space = static_cast<record::Space>(space),
                                                          .kind = static_cast<record::AccessKind>(kind),
                                                          .bytes_per_lane = static_cast<int>(bytes),
                                                          .requests = group.tally.requests,
                                                          .lanes = group.tally.lanes,
                                                          .cost = group.tally.cost,
                                                          .ideal = group.tally.ideal,
                                                          .example_addresses = std::move(group.tally.example_addresses),
                                                          .example_mask = group.tally.example_mask,
                                                          .is_fragment = group.is_fragment});
      shift_example(access);
    }
  }

  void note_if_float_sum(uint32_t instruction) {
    const ptx::Instruction& syntax = *program_.instructions[instruction].syntax;
    const record::SourceLine& line = kernel_.sources.lines()[kernel_.sources.line_of(instruction)];
    std::vector<record::SourceLine>& lines = execution_.float_atomics;
    if (syntax.has("add") && syntax.names_a_float() && std::find(lines.begin(), lines.end(), line) == lines.end()) {
      lines.push_back(line);
    }
  }

  /// A shared example counts from its array's start. A global one keeps only its place in a page, so that launches
  /// which do the same to other memory are equal.
  void shift_example(record::Access& access) const {
    constexpr uint64_t kPageBytes = 4096;
    const uint64_t lowest = *std::min_element(access.example_addresses.begin(), access.example_addresses.end());
    uint64_t origin = lowest / kPageBytes * kPageBytes;
    if (access.space == record::Space::kShared) {
      origin = 0;
      for (const sim::SharedVariable& variable : program_.shared_variables) {
        if (variable.offset > lowest) break;
        origin = variable.offset / kLineBytes * kLineBytes;
        access.variable = variable_name(variable.name);
      }
    }
    for (uint64_t& address : access.example_addresses) address -= origin;
  }

  void describe_branches() {
    std::map<uint32_t, std::vector<uint32_t>> branches_of_line;
    for (uint32_t segment = 0; segment < program_.segments.size(); ++segment) {
      if (counts_.segments[segment].divergent == 0 || program_.segments[segment].is_guard) continue;
      branches_of_line[kernel_.sources.line_of(program_.segments[segment].last_instruction())].push_back(segment);
    }
    for (const auto& [line, segments] : branches_of_line) execution_.branches.push_back(describe_branch(segments));
  }

  record::Branch describe_branch(const std::vector<uint32_t>& segments) const {
    record::Branch branch{.source = kernel_.sources.source_of(program_.segments[segments[0]].last_instruction()),
                          .predicated = true};
    std::set<uint32_t> region;
    for (const uint32_t segment : segments) {
      branch.executions += counts_.segments[segment].warps;
      branch.divergent += counts_.segments[segment].divergent;
      branch.predicated = branch.predicated && kernel_.machine_code.is_predicated[segment];
      for (const uint32_t inside : segments_between(program_, segment, kernel_.meeting_points[segment])) {
        region.insert(inside);
      }
      branch.is_loop = branch.is_loop || can_leave_its_loop(program_, kernel_.loops, segment);
    }
    for (const uint32_t inside : region) {
      branch.region_warp_instructions += counts_.segments[inside].warps * program_.segments[inside].instruction_count;
      branch.region_thread_instructions += counts_.segments[inside].lanes * program_.segments[inside].instruction_count;
    }
    return branch;
  }

  const PreparedKernel& kernel_;
  const sim::Program& program_;
  const sim::ExecutionCounts& counts_;
  std::vector<Counters> lines_;
  std::map<std::pair<uint32_t, uint32_t>, uint64_t> inlined_;  ///< Warp instructions, by line and call.
  record::Execution execution_;
};

}  // namespace

record::Execution build_execution(const PreparedKernel& kernel, const sim::ExecutionCounts& counts,
                                  const AccessTallies& accesses) {
  return ExecutionBuilder(kernel, counts).build(accesses);
}

void count_spills(const PreparedKernel& kernel, const std::vector<record::SiteTraffic>& spills,
                  record::Execution& execution) {
  for (const record::SiteTraffic& spill : spills) {
    const auto kind = static_cast<sim::AccessKind>(spill.kind);
    const AccessTally tally{.requests = static_cast<uint64_t>(std::llround(spill.requests)),
                            .cost = static_cast<uint64_t>(std::llround(spill.sectors))};
    add_access(execution.totals, sim::Space::kLocal, kind, tally);
    for (record::LineCounters& line : execution.lines) {
      if (line.source == kernel.sources.lines()[spill.line]) add_access(line.counters, sim::Space::kLocal, kind, tally);
    }
  }
}

}  // namespace warpwhy::observe
