// The margins were measured on an H100, by reading further and further out until the launch failed.
#include "observe/faults/card_reaction.h"

namespace warpwhy::observe {
namespace {

/// The driver maps memory in pages of this size, and packs allocations of up to half of it into one.
constexpr uint64_t kDevicePageBytes = 2 << 20;
constexpr uint64_t kHostPageBytes = 4096;
/// A block's shared memory is handed out in these units, and the driver's own part lies before it.
constexpr uint64_t kSharedUnitBytes = 128, kReservedSharedBytes = 1024;
constexpr uint64_t kSpareStackBytes = 512;

uint64_t rounded_up(uint64_t bytes, uint64_t unit) { return (bytes + unit - 1) / unit * unit; }

/// Offsets in shared and local memory have 32 bits, and wrap.
bool is_within(const sim::BadAccess& access, uint64_t before, uint64_t bytes) {
  return static_cast<uint32_t>(access.address - access.valid_from + before) < before + bytes;
}

bool is_mapped(uint64_t address, const sim::Allocation& nearest) {
  const uint64_t bytes = nearest.region.bytes;
  const bool is_packed = bytes <= kDevicePageBytes / 2;
  if (nearest.freed && !is_packed) return false;
  if (nearest.kind == sim::MemoryKind::kRegistered || (nearest.kind == sim::MemoryKind::kManaged && !is_packed))
    return address - nearest.region.address < rounded_up(bytes, kHostPageBytes);
  // Other allocations, or the program's code, usually lie on both sides.
  return address - (nearest.region.address - kDevicePageBytes) < bytes + 2 * kDevicePageBytes;
}

}  // namespace

bool card_faults_on(const sim::BadAccess& access, const std::optional<sim::Allocation>& nearest) {
  const uint64_t bytes = access.valid_to - access.valid_from;
  if (access.is_misaligned) return true;
  switch (access.space) {
    case sim::Space::kShared: return !is_within(access, kReservedSharedBytes, rounded_up(bytes, kSharedUnitBytes));
    case sim::Space::kLocal: return !is_within(access, kSpareStackBytes, bytes + kSpareStackBytes);
    case sim::Space::kConstant: return false;
    case sim::Space::kGlobal: return !nearest || !is_mapped(access.address, *nearest);
    default: return true;
  }
}

}  // namespace warpwhy::observe
