// Every field of a profile, once. The journal, the saved run, the sum of counters and the check of indices all follow
// these lists, and a member that is in none does not compile. The names are the saved run's keys, so a member that is
// renamed must keep its old one with WARPWHY_KEY.
#pragma once

#include <array>

#include "record/profile.h"
#include "record/reflection.h"

namespace warpwhy::record {

// Each list is in the order of the enumerators.
constexpr auto enum_names(Type<Space> /*type*/) {
  return std::array{"global", "shared", "local", "constant", "texture"};
}
constexpr auto enum_names(Type<AccessKind> /*type*/) { return std::array{"load", "store", "atomic"}; }
constexpr auto enum_names(Type<FaultKind> /*type*/) {
  return std::array{"out_of_bounds", "misaligned", "use_after_free"};
}
constexpr auto enum_names(Type<RaceKind> /*type*/) { return std::array{"conflict", "same_value", "lockstep"}; }
constexpr auto enum_names(Type<RaceReach> /*type*/) { return std::array{"warp", "block", "grid"}; }
constexpr auto enum_names(Type<RaceCause> /*type*/) {
  return std::array{"unordered",           "missing_fence",   "block_scope",      "pending_copy",
                    "read_only_load",      "missing_acquire", "pending_product",  "pending_bulk_copy",
                    "missing_proxy_fence", "exited_block",    "exit_during_copy", "unfenced_operand"};
}
constexpr auto enum_names(Type<Limit> /*type*/) {
  return std::array{"dram", "l2",      "l1",      "texture", "constant",    "atomics", "issue",    "fp32", "fp64",
                    "fp16", "integer", "special", "tensor",  "block_start", "latency", "overhead", "bus",  "migration"};
}
constexpr auto enum_names(Type<Stall> /*type*/) {
  return std::array{"issuing",   "global_memory", "shared_memory", "memory_queue", "dependency",
                    "pipe_busy", "barrier",       "branch",        "not_selected"};
}
constexpr auto enum_names(Type<Unit> /*type*/) {
  return std::array{"none",       "integer",      "integer_multiply", "fp32",    "fp64",          "fp16",
                    "special",    "convert",      "tensor",           "shuffle", "register_read", "memory",
                    "async_copy", "async_commit", "async_wait",       "barrier", "fence",         "branch",
                    "convert64",  "tensor_wait",  "bulk_copy"};
}
constexpr auto enum_names(Type<TensorType> /*type*/) {
  return std::array{"half", "half_sums", "tf32", "fp64", "small_fp64", "fp8", "int8", "int4", "bit"};
}
constexpr auto enum_names(Type<Origin> /*type*/) {
  return std::array{
      "other",  "integer_division", "widening",        "narrowing",        "retryable_atomic", "heap_call",
      "printf", "lane_loop",        "cluster_barrier", "constant_operand", "uniform_constant", "call",
      "match",  "jump_table"};
}
constexpr auto enum_names(Type<Doubt> /*type*/) {
  return std::array{"spinning",     "atomic_retries",    "heap_calls",   "printf",
                    "lost_work",    "sampled",           "guessed_code", "uncalibrated_card",
                    "common_lines", "uniform_constants", "unseen_warp"};
}
constexpr auto enum_names(Type<Operation> /*type*/) {
  return std::array{"powf",           "pow",        "expf",    "logf",         "sinf",
                    "float_division", "float_root", "special", "half_product", "integer_value"};
}
constexpr auto enum_names(Type<Reach> /*type*/) { return std::array{"new_to_sm", "l2", "l1"}; }
constexpr auto enum_names(Type<Severity> /*type*/) { return std::array{"error", "warning", "note"}; }
constexpr auto enum_names(Type<Ending> /*type*/) {
  return std::array{"exited", "signalled", "interrupted", "timed_out", "stopped", "failed"};
}
constexpr auto enum_names(Type<AbortKind> /*type*/) { return std::array{"assert", "trap", "stack_overflow"}; }
constexpr auto enum_names(Type<MaskFault> /*type*/) {
  return std::array{"caller_not_named", "member_absent", "masks_differ"};
}
constexpr auto enum_names(Type<UseKind> /*type*/) {
  return std::array{"branch", "address", "printed", "stored", "copied_to_host"};
}
constexpr auto enum_names(Type<CallKind> /*type*/) {
  return std::array{"other", "allocate", "free", "pin", "unpin", "copy", "fill", "launch", "wait"};
}
constexpr auto enum_names(Type<TransferKind> /*type*/) {
  return std::array{"to_device",          "to_host",          "within_device",    "within_host",   "fill",
                    "prefetch_to_device", "prefetch_to_host", "faults_to_device", "faults_to_host"};
}
constexpr auto enum_names(Type<OverheadKind> /*type*/) {
  return std::array{"driver_start", "context", "module_load", "jit"};
}
constexpr auto enum_names(Type<Deed> /*type*/) { return std::array{"reads", "writes", "allocates", "frees"}; }
constexpr auto enum_names(Type<StreamRaceKind> /*type*/) { return std::array{"conflict", "same_value", "after_free"}; }
constexpr auto enum_names(Type<ElementType> /*type*/) {
  return std::array{"unknown", "integer", "e4m3", "e5m2", "f16", "bf16", "f32", "f64"};
}
constexpr auto enum_names(Type<Agreement> /*type*/) {
  return std::array{"same", "rounding", "same_total", "unknown", "different"};
}

// The members that are more than their names say.
WARPWHY_KEY(LineCounters::counters, "metrics")
WARPWHY_KEY(AllocationInfo::allocated_at, "allocated_at", Index::kHostSite)
WARPWHY_KEY(AllocationInfo::freed_at, "freed_at", Index::kHostSite)
WARPWHY_KEY(Execution::totals, "metrics")
WARPWHY_KEY(BlockIndexing::strides, "block_strides")
WARPWHY_KEY(Kernel::indexing, kFlattened)
WARPWHY_KEY(Launch::kernel, "kernel_index", Index::kKernel)
WARPWHY_KEY(Launch::execution, "execution", Index::kExecution)
WARPWHY_KEY(Launch::simulator_ns, kUnsaved)
WARPWHY_KEY(Launch::array_addresses, kUnsaved)
WARPWHY_KEY(Transfer::target, kUnsaved)
WARPWHY_KEY(Transfer::source_address, kUnsaved)
WARPWHY_KEY(Transfer::digest, kUnsaved)
WARPWHY_KEY(LibraryCall::read_addresses, kUnsaved)
WARPWHY_KEY(EarlyAccess::work_site, "work_site", Index::kHostSite)
WARPWHY_KEY(Finding::launches, "launches", Index::kLaunch)
WARPWHY_KEY(Profile::failure_site, "failure_site", Index::kHostSite)
WARPWHY_KEY(UndefinedUse::launch, "launch", Index::kLaunch)
WARPWHY_KEY(UnwrittenOutput::launch, "launch", Index::kLaunch)
WARPWHY_KEY(Call::origin, "origin", Index::kCallOrigin)
WARPWHY_KEY(Overhead::origin, "origin", Index::kCallOrigin)
WARPWHY_KEY(StreamRace::launches, "launches", Index::kLaunch)

WARPWHY_FIELDS(Counters, warp_instructions, thread_instructions, predicated_off_threads, branch_executions,
               divergent_branches, barriers, global_load_requests, global_load_sectors, global_load_sectors_ideal,
               global_store_requests, global_store_sectors, global_store_sectors_ideal, shared_requests,
               shared_wavefronts, shared_wavefronts_ideal, local_load_requests, local_load_sectors,
               local_store_requests, local_store_sectors, constant_requests, texture_requests, global_atomic_requests,
               shared_atomic_requests, atomic_operations, fp16_operations, fp32_operations, fp64_operations,
               move_instructions, integer_instructions, float_instructions, memory_instructions, control_instructions,
               tensor_operations)
WARPWHY_FIELDS(SteadyWork, warp_instructions, memory_sectors, shared_wavefronts, atomic_operations)
WARPWHY_FIELDS(SourceLine, file, line, column)
WARPWHY_FIELDS(LineCounters, source, counters)
WARPWHY_FIELDS(Access, source, space, kind, bytes_per_lane, requests, lanes, cost, ideal, example_addresses,
               example_mask, variable, is_fragment)
WARPWHY_FIELDS(Branch, source, is_loop, executions, divergent, region_warp_instructions, region_thread_instructions,
               predicated)
WARPWHY_FIELDS(AllocationInfo, address, bytes, name, allocated_at, freed_at)
WARPWHY_FIELDS(Fault, fault, source, space, kind, bytes, address, block, thread, count, allocation)
WARPWHY_FIELDS(RacingAccess, source, kind, is_plain, block, thread, is_thread_known)
WARPWHY_FIELDS(Race, kind, reach, space, earlier, later, offset, allocation, cause, flag)
WARPWHY_FIELDS(DivergentBarrier, source, block, arrived, exited, elsewhere, other_source)
WARPWHY_FIELDS(Bound, limit, time_ns)
WARPWHY_FIELDS(StallShare, stall, share)
WARPWHY_FIELDS(LineTime, source, share, stalls)
WARPWHY_FIELDS(Confidence, low_ns, high_ns, doubts)
WARPWHY_FIELDS(Prediction, time_ns, cycles, machine_instructions, ipc, achieved_occupancy, l1_hit_rate, l2_hit_rate,
               l2_bytes, dram_read_bytes, dram_write_bytes, bounds, stalls, lines, from_machine_code, confidence,
               bus_bytes, migrated_bytes, tensor_peak_gflops, tensor_stalls)
WARPWHY_FIELDS(BankReads, even, odd)
WARPWHY_FIELDS(TensorWork, type, is_async, ends_group)
WARPWHY_FIELDS(MachineOp, unit, origin, passes, stall, signals, waits, site, line, yields, reads, reused, tensor,
               barrier_warps)
WARPWHY_FIELDS(CodeNode, first_op, op_count, end, executions, lanes, divergent_lines, share_if_converged, is_spin_loop,
               address, end_address, split_share)
WARPWHY_FIELDS(PipelineRole, frees_stage, copies_ahead, early_copies)
WARPWHY_FIELDS(RemoteUse, share, lines, sectors)
WARPWHY_FIELDS(TexelUse, bytes, is_filtered, is_volume, is_pitched)
WARPWHY_FIELDS(SiteTraffic, line, space, kind, requests, passes, ideal_passes, sectors, ideal_sectors, l2_sectors,
               l2_requests, dram_read_bytes, dram_write_bytes, dram_accesses, partial_share, is_scattered, waits_for_l2,
               waits_for_dram, serial_ns, reaches, run_length, shares_hot_spot_with, bulk_copies, pipeline, remote,
               neighbour_share, rewritten_share, awaited_lines, retry_turns, has_common_lines, data_share,
               sharing_warps, collision_ns, trails, texel, operand_lines)
WARPWHY_FIELDS(Migration, moved_bytes, fresh_bytes, mapped_bytes, unshared_bytes, faults, batches)
WARPWHY_FIELDS(HostSiteTraffic, site, mapped_share, migrated_share)
WARPWHY_FIELDS(HostTraffic, sites, migration)
WARPWHY_FIELDS(Workload, blocks, warps_per_block, blocks_per_sm, lines, ops, nodes, sites, warp_kinds, sampled_blocks,
               longest_warp, longest_warp_position, imbalance, from_machine_code, is_sampled, fp16_operations,
               fp32_operations, fp64_operations, host, cluster_blocks, blocks_in_shared, tail_factor, unseen_warp_share)
WARPWHY_FIELDS(LeastWork, distinct_bytes, fp16_operations, fp32_operations, integer_operations, special_operations)
WARPWHY_FIELDS(InlinedCall, source, call, warp_instructions)
WARPWHY_FIELDS(ArrayUse, parameter, variable, bytes, is_host_visible, read_bytes, written_bytes)
WARPWHY_FIELDS(Addressing, is_indirect, is_fixed, is_known_ahead, has_loaded_bound, is_ordered)
WARPWHY_FIELDS(SiteUse, addressing, array, bytes_per_lane, bytes, offset, lane_stride)
WARPWHY_FIELDS(OperationCount, line, operation, warps, lanes)
WARPWHY_FIELDS(DataUse, arrays, sites, operations)
WARPWHY_FIELDS(Execution, totals, lines, accesses, branches, faults, prediction, workload, divergent_barriers,
               races_checked, races, float_atomics, aborts, bad_masks, values_checked, undefined_uses, index_overflows,
               steady_work, least_work, inlined_calls, data, early_reads, heap_overflow)
WARPWHY_FIELDS(BlockStride, axis, elements, source)
WARPWHY_FIELDS(BlockIndexing, reads_block_size, strides)
WARPWHY_FIELDS(FloatLine, source, instructions)
WARPWHY_FIELDS(OpcodeCount, opcode, count)
WARPWHY_FIELDS(CodeExcerpt, first, rest)
WARPWHY_FIELDS(CompiledLine, source, ptx, machine)
WARPWHY_FIELDS(Kernel, name, mangled_name, source, registers_per_thread, static_shared_bytes, stack_bytes, debug_build,
               indexing, lines_with_code, float_lines, code, code_capability)
WARPWHY_FIELDS(HostFrame, object, offset)
WARPWHY_FIELDS(HostSite, frames, lines)
WARPWHY_FIELDS(Launch, kernel, grid, block, dynamic_shared_bytes, carveout_percent, stream, host_site, execution,
               asked_grid, asked_block, process, called_ns, start_ns, measured_ns, sampled_blocks, simulator_ns,
               array_addresses)
WARPWHY_FIELDS(ApiError, call, error, reason, host_site, count, noticed)
WARPWHY_FIELDS(HostFault, address, host_site, allocation)
WARPWHY_FIELDS(LibraryFault, fault, call, operand, host_site, address, bytes, allocation)
WARPWHY_FIELDS(EarlyAccess, host_site, is_write, is_polling, work, work_site, offset, allocation)
WARPWHY_FIELDS(Fact, name, value, unit, text)
WARPWHY_FIELDS(Edit, source, end_line, end_column, text)
WARPWHY_FIELDS(Finding::Label, source, text)
WARPWHY_FIELDS(Finding, rule, severity, launches, source, message, evidence, related, fix, speedup, is_new, facts,
               speedup_is_unsure, edit_summary, edits)
WARPWHY_FIELDS(SourceText, file, line, text)
WARPWHY_FIELDS(Remark, kernel, text)
WARPWHY_FIELDS(Profile, backend, gpu, command, exit_code, ending, failure, failure_site, launches, launch_spreads_ns,
               kernels, findings, allowed_findings, baseline, executions, host_sites, call_origins, calls, transfers,
               overheads, timed_spans, ranges, remarks, api_errors, host_fault, early_accesses, stream_races,
               kept_allocations, undefined_results, unwritten_outputs, results, has_old_results, source_text,
               library_calls, library_faults)

WARPWHY_FIELDS(ThreadAt, source, block, thread)
WARPWHY_FIELDS(Abort, kind, at, what, call_depth, stack_bytes, stack_limit)
WARPWHY_FIELDS(HeapOverflow, at, threads, needed_bytes, heap_bytes)
WARPWHY_FIELDS(BadMask, fault, at, mask, lanes)
WARPWHY_FIELDS(EarlyRead, at, product, is_committed, lacks_fence)
WARPWHY_FIELDS(IndexOverflow, at, computed_at, exact_value, allocation_bytes, is_in_bounds)
WARPWHY_FIELDS(UndefinedValue, read, space, allocation, offset, source_lane, mask, call, operand, host_site)
WARPWHY_FIELDS(UndefinedUse, value, launch, kind, source, host_site)
WARPWHY_FIELDS(UnwrittenOutput, source, launch, axis, allocation, offset, lacks_threads, unwritten_bytes, host_site)

WARPWHY_FIELDS(CallOrigin, name, kind, host_site, process, thread)
WARPWHY_FIELDS(Call, origin, start_ns, duration_ns, waited_ns, bytes, follows_timer)
WARPWHY_FIELDS(Transfer, kind, pageable, bytes, called_ns, start_ns, duration_ns, stream, host_site, process, target,
               source_address, digest)
WARPWHY_FIELDS(LibraryCall, name, operations, bytes, called_ns, start_ns, duration_ns, stream, host_site, process,
               read_addresses)
WARPWHY_FIELDS(Overhead, kind, start_ns, duration_ns, origin)
WARPWHY_FIELDS(TimedSpan, first_called_ns, last_called_ns, elapsed_ns, host_site, process)
WARPWHY_FIELDS(Range, name, start_ns, duration_ns, process, thread)

WARPWHY_FIELDS(RacingWork, name, host_site, stream, deed)
WARPWHY_FIELDS(StreamRace, kind, earlier, later, offset, allocation, launches, count)
WARPWHY_FIELDS(KeptAllocation, name, host_site, bytes, allocated_ns, last_used_ns, process)

WARPWHY_FIELDS(FloatSketch, type, sums, norms, odd_counts, nonzero, ulps, unordered_digest, total)
WARPWHY_FIELDS(UntypedSketch, sums, lengths, total, others)
WARPWHY_FIELDS(Result, order, thread, host_site, kernel, buffer, writes, is_ignored, bytes, digest, floats, rest_digest,
               integer_total, as_float, as_double)
WARPWHY_FIELDS(BaselineKernel, name, launches, time_ns, spread_ns, work)
WARPWHY_FIELDS(BaselineFinding, rule, severity, kernel, file_name, code_digest)
WARPWHY_FIELDS(Baseline, backend, gpu, exit_code, kernels, findings, has_old_results, results)
WARPWHY_FIELDS(GrownCount, name, before, now)
WARPWHY_FIELDS(KernelChange, kernel, launches_before, launches, time_before_ns, time_ns, too_slow, grown)
WARPWHY_FIELDS(BaselineCheck, file, max_slowdown, kernels, findings_gone, remarks, result, result_detail)

}  // namespace warpwhy::record
