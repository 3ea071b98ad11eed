// With AVX-512 the host's 32 registers hold values of the whole warp: 16 lanes of 32 bits each, or 8 of 64.
#pragma once

#include "sim/jit/register_cache.h"

#ifdef WARPWHY_AVX2
namespace warpwhy::sim::jit {

/// Its code uses k1 and k2. Predicates stay in their slots.
class WarpRegisters final : public RegisterCache {
 public:
  static constexpr int kPartBytes = 64;

  explicit WarpRegisters(Xbyak::CodeGenerator& code) : RegisterCache(code, kNanRegister) {}

  Xbyak::RegExp start_of(Part part) const override;
  int parts_of(Width width) const override { return bytes_of(width) / kPartBytes; }
  /// Before the code leaves for any other.
  void finish();

 private:
  static constexpr int kNanRegister = 31;

  Vector numbered(int index) const override { return Xbyak::Zmm(index); }
  void emit_load(const Vector& value, Part part) override { code_.vmovups(value, code_.ptr[start_of(part)]); }
  void emit_broadcast_of_eax(const Vector& value) override { code_.vpbroadcastd(value, Xbyak::util::eax); }
  void emit_canonical_nans(const Vector& value) override;
  void emit_store(const Vector& value, Part part, bool keeps_inactive_lanes) override;

  bool has_nan_ = false, has_inactive_lanes_ = false;
};

}  // namespace warpwhy::sim::jit
#endif
