#include "gpu/parameters.h"

#include <algorithm>
#include <limits>

#include "support/error.h"

namespace warpwhy::gpu {
namespace {

constexpr Presence kRequired = Presence::kRequired;
constexpr Presence kPositive = Presence::kPositive;

std::vector<Parameter> hardware_parameters(Gpu& gpu) {
  Limits& limits = gpu.limits;
  return {
      {"major", &gpu.major, kRequired},
      {"minor", &gpu.minor},
      {"sm_count", &gpu.sm_count, kRequired},
      {"cores_per_sm", &gpu.cores_per_sm, kPositive},
      {"fp64_cores_per_sm", &gpu.fp64_cores_per_sm},
      {"schedulers_per_sm", &gpu.schedulers_per_sm, kPositive},
      {"clock_mhz", &gpu.clock_mhz, kRequired},
      {"memory_clock_mhz", &gpu.memory_clock_mhz, kPositive},
      {"memory_bus_bits", &gpu.memory_bus_bits, kPositive},
      {"memory_bytes", &gpu.memory_bytes, kRequired},
      {"l2_bytes", &gpu.l2_bytes},
      {"persisting_l2_bytes", &gpu.persisting_l2_bytes},
      {"copy_engines", &gpu.copy_engines},
      {"ecc", &gpu.ecc},

      {"threads_per_block", &limits.threads_per_block, kPositive},
      {"threads_per_sm", &limits.threads_per_sm, kPositive},
      {"blocks_per_sm", &limits.blocks_per_sm, kPositive},
      {"registers_per_block", &limits.registers_per_block, kPositive},
      {"registers_per_sm", &limits.registers_per_sm, kPositive},
      {"registers_per_thread", &limits.registers_per_thread, kPositive},
      {"shared_bytes_per_block", &limits.shared_per_block, kPositive},
      {"shared_bytes_per_block_optin", &limits.shared_per_block_optin},
      {"shared_bytes_per_sm", &limits.shared_per_sm, kPositive},
      {"shared_bytes_reserved_per_block", &limits.shared_reserved_per_block},
      {"shared_carveout_bytes", &limits.shared_carveouts},
      {"constant_memory_bytes", &limits.constant_memory, kPositive},
      {"largest_block", &limits.block, kPositive},
      {"largest_grid", &limits.grid, kPositive},
      {"register_allocation_unit", &limits.register_allocation_unit, kPositive},
      {"register_partitions", &limits.register_partitions, kPositive},
      {"shared_allocation_unit_bytes", &limits.shared_allocation_unit, kPositive},
  };
}

std::vector<Parameter> kernel_time_parameters(Timing& t) {
  return {
      {"issue_cycles", &t.issue_cycles, kPositive},
      {"dual_issue", &t.dual_issue},
      {"fp32_rate", &t.fp32_rate, kPositive},
      {"fp64_rate", &t.fp64_rate},
      {"fp16_rate", &t.fp16_rate},
      {"integer_rate", &t.integer_rate, kPositive},
      {"integer_multiply_rate", &t.integer_multiply_rate, kPositive},
      {"convert_rate", &t.convert_rate, kPositive},
      {"convert64_rate", &t.convert64_rate, kPositive},
      {"special_rate", &t.special_rate, kPositive},
      {"shuffle_rate", &t.shuffle_rate, kPositive},
      {"load_store_rate", &t.load_store_rate, kPositive},
      {"texture_rate", &t.texture_rate, kPositive},
      {"tensor_flops", &t.tensor_flops},
      {"tensor_half_sum_factor", &t.tensor_half_sum_factor, kPositive},
      {"tensor_tf32_factor", &t.tensor_tf32_factor, kPositive},
      {"tensor_fp8_factor", &t.tensor_fp8_factor, kPositive},
      {"tensor_int8_factor", &t.tensor_int8_factor, kPositive},
      {"tensor_int4_factor", &t.tensor_int4_factor, kPositive},
      {"tensor_bit_factor", &t.tensor_bit_factor, kPositive},
      {"tensor_fp64_flops", &t.tensor_fp64_flops},
      {"wgmma_flops", &t.wgmma_flops},
      {"wgmma_latency", &t.wgmma_latency},
      {"arithmetic_latency", &t.arithmetic_latency, kPositive},
      {"fp64_latency", &t.fp64_latency, kPositive},
      {"convert_latency", &t.convert_latency, kPositive},
      {"special_latency", &t.special_latency, kPositive},
      {"shuffle_latency", &t.shuffle_latency, kPositive},
      {"shared_latency", &t.shared_latency, kPositive},
      {"constant_latency", &t.constant_latency, kPositive},
      {"constant_miss_latency", &t.constant_miss_latency, kPositive},
      {"load_return_cycles", &t.load_return_cycles, kPositive},
      {"fetch_latency", &t.fetch_latency, kPositive},
      {"l1_latency", &t.l1_latency, kPositive},
      {"texture_latency", &t.texture_latency, kPositive},
      {"l2_latency", &t.l2_latency, kPositive},
      {"dram_latency", &t.dram_latency, kPositive},
      {"barrier_latency", &t.barrier_latency, kPositive},
      {"branch_latency", &t.branch_latency, kPositive},
      {"split_latency", &t.split_latency, kPositive},
      {"barrier_arrival_cycles", &t.barrier_arrival_cycles, kPositive},
      {"atomic_latency", &t.atomic_latency, kPositive},
      {"l1_bytes", &t.l1_bytes},
      {"l1_shares_with_shared", &t.l1_shares_with_shared},
      {"l1_caches_global_loads", &t.l1_caches_global_loads},
      {"texture_cache_bytes", &t.texture_cache_bytes},
      {"constant_cache_bytes", &t.constant_cache_bytes, kPositive},
      {"l2_usable_bytes", &t.l2_usable_bytes},
      {"dram_access_bytes", &t.dram_access_bytes, kPositive},
      {"shared_bytes_per_cycle", &t.shared_bytes_per_cycle, kPositive},
      {"sm_l2_bytes_per_cycle", &t.sm_l2_bytes_per_cycle, kPositive},
      {"sm_l2_write_bytes_per_cycle", &t.sm_l2_write_bytes_per_cycle, kPositive},
      {"l2_read_gb_per_s", &t.l2_read_gb_per_s, kPositive},
      {"l2_write_gb_per_s", &t.l2_write_gb_per_s, kPositive},
      {"dram_read_gb_per_s", &t.dram_read_gb_per_s, kPositive},
      {"dram_write_gb_per_s", &t.dram_write_gb_per_s, kPositive},
      {"dram_copy_gb_per_s", &t.dram_copy_gb_per_s, kPositive},
      {"atomic_same_address_ns", &t.atomic_same_address_ns, kPositive},
      {"atomic_same_line_ns", &t.atomic_same_line_ns, kPositive},
      {"atomics_per_ns", &t.atomics_per_ns, kPositive},
      {"shared_retry_cycles", &t.shared_retry_cycles, kPositive},
      {"dram_latency_spread", &t.dram_latency_spread, kPositive},
      {"dram_queueing", &t.dram_queueing, kPositive},
      {"fence_latency", &t.fence_latency, kPositive},
      {"constant_address_cycles", &t.constant_address_cycles, kPositive},
      {"l2_interleave_bytes", &t.l2_interleave_bytes, kPositive},
      {"l2_requests_per_ns", &t.l2_requests_per_ns, kPositive},
      {"partial_write_cost", &t.partial_write_cost, kPositive},
      {"store_merge_lines", &t.store_merge_lines},
      {"dram_scattered_gb_per_s", &t.dram_scattered_gb_per_s, kPositive},
      {"float_atomic_same_address_ns", &t.float_atomic_same_address_ns, kPositive},
      {"store_same_address_ns", &t.store_same_address_ns, kPositive},
      {"block_turnaround_cycles", &t.block_turnaround_cycles, kPositive},
      {"warp_start_cycles", &t.warp_start_cycles, kPositive},
      {"kernel_overhead_ns", &t.kernel_overhead_ns, kPositive},
      {"launch_gap_ns", &t.launch_gap_ns, kPositive},
      {"block_start_ns", &t.block_start_ns, kPositive},
  };
}

std::vector<Parameter> fitted_parameters(Timing& t) {
  return {
      {"round_robin_warps", &t.round_robin_warps, kPositive},
      {"register_queue_cycles", &t.register_queue_cycles, kPositive},
      {"wide_multiply_passes", &t.wide_multiply_passes, kPositive},
      {"texture_sampling_passes", &t.texture_sampling_passes, kPositive},
      {"texture_filter_bytes", &t.texture_filter_bytes, kPositive},
      {"predicate_latency", &t.predicate_latency, kPositive},
      {"instruction_fetch_cycles", &t.instruction_fetch_cycles, kPositive},
      {"l1_store_line_cycles", &t.l1_store_line_cycles, kPositive},
      {"l1_miss_line_cycles", &t.l1_miss_line_cycles, kPositive},
      {"barrier_block_passes", &t.barrier_block_passes, kPositive},
      {"split_issue_cycles", &t.split_issue_cycles, kPositive},
      {"store_collision_ns", &t.store_collision_ns, kPositive},
      {"store_queue_cycles", &t.store_queue_cycles, kPositive},
      {"l2_write_crowding_share", &t.l2_write_crowding_share, kPositive},
      {"l1_first_miss_share", &t.l1_first_miss_share, kPositive},
      {"l1_last_miss_factor", &t.l1_last_miss_factor, kPositive},
      {"register_write_cycles", &t.register_write_cycles, kPositive},
      {"instruction_cache_bytes", &t.instruction_cache_bytes, kPositive},
      {"fetch_issue_cycles", &t.fetch_issue_cycles, kPositive},
      {"constant_first_latency", &t.constant_first_latency, kPositive},
      {"constant_miss_cycles", &t.constant_miss_cycles, kPositive},
      {"constant_replay_cycles", &t.constant_replay_cycles, kPositive},
      {"uniform_cache_lines", &t.uniform_cache_lines, kPositive},
      {"uniform_miss_cycles", &t.uniform_miss_cycles, kPositive},
      {"jump_table_way_cycles", &t.jump_table_way_cycles, kPositive},
      {"jump_table_way_latency", &t.jump_table_way_latency, kPositive},
      {"match_value_latency", &t.match_value_latency, kPositive},
      {"l2_dirty_share", &t.l2_dirty_share, kPositive},
      {"l2_common_store_ns", &t.l2_common_store_ns, kPositive},
      {"dram_rewrite_factor", &t.dram_rewrite_factor, kPositive},
      {"spin_loop_trips", &t.spin_loop_trips, kPositive},
      {"unsampled_miss_share", &t.unsampled_miss_share, kPositive},
      {"l1_lines_per_pass", &t.l1_lines_per_pass, kPositive},
      {"l1_requests_per_turn", &t.l1_requests_per_turn, kPositive},
      {"l1_queue_cycles", &t.l1_queue_cycles, kPositive},
      {"l2_queue_cycles", &t.l2_queue_cycles, kPositive},
      {"partial_sector_bytes", &t.partial_sector_bytes, kPositive},
      {"store_merge_cycles", &t.store_merge_cycles, kPositive},
      {"store_merge_exponent", &t.store_merge_exponent, kPositive},
      {"l2_least_write_sectors", &t.l2_least_write_sectors, kPositive},
      {"l2_first_miss_share", &t.l2_first_miss_share, kPositive},
      {"l2_partial_kept_share", &t.l2_partial_kept_share, kPositive},
      {"l2_local_share", &t.l2_local_share, kPositive},
      {"l2_scattered_room_factor", &t.l2_scattered_room_factor, kPositive},
      {"scattered_lines", &t.scattered_lines, kPositive},
      {"dram_page_bytes", &t.dram_page_bytes, kPositive},
      {"dram_common_wait_share", &t.dram_common_wait_share, kPositive},
      {"dram_load_window_cycles", &t.dram_load_window_cycles, kPositive},
      {"dram_highest_load_share", &t.dram_highest_load_share, kPositive},
      {"dram_read_queueing_factor", &t.dram_read_queueing_factor, kPositive},
      {"dram_mixed_queueing_factor", &t.dram_mixed_queueing_factor, kPositive},
      {"dram_mixed_write_share", &t.dram_mixed_write_share, kPositive},
  };
}

std::vector<Parameter> copy_and_cluster_parameters(Timing& t) {
  return {
      {"bulk_copy_latency", &t.bulk_copy_latency, kPositive},
      {"merged_copy_share", &t.merged_copy_share, kPositive},
      {"wgmma_clock_share", &t.wgmma_clock_share, kPositive},
      {"async_copy_pass_share", &t.async_copy_pass_share, kPositive},
      {"cluster_sm_share", &t.cluster_sm_share, kPositive},
      {"cluster_barrier_latency", &t.cluster_barrier_latency, kPositive},
      {"cluster_fence_latency", &t.cluster_fence_latency, kPositive},
      {"remote_shared_latency", &t.remote_shared_latency, kPositive},
      {"remote_sector_cycles", &t.remote_sector_cycles, kPositive},
      {"remote_line_cycles", &t.remote_line_cycles, kPositive},
      {"remote_atomic_sector_cycles", &t.remote_atomic_sector_cycles, kPositive},
  };
}

std::vector<Parameter> host_time_parameters(Timing& t) {
  return {
      {"driver_start_ns", &t.driver_start_ns, kPositive},
      {"context_ns", &t.context_ns, kPositive},
      {"module_load_ns", &t.module_load_ns, kPositive},
      {"malloc_ns", &t.malloc_ns, kPositive},
      {"malloc_ns_per_mib", &t.malloc_ns_per_mib},
      {"free_ns", &t.free_ns, kPositive},
      {"free_ns_per_mib", &t.free_ns_per_mib},
      {"page_mapping_ns", &t.page_mapping_ns},
      {"pool_malloc_ns", &t.pool_malloc_ns, kPositive},
      {"pinned_malloc_ns", &t.pinned_malloc_ns, kPositive},
      {"pinned_malloc_ns_per_mib", &t.pinned_malloc_ns_per_mib},
      {"copy_latency_ns", &t.copy_latency_ns, kPositive},
      {"pinned_to_device_gb_per_s", &t.pinned_to_device_gb_per_s, kPositive},
      {"pinned_to_host_gb_per_s", &t.pinned_to_host_gb_per_s, kPositive},
      {"pageable_to_device_gb_per_s", &t.pageable_to_device_gb_per_s, kPositive},
      {"pageable_to_host_gb_per_s", &t.pageable_to_host_gb_per_s, kPositive},
  };
}

std::vector<Parameter> host_memory_parameters(Timing& t) {
  return {
      {"mapped_read_gb_per_s", &t.mapped_read_gb_per_s, kPositive},
      {"mapped_write_gb_per_s", &t.mapped_write_gb_per_s, kPositive},
      {"mapped_read_request_ns", &t.mapped_read_request_ns, kPositive},
      {"mapped_write_request_ns", &t.mapped_write_request_ns, kPositive},
      {"mapped_atomic_ns", &t.mapped_atomic_ns, kPositive},
      {"mapped_latency_ns", &t.mapped_latency_ns, kPositive},
      {"mapped_duplex_share", &t.mapped_duplex_share},
      {"page_fault_ns", &t.page_fault_ns, kPositive},
      {"batched_fault_ns", &t.batched_fault_ns, kPositive},
      {"fault_to_device_gb_per_s", &t.fault_to_device_gb_per_s, kPositive},
      {"batched_fault_gb_per_s", &t.batched_fault_gb_per_s, kPositive},
      {"first_touch_gb_per_s", &t.first_touch_gb_per_s, kPositive},
      {"fault_mapping_gb_per_s", &t.fault_mapping_gb_per_s, kPositive},
      {"read_mostly_write_gb_per_s", &t.read_mostly_write_gb_per_s, kPositive},
      {"host_fault_ns", &t.host_fault_ns, kPositive},
      {"fault_to_host_gb_per_s", &t.fault_to_host_gb_per_s, kPositive},
      {"prefetch_latency_ns", &t.prefetch_latency_ns, kPositive},
      {"prefetch_to_device_gb_per_s", &t.prefetch_to_device_gb_per_s, kPositive},
      {"prefetch_to_host_gb_per_s", &t.prefetch_to_host_gb_per_s, kPositive},
      {"thrashing_round_trips", &t.thrashing_round_trips, kPositive},
      {"thrashing_window_ns", &t.thrashing_window_ns},
      {"thrashing_pin_ns", &t.thrashing_pin_ns},
  };
}

std::vector<Parameter> error_parameters(Timing& t) {
  return {{"median_time_error", &t.median_time_error}, {"p90_time_error", &t.p90_time_error}};
}

template <class Number>
std::vector<double> as_numbers(Number value) {
  return {static_cast<double>(value)};
}
std::vector<double> as_numbers(const Dim3& shape) { return {1.0 * shape.x, 1.0 * shape.y, 1.0 * shape.z}; }
std::vector<double> as_numbers(const std::vector<int>& list) { return {list.begin(), list.end()}; }

template <class Number>
Number fitting(double number) {
  const double most =
      std::is_same_v<Number, uint64_t> ? 0x1p63 : static_cast<double>(std::numeric_limits<Number>::max());
  if (!(number >= 0 && number <= most)) fail("{} is out of range", number);
  return static_cast<Number>(number);
}

template <class Number>
void assign_numbers(const std::vector<double>& numbers, Number& value) {
  value = fitting<Number>(numbers.at(0));
}
void assign_numbers(const std::vector<double>& numbers, Dim3& shape) {
  const auto size = [&numbers](size_t axis) { return static_cast<uint32_t>(fitting<int>(numbers.at(axis))); };
  shape = {size(0), size(1), size(2)};
}
void assign_numbers(const std::vector<double>& numbers, std::vector<int>& list) {
  list.clear();
  for (const double number : numbers) list.push_back(fitting<int>(number));
}

}  // namespace

std::vector<Parameter> parameters_of(Gpu& gpu) {
  std::vector<Parameter> parameters = hardware_parameters(gpu);
  for (const auto group : {kernel_time_parameters, fitted_parameters, copy_and_cluster_parameters, host_time_parameters,
                           host_memory_parameters, error_parameters}) {
    for (Parameter parameter : group(gpu.timing)) {
      parameter.is_timing = true;
      parameters.push_back(parameter);
    }
  }
  return parameters;
}

std::vector<double> numbers_of(const Parameter& parameter) {
  return std::visit([](const auto* value) { return as_numbers(*value); }, parameter.value);
}

void set_parameter(Gpu& gpu, std::string_view name, const std::vector<double>& numbers, const std::string& source) {
  const std::vector<Parameter> parameters = parameters_of(gpu);
  const auto parameter =
      std::find_if(parameters.begin(), parameters.end(), [name](const Parameter& row) { return row.name == name; });
  if (parameter == parameters.end()) fail("a GPU has no parameter {}", name);
  if (parameter->presence != Presence::kOptional && std::count(numbers.begin(), numbers.end(), 0.0) > 0) return;
  std::visit([&numbers](auto* value) { assign_numbers(numbers, *value); }, parameter->value);
  gpu.sources[std::string(name)] = source;
  gpu.estimated.erase(std::string(name));
}

std::optional<std::string_view> missing_parameter(Gpu& gpu) {
  for (const Parameter& parameter : parameters_of(gpu)) {
    if (parameter.presence == kRequired && !gpu.sources.contains(std::string(parameter.name))) return parameter.name;
  }
  return std::nullopt;
}

}  // namespace warpwhy::gpu
