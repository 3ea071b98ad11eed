// What a 128-bit machine instruction (compute capability 7.0 and later) tells about its cost.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "binary/device_code.h"

namespace warpwhy::binary {

inline constexpr uint8_t kZeroRegister = 255;

enum class InstructionKind : uint8_t {
  kOther,  ///< On the uniform path, or unknown.
  kInteger,
  kIntegerMultiply,
  kWideMultiply,
  kFp32,
  kFp64,
  kFp16,
  kSpecial,
  kConvert,
  kTensor,
  kShuffle,
  kVote,
  kSpecialRegister,
  kConstantLoad,
  kLocalLoad,
  kLocalStore,
  kMemory,  ///< Any other load, store, atomic or texture access.
  kAsyncCopy,
  kAsyncCommit,
  kScoreboardWait,
  kBarrier,
  kFence,
  kBranch,
  kCall,
  kReturn,
  kExit,
  kPadding,
};

struct InstructionFields {
  InstructionKind kind = InstructionKind::kOther;
  bool is_conditional = false;
  bool is_range_check = false;    ///< The test of a division's operands.
  bool tests_divergence = false;  ///< A branch to code for a warp that has come apart, which is rare.
  /// The schedule that ptxas fixed: cycles until the next instruction, and the scoreboards as bits.
  uint8_t stall = 1, signals = 0, waits = 0;
  uint8_t bytes = 4;            ///< Of a load or store, for each lane.
  uint8_t allowed_pending = 0;  ///< For kScoreboardWait.
  std::optional<int64_t> jump;  ///< In instructions, from this one.
  uint8_t destination = kZeroRegister;
  std::array<uint8_t, 3> sources{kZeroRegister, kZeroRegister, kZeroRegister};
};

InstructionFields decode_fields(const MachineInstruction& instruction, int capability);

}  // namespace warpwhy::binary
