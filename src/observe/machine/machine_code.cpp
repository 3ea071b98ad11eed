// The simulator counts PTX segments, and ptxas moves, copies and predicates their code. So each machine block gets a
// home: the segment that runs as often as it does, or a whole number of times more often if it is unrolled.
#include "observe/machine/machine_code.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <span>

#include "observe/flow.h"
#include "observe/machine/listing.h"

namespace warpwhy::observe {
namespace {

/// ptxas adds these wherever it lacks a register, and gives them a neighbour's line.
bool only_moves(const binary::InstructionFields& fields) {
  const bool multiplies_zero = fields.sources[0] == binary::kZeroRegister;
  return fields.opcode.is_among({"MOV", "UMOV", "S2R", "S2UR", "LDC", "ULDC"}) ||
         (fields.opcode == "IMAD" && multiplies_zero);
}

/// How well a machine instruction marks one execution of its PTX: 2 for those that ptxas neither splits nor joins.
int marker_rank(const ListedOp& placed, const sim::Instruction& instruction) {
  const Unit unit = placed.op.unit;
  const auto if_on = [&](Unit wanted) { return unit == wanted ? 2 : 0; };
  switch (instruction.work) {
    case sim::Work::kLoad:
    case sim::Work::kStore:
    case sim::Work::kTexture: return placed.op.site >= 0 ? 2 : 0;
    case sim::Work::kAtomic: return placed.op.site >= 0 ? 1 : 0;
    case sim::Work::kFp32: return unit == Unit::kFp32 ? 2 : static_cast<int>(unit == Unit::kInteger);
    case sim::Work::kFp64: return if_on(Unit::kFp64);
    case sim::Work::kFp16: return if_on(Unit::kFp16);
    case sim::Work::kSpecialFunction:
    case sim::Work::kBitCount:
    case sim::Work::kFp64Divide:
    case sim::Work::kIntegerDivide: return if_on(Unit::kSpecial);
    case sim::Work::kFp32Divide: return unit == Unit::kSpecial && placed.fields.opcode != "FCHK" ? 2 : 0;
    case sim::Work::kWarpCollective: return if_on(Unit::kShuffle);
    case sim::Work::kTensor: return placed.op.tensor.is_async && placed.op.site >= 0 ? 2 : 0;
    case sim::Work::kCall: return placed.fields.opcode.is_call() ? 2 : 0;
    case sim::Work::kBarrier: return if_on(Unit::kBarrier);
    case sim::Work::kInteger:
    case sim::Work::kIntegerMultiply: {
      if (only_moves(placed.fields)) return 0;
      const std::optional<ptx::Type> type = instruction.syntax->source_type();
      return static_cast<int>(!instruction.syntax->modifiers.empty() && (!type || ptx::size_of(*type) != 8));
    }
    default: return 0;
  }
}

/// A short block that only compares, branches and joins lanes.
bool is_guard(const ListedBlock& block) {
  constexpr size_t kMostInstructions = 6;
  return block.ops.size() <= kMostInstructions && std::ranges::all_of(block.ops, [](const ListedOp& placed) {
           return placed.op.unit == Unit::kBranch || placed.op.unit == Unit::kNone ||
                  placed.fields.opcode.is_among({"ISETP", "PLOP3"}) ||
                  (only_moves(placed.fields) && placed.op.site < 0);
         });
}

/// The register that a segment's last two instructions compare and branch on, if that is what they do.
std::string_view tested_register(const sim::Program& program, const sim::Segment& segment) {
  if (segment.exit != sim::Exit::kBranch || segment.instruction_count < 2) return {};
  const ptx::Instruction& test = *program.instructions[segment.last_instruction() - 1].syntax;
  return test.opcode == "setp" && test.operands.size() > 1 ? test.operands[1].name : std::string_view();
}

/// In PTX a switch is mostly a chain of tests. ptxas makes one jump for `first` and for those behind it that have none.
std::vector<uint32_t> tests_of_table(const sim::Program& program, uint32_t first, const std::vector<bool>& has_jump) {
  const std::string_view index = tested_register(program, program.segments[first]);
  std::vector<uint32_t> tests{first};
  for (size_t at = 0; at < tests.size() && !index.empty(); ++at) {
    for (uint32_t next : successors_of(program, tests[at])) {
      if (program.segments[next].exit == sim::Exit::kJump && program.segments[next].instruction_count <= 1)
        next = program.segments[next].next;
      const sim::Segment& segment = program.segments[next];
      if (!has_jump[next] && segment.instruction_count == 2 && tested_register(program, segment) == index &&
          std::ranges::count(tests, next) == 0)
        tests.push_back(next);
    }
  }
  return tests;
}

template <class Key>
Key key_with_most(const std::map<Key, int>& votes) {
  return std::max_element(votes.begin(), votes.end(), [](auto a, auto b) { return a.second < b.second; })->first;
}

class Placer {
 public:
  Placer(const sim::Program& program, const std::vector<uint32_t>& meeting_points, std::vector<ListedBlock> blocks)
      : program_(program),
        blocks_(std::move(blocks)),
        loops_(find_loops(program)),
        segment_of_(program.instructions.size()),
        runs_with_(program.segments.size()) {
    code_.of_segment.resize(program.segments.size());
    code_.is_predicated.resize(program.segments.size());
    code_.merges.resize(program.sites.size());
    code_.has_vote.resize(program.instructions.size());
    code_.from_cubin = true;
    for (uint32_t index = 0; index < program.segments.size(); ++index) {
      const sim::Segment& segment = program.segments[index];
      std::fill_n(segment_of_.begin() + segment.first_instruction, segment.instruction_count, index);
    }
    find_predicated_branches(meeting_points);
    find_aggregated_atomics();
    find_retried_atomics();
  }

  MachineCode place() {
    std::map<uint32_t, std::map<int, std::vector<const ListedBlock*>>> by_home_and_loop;
    std::map<std::pair<int, int>, std::vector<const ListedBlock*>> by_both_loops;
    for (const ListedBlock& block : blocks_) {
      const uint32_t home = home_of(block);
      by_home_and_loop[home][block.loop].push_back(&block);
      if (block.slow_path_of < 0) by_both_loops[{block.loop, loops_.innermost[home]}].push_back(&block);
    }
    std::map<std::pair<int, int>, int> copies;
    for (const auto& [both, blocks] : by_both_loops) copies[both] = copies_in(blocks, both.second);
    for (const auto& [home, by_loop] : by_home_and_loop) {
      // What lies outside the deepest loops is a peeled trip or hoisted code, and runs far less often.
      int depth = 0;
      for (const auto& [loop, blocks] : by_loop) depth = std::max(depth, blocks.front()->loop_depth);
      std::vector<Translation>& translations = code_.of_segment[home];
      std::vector<const ListedBlock*> guards;
      for (const auto& [loop, blocks] : by_loop) {
        if (blocks.front()->loop_depth != depth) continue;
        translations.push_back(translate(blocks, std::max(1, copies[{loop, loops_.innermost[home]}])));
        translations.back().is_loop_free = loop < 0 && translations.back().copies > 1;
      }
      for (const auto& [loop, blocks] : by_loop) {
        if (blocks.front()->loop_depth != depth - 1) continue;
        add_last_trips(home, blocks, translations);
        std::ranges::copy_if(blocks, std::back_inserter(guards),
                             [](const ListedBlock* block) { return is_guard(*block); });
      }
      add_guards(home, guards, translations);
      std::stable_sort(translations.begin(), translations.end(),
                       [](const Translation& a, const Translation& b) { return a.copies > b.copies; });
      find_merges(home, translations.front());
    }
    share_out_tensor_work();
    return std::move(code_);
  }

 private:
  void find_retried_atomics() {
    for (const ListedBlock& block : blocks_) {
      if (block.retried_atomic >= 0) code_.merges[block.retried_atomic].is_retried = true;
    }
  }

  /// ptxas elects one lane with a vote, which several atomics may share, and has it add for the whole warp.
  void find_aggregated_atomics() {
    bool has_voted = false;
    for (const ListedBlock& block : blocks_) {
      for (const ListedOp& placed : block.ops) {
        const bool votes = placed.fields.opcode.is_among({"VOTE", "VOTEU"});
        has_voted = has_voted || votes;
        const bool is_elected = has_voted && placed.op.site >= 0 && placed.fields.is_conditional &&
                                !program_.instructions[placed.instruction].syntax->names_a_float();
        if (votes || is_elected) code_.has_vote[placed.instruction] = true;
        if (placed.op.site < 0) continue;
        code_.merges[placed.op.site].is_aggregated = code_.has_vote[placed.instruction];
        code_.merges[placed.op.site].returns_values = placed.fields.opcode == "ATOMS" && placed.op.signals != 0;
      }
    }
  }

  /// Returns, by segment, whether its branch is one in the machine code too.
  std::vector<bool> survey_jumps() {
    std::vector<bool> has_jump(program_.segments.size());
    for (const ListedBlock& block : blocks_) {
      for (const ListedOp& placed : block.ops) {
        const bool jumps = placed.fields.opcode.is_among({"BRA", "BRX", "EXIT"});
        if (jumps && placed.fields.is_conditional &&
            program_.instructions[placed.instruction].work == sim::Work::kBranch)
          has_jump[segment_of_[placed.instruction]] = true;
      }
    }
    for (const ListedBlock& block : blocks_) {
      if (block.ops.back().fields.opcode != "BRX") continue;
      const uint32_t first = segment_of_[block.ops.back().instruction];
      for (const uint32_t segment : tests_of_table(program_, first, has_jump)) code_.tables[segment] = first;
    }
    for (const auto& [segment, first] : code_.tables) has_jump[segment] = true;
    return has_jump;
  }

  /// The code behind a branch that left no machine instruction runs whenever the branch does, and so does
  /// the code after a barrier or a shuffle, which ends a segment but no machine block.
  void find_predicated_branches(const std::vector<uint32_t>& meeting_points) {
    const std::vector<bool> has_jump = survey_jumps();
    std::vector<std::vector<uint32_t>> predecessors(program_.segments.size());
    for (uint32_t segment = 0; segment < program_.segments.size(); ++segment) {
      for (const uint32_t successor : successors_of(program_, segment)) predecessors[successor].push_back(segment);
    }
    std::iota(runs_with_.begin(), runs_with_.end(), 0);
    for (uint32_t segment = 0; segment < program_.segments.size(); ++segment) {
      if (has_jump[segment] || program_.segments[segment].exit == sim::Exit::kSwitch) continue;
      const uint32_t after = meeting_points[segment];
      const std::vector<uint32_t> region = segments_between(program_, segment, after);
      const auto follows = [&](uint32_t later) {
        return later > segment && loops_.innermost[later] == loops_.innermost[segment];
      };
      if (!std::all_of(region.begin(), region.end(),
                       [&](uint32_t inside) { return follows(inside) && !has_jump[inside]; }))
        continue;
      code_.is_predicated[segment] = program_.segments[segment].exit == sim::Exit::kBranch;
      for (const uint32_t inside : region) runs_with_[inside] = runs_with_[segment];
      const auto runs_along = [&](uint32_t before) { return runs_with_[before] == runs_with_[segment]; };
      if (after != kNoSegment && follows(after) &&
          std::all_of(predecessors[after].begin(), predecessors[after].end(), runs_along)) {
        runs_with_[after] = runs_with_[segment];
      }
    }
  }

  uint32_t home_of(const PlacedOp& placed) const { return runs_with_[segment_of_[placed.instruction]]; }

  /// Instructions with side effects cannot have been moved far, and so outvote arithmetic.
  uint32_t home_of(const ListedBlock& block) const {
    constexpr int kFixedVotes = 50;
    std::map<uint32_t, int> votes;
    for (const ListedOp& placed : block.ops) {
      const bool is_fixed = placed.op.site >= 0 || placed.op.unit == Unit::kBarrier || placed.op.unit == Unit::kShuffle;
      const bool is_jump = placed.fields.opcode.is_branch() && placed.fields.is_conditional;
      const int loop = loops_.innermost[home_of(placed)];
      const int depth = loop < 0 ? 0 : loops_.loops[loop].depth;
      const int weight = is_fixed || is_jump ? kFixedVotes : 1;
      votes[home_of(placed)] += weight * (depth == block.loop_depth ? 4 * kFixedVotes : 1);
    }
    return key_with_most(votes);
  }

  int rank_in(const ListedBlock& block, const ListedOp& placed) const {
    // A loop that retries an atomic has several accesses for it, and one branch.
    if (block.retried_atomic >= 0) return placed.op.unit == Unit::kBranch ? 2 : 0;
    return marker_rank(placed, program_.instructions[placed.instruction]);
  }

  /// A read of 16 bytes of constants takes two machine instructions.
  double share_of_instruction(const ListedOp& placed) const {
    if (placed.op.site < 0 || placed.fields.opcode != "LDC") return 1;
    return program_.sites[placed.op.site].bytes() > sizeof(uint64_t) ? 0.5 : 1;
  }

  /// How many trips of a PTX loop the blocks hold together, going by how often they repeat its instructions.
  int copies_in(const std::vector<const ListedBlock*>& blocks, int loop) const {
    if (loop < 0 || program_.functions.front().module->is_debug) return 1;
    for (const int rank : {2, 1}) {
      std::map<uint32_t, double> repeats;
      for (const ListedBlock* block : blocks) {
        for (const ListedOp& placed : block->ops) {
          const bool is_own = loops_.innermost[home_of(placed)] == loop;
          if (is_own && rank_in(*block, placed) == rank) repeats[placed.instruction] += share_of_instruction(placed);
        }
      }
      std::map<int, int> votes;
      for (const auto& [instruction, share] : repeats) {
        const auto count = static_cast<int>(std::ceil(share));
        votes[count] += count;
      }
      if (!votes.empty()) return key_with_most(votes);
    }
    return 1;
  }

  /// After a loop that it has unrolled, ptxas makes the last trips in straight code: two at once, say, and then one.
  void add_last_trips(uint32_t home, const std::vector<const ListedBlock*>& blocks,
                      std::vector<Translation>& translations) const {
    const int loop = loops_.innermost[home];
    if (loop < 0 || translations.front().blocks.size() != 1) return;
    const auto sites_of = [](const auto& ops) {
      std::set<int> sites;
      for (const PlacedOp& placed : ops) sites.insert(placed.op.site);
      return sites;
    };
    const std::set<int> wanted = sites_of(translations.front().blocks.front().ops);
    const double most = std::ranges::max(translations, {}, &Translation::copies).copies;
    for (const ListedBlock* block : blocks) {
      const int copies = copies_in({block}, loop);
      // Code that was hoisted out of the loop has only some of its accesses.
      if (copies < most && wanted.size() > 1 && std::ranges::includes(sites_of(block->ops), wanted))
        translations.push_back(translate({block}, copies));
    }
  }

  /// Where ptxas has copied the code around a loop, each copy has its own translations and guards, and one stands for
  /// all.
  void add_guards(uint32_t home, const std::vector<const ListedBlock*>& guards,
                  const std::vector<Translation>& translations) {
    const int loop = loops_.innermost[home];
    if (loop < 0) return;
    const double most = std::ranges::max_element(translations, {}, &Translation::copies)->copies;
    const auto versions = static_cast<size_t>(std::ranges::count(translations, most, &Translation::copies));
    for (const ListedBlock* block : std::span(guards).first(guards.size() / versions))
      code_.guards[loop].push_back(translate({block}, 1).blocks.front());
  }

  static Translation translate(const std::vector<const ListedBlock*>& blocks, int copies) {
    Translation translation{.copies = static_cast<double>(copies)};
    for (const ListedBlock* block : blocks) {
      translation.blocks.push_back({{block->ops.begin(), block->ops.end()},
                                    block->retried_atomic,
                                    block->address,
                                    block->end_address,
                                    block->slow_path_of});
    }
    return translation;
  }

  /// A shared access that is wider than its PTX has taken in its neighbours, which are left with no instruction.
  void find_merges(uint32_t home, const Translation& translation) {
    std::map<int, int> ops_of_site;
    std::vector<int> widened;
    for (const MachineBlock& block : translation.blocks) {
      for (const PlacedOp& placed : block.ops) {
        if (placed.op.site < 0 || program_.sites[placed.op.site].space != ptx::StateSpace::kShared) continue;
        ++ops_of_site[placed.op.site];
        const sim::AccessSite& site = program_.sites[placed.op.site];
        if (site.kind == sim::AccessKind::kAtomic || placed.bytes <= site.bytes()) continue;
        code_.merges[placed.op.site].bytes = placed.bytes;
        widened.push_back(placed.op.site);
      }
    }
    for (const int wide : widened) {
      const sim::AccessSite& wide_site = program_.sites[wide];
      for (size_t index = 0; index < program_.sites.size(); ++index) {
        const sim::AccessSite& site = program_.sites[index];
        if (site.space != ptx::StateSpace::kShared || site.kind != wide_site.kind ||
            runs_with_[segment_of_[site.instruction]] != runs_with_[segment_of_[wide_site.instruction]]) {
          continue;
        }
        const auto ops = ops_of_site.find(static_cast<int>(index));
        const bool is_elsewhere =
            ops == ops_of_site.end() && has_machine_code(static_cast<int>(index)) && translation.copies == 1;
        if (is_elsewhere) continue;
        SiteMerge& merge = code_.merges[index];
        merge.requests = ops == ops_of_site.end() ? 0 : ops->second / translation.copies;
        merge.segment = segment_of_[site.instruction];
        merge.home = home;
      }
    }
  }

  bool has_machine_code(int site) {
    if (sites_with_code_.empty()) {
      sites_with_code_.resize(program_.sites.size());
      for (const ListedBlock& block : blocks_) {
        for (const ListedOp& placed : block.ops) {
          if (placed.op.site >= 0) sites_with_code_[placed.op.site] = true;
        }
      }
    }
    return sites_with_code_[site];
  }

  void share_out_tensor_work() {
    for (std::vector<Translation>& translations : code_.of_segment) {
      for (Translation& translation : translations) {
        std::map<uint32_t, std::vector<PlacedOp*>> parts;
        for (MachineBlock& block : translation.blocks) {
          for (PlacedOp& placed : block.ops) {
            if (placed.op.unit == Unit::kTensor && placed.op.passes > 0) parts[placed.instruction].push_back(&placed);
          }
        }
        for (const auto& [instruction, ops] : parts) {
          const double operations = translation.copies * sim::kLanes * program_.instructions[instruction].flops;
          for (PlacedOp* placed : ops) {
            placed->op.passes =
                static_cast<uint16_t>(operations / record::kOperationsInATensorPass / static_cast<double>(ops.size()));
          }
        }
      }
    }
  }

  const sim::Program& program_;
  std::vector<ListedBlock> blocks_;
  LoopNest loops_;
  std::vector<uint32_t> segment_of_, runs_with_;
  std::vector<bool> sites_with_code_;
  MachineCode code_;
};

/// ptxas turns a branch around about this many instructions or fewer into predicates.
bool looks_predicated(const sim::Program& program, uint32_t segment, uint32_t meeting_point) {
  constexpr uint32_t kMostInstructions = 7;
  uint32_t length = 0;
  for (const uint32_t inside : segments_between(program, segment, meeting_point)) {
    if (inside <= segment || program.segments[inside].exit == sim::Exit::kCall) return false;
    length += program.segments[inside].instruction_count;
  }
  return length <= kMostInstructions;
}

}  // namespace

MachineCode find_machine_code(const sim::Program& program, const std::vector<uint32_t>& meeting_points,
                              const binary::Cubin& cubin, const gpu::Gpu& gpu) {
  MachineCode code;
  if (std::optional<std::vector<ListedBlock>> blocks = list_machine_code(program, cubin)) {
    constexpr int kFirstWithTodaysSchedule = 70;
    if (gpu.capability() < kFirstWithTodaysSchedule) {
      for (ListedBlock& block : *blocks) reschedule_for_older_card(block, gpu.timing);
    }
    return Placer(program, meeting_points, std::move(*blocks)).place();
  }
  code.of_segment = guess_translations(program);
  code.merges.resize(program.sites.size());
  code.has_vote.resize(program.instructions.size());
  for (uint32_t segment = 0; segment < program.segments.size(); ++segment) {
    code.is_predicated.push_back(program.segments[segment].exit == sim::Exit::kBranch &&
                                 looks_predicated(program, segment, meeting_points[segment]));
  }
  return code;
}

}  // namespace warpwhy::observe
