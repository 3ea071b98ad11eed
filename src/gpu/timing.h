#pragma once

#include <cstdint>

namespace warpwhy::gpu {

/// A fault on managed memory moves at least a page, and brings nothing from beyond its aligned block.
inline constexpr uint64_t kManagedPageBytes = 64 << 10, kManagedBlockBytes = 2 << 20;

/// How fast a GPU is. A cycle is one of an SM, and a GB is 10^9 bytes.
/// A new member needs a row in parameters.cpp and a value in typical_timing.cpp.
struct Timing {
  double issue_cycles = 0;  ///< The time between two instructions of one scheduler.
  bool dual_issue = false;  ///< A scheduler can issue two independent instructions of one warp together.

  // Lanes that one SM finishes in a cycle. A rate is zero if it lacks the unit.
  double fp32_rate = 0;
  double fp64_rate = 0;
  double fp16_rate = 0;     ///< Each lane computes a half2.
  double integer_rate = 0;  ///< Add, logic, compare and select.
  double integer_multiply_rate = 0;
  double convert_rate = 0;
  double convert64_rate = 0;  ///< To or from a 64-bit type.
  double special_rate = 0;
  double shuffle_rate = 0;
  double load_store_rate = 0;
  double texture_rate = 0;
  double texture_sampling_passes = 0;  ///< A fetch at coordinates takes this many times as long as one at an index.
  double texture_filter_bytes = 0;     ///< A linear filter takes one such fetch for so many bytes of a texel.
  double tensor_flops = 0;             ///< Dense f16 operations, not lanes.
  // The rates of mma for other types, as multiples of `tensor_flops`.
  double tensor_half_sum_factor = 0;  ///< For f16 that is added into f16.
  double tensor_tf32_factor = 0;
  double tensor_fp8_factor = 0;
  double tensor_int8_factor = 0;
  double tensor_int4_factor = 0;
  double tensor_bit_factor = 0;
  double tensor_fp64_flops = 0;
  double wgmma_flops = 0;    ///< For f16. Every type takes as long over the same bytes.
  double wgmma_latency = 0;  ///< The cycles from the end of a product until a wait for it returns.

  // Hopper's bulk copies and clusters.
  double bulk_copy_latency = 0;  ///< What a bulk copy takes beyond a load of the same place.
  double merged_copy_share = 0;  ///< L2 is spared this share of an asynchronous load that neighbouring blocks make too.
  double async_copy_pass_share = 0;  ///< What cp.async takes of the passes that a store of its bytes would.
  double wgmma_clock_share = 0;      ///< The clock falls to this in a kernel with wgmma.
  double cluster_sm_share = 0;  ///< The SMs come in groups of uneven sizes, so clusters of over two use only these.
  double cluster_barrier_latency = 0;
  double cluster_fence_latency = 0;  ///< What an arrival there adds, unless it is relaxed.
  double remote_shared_latency = 0;  ///< This is for another block's shared memory, as are the next three.
  double remote_sector_cycles = 0, remote_line_cycles = 0, remote_atomic_sector_cycles = 0;

  // Cycles until a dependent instruction can issue.
  double arithmetic_latency = 0;
  double fp64_latency = 0;
  double convert_latency = 0;
  double special_latency = 0;
  double shuffle_latency = 0;
  double shared_latency = 0;
  double constant_latency = 0;
  double constant_miss_latency = 0;  ///< What a miss of the constant cache adds.
  double uniform_miss_cycles = 0;    ///< A read of constants at a uniform index, once warps evict each other's lines.
  double load_return_cycles = 0;  ///< What each further pass of a load adds, and takes of its scheduler's return path.
  double fetch_latency = 0;       ///< This is for any instruction of a loop that outgrows the instruction cache.
  double l1_latency = 0;
  double texture_latency = 0;  ///< This is for a fetch that hits.
  double l2_latency = 0;
  double dram_latency = 0;
  double dram_latency_spread = 0;  ///< The share of it that varies from request to request.
  double dram_queueing = 0;        ///< The mean wait behind other requests at half load, as a share of it.
  double barrier_latency = 0;
  double branch_latency = 0;          ///< This is for a branch that is taken.
  double split_latency = 0;           ///< What a branch adds if it sends the lanes different ways.
  double match_value_latency = 0;     ///< `__match_any_sync` takes this much longer for each further value.
  double jump_table_way_cycles = 0;   ///< An SM needs this long for each way that a switch sends a warp.
  double barrier_arrival_cycles = 0;  ///< An SM counts one warp's arrival at a barrier in this time.
  double atomic_latency = 0;          ///< This is for a global atomic whose result is used.
  double fence_latency = 0;           ///< This is for a device-wide fence after a store.

  double l1_bytes = 0;  ///< One SM's L1 includes its shared memory if `l1_shares_with_shared`.
  bool l1_shares_with_shared = false;
  bool l1_caches_global_loads = false;
  double texture_cache_bytes = 0;  ///< This is zero where textures use L1.
  double constant_cache_bytes = 0;
  double l2_usable_bytes = 0;          ///< The working set, read by all SMs, at which half of the hits are lost.
  double dram_access_bytes = 0;        ///< What one missed sector fetches.
  double constant_address_cycles = 0;  ///< Each different address in a constant read takes this long.
  double l2_interleave_bytes = 0;      ///< This much memory lies together in one slice of L2.

  double shared_bytes_per_cycle = 0;  ///< The bandwidth of one SM's shared memory.
  double sm_l2_bytes_per_cycle = 0;   ///< What one SM alone reads from L2.
  double sm_l2_write_bytes_per_cycle = 0;
  double l2_read_gb_per_s = 0;
  double l2_write_gb_per_s = 0;
  double l2_requests_per_ns = 0;  ///< Reads of one sector each, from all SMs.
  double partial_write_cost = 0;  ///< The cost of a partly written line, relative to a whole one.
  /// Half of the stores that touch this many lines merge with the one just before. With 0, none merge.
  double store_merge_lines = 0;
  double dram_read_gb_per_s = 0;
  double dram_write_gb_per_s = 0;
  double dram_copy_gb_per_s = 0;       ///< This counts the bytes read plus the bytes written.
  double dram_scattered_gb_per_s = 0;  ///< The bandwidth for accesses at random places.

  // The constants below were fitted or assumed, because `bench` has no way to measure them.
  double round_robin_warps = 0;      ///< Warps issue in turn where it takes this many to cover one arithmetic result.
  double register_queue_cycles = 0;  ///< A scheduler waits once the banks of registers are this far behind it.
  double wide_multiply_passes = 0;   ///< The passes of a multiplication that gives the upper half of its product.
  double predicate_latency = 0;      ///< A branch waits this much longer for a predicate from a slow unit.
  double instruction_fetch_cycles = 0;  ///< A launch waits this long for each instruction of its code, once.
  double l1_store_line_cycles = 0;      ///< L1 needs this long to send each line of a store or an atomic to L2.
  double l1_miss_line_cycles = 0;       ///< Each further line that a load misses takes this much longer to look up.
  double barrier_block_passes = 0;      ///< A block's barrier takes so many passes through L1.
  double split_issue_cycles = 0;        ///< A scheduler needs this long to join the two ways of a warp again.
  double store_collision_ns = 0;  ///< L2 stands still this long for a store that comes just after a miss of its line.
  double store_queue_cycles = 0;  ///< L1 stops once this much work waits for the link to L2.
  double l2_write_crowding_share = 0;  ///< How much the writes of other SMs slow that link.
  double l1_first_miss_share = 0;      ///< Lines begin to leave L1 once this share of it has been replaced.
  double l1_last_miss_factor = 0;      ///< All have left once it has been replaced this many times.
  double register_write_cycles = 0;    ///< Each pass of a load takes this much of the banks of registers.
  double instruction_cache_bytes = 0;
  double fetch_issue_cycles = 0;  ///< A scheduler needs this long for each instruction of a loop that outgrows that.
  double constant_first_latency = 0;  ///< This is for a line that the SM has never had.
  double constant_miss_cycles = 0;    ///< A load that misses holds the constant cache for this much longer.
  double constant_replay_cycles = 0;  ///< An operand that misses waits this much longer for each warp of its scheduler.
  double uniform_cache_lines = 0;  ///< A scheduler keeps about so many lines for reads of constants at a uniform index.
  double jump_table_way_latency = 0;  ///< A warp waits this much longer at a switch for each further way.
  double l2_dirty_share = 0;      ///< Data that has yet to be written to DRAM can fill this share of `l2_usable_bytes`.
  double l2_common_store_ns = 0;  ///< Each store, where all blocks write to the same few lines.
  double dram_rewrite_factor = 0;       ///< Writing back what an atomic or a gather read costs this many times as much.
  double spin_loop_trips = 0;           ///< A loop that only polls memory is taken to make this many trips.
  double unsampled_miss_share = 0;      ///< The miss rate of a load that no sampled warp executed.
  int l1_lines_per_pass = 0;            ///< L1 looks up this many lines of a request in one pass.
  int l1_requests_per_turn = 0;         ///< A warp's turn has up to this many stores before its batch of loads.
  double l1_queue_cycles = 0;           ///< Warps stall once this much work waits for L1 and shared memory.
  double l2_queue_cycles = 0;           ///< Warps stall once this much of their SM's work waits for L2 and DRAM.
  double partial_sector_bytes = 0;      ///< A store that uses fewer bytes of its sectors writes them only in part.
  double store_merge_cycles = 0;        ///< Only stores that issue less than this far apart can merge.
  double store_merge_exponent = 0;      ///< How steeply merging falls off around `store_merge_lines`.
  double l2_least_write_sectors = 0;    ///< A write to L2 takes the time of at least this many sectors.
  double l2_first_miss_share = 0;       ///< Misses begin at this share of `l2_usable_bytes`.
  double l2_partial_kept_share = 0;     ///< Partly written sectors can fill this share of `l2_usable_bytes`.
  double l2_local_share = 0;            ///< Local memory can fill this share of `l2_usable_bytes`.
  double l2_scattered_room_factor = 0;  ///< Scattered data takes this many times its size in L2.
  double scattered_lines = 0;           ///< A scattered request touches at least this many lines, and in no order.
  double dram_page_bytes = 0;           ///< A scattered request's lines lie at least this far apart on average.
  double dram_common_wait_share =
      0;  ///< This share of a warp's requests waits for DRAM as long as those of the rest of its block.
  double dram_load_window_cycles = 0;     ///< DRAM's load is averaged over this time.
  double dram_highest_load_share = 0;     ///< Above this load, only the SM's own backlog makes the wait longer.
  double dram_read_queueing_factor = 0;   ///< This multiplies `dram_queueing` when all traffic is reads.
  double dram_mixed_queueing_factor = 0;  ///< This multiplies it when reads are mixed with writes.
  double dram_mixed_write_share = 0;      ///< Traffic is fully mixed once this share of it is writes.

  // Global atomic additions, for each lane.
  double atomic_same_address_ns = 0;
  double float_atomic_same_address_ns = 0;
  double store_same_address_ns = 0;  ///< A plain store by one lane.
  double atomic_same_line_ns = 0;    ///< With the lanes scattered over one 128-byte line.
  double atomics_per_ns = 0;         ///< From all SMs, scattered over L2.
  double shared_retry_cycles = 0;    ///< Between two successes at one word, of a shared atomic that is a loop.

  double kernel_overhead_ns = 0;       ///< An empty kernel, as a profiler times it.
  double launch_gap_ns = 0;            ///< Each of many empty launches, back to back.
  double block_start_ns = 0;           ///< Each of very many empty blocks of one warp, on the whole GPU.
  double block_turnaround_cycles = 0;  ///< The time from a block's end to its successor's start.
  double warp_start_cycles = 0;        ///< The time between the starts of a block's warps.

  // What the host waits for.
  double driver_start_ns = 0;
  double context_ns = 0;
  double module_load_ns = 0;
  double malloc_ns = 0;
  double malloc_ns_per_mib = 0;
  double free_ns = 0;
  double free_ns_per_mib = 0;
  double page_mapping_ns = 0;  ///< The least that a cudaMalloc or cudaFree takes if it maps or unmaps pages.
  double pool_malloc_ns = 0;
  double pinned_malloc_ns = 0;
  double pinned_malloc_ns_per_mib = 0;
  double copy_latency_ns = 0;
  double pinned_to_device_gb_per_s = 0;
  double pinned_to_host_gb_per_s = 0;
  double pageable_to_device_gb_per_s = 0;
  double pageable_to_host_gb_per_s = 0;

  // A kernel's accesses to the host's memory.
  double mapped_read_gb_per_s = 0;
  double mapped_write_gb_per_s = 0;
  double mapped_read_request_ns = 0;  ///< Each of many reads of one sector.
  double mapped_write_request_ns = 0;
  double mapped_atomic_ns = 0;
  double mapped_latency_ns = 0;
  double mapped_duplex_share = 0;  ///< This share of the less busy direction's time is added to the other's.

  // The migration of managed memory.
  double page_fault_ns = 0;     ///< A kernel's fault that is served alone.
  double batched_fault_ns = 0;  ///< Each of many that are served together.
  double fault_to_device_gb_per_s = 0;
  double batched_fault_gb_per_s = 0;      ///< For many pages that fault together.
  double first_touch_gb_per_s = 0;        ///< For pages that nothing has touched before the kernel.
  double fault_mapping_gb_per_s = 0;      ///< For pages that prefer the host, at the first touch by a kernel.
  double read_mostly_write_gb_per_s = 0;  ///< For pages that both sides hold.
  double host_fault_ns = 0;
  double fault_to_host_gb_per_s = 0;
  double prefetch_latency_ns = 0;
  double prefetch_to_device_gb_per_s = 0;
  double prefetch_to_host_gb_per_s = 0;
  // A page that returns to the host so many times, each within the window of the last, stays there for a while.
  double thrashing_round_trips = 0;
  double thrashing_window_ns = 0;
  double thrashing_pin_ns = 0;

  // How far predicted times were from measured ones, as fractions. Zero where the card is not calibrated.
  double median_time_error = 0;
  double p90_time_error = 0;
};

}  // namespace warpwhy::gpu
