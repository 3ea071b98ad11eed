// Keeps the values of a run of ops in the host's vector registers, and writes back those that outlive it.
#pragma once

#include "sim/isa.h"

#ifdef WARPWHY_AVX2
#include <xbyak/xbyak.h>

#include <optional>
#include <vector>

#include "sim/lower/draft.h"

namespace warpwhy::sim::jit {

/// A ymm or a zmm register.
using Vector = Xbyak::Ymm;

/// As many of a slot's lanes as one register holds.
struct Part {
  Slot slot = 0;
  Width width = Width::k32;
  int index = 0;

  bool operator==(const Part&) const = default;
};

/// How a value that is only in a register gets to its slot.
struct PendingWrite {
  bool lasts = false;          ///< Beyond its segment, so its inactive lanes must be kept.
  bool has_host_nans = false;  ///< They become the GPU's one NaN as soon as anything but arithmetic sees them.
};

/// The code that it emits finds a Handler's arguments where the System V ABI puts them, and may use eax.
/// A register that it gives out stays as it is while the next few are asked for.
class RegisterCache {
 public:
  RegisterCache(const RegisterCache&) = default;
  RegisterCache& operator=(const RegisterCache&) = delete;
  virtual ~RegisterCache() = default;

  /// Where the slot begins.
  static Xbyak::RegExp start_of(Slot slot) { return (slot < 0 ? Xbyak::util::rdx : Xbyak::util::rsi) + int64_t{slot}; }
  virtual Xbyak::RegExp start_of(Part part) const = 0;
  virtual int parts_of(Width width) const = 0;
  bool holds(Part part) { return find(part) != nullptr; }

  Vector read(Part part);
  /// For floating-point arithmetic, to which all NaNs of 32 bits are alike.
  Vector read_number(Part part) { return register_of(load(part)); }
  /// The word in every 32 bits.
  Vector constant(uint32_t word);
  Vector temporary() { return register_of(take()); }

  /// Makes a temporary the new value of that part.
  void write(Part part, const Vector& value, PendingWrite pending);
  /// Tells that nothing more in its segment reads the slot.
  void release(Slot slot, Width width);
  void free_temporaries();
  void write_back_all();

  bool are_all_lanes_active = false;  ///< The code so far has made sure of it.

 protected:
  RegisterCache(Xbyak::CodeGenerator& code, int registers) : code_(code), entries_(registers) {}

  virtual Vector numbered(int index) const = 0;
  virtual void emit_load(const Vector& value, Part part) = 0;
  virtual void emit_broadcast_of_eax(const Vector& value) = 0;
  virtual void emit_canonical_nans(const Vector& value) = 0;
  virtual void emit_store(const Vector& value, Part part, bool keeps_inactive_lanes) = 0;

  Xbyak::CodeGenerator& code_;
  int lowest_used_ = INT_MAX;  ///< The registers go from the highest down.

 private:
  struct Entry {
    enum class Use : uint8_t { kFree, kTemporary, kConstant, kPart };

    Use use = Use::kFree;
    uint64_t last_use = 0;
    Part part;
    uint32_t word = 0;
    std::optional<PendingWrite> pending;
  };

  Vector register_of(const Entry& entry) const { return numbered(static_cast<int>(&entry - entries_.data())); }
  template <class Test>
  Entry* find_where(Test test);
  Entry* find(Part part);
  Entry& take();
  Entry& load(Part part);
  void make_nans_canonical(Entry& entry);
  void write_back(Entry& entry);

  std::vector<Entry> entries_;
  uint64_t clock_ = 0;
};

}  // namespace warpwhy::sim::jit
#endif
