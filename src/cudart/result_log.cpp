#include "cudart/result_log.h"

#include <cstdio>
#include <cstring>
#include <utility>
#include <vector>

#include "analysis/result_sketch.h"
#include "cudart/recording.h"
#include "support/host_memory.h"

namespace warpwhy::cudart {
namespace {

/// A loop of many copies must not fill the profile, so only a place's first results are sketched finely.
constexpr size_t kFineResults = 16, kFineParts = 64;
constexpr int kMostTimesInPlace = 16;

bool host_can_read(sim::MemoryKind kind) {
  return kind != sim::MemoryKind::kDevice && kind != sim::MemoryKind::kVariable;
}

}  // namespace

void ResultLog::on_launch_finished(const analysis::LaunchRequest& request) {
  const std::lock_guard lock(mutex_);
  last_kernel_ = request.kernel->info.name;
  for (size_t offset = 0; offset + sizeof(uint64_t) <= request.parameters.size(); offset += sizeof(uint64_t)) {
    uint64_t pointer = 0;
    std::memcpy(&pointer, request.parameters.data() + offset, sizeof pointer);
    const sim::Region region = memory_.find(pointer);
    if (region.bytes == 0) continue;
    used_[region.address].kernel = last_kernel_;
    const std::optional<sim::Allocation> allocation = memory_.nearest(pointer);
    if (allocation && host_can_read(allocation->kind)) unrecorded_.insert(region.address);
  }
}

void ResultLog::on_copied_back(const Copy& copy, const std::byte* target) {
  std::span bytes(target, copy.extent.bytes());
  std::vector<std::byte> packed;
  if (copy.extent.depth > 1 || (copy.extent.height > 1 && copy.target.pitch != copy.extent.width)) {
    for (uint64_t row = 0; row < copy.extent.height * copy.extent.depth; ++row) {
      const std::byte* first = target + copy.target.offset_of(row % copy.extent.height, row / copy.extent.height);
      packed.insert(packed.end(), first, first + copy.extent.width);
    }
    bytes = packed;
  }
  const std::lock_guard lock(mutex_);
  const auto source = used_.find(memory_.find(copy.source.address).address);
  record(bytes, copy.result_order, copy.host_site, source != used_.end() ? source->second.kernel : last_kernel_);
}

void ResultLog::on_host_waited() {
  const std::lock_guard lock(mutex_);
  std::erase_if(unrecorded_, [this](uint64_t address) {
    if (used_[address].times_recorded >= kMostTimesInPlace) return false;
    record_in_place(address);
    return true;
  });
}

void ResultLog::on_freeing(uint64_t address) {
  const std::lock_guard lock(mutex_);
  if (unrecorded_.erase(address) != 0) record_last_contents(address);
  used_.erase(address);
}

void ResultLog::on_program_end() {
  const std::lock_guard lock(mutex_);
  for (const uint64_t address : std::exchange(unrecorded_, {})) record_last_contents(address);
}

void ResultLog::record_last_contents(uint64_t address) {
  // The program may have given its own registered memory back to the system by now.
  const std::optional<sim::Allocation> allocation = memory_.nearest(address);
  if (allocation && allocation->kind != sim::MemoryKind::kRegistered) record_in_place(address);
}

void ResultLog::record_in_place(uint64_t address) {
  const std::optional<sim::Allocation> allocation = memory_.nearest(address);
  if (!allocation || allocation->freed) return;
  UsedMemory& used = used_[address];
  ++used.times_recorded;
  // Reading it would take memory for the pages that the program has never touched, too.
  if (allocation->region.bytes > host_memory_bytes() / 2) {
    if (used.times_recorded > 1) return;
    std::fprintf(stderr, "warpwhy: the %s from %s are too large for this computer to keep for `compare` and `sweep`\n",
                 gigabytes_text(allocation->region.bytes).c_str(), allocation->name.c_str());
    return;
  }
  record({allocation->region.data, allocation->region.bytes}, next_order(), allocation->allocated_at, used.kernel);
}

void ResultLog::record(std::span<const std::byte> bytes, uint64_t order, int host_site, const std::string& kernel) {
  profile::Result result =
      analysis::sketch_result(bytes, results_at_site_[host_site]++ < kFineResults ? kFineParts : 1);
  result.order = order;
  result.host_site = host_site;
  result.kernel = kernel;
  journal().add_result(result);
}

}  // namespace warpwhy::cudart
