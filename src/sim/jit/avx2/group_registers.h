// With AVX2 the host's 16 registers hold values of one group of 8 lanes: all of them of 32 bits, or 4 of 64.
#pragma once

#include "sim/jit/register_cache.h"

#ifdef WARPWHY_AVX2
namespace warpwhy::sim::jit {

/// Its code finds the group's first lane in r9, and keeps a table of constants in r11. A predicate in a register has
/// its truths in the top bits of 32-bit lanes.
class GroupRegisters final : public RegisterCache {
 public:
  static constexpr int kGroupLanes = 8;
  /// Holds nothing from one call of a member to the next.
  static constexpr Xbyak::Ymm kScratch{15};

  explicit GroupRegisters(Xbyak::CodeGenerator& code) : RegisterCache(code, kInactive.getIdx()) {}

  Xbyak::RegExp start_of(Part part) const override;
  int parts_of(Width width) const override { return width == Width::k64 ? 2 : 1; }

  /// The code between these two runs once for each group.
  void begin_groups();
  void end_groups();
  /// Returns the scratch register with the truths that go with that part of a 64-bit value.
  Vector widened_truths(const Vector& truths, int part);

 private:
  static constexpr Xbyak::Ymm kInactive{14};

  Vector numbered(int index) const override { return Xbyak::Ymm(index); }
  void emit_load(const Vector& value, Part part) override;
  void emit_broadcast_of_eax(const Vector& value) override;
  void emit_canonical_nans(const Vector& value) override;
  void emit_store(const Vector& value, Part part, bool keeps_inactive_lanes) override;
  void move_bits_to_top(const Vector& masks);

  Xbyak::Label next_group_;
  bool has_inactive_lanes_ = false;
};

}  // namespace warpwhy::sim::jit
#endif
