#include "model/workload_builder.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "model/block_room.h"
#include "model/caches/request_weights.h"
#include "model/refills.h"
#include "model/traffic.h"
#include "model/warp_kinds.h"
#include "support/wording.h"

namespace warpwhy::model {
namespace {

using record::CodeNode;
using record::LoopShape;
using record::Translation;

void scale_traffic_above_dram(record::SiteTraffic& traffic, double factor) {
  for (double* total : {&traffic.requests, &traffic.passes, &traffic.ideal_passes, &traffic.sectors,
                        &traffic.ideal_sectors, &traffic.l2_sectors, &traffic.l2_requests}) {
    *total *= factor;
  }
}

void scale_to_grid(record::Workload& workload, uint64_t blocks) {
  const double factor = ratio(blocks, workload.blocks);
  for (CodeNode& node : workload.nodes) node.executions *= factor;
  for (record::SiteTraffic& traffic : workload.sites) {
    scale_traffic_above_dram(traffic, factor);
    for (double* total : {&traffic.dram_read_bytes, &traffic.dram_write_bytes, &traffic.dram_accesses,
                          &traffic.serial_ns, &traffic.retry_turns, &traffic.bulk_copies})
      *total *= factor;
  }
  workload.blocks = blocks;
  workload.is_sampled = true;
}

bool holds(const record::SegmentShape& segment, const record::SiteShape& site) {
  return site.instruction - segment.first_instruction < segment.instruction_count;
}

bool does_work(const record::KernelShape& kernel, uint32_t index) {
  const record::SegmentShape& segment = kernel.segments[index];
  const auto computes = [&](const record::PlacedOp& placed) {
    using enum record::Unit;
    if (placed.op.site >= 0 && kernel.sites[placed.op.site].kind == record::AccessKind::kAtomic)
      return placed.op.origin != record::Origin::kRetryableAtomic;
    return placed.op.unit == kFp32 || placed.op.unit == kFp64 || placed.op.unit == kFp16 || placed.op.unit == kTensor;
  };
  for (const Translation& translation : segment.translations) {
    for (const record::MachineBlock& block : translation.blocks) {
      if (std::ranges::any_of(block.ops, computes)) return true;
    }
  }
  return std::ranges::any_of(kernel.sites, [&](const record::SiteShape& site) {
    return site.kind == record::AccessKind::kStore && holds(segment, site);
  });
}

bool ends_in_jump_table(const record::SegmentShape& segment, uint32_t branch) {
  return !segment.translations.empty() &&
         std::ranges::any_of(segment.translations.front().blocks, [branch](const record::MachineBlock& block) {
           return block.ops.back().instruction == branch && block.ops.back().op.origin == record::Origin::kJumpTable;
         });
}

class WorkloadBuilder {
 public:
  WorkloadBuilder(const record::Trace& trace, const gpu::Gpu& gpu, const SampleReplay& sample, L2Change& l2)
      : launch_(trace.launch),
        kernel_(*trace.kernel),
        gpu_(gpu),
        stack_bytes_(sample.stack_bytes),
        workload_{.blocks = launch_.shape.blocks,
                  .warps_per_block = launch_.shape.warps_per_block,
                  .blocks_per_sm = launch_.shape.blocks_per_sm,
                  .lines = kernel_.lines,
                  .sites = site_traffic(trace, gpu, sample, l2),
                  .from_machine_code = kernel_.from_machine_code} {}

  record::Workload build() {
    // Called functions come first, each as a loop over its calls: only the order within a function matters much.
    const std::vector<uint32_t>& ends = kernel_.function_ends;
    for (size_t index = 1; index < ends.size(); ++index) add_loop(ends[index - 1], ends[index], false);
    add_segments(0, ends.front(), -1);
    if (kernel_.from_machine_code) {
      for (const record::AccessKind kind : {record::AccessKind::kLoad, record::AccessKind::kStore})
        drop_sites_without_code(kind);
      if (launch_.shape.stack_bytes == 0) drop_local_sites();
    }
    add_spill_sites();
    add_warp_kinds(
        kernel_, launch_, spinning_segments_, [this](const SegmentCounts& counts) { return node_counts(counts); },
        workload_);
    return std::move(workload_);
  }

 private:
  static constexpr size_t kEveryTranslation = SIZE_MAX;
  static constexpr double kMostMiscounted = 4;

  /// A node runs `weight` times for each execution of its segment that takes its translation.
  struct Source {
    uint32_t segment;
    double weight;
    size_t translation = kEveryTranslation;
  };
  struct Spills {
    double requests = 0, words = 0;
    int site = 0;
  };

  double executions(uint32_t segment) const { return static_cast<double>(launch_.segments[segment].warps); }

  CodeNode& add_node(Source source) {
    source.weight *= kept_shares_[source.segment];
    sources_.push_back(source);
    const uint32_t segment = source.segment;
    const double weight = source.weight * launch_share_of(source);
    const record::SegmentTrace& count = launch_.segments[segment];
    return workload_.nodes.emplace_back(CodeNode{.executions = weight * executions(segment),
                                                 .lanes = static_cast<double>(count.lanes) / executions(segment),
                                                 .divergent_lines = count.divergent_lines,
                                                 .share_if_converged = count.share_if_converged});
  }

  template <class Count>
  static double trips_of(const LoopShape& loop, const Count& count) {
    double entries = 0;
    for (const uint32_t entry : loop.entries) entries = std::max(entries, count(entry));
    return count(loop.head) / (entries > 0 ? entries : 1);
  }

  /// How often a loop polls in vain is an accident of the simulator, so only the trips that do work are all kept.
  void limit_spinning(const LoopShape& loop) {
    if (!loop.ends_by_polling) return;
    const double trips = trips_of(loop, [this](uint32_t segment) { return executions(segment); });
    double kept_trips = gpu_.timing.spin_loop_trips * executions(loop.head) / trips, working_trips = 0;
    for (uint32_t segment = loop.head; segment <= loop.last && !loop.is_spin_loop; ++segment) {
      if (does_work(kernel_, segment)) working_trips = std::max(working_trips, executions(segment));
    }
    kept_trips += working_trips;
    if (!loop.is_spin_loop && kept_trips >= executions(loop.head)) return;
    for (uint32_t segment = loop.head; segment <= loop.last; ++segment) {
      if (loop.is_spin_loop) {
        keep_share_of(segment, std::min(1.0, kept_trips / executions(loop.head)));
      } else if (executions(segment) > kept_trips) {
        keep_share_of(segment, kept_trips / executions(segment));
      }
    }
  }

  void keep_share_of(uint32_t segment, double share) {
    spinning_segments_.push_back(segment);
    kept_shares_[segment] *= share;
    for (size_t site = 0; site < kernel_.sites.size(); ++site) {
      if (holds(kernel_.segments[segment], kernel_.sites[site])) scale_traffic_above_dram(workload_.sites[site], share);
    }
  }

  void add_loop(uint32_t head, uint32_t end, bool is_ptx_loop) {
    if (executions(head) == 0) return;
    const size_t position = workload_.nodes.size();
    if (is_ptx_loop) limit_spinning(kernel_.loops[kernel_.segments[head].loop]);
    add_node({head, 1}).is_spin_loop = is_ptx_loop && kernel_.loops[kernel_.segments[head].loop].ends_by_polling;
    add_segments(head, end, is_ptx_loop ? kernel_.segments[head].loop : -1);
    workload_.nodes[position].end = static_cast<uint32_t>(workload_.nodes.size());
  }

  /// Adds those that lie before the loop's code, or those after its start.
  void add_guards(const LoopShape& loop, bool are_before) {
    if (loop.guards.empty() || loop.entries.empty() || executions(loop.head) == 0) return;
    uint32_t start = ~0U;
    for (uint32_t segment = loop.head; segment <= loop.last; ++segment) {
      for (const Translation& translation : kernel_.segments[segment].translations)
        start = std::min(start, translation.blocks.front().address);
    }
    const uint32_t entry = std::ranges::max(loop.entries, {}, [this](uint32_t segment) { return executions(segment); });
    if (executions(entry) == 0) return;
    for (const record::MachineBlock& guard : loop.guards) {
      if (are_before == (guard.address < start))
        add_block({entry, std::min(1.0, executions(loop.head) / executions(entry))}, guard);
    }
  }

  void add_segments(uint32_t first, uint32_t end, int within) {
    for (uint32_t segment = first; segment < end; ++segment) {
      const int loop = kernel_.segments[segment].loop;
      if (loop != within) {
        add_guards(kernel_.loops[loop], true);
        add_loop(segment, kernel_.loops[loop].last + 1, true);
        add_guards(kernel_.loops[loop], false);
        segment = kernel_.loops[loop].last;
      } else if (executions(segment) > 0 && !kernel_.segments[segment].translations.empty()) {
        add_translations(segment);
      }
    }
  }

  void add_translations(uint32_t segment) {
    const record::SegmentShape& shape = kernel_.segments[segment];
    for (size_t index = 0; index < (shape.loop >= 0 ? shape.translations.size() : 1); ++index) {
      const Translation& translation = shape.translations[index];
      if (index > 0 && translation.copies == shape.translations[index - 1].copies) continue;
      // Far more trips than copies mean that a loop of the machine code was overlooked.
      const double trips = translation.is_loop_free ? trips_of_whole_nest(segment) : translation.copies;
      const double copies = trips <= kMostMiscounted * translation.copies ? trips : translation.copies;
      for (const record::MachineBlock& block : translation.blocks) add_block({segment, 1 / copies, index}, block);
    }
  }

  double trips_of_whole_nest(uint32_t segment) const {
    const LoopShape* outermost = &kernel_.loops[kernel_.segments[segment].loop];
    for (const LoopShape& loop : kernel_.loops) {
      if (loop.head <= outermost->head && loop.last >= outermost->last) outermost = &loop;
    }
    return trips_of(*outermost, [this](uint32_t other) { return executions(other); }) * executions(segment) /
           executions(outermost->head);
  }

  /// The share of its segment's executions that take the source's translation. A loop makes as many of its trips as it
  /// can in the most unrolled one. `count` gives the executions of any segment, for one warp or for all.
  template <class Count>
  double share_of(const Source& source, const Count& count) const {
    const record::SegmentShape& shape = kernel_.segments[source.segment];
    if (source.translation == kEveryTranslation || shape.loop < 0 || shape.translations.size() == 1) return 1;
    const double trips = std::max(trips_of(kernel_.loops[shape.loop], count), 1.0);
    double left = trips, taken = 0;
    for (size_t index = 0; index <= source.translation; ++index) {
      const double copies = shape.translations[index].copies;
      left -= taken;
      taken = copies == shape.translations.back().copies ? left : std::floor(left / copies) * copies;
    }
    return taken / trips;
  }

  double launch_share_of(const Source& source) const {
    return share_of(source, [this](uint32_t segment) { return executions(segment); });
  }

  /// How often each node runs in a warp that runs each segment `count` times.
  std::vector<double> node_counts(const SegmentCounts& count) const {
    std::vector<double> counts;
    counts.reserve(sources_.size());
    for (const Source& source : sources_)
      counts.push_back(source.weight * share_of(source, count) * count(source.segment));
    return counts;
  }

  /// Under a predicate, fewer lanes make the copy than run its segment.
  double copying_lanes(const record::MachineBlock& block, uint32_t segment) const {
    uint64_t copies = launch_.segments[segment].lanes;
    for (const record::PlacedOp& placed : block.ops) {
      if (placed.op.unit != record::Unit::kBulkCopy) continue;
      const record::SiteTrace& site = launch_.sites[placed.op.site];
      copies = std::min(copies, site.bulk_copies > 0 ? site.bulk_copies : site.requests);
    }
    return ratio(copies, launch_.segments[segment].warps);
  }

  /// Returns the trips of a loop that ptxas has put around the block. Each try of an atomic is a request.
  double repeats_of(const record::MachineBlock& block, uint32_t segment) {
    if (block.ops.back().op.origin == record::Origin::kLaneLoop) return copying_lanes(block, segment);
    if (block.retried_atomic < 0 || launch_.sites[block.retried_atomic].requests == 0) return 1;
    const record::SiteTrace& counted = launch_.sites[block.retried_atomic];
    const double tries = ratio(counted.cost, counted.ideal);
    record::SiteTraffic& traffic = workload_.sites[block.retried_atomic];
    traffic.passes = traffic.requests = static_cast<double>(counted.requests) * tries;
    // Where the sample has none, lanes that all use one word are taken to share it with the other warps.
    const double lanes =
        counted.busiest_word_lanes == 0 && tries > gpu::kWarpSize - 1 ? tries : counted.busiest_word_lanes;
    // A turn is longer for a wide word, and where the failed tries of other blocks fill the pipeline.
    constexpr double kWideFactor = 1.4, kBlocksExponent = 0.3;
    traffic.retry_turns = static_cast<double>(counted.requests) * lanes *
                          (kernel_.sites[block.retried_atomic].bytes > 4 ? kWideFactor : 1) *
                          std::pow(static_cast<double>(launch_.shape.resident_blocks()), kBlocksExponent);
    return tries;
  }

  void add_block(Source source, const record::MachineBlock& block) {
    if (block.slow_path_of >= 0) {
      const auto taken = std::ranges::find(launch_.slow_paths, static_cast<uint32_t>(block.slow_path_of),
                                           &record::SlowPath::instruction);
      if (taken == launch_.slow_paths.end()) return;
      source.weight *= taken->share;
    }
    const size_t position = workload_.nodes.size();
    if (const double repeats = repeats_of(block, source.segment); repeats > 1) {
      source.weight *= repeats;
      add_node(source).end = static_cast<uint32_t>(position) + 2;
    }
    CodeNode& node = add_node(source);
    node.first_op = static_cast<uint32_t>(workload_.ops.size());
    node.op_count = static_cast<uint32_t>(block.ops.size());
    node.end = static_cast<uint32_t>(workload_.nodes.size());
    node.address = block.address;
    node.end_address = block.end_address;
    node.split_share = split_share_of(block.ops.back());
    for (const record::PlacedOp& placed : block.ops) {
      record::MachineOp& op = workload_.ops.emplace_back(placed.op);
      op.line = kernel_.line_of[placed.instruction];
      if (op.origin == record::Origin::kMatch) op.passes = matched_values(placed.instruction);
      if (op.tensor.is_async && op.site >= 0) join_operands(op.site);
      if (op.unit == record::Unit::kMemory && op.site >= 0) take_passes_of_idle_lanes(placed);
      if (!placed.is_spill()) continue;
      const Spills fresh{.site = static_cast<int>(workload_.sites.size() + spills_.size())};
      Spills& spills =
          spills_
              .try_emplace({op.line, placed.is_local_store ? record::AccessKind::kStore : record::AccessKind::kLoad},
                           fresh)
              .first->second;
      spills.requests += node.executions;
      spills.words += node.executions * std::ceil(placed.bytes / 4.0);
      op.site = spills.site;
    }
  }

  /// Nsight Compute counts no wavefront for the idle lanes of a wide access to shared memory, but they take its time.
  void take_passes_of_idle_lanes(const record::PlacedOp& placed) {
    record::SiteTraffic& site = workload_.sites[placed.op.site];
    if (site.space != record::Space::kShared || site.kind == record::AccessKind::kAtomic) return;
    const double fewest = site.requests * placed.bytes / (site.kind == record::AccessKind::kStore ? 4 : 8);
    const double idle = std::max(0.0, fewest - site.ideal_passes);
    site.passes += idle;
    site.ideal_passes += idle;
  }

  /// A test of a jump table's bounds is part of the same PTX, but the table makes the splits.
  double split_share_of(const record::PlacedOp& last) const {
    const uint32_t segment = segment_of_[last.instruction];
    const record::SegmentTrace& branch = launch_.segments[segment];
    if (branch.splits == 0) return 0;
    const bool splits = last.op.origin == record::Origin::kJumpTable ||
                        (last.op.passes == 0 && !ends_in_jump_table(kernel_.segments[segment], last.instruction));
    return splits ? ratio(branch.splits, branch.warps) : 0;
  }

  uint16_t matched_values(uint32_t instruction) const {
    const auto match = std::ranges::find(launch_.matches, instruction, &record::Match::instruction);
    return match == launch_.matches.end() ? 1 : static_cast<uint16_t>(std::lround(match->values));
  }

  /// A wgmma with A in shared memory has a second site, and one machine instruction makes the requests of both.
  void join_operands(size_t site) {
    if (site + 1 == kernel_.sites.size() || kernel_.sites[site + 1].instruction != kernel_.sites[site].instruction)
      return;
    using Traffic = record::SiteTraffic;
    for (const auto total : {&Traffic::requests, &Traffic::passes, &Traffic::ideal_passes}) {
      workload_.sites[site].*total += workload_.sites[site + 1].*total;
      workload_.sites[site + 1].*total = 0;
    }
  }

  /// ptxas joins and removes some accesses to global memory. A site with no instruction may also be only a fault of the
  /// line table, so no more requests go than the instructions of all sites fall short by.
  void drop_sites_without_code(record::AccessKind kind) {
    std::vector<double> executions(kernel_.sites.size());
    for (const CodeNode& node : workload_.nodes) {
      for (const record::MachineOp& op : ops_of(workload_, node)) {
        if (op.site >= 0 && op.site < std::ssize(executions)) executions[op.site] += node.executions;
      }
    }
    double surplus = 0, without_code = 0;
    std::vector<record::SiteTraffic*> dropped;
    for (size_t site = 0; site < executions.size(); ++site) {
      record::SiteTraffic& traffic = workload_.sites[site];
      if (traffic.space != record::Space::kGlobal || traffic.kind != kind || traffic.bulk_copies > 0) continue;
      surplus += traffic.requests - executions[site];
      // What it brings into L1, some other instruction must.
      if (executions[site] > 0 || (kind == record::AccessKind::kLoad && traffic.l2_sectors > 0)) continue;
      without_code += traffic.requests;
      dropped.push_back(&traffic);
    }
    if (without_code == 0 || surplus <= 0) return;
    for (record::SiteTraffic* traffic : dropped)
      scale_traffic_above_dram(*traffic, std::max(0.0, 1 - surplus / without_code));
  }

  /// ptxas keeps a small array in registers, even at indices that it does not know.
  void drop_local_sites() {
    for (record::SiteTraffic& traffic : workload_.sites) {
      if (traffic.space == record::Space::kLocal) scale_traffic_above_dram(traffic, 0);
    }
  }

  void add_spill_sites() {
    workload_.sites.resize(workload_.sites.size() + spills_.size());
    for (const auto& [key, spills] : spills_) {
      workload_.sites[spills.site] =
          spill_traffic(key.second, spills.requests, spills.words, stack_bytes_, launch_.shape, gpu_);
      workload_.sites[spills.site].line = key.first;
    }
  }

  const record::LaunchTrace& launch_;
  const record::KernelShape& kernel_;
  const gpu::Gpu& gpu_;
  double stack_bytes_;
  record::Workload workload_;
  /// A segment that polls keeps only a share of its executions.
  std::vector<double> kept_shares_ = std::vector<double>(kernel_.segments.size(), 1);
  std::vector<uint32_t> segment_of_ = segments_of_instructions(kernel_);
  std::vector<uint32_t> spinning_segments_;
  std::vector<Source> sources_;  ///< Each node has one.
  std::map<std::pair<uint32_t, record::AccessKind>, Spills> spills_;
};

}  // namespace

BuiltWorkload build_workload(const record::Trace& trace, const gpu::Gpu& gpu, const SampleReplay& sample) {
  BuiltWorkload built;
  built.workload = WorkloadBuilder(trace, gpu, sample, built.l2).build();
  refill_in_every_trip(built.workload);
  built.workload.host = trace.launch.host;
  built.workload.cluster_blocks = trace.launch.shape.cluster_blocks;
  const std::vector<record::SiteTraffic>& sites = built.workload.sites;
  built.spills.assign(sites.begin() + std::ssize(trace.kernel->sites), sites.end());
  const record::LaunchShape& shape = trace.launch.shape;
  built.workload.blocks_in_shared = blocks_in_shared(gpu, shape);
  if (shape.blocks < shape.grid_blocks) scale_to_grid(built.workload, shape.grid_blocks);
  return built;
}

}  // namespace warpwhy::model
