#include "sim/jit/avx512/warp_registers.h"

#ifdef WARPWHY_AVX2
#include "sim/instructions/arithmetic/float_rules.h"

namespace warpwhy::sim::jit {

using Xbyak::util::ecx, Xbyak::util::k1, Xbyak::util::k2;

Xbyak::RegExp WarpRegisters::start_of(Part part) const {
  return RegisterCache::start_of(part.slot) + size_t{kPartBytes} * part.index;
}

void WarpRegisters::finish() {
  write_back_all();
  // Code that uses only the upper 16 registers needs none.
  if (lowest_used_ < 16) code_.vzeroupper();
}

void WarpRegisters::emit_canonical_nans(const Vector& value) {
  const Vector nan = numbered(kNanRegister);
  if (!std::exchange(has_nan_, true)) {
    code_.mov(Xbyak::util::eax, arithmetic::kCanonicalNan32);
    emit_broadcast_of_eax(nan);
  }
  code_.vcmpunordps(k2, value, value);
  code_.vmovaps(value | k2, nan);
}

void WarpRegisters::emit_store(const Vector& value, Part part, bool keeps_inactive_lanes) {
  const Xbyak::Address target = code_.ptr[start_of(part)];
  // A later load could not be served from a masked store, so the old lanes are merged in first.
  if (keeps_inactive_lanes) {
    if (!std::exchange(has_inactive_lanes_, true)) {
      code_.kmovd(k1, ecx);
      code_.knotd(k1, k1);
    }
    const auto first_lane = static_cast<uint8_t>(part.index * kLanes / parts_of(part.width));
    if (first_lane > 0) code_.kshiftrd(k2, k1, first_lane);
    const Vector inactive = value | (first_lane > 0 ? k2 : k1);
    part.width == Width::k64 ? code_.vmovupd(inactive, target) : code_.vmovups(inactive, target);
  }
  code_.vmovups(target, value);
}

}  // namespace warpwhy::sim::jit
#endif
