#include "model/memory_system.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpwhy::model {
namespace {

using record::AccessKind;
using record::Space;

/// Takes a turn in a queue, and returns how long it waited and was served.
double take_turn(double& free_at, double cycles, double now) {
  if (cycles == 0) return 0;
  free_at = std::max(free_at, now) + cycles;
  return free_at - now;
}

double mixed_share(const record::Workload& workload, const gpu::Timing& timing) {
  return std::min(1.0, written_share(workload) / timing.dram_mixed_write_share);
}

/// DRAM writes in batches, and a read that comes during one waits about twice as long. Some do even at a low load.
double queueing_of(const record::Workload& workload, const gpu::Timing& timing) {
  return timing.dram_queueing *
         std::lerp(timing.dram_read_queueing_factor, timing.dram_mixed_queueing_factor, mixed_share(workload, timing));
}

double spread_of(const record::Workload& workload, const gpu::Timing& timing) {
  constexpr double kMixedSpreadFactor = 1.5;
  return timing.dram_latency_spread * std::lerp(1.0, kMixedSpreadFactor, mixed_share(workload, timing));
}

/// Each bit of the result depends on every bit of `value`.
uint64_t hash_of(uint64_t value) {
  for (int round = 0; round < 3; ++round) value = ((value ^ (value >> 32)) + 1) * 0x9e37'79b9'7f4a'7c15;
  return value;
}

uint64_t draw_for(uint32_t who, uint32_t turn) { return hash_of(uint64_t{who} << 32 | turn); }

double as_fraction(uint64_t bits) { return static_cast<double>(bits >> 11) * 0x1p-53; }

std::array<double, 4> reach_starts(const std::vector<record::Reach>& reaches) {
  std::array<double, 4> starts{};
  for (const record::Reach reach : reaches)
    starts[static_cast<size_t>(reach) + 1] += 1 / static_cast<double>(reaches.size());
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

/// A read of constant memory is replayed for each further address, and waits for each further line that it misses.
double constant_latency(const record::SiteTraffic& traffic, const gpu::Timing& timing) {
  constexpr double kReplayShare = 0.58, kFurtherMissFactor = 1.4;
  const double replays = std::max(0.0, traffic.passes / std::max({traffic.requests, traffic.ideal_passes, 1.0}) - 1);
  return timing.constant_latency * (1 + kReplayShare * replays) +
         std::max(0.0, traffic.waits_for_l2 - 1) * kFurtherMissFactor * timing.constant_miss_latency;
}

double near_latency(const record::SiteTraffic& traffic, const gpu::Timing& timing) {
  switch (traffic.space) {
    case Space::kShared: return timing.shared_latency;
    case Space::kConstant: return constant_latency(traffic, timing);
    case Space::kTexture: return timing.texture_latency;
    default: return timing.l1_latency;
  }
}

/// A request is complete with its last sector, so a wide one waits a little longer for DRAM.
double width_factor(const record::SiteTraffic& traffic) {
  constexpr double kOneSector = 0.96, kEachDoubling = 0.03, kMostSectors = 8;
  const double sectors = traffic.l2_sectors / std::max(traffic.requests * traffic.waits_for_l2, 1.0);
  return kOneSector + kEachDoubling * std::log2(std::clamp(sectors, 1.0, kMostSectors));
}

}  // namespace

MemorySystem::MemorySystem(const record::Workload& workload, const std::vector<SiteCost>& costs, const gpu::Gpu& gpu,
                           bool is_alone)
    : timing_(gpu.timing),
      queueing_(queueing_of(workload, gpu.timing)),
      spread_(spread_of(workload, gpu.timing)),
      warps_per_block_(workload.warps_per_block),
      requests_(costs.size()),
      atomic_free_(costs.size()) {
  const std::vector<SiteOps> ops = site_ops(workload);
  // While this SM is served, so is every other.
  const double shared_cycles = gpu.clock_mhz / 1000 * (is_alone ? 1 : distribution_of(workload, gpu).busy_sms);
  // A site's time may include tries that the simulator never made. Those are not any one request's.
  const double longest_turns_ns = 2 * gpu::kWarpSize * timing_.float_atomic_same_address_ns;
  for (size_t index = 0; index < costs.size(); ++index) {
    const record::SiteTraffic& traffic = workload.sites[index];
    const SiteCost& cost = costs[index];
    if (ops[index].executions == 0) continue;
    const double each = 1 / ops[index].executions;
    const bool is_atomic = traffic.kind == AccessKind::kAtomic;
    requests_[index] = {
        .pipeline = cost.l1_cycles * each,
        .texture = cost.texture_cycles * each,
        .constant = cost.constant_cycles * each,
        .link = cost.link_cycles * each,
        .write_link = cost.write_link_cycles * each,
        .retry = cost.retry_cycles * each,
        .l2 = cost.l2_ns * shared_cycles * each,
        .atomic = std::min(cost.atomic_ns * each, longest_turns_ns) * shared_cycles,
        .dram = cost.dram_ns * shared_cycles * each,
        .collision = traffic.collision_ns * traffic.requests * shared_cycles * each,
        .near_latency = std::lerp(near_latency(traffic, timing_), timing_.remote_shared_latency, traffic.remote.share),
        .far_latency = is_atomic ? timing_.atomic_latency : timing_.l2_latency,
        .executed_share = traffic.requests * each,
        .waits_for_l2 = traffic.waits_for_l2,
        .waits_for_dram = traffic.waits_for_dram,
        .lines = traffic.awaited_lines,
        .dram_width = width_factor(traffic),
        .leaves_sm = traffic.l2_sectors > 0,
        .hot_spot = hot_spot_of(workload, index),
        .traffic = &traffic,
        .reach_starts = reach_starts(traffic.reaches),
        .bulk_copies = traffic.bulk_copies * each,
        .data_passes = std::max(traffic.requests, cost.l1_cycles * traffic.data_share) * each};
  }
}

/// The lower it is, the further the request goes. Ranking requests by their replayed reach makes those of a warp miss
/// together where they did in the replay, while the site's rates, which a what-if may change, still say how many miss.
double MemorySystem::quantile_of(const RequestCost& request, uint32_t warp, uint32_t turn, double chance) {
  const record::SiteTraffic& traffic = *request.traffic;
  if (traffic.reaches.empty()) return chance;
  const size_t at = (size_t{warp} * traffic.run_length + turn % traffic.run_length) % traffic.reaches.size();
  const auto reach = static_cast<size_t>(traffic.reaches[at]);
  return std::lerp(request.reach_starts[reach], request.reach_starts[reach + 1], chance);
}

/// A block's warps mostly read side by side at about the same time, and so meet the same queue in DRAM.
double MemorySystem::wait_quantile(int site, uint32_t warp, uint32_t turn) const {
  const uint64_t own = hash_of(draw_for(warp, turn) + site);
  const bool is_shared = as_fraction(hash_of(own + 1)) < timing_.dram_common_wait_share;
  return as_fraction(hash_of(is_shared ? draw_for(warp / warps_per_block_, turn) + site : own));
}

void MemorySystem::update_room() {
  accepts_any_at_ = pipeline_free_ - timing_.l1_queue_cycles;
  accepts_global_at_ = std::max(accepts_global_at_, accepts_any_at_);
}

double MemorySystem::access(int site, uint32_t warp, uint32_t turn, double now) {
  const RequestCost& request = requests_[site];
  const double near =
      std::max({take_turn(pipeline_free_, request.pipeline, now), take_turn(texture_free_, request.texture, now),
                take_turn(constant_free_, request.constant, now), 1.0}) -
      1;
  double latency = near + request.near_latency;
  if (request.retry > 0)
    latency = std::max(latency, take_turn(word_free_[{site, warp / warps_per_block_}], request.retry, now));
  // L1 works in order, and so all requests wait behind a store that finds the link full.
  if (take_turn(write_link_free_, request.write_link, now) > 0)
    pipeline_free_ = std::max(pipeline_free_, write_link_free_ - timing_.store_queue_cycles);
  if (request.traffic->space == Space::kConstant) {
    // The warps of a block mostly want a line together.
    const double chance = as_fraction(hash_of(draw_for(warp / warps_per_block_, turn) + site));
    if (chance < request.waits_for_l2)
      latency += chance < request.waits_for_dram ? timing_.constant_first_latency : timing_.constant_miss_latency;
  } else if (request.leaves_sm || request.waits_for_l2 > 0) {
    const double l2_queue = std::max({take_turn(link_free_, request.link, now), take_turn(l2_free_, request.l2, now),
                                      take_turn(atomic_free_[request.hot_spot], request.atomic, now)});
    take_turn(dram_free_, request.dram, now);
    recent_dram_work_ += request.dram;
    recent_collisions_ += request.collision;
    const uint32_t sharing = request.traffic->sharing_warps;
    warp -= warp % sharing;  // Those that want the same line fare alike.
    // A warp's loads from different arrays mostly miss in the same trips of a loop, unless they are scattered.
    const uint64_t draw = draw_for(warp, turn);
    const double chance = as_fraction(request.traffic->is_scattered ? hash_of(draw + site) : draw);
    const double quantile = quantile_of(request, warp, turn, chance) / request.executed_share;
    const double beyond_l1 = request.near_latency - timing_.l1_latency;
    if (quantile < request.waits_for_l2) latency = std::max(near, l2_queue) + beyond_l1 + request.far_latency;
    if (quantile < request.waits_for_dram) {
      latency = std::max(latency, near + beyond_l1 + dram_latency(request, wait_quantile(site, warp, turn), now));
    }
    if (sharing > 1 && quantile < request.waits_for_l2)
      latency = std::max(near + request.near_latency, join_miss(hash_of(draw + site), now + latency) - now);
    // A hot spot may take longer over one request than the whole queue holds.
    accepts_global_at_ =
        std::max({accepts_global_at_,
                  std::max({link_free_, l2_free_, dram_free_, atomic_free_[request.hot_spot] - request.atomic}) -
                      timing_.l2_queue_cycles});
  }
  update_room();
  return now + latency;
}

/// The first warp that asks for a line decides when it comes. One that has fallen behind may find it there.
double MemorySystem::join_miss(uint64_t key, double arrival) {
  return arrivals_.try_emplace(key, arrival).first->second;
}

double MemorySystem::copy_in_bulk(int site, uint32_t warp, uint32_t turn, double now) {
  const RequestCost& request = requests_[site];
  const double queue = std::max(
      {request.pipeline, take_turn(link_free_, request.link, now), take_turn(write_link_free_, request.write_link, now),
       take_turn(l2_free_, request.l2, now), take_turn(atomic_free_[request.hot_spot], request.atomic, now)});
  take_turn(dram_free_, request.dram, now);
  recent_dram_work_ += request.dram;
  const bool misses = as_fraction(draw_for(warp, turn)) < request.waits_for_dram;
  const double from_dram = misses ? dram_latency(request, wait_quantile(site, warp, turn), now) : 0;
  return now + timing_.bulk_copy_latency + std::max(queue + request.far_latency, from_dram);
}

/// The other SMs' requests come at random, so a request meets a queue even before DRAM is saturated. A request for
/// distant lines waits for the slowest. None gets on while L2 stands still for a store.
double MemorySystem::dram_latency(const RequestCost& request, double quantile, double now) {
  const double kept = std::exp(-std::max(now - recent_at_, 0.0) / timing_.dram_load_window_cycles);
  recent_dram_work_ *= kept;
  recent_collisions_ *= kept;
  const double open_share =
      1 - std::min(recent_collisions_ / timing_.dram_load_window_cycles, timing_.dram_highest_load_share);
  recent_at_ = std::max(recent_at_, now);
  const double load = std::min(recent_dram_work_ / timing_.dram_load_window_cycles, timing_.dram_highest_load_share);
  const double mean_wait = timing_.dram_latency * (spread_ + queueing_ * load / (1 - load));
  const double wait = mean_wait * (std::log(request.lines) - std::log(1 - quantile));
  return std::max((timing_.dram_latency * (request.dram_width - timing_.dram_latency_spread) + wait) / open_share,
                  dram_free_ - now + timing_.l2_latency);
}

double MemorySystem::pass_through(double cycles, double latency, double now) {
  const double served = now + take_turn(pipeline_free_, cycles, now);
  update_room();
  return served - 1 + latency;
}

double MemorySystem::pass_through_constant_unit(double cycles, double now) {
  return now + take_turn(constant_free_, cycles, now) - cycles;
}

double MemorySystem::queue_cycles(int site) const {
  const RequestCost& request = requests_[site];
  return std::max({request.pipeline, request.link, request.write_link, request.l2, request.atomic, request.dram});
}

double MemorySystem::drained_at() const {
  double last = std::max({pipeline_free_, link_free_, write_link_free_, l2_free_, dram_free_});
  for (const double free_at : atomic_free_) last = std::max(last, free_at);
  return last;
}

}  // namespace warpwhy::model
