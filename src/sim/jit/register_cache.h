// Keeps the values of a run of ops in the host's 32 vector registers, and writes back those that outlive it.
//
// A register holds one part of a slot: 16 lanes of 32 bits, or 8 of 64.
#pragma once

#include "sim/isa.h"

#ifdef WARPWHY_AVX2
#include <xbyak/xbyak.h>

#include <array>
#include <optional>

namespace warpwhy::sim::jit {

inline constexpr int kPartBytes = 64;

/// How a value that is only in a register gets to its slot.
struct PendingWrite {
  bool is_wide = false;
  bool lasts = false;          ///< Beyond its segment, so its inactive lanes must be kept.
  bool has_host_nans = false;  ///< They become the GPU's one NaN as soon as anything but arithmetic sees them.
};

/// The code that it emits finds a Handler's arguments where the System V ABI puts them, and may use eax, k1 and k2.
/// A register that it gives out stays as it is while the next few are asked for.
class RegisterCache {
 public:
  explicit RegisterCache(Xbyak::CodeGenerator& code) : code_(code) {}

  Xbyak::Address address_of(Slot slot, int byte = 0) const;
  bool holds(Slot slot, int part) { return find(place_of(slot, part)) != nullptr; }

  Xbyak::Zmm read(Slot slot, int part);
  /// For floating-point arithmetic, to which all NaNs of 32 bits are alike.
  Xbyak::Zmm read_number(Slot slot, int part) { return register_of(load(slot, part)); }
  /// The word in every 32 bits.
  Xbyak::Zmm constant(uint32_t word);
  Xbyak::Zmm temporary() { return register_of(take()); }

  /// Makes a temporary the new value of that part.
  void write(Slot slot, int part, const Xbyak::Zmm& value, PendingWrite pending);
  /// Tells that nothing more in its segment reads the slot.
  void release(Slot slot, int parts);
  void free_temporaries();
  void write_back_all();

  bool are_all_lanes_active = false;  ///< The code so far has made sure of it.

 private:
  static constexpr int64_t kFree = INT64_MIN, kTemporary = kFree + 1, kConstants = int64_t{1} << 32;
  static constexpr int kRegisters = 32;

  struct Entry {
    int64_t place = kFree;
    uint64_t last_use = 0;
    std::optional<PendingWrite> pending;
  };

  static int64_t place_of(Slot slot, int part) { return int64_t{slot} + int64_t{part} * kPartBytes; }
  Xbyak::Zmm register_of(const Entry& entry) const { return Xbyak::Zmm(static_cast<int>(&entry - entries_.data())); }
  Entry* find(int64_t place);
  Entry& take();
  Entry& load(Slot slot, int part);
  void make_nans_canonical(Entry& entry);
  void write_back(Entry& entry);

  Xbyak::CodeGenerator& code_;
  std::array<Entry, kRegisters - 1> entries_;  ///< The last register holds the GPU's NaN.
  uint64_t clock_ = 0;
  bool has_nan_ = false, has_inactive_lanes_ = false, has_used_low_registers_ = false;
};

}  // namespace warpwhy::sim::jit
#endif
