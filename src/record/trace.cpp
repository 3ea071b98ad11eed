#include "record/trace.h"

#include "record/journal_format.h"
#include "support/files.h"

namespace warpwhy::record {

WARPWHY_FIELDS(PlacedOp, op, instruction, bytes, is_local_store)
WARPWHY_FIELDS(MachineBlock, ops, retried_atomic, address, end_address, slow_path_of)
WARPWHY_FIELDS(Translation, copies, blocks, is_loop_free)
WARPWHY_FIELDS(SegmentShape, first_instruction, instruction_count, loop, translations)
WARPWHY_FIELDS(LoopShape, head, last, entries, is_spin_loop, ends_by_polling, guards)
WARPWHY_FIELDS(SiteShape, instruction, kind, bypasses_l1, is_float, bytes)
WARPWHY_FIELDS(KernelShape, mangled_name, lines, line_of, function_ends, segments, loops, sites, from_machine_code)
WARPWHY_FIELDS(LaunchShape, blocks, grid_blocks, warps_per_block, blocks_per_sm, sm_count, threads_per_block,
               shared_bytes_per_block, carveout_percent, stack_bytes, cluster_blocks)
WARPWHY_FIELDS(SegmentTrace, warps, lanes, splits, divergent_lines, share_if_converged)
WARPWHY_FIELDS(SiteTrace, space, requests, cost, ideal, atomic_sectors, serialised_accesses, bulk_copies, pipeline,
               remote, neighbour_share, busiest_word_lanes, texel)
WARPWHY_FIELDS(TouchedLine, bits)
WARPWHY_FIELDS(TracedRequest, site, first_line, line_spacing, line_count, direction_changes, bank_passes, sector_bytes,
               space)
WARPWHY_FIELDS(WarpTrace, segment_counts, requests, lines)
WARPWHY_FIELDS(BlockTrace, index, group, warps)
WARPWHY_FIELDS(Granule, index, block_epochs, instruction_epochs, read_bytes, written_bytes, reader, writer, readers,
               first_read_at)
WARPWHY_FIELDS(L2Contents, ages, dirty_bytes, is_empty)
WARPWHY_FIELDS(SlowPath, instruction, share)
WARPWHY_FIELDS(Match, instruction, values)
WARPWHY_FIELDS(LaunchTrace, shape, segments, sites, sampled_blocks, granules, granule_scale, longest_warp_instructions,
               longest_warp_block, l2, has_work_queue, block_lengths, slow_paths, matches, host)

constexpr std::string_view kTraceMagic = "warpwhy trace\n";

void save_trace(const Trace& trace, const std::filesystem::path& file) {
  std::string bytes(kTraceMagic);
  encode(bytes, *trace.kernel);
  encode(bytes, trace.launch);
  write_file(file, bytes);
}

Trace load_trace(const std::filesystem::path& file) {
  const std::string bytes = read_file(file);
  if (!bytes.starts_with(kTraceMagic)) fail("{} is not the trace of a launch", file.string());
  try {
    Decoder decoder(std::string_view(bytes).substr(kTraceMagic.size()));
    Trace trace{std::make_shared<KernelShape>(decoder.take<KernelShape>()), decoder.take<LaunchTrace>()};
    decoder.expect_end();
    return trace;
  } catch (const Error&) {
    fail("the trace in {} is damaged, or another version of warpwhy wrote it", file.string());
  }
}

}  // namespace warpwhy::record
