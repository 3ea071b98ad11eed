// What a 128-bit machine instruction (compute capability 7.0 and later) tells about its cost.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "binary/device_code.h"
#include "binary/opcodes.h"

namespace warpwhy::binary {

inline constexpr uint8_t kZeroRegister = 255;

struct InstructionFields {
  Opcode opcode;
  bool is_conditional = false;
  bool tests_divergence = false;  ///< It branches to code for a diverged warp, which rarely runs.
  bool calls_by_pointer = false;
  /// The schedule that ptxas fixed: cycles until the next instruction, and the scoreboards as bits.
  uint8_t stall = 1, signals = 0, waits = 0;
  bool yields = false;
  bool has_constant_operand = false;  ///< One operand is a `__constant__` variable.
  uint8_t kept_sources = 0;           ///< A bit for each of `sources` that stays in the reuse cache.
  uint8_t bytes = 4;                  ///< What each lane loads or stores.
  uint8_t allowed_pending = 0;        ///< The groups of copies that a DEPBAR does not wait for.
  /// A wgmma can end its group. WARPGROUP either waits for all but `allowed_pending` groups, or is a fence.
  bool ends_group = false, waits_for_groups = false;
  uint8_t barrier_warps = 0;  ///< That a BAR names by a constant.
  bool only_arrives = false;  ///< At a barrier, which is the cluster's if `is_cluster_barrier`.
  bool is_cluster_barrier = false, is_block_fence = false;
  std::optional<int64_t> jump;  ///< The distance to the target, in instructions.
  uint8_t destination = kZeroRegister;
  std::array<uint8_t, 3> sources{kZeroRegister, kZeroRegister, kZeroRegister};
};

InstructionFields decode_fields(const MachineInstruction& instruction, int capability);

}  // namespace warpwhy::binary
