// Estimates for a card that nobody has run `bench` on. Hopper's column follows our measurements. The others are round
// figures: rates as NVIDIA specifies them, and latencies as published microbenchmarks of each generation found them.
#include <algorithm>
#include <array>

#include "gpu/architecture.h"
#include "gpu/labelled_text.h"
#include "gpu/peaks.h"

namespace warpwhy::gpu {
namespace {

/// Picks one generation's column from a row.
class Column {
 public:
  explicit Column(Generation generation) : index_(static_cast<size_t>(generation)) {}
  double operator()(const std::array<double, kGenerationCount>& row) const { return row.at(index_); }

 private:
  size_t index_;
};

/// The ratios are those of the dense peaks in NVIDIA's white papers on each architecture.
void estimate_tensor_rates(const Gpu& gpu, const Architecture& architecture, Timing& t) {
  const int capability = architecture.capability;
  // A GeForce's tensor cores add into FP32 at half rate.
  const bool is_geforce = lower_case(gpu.name).find("geforce") != std::string::npos;
  t.tensor_half_sum_factor = is_geforce ? 2 : 1;
  t.tensor_flops = architecture.tensor_flops / t.tensor_half_sum_factor;
  t.tensor_tf32_factor = 0.5;
  t.tensor_int8_factor = 2 * t.tensor_half_sum_factor;
  // Where ptxas has to widen a type for mma, it runs at the rate of the wider one.
  t.tensor_fp8_factor = capability == 89 || capability >= 120 ? 2 : 1;
  t.tensor_int4_factor = (capability < 90 ? 2 : 1) * t.tensor_int8_factor;
  t.tensor_bit_factor = (capability <= 90 ? 8 : 1) * t.tensor_int8_factor;
  // Only the A100 and Hopper have more FP64 in their tensor cores than outside them.
  t.tensor_fp64_flops = (capability == 80 ? 4 : 2) * gpu.fp64_cores_per_sm;
  if (capability != 90) return;
  // These were measured on an H100. Its mma converts fp8 and 4-bit integers first.
  t.tensor_half_sum_factor = 1.041;
  t.tensor_fp8_factor = 0.5262;
  t.tensor_int4_factor = 0.08821;
  t.tensor_bit_factor = 16.16;
  t.tensor_fp64_flops = 246.7;
  t.wgmma_flops = architecture.tensor_flops;
  t.wgmma_latency = 53.63;
}

void estimate_rates(const Gpu& gpu, const Architecture& architecture, Timing& t) {
  const Column of(architecture.generation);
  const int capability = architecture.capability;
  t.dual_issue = capability >= 21 && capability < 70;
  t.fp32_rate = gpu.cores_per_sm;
  t.fp64_rate = gpu.fp64_cores_per_sm;
  t.fp16_rate = architecture.fp16_lanes;
  estimate_tensor_rates(gpu, architecture, t);
  // clang-format off
  //                           Tesla Fermi Kepler Maxwell Pascal Volta Turing Ampere  Ada Hopper Blackwell
  t.issue_cycles          = of({   4,    2,     1,      1,     1,    1,     1,     1,   1,     1,     1});
  t.integer_rate          = of({   8,   32,   160,    128,   128,   64,    64,    64,  64,    64,    64});
  t.integer_multiply_rate = of({   2,   16,    32,     40,    40,   64,    64,    64,  64,    64,    64});
  t.convert_rate          = of({   8,   16,    32,     32,    32,   16,    16,    16,  16,    16,    16});
  t.special_rate          = of({   2,    4,    32,     32,    32,   16,    16,    16,  16,    16,    16});
  t.shuffle_rate          = of({   8,   16,    32,     32,    32,   32,    16,    32,  32,    32,    32});
  t.load_store_rate       = of({   8,   16,    32,     32,    32,   32,    16,    32,  32,    32,    32});
  t.texture_rate          = of({   1,    2,    16,      8,     8,    8,     8,     8,   8,     8,     8});
  // clang-format on
  if (capability == 21) {  // Half as many cores again as 2.0, and twice its other units.
    t.integer_rate = 48;
    t.special_rate *= 2;
    t.texture_rate *= 2;
  } else if (capability == 60) {  // Half the SM of 6.1.
    for (double* rate : {&t.integer_rate, &t.integer_multiply_rate, &t.convert_rate, &t.special_rate,
                         &t.load_store_rate, &t.texture_rate}) {
      *rate /= 2;
    }
  }
  // In NVIDIA's table of throughputs this is the lower of the two, for every capability.
  t.convert64_rate = t.fp64_rate > 0 ? std::min(t.fp64_rate, t.convert_rate) : t.convert_rate;
}

void estimate_latencies(const Gpu& gpu, const Architecture& architecture, Timing& t) {
  const Column of(architecture.generation);
  // clang-format off
  //                        Tesla Fermi Kepler Maxwell Pascal Volta Turing Ampere  Ada Hopper Blackwell
  t.arithmetic_latency = of({  24,   18,     9,      6,     6,    4,     4,     4,   4,     4,     4});
  t.fp64_latency       = of({  48,   22,    10,      8,     8,    8,     8,     8,   8,     8,     8});
  t.convert_latency    = of({  24,   24,    18,     15,    14,   18,    18,    17,  17,    17,    17});
  t.special_latency    = of({  40,   40,    18,     15,    14,   18,    18,    17,  17,    17,    17});
  t.shuffle_latency    = of({  76,  100,    26,     28,    28,   24,    24,    26,  26,    26,    26});
  t.shared_latency     = of({  38,   50,    33,     24,    24,   20,    22,    23,  23,    23,    23});
  t.constant_latency   = of({  56,   46,    30,     26,    26,   28,    28,    28,  28,    28,    28});
  t.l1_latency         = of({ 440,   50,    35,     82,    82,   28,    32,    33,  34,    34,    34});
  t.texture_latency    = of({ 260,  230,   110,     92,    90,   80,    80,    94,  94,    94,    94});
  t.l2_latency         = of({ 440,  320,   200,    210,   220,  200,   200,   220, 280,   280,   350});
  t.dram_latency       = of({ 500,  600,   380,    400,   440,  420,   450,   500, 620,   680,   800});
  t.barrier_latency    = of({  36,   50,    40,     30,    30,   24,    22,    17,  17,    17,    17});
  t.branch_latency     = of({  40,   40,    24,     16,    16,   14,    14,    10,  10,    10,    10});
  t.atomic_latency     = of({ 700,  600,   260,    270,   280,  260,   260,   310, 390,   390,   480});
  // clang-format on
  // Where all schedulers share a few FP64 units, a warp queues for them.
  if (architecture.generation >= Generation::kMaxwell && gpu.fp64_cores_per_sm <= 4) t.fp64_latency = 48;
}

void estimate_memory(const Gpu& gpu, const Architecture& architecture, Timing& t) {
  const Generation generation = architecture.generation;
  const Column of(generation);
  t.l1_bytes = architecture.l1_kib * 1024.0;
  t.l1_shares_with_shared = generation >= Generation::kVolta;
  t.l1_caches_global_loads =
      generation == Generation::kFermi || architecture.capability == 60 || generation >= Generation::kVolta;
  // clang-format off
  //                             Tesla  Fermi Kepler Maxwell Pascal Volta Turing Ampere   Ada Hopper Blackwell
  t.texture_cache_bytes    = of({ 8192, 12288, 49152,      0,     0,    0,     0,     0,    0,     0,     0});
  t.dram_access_bytes      = of({   32,    32,    32,     32,    32,   64,    64,    64,   64,    64,    64});
  t.shared_bytes_per_cycle = of({   32,    64,   128,    128,   128,  128,    64,   128,  128,   128,   128});
  t.sm_l2_bytes_per_cycle  = of({   16,    16,    64,     32,    32,   64,    32,    64,   64,   124,    64});
  const double l2_to_dram  = of({  0.8,   1.5,   1.6,    1.9,   2.1,  2.5,   3.6,   2.8,  5.0,   2.5,   3.5});
  const double dram_share  = of({ 0.80,  0.84,  0.82,   0.85,  0.84, 0.93,  0.90,  0.93, 0.93,  0.95,  0.92});
  // clang-format on
  t.constant_cache_bytes = 2048;
  // The largest chips have an L2 in two halves, each of which keeps its own copy of what its SMs read.
  const bool is_split = generation >= Generation::kAmpere && gpu.memory_bus_bits >= 2048;
  t.l2_usable_bytes = static_cast<double>(gpu.l2_bytes) * (is_split ? 0.85 : 1);

  const double dram_peak = peaks_of(gpu).dram_gb_per_s;
  t.dram_read_gb_per_s = dram_share * dram_peak;
  t.dram_write_gb_per_s = t.dram_read_gb_per_s;
  t.dram_copy_gb_per_s = 0.95 * t.dram_read_gb_per_s;
  const double all_sms_gb_per_s = t.sm_l2_bytes_per_cycle * gpu.sm_count * gpu.clock_mhz / 1000;
  t.l2_read_gb_per_s = std::max(t.dram_read_gb_per_s, std::min(l2_to_dram * dram_peak, all_sms_gb_per_s));
  t.l2_write_gb_per_s = std::max(t.dram_write_gb_per_s, 0.5 * t.l2_read_gb_per_s);
}

void estimate_atomics_and_launches(const Gpu& gpu, const Architecture& architecture, Timing& t) {
  const Column of(architecture.generation);
  const double cycle_ns = 1000 / gpu.clock_mhz;
  // clang-format off
  //                                       Tesla Fermi Kepler Maxwell Pascal Volta Turing Ampere   Ada Hopper Blackwell
  t.atomic_same_address_ns = cycle_ns * of({ 400,   18,     1,      1,     1,  1.5,   1.5,   1.5,  1.5,   1.5,   1.5});
  t.atomic_same_line_ns    = cycle_ns * of({ 100,    4,   0.5,    0.5,   0.5, 0.44,  0.44,  0.44, 0.44,  0.44,  0.44});
  t.block_start_ns         = cycle_ns * of({  16,    8,     3,      2,     2,  1.5,   1.2,   1.2,  1.2,   1.2,   1.2});
  t.kernel_overhead_ns     =            of({4000, 2500,  2500,   2000,  2000, 2000,  2000,  2000, 2000,  2000,  2000});
  t.launch_gap_ns          =            of({7000, 4000,  4000,   4000,  3000, 3000,  3000,  3000, 3000,  3000,  3000});
  t.atomics_per_ns = t.l2_read_gb_per_s /  of({400, 200,    64,     64,    64,   64,    64,    93,   93,    93,    93});
  // clang-format on
}

/// A file that lacks a fitted constant gets the H100's, scaled to its card where that makes sense. gpus/h100.json
/// says what each was fitted to.
void estimate_fitted(const Gpu& gpu, Timing& t) {
  t.dram_latency_spread = 0.12;
  t.dram_queueing = 0.125;
  t.fence_latency = 4 * t.l2_latency;
  t.l2_interleave_bytes = 512;
  t.l2_requests_per_ns = 0.46 * gpu.sm_count * gpu.clock_mhz / 1000;
  t.partial_write_cost = 1.28;
  t.store_merge_lines = gpu.capability() >= 70 ? 5.5 : 0;  // Volta brought today's kind of L1.
  t.dram_scattered_gb_per_s = 0.68 * t.dram_read_gb_per_s;
  t.float_atomic_same_address_ns = 2.4 * t.atomic_same_address_ns;
  t.store_same_address_ns = 2.3 * 1000 / gpu.clock_mhz;
  t.block_turnaround_cycles = 260;
  t.bulk_copy_latency = 120;
  t.merged_copy_share = 0.7;
  t.wgmma_clock_share = 0.87;
  t.async_copy_pass_share = 0.8;
  t.cluster_sm_share = 0.91;
  t.cluster_barrier_latency = 220;
  t.cluster_fence_latency = 540;
  t.remote_shared_latency = 205;
  t.remote_sector_cycles = 1.9;
  t.remote_line_cycles = 3;
  t.remote_atomic_sector_cycles = 3.6;
  t.warp_start_cycles = 2;
  t.round_robin_warps = 8;
  t.register_queue_cycles = 1.5;
  t.wide_multiply_passes = 3;
  t.texture_sampling_passes = gpu.capability() >= 70 ? 2 : 1;
  t.texture_filter_bytes = 4;
  t.predicate_latency = 15;
  t.instruction_fetch_cycles = 2;
  t.l1_store_line_cycles = 2;
  t.l1_miss_line_cycles = 0.6;
  t.barrier_arrival_cycles = 2;
  t.barrier_block_passes = 4;
  t.split_latency = 1.3 * t.branch_latency;
  t.split_issue_cycles = 2 * t.issue_cycles;
  t.store_collision_ns = 0.2;
  t.store_queue_cycles = 24;
  t.l2_write_crowding_share = 0.85;
  t.sm_l2_write_bytes_per_cycle = std::min(t.sm_l2_bytes_per_cycle, 31.84);
  t.shared_retry_cycles = 43.9 * (t.shared_latency / 23);
  t.l1_first_miss_share = 0.85;
  t.l1_last_miss_factor = 1.5;
  t.register_write_cycles = 0.75;
  t.instruction_cache_bytes = 32768;
  t.fetch_issue_cycles = 1.75;
  t.l2_dirty_share = 0.42;
  t.l2_common_store_ns = 0.11 * (1980 / gpu.clock_mhz);
  t.dram_rewrite_factor = 1.5;
  t.load_return_cycles = 2;
  t.fetch_latency = 2.8;
  t.spin_loop_trips = 1;
  t.unsampled_miss_share = 0.12;
  t.l1_lines_per_pass = 4;
  t.l1_requests_per_turn = 2;
  t.l1_queue_cycles = 16;
  t.l2_queue_cycles = 500;
  t.partial_sector_bytes = 32;
  t.store_merge_cycles = 64;
  t.store_merge_exponent = 6;
  t.l2_least_write_sectors = 1.72;
  t.l2_first_miss_share = 0.62;
  t.l2_partial_kept_share = 0.08;
  t.l2_local_share = 0.45;
  t.l2_scattered_room_factor = 1.6;
  t.scattered_lines = 8;
  t.dram_page_bytes = 1024;
  t.dram_common_wait_share = 0.75;
  t.dram_load_window_cycles = 3000;
  t.dram_highest_load_share = 0.75;
  t.dram_read_queueing_factor = 0.8;
  t.dram_mixed_queueing_factor = 1.4;
  t.dram_mixed_write_share = 0.2;
}

void estimate_constant_caches(Timing& t) {
  t.constant_address_cycles = 2;
  t.constant_first_latency = 180;
  t.constant_miss_cycles = 3;
  t.constant_replay_cycles = 7;
  t.uniform_cache_lines = 4.3;
  t.uniform_miss_cycles = 115;
  t.match_value_latency = 11;
  t.jump_table_way_cycles = 6.1;
  t.jump_table_way_latency = 55;
  t.constant_miss_latency = 55;
}

/// These depend more on the host and its driver than on the card. The bus is that of the card's day.
void estimate_host(const Architecture& architecture, Timing& t) {
  const Column of(architecture.generation);
  t.driver_start_ns = 150e6;
  t.context_ns = 120e6;
  t.module_load_ns = 100e3;
  t.malloc_ns = 3e3;
  t.malloc_ns_per_mib = 120;
  t.free_ns = 3e3;
  t.free_ns_per_mib = 300;
  t.page_mapping_ns = 60e3;
  t.pool_malloc_ns = 1e3;
  t.pinned_malloc_ns = 5e3;
  t.pinned_malloc_ns_per_mib = 300e3;
  t.copy_latency_ns = 8e3;
  t.pinned_to_device_gb_per_s = of({5.5, 6, 10, 12, 12, 12, 12, 25, 25, 50, 50});
  t.pinned_to_host_gb_per_s = t.pinned_to_device_gb_per_s;
  t.pageable_to_device_gb_per_s = std::min(0.55 * t.pinned_to_device_gb_per_s, 10.0);
  t.pageable_to_host_gb_per_s = t.pageable_to_device_gb_per_s;
}

/// These are the H100's, scaled to the bus. What the driver does for each fault is taken to be the same on all cards.
void estimate_host_memory(Timing& t) {
  const double bus = t.pinned_to_device_gb_per_s, scale = bus / 50;
  t.mapped_read_gb_per_s = 51 * scale;
  t.mapped_write_gb_per_s = 53 * scale;
  t.mapped_read_request_ns = 1.65 / scale;
  t.mapped_write_request_ns = 1.8 / scale;
  t.mapped_atomic_ns = 3.4 / scale;
  t.mapped_latency_ns = 1400;
  t.mapped_duplex_share = 0.3;
  t.page_fault_ns = 45e3;
  t.batched_fault_ns = 10e3;
  t.fault_to_device_gb_per_s = std::min(0.45 * bus, 8.0);
  t.batched_fault_gb_per_s = std::min(0.7 * bus, 16.0);
  t.first_touch_gb_per_s = 11;
  t.fault_mapping_gb_per_s = 2.6;
  t.read_mostly_write_gb_per_s = 0.32;
  t.host_fault_ns = 32e3;
  t.fault_to_host_gb_per_s = std::min(0.45 * bus, 5.0);
  t.prefetch_latency_ns = 120e3;
  t.prefetch_to_device_gb_per_s = std::min(0.9 * bus, 36.0);
  t.prefetch_to_host_gb_per_s = std::min(0.9 * bus, 8.5);
  t.thrashing_window_ns = 1e6;
  t.thrashing_round_trips = 5;
  t.thrashing_pin_ns = 300e6;
}

}  // namespace

Timing typical_timing(const Gpu& gpu) {
  const Architecture& architecture = architecture_of(gpu.capability());
  Timing timing;
  estimate_rates(gpu, architecture, timing);
  estimate_latencies(gpu, architecture, timing);
  estimate_memory(gpu, architecture, timing);
  estimate_atomics_and_launches(gpu, architecture, timing);
  estimate_constant_caches(timing);
  estimate_fitted(gpu, timing);
  estimate_host(architecture, timing);
  estimate_host_memory(timing);
  return timing;
}

}  // namespace warpwhy::gpu
