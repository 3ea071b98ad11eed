// One host thread's view of which bytes are defined, in all three spaces, a warp's access at a time.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "observe/definedness/global_definedness.h"
#include "sim/exec/warp.h"
#include "support/padded_vector.h"

namespace warpwhy::observe {

/// What is undefined of the bytes that each lane accesses. Bit 0 of a mask is the lane's first byte.
struct LaneBytes {
  sim::Mask lanes = 0;
  std::array<ByteStates::Undefined, sim::kLanes> at;  ///< Valid for `lanes`.
};

class MemoryTaints {
 public:
  MemoryTaints(GlobalDefinedness& global, size_t sites) : global_(global), areas_(sites), highest_stores_(sites) {}

  void start(const sim::Block& block);
  /// Null for memory that is not the device's own.
  GlobalDefinedness::Area* area_of(uint32_t site, uint64_t address);
  ByteStates& shared_of(const sim::Block& block);

  /// Adds to `found`.
  void read(const sim::Access& access, LaneBytes& found);
  void define(const sim::Access& access);
  /// After `define`.
  void taint(const sim::Access& access, int lane, uint64_t mask, Taint taint);

  ByteStates::Undefined read_local(const sim::Warp& warp, int lane, uint64_t address, uint64_t bytes);
  void taint_local(const sim::Warp& warp, int lane, uint64_t address, uint64_t mask, Taint taint);
  /// Whole words of some lanes.
  void set_local(const sim::Warp& warp, sim::Mask lanes, uint64_t address, uint64_t bytes, bool is_defined);

  /// By site: the highest global address that it has written.
  std::span<const uint64_t> highest_stores() const { return highest_stores_; }

 private:
  struct Local {
    std::unique_ptr<ByteStates> states;
    bool is_used = false;
  };
  struct alignas(kFalseSharingBytes) BlockStates {
    std::unique_ptr<ByteStates> shared;
    std::vector<Local> locals;  ///< By warp. Laid out as the memory is, a word of all lanes at a time.
  };

  BlockStates& states_of(const sim::Block& block);
  ByteStates& local_of(const sim::Warp& warp);
  ByteStates* states_at(const sim::Access& access, uint64_t address);
  void define_local(const sim::Access& access);
  void note_global_store(const sim::Access& access, GlobalDefinedness::Area& area);

  GlobalDefinedness& global_;
  std::vector<GlobalDefinedness::Area*> areas_;  ///< The last of each site.
  PaddedVector<uint64_t> highest_stores_;
  std::unordered_map<const sim::Block*, BlockStates> blocks_;
  const sim::Block* last_block_ = nullptr;
  BlockStates* last_states_ = nullptr;
};

}  // namespace warpwhy::observe
