#include "observe/faults/heap_log.h"

#include <algorithm>
#include <bit>

#include "sim/device_heap.h"

namespace warpwhy::observe {

void HeapLog::BlockUse::end_interval() {
  Demand together{.bytes = static_cast<uint64_t>(held)};
  for (const auto& [index, warp] : warps) {
    together.bytes += warp.peak;
    together.threads += std::popcount(warp.lanes);
    held += warp.change;
  }
  if (together.bytes > peak.bytes) peak = together;
  warps.clear();
}

void HeapLog::on_malloc(const sim::Step& step, int lane, uint64_t address, uint64_t bytes) {
  was_refused_ = was_refused_ || address == 0;
  if (address == 0) return;
  const sim::Warp& warp = *step.warp;
  BlockUse& block = blocks_[warp.block->index];
  WarpUse& use = block.warps[warp.index];
  use.change += block.own[address] = static_cast<int64_t>(sim::DeviceHeap::bytes_with_gap(bytes));
  use.peak = std::max(use.peak, use.change);
  use.lanes |= sim::Mask{1} << lane;
  const uint32_t line = kernel_.sources.line_of(instruction_with_a_line(kernel_, warp, step.op->instruction));
  line_bytes_[line] += bytes;
  callers_.offer(line, rank_of(warp, lane), [&] { return thread_at(kernel_, warp, lane, step.op->instruction); });
}

void HeapLog::on_free(const sim::Warp& warp, uint64_t address, uint64_t /*bytes*/) {
  BlockUse& block = blocks_[warp.block->index];
  if (const auto taken = block.own.extract(address)) block.warps[warp.index].change -= taken.mapped();
}

void HeapLog::on_barrier_opening(const sim::Block& block, uint32_t /*barrier*/) { blocks_[block.index].end_interval(); }

void HeapLog::on_block_end(const sim::Block& block) {
  const auto ended = blocks_.extract(block.index);
  if (!ended) return;
  BlockUse& use = ended.mapped();
  use.end_interval();
  // What it keeps is still in the heap when the launch ends, and is counted there.
  Demand& wave = waves_[block.index / config_.resident_blocks];
  wave.bytes += use.peak.bytes - use.held;
  wave.threads += use.peak.threads;
}

std::optional<record::HeapOverflow> HeapLog::overflow(const sim::DeviceMemory& memory, uint64_t bytes_at_start) const {
  // A program that was refused here too has shown what it does about that.
  if (was_refused_ || line_bytes_.empty() || waves_.empty()) return std::nullopt;
  const Demand most = std::ranges::max_element(waves_, {}, [](const auto& wave) { return wave.second.bytes; })->second;
  const uint64_t needed = std::max(bytes_at_start, memory.heap_bytes_in_use()) + most.bytes;
  if (needed <= memory.heap().bytes) return std::nullopt;
  const auto line = std::ranges::max_element(line_bytes_, {}, [](const auto& entry) { return entry.second; });
  return record::HeapOverflow{callers_.values()[std::distance(line_bytes_.begin(), line)], most.threads, needed,
                              memory.heap().bytes};
}

}  // namespace warpwhy::observe
