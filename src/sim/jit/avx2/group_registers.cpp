#include "sim/jit/avx2/group_registers.h"

#ifdef WARPWHY_AVX2
#include "sim/instructions/arithmetic/float_rules.h"

namespace warpwhy::sim::jit {
namespace {

using Xbyak::util::eax, Xbyak::util::ecx, Xbyak::util::r11, Xbyak::util::r9, Xbyak::util::r9d;

struct alignas(64) LaneTable {
  constexpr LaneTable() {
    for (int lane = 0; lane < kLanes; ++lane) {
      nans[lane] = arithmetic::kCanonicalNan32;
      shifts_to_top[lane] = kLanes - 1 - lane;
      group_masks[lane] = Mask{0xff} << lane;
    }
  }

  std::array<uint32_t, kLanes> nans{}, shifts_to_top{}, group_masks{};
};
constexpr LaneTable kLaneTable;

Xbyak::RegExp in_table(size_t row) { return r11 + r9 * sizeof(uint32_t) + row; }

}  // namespace

Xbyak::RegExp GroupRegisters::start_of(Part part) const {
  const Xbyak::RegExp slot = RegisterCache::start_of(part.slot);
  if (part.width == Width::kPredicate) return slot;
  return slot + r9 * (bytes_of(part.width) / kLanes) + sizeof(uint32_t) * kGroupLanes * part.index;
}

void GroupRegisters::begin_groups() {
  code_.mov(r11, reinterpret_cast<uintptr_t>(&kLaneTable));
  code_.xor_(r9d, r9d);
  code_.L(next_group_);
}

void GroupRegisters::end_groups() {
  write_back_all();
  code_.add(r9d, kGroupLanes);
  code_.cmp(r9d, kLanes);
  code_.jne(next_group_);
  code_.vzeroupper();
}

Vector GroupRegisters::widened_truths(const Vector& truths, int part) {
  const Xbyak::Xmm half((part == 0 ? truths : kScratch).getIdx());
  if (part != 0) code_.vextracti128(half, truths, 1);
  code_.vpmovsxdq(kScratch, half);
  return kScratch;
}

/// From a whole Mask in each lane.
void GroupRegisters::move_bits_to_top(const Vector& masks) {
  code_.vpsllvd(masks, masks, code_.ptr[in_table(offsetof(LaneTable, shifts_to_top))]);
}

void GroupRegisters::emit_load(const Vector& value, Part part) {
  if (part.width != Width::kPredicate) return code_.vmovups(value, code_.ptr[start_of(part)]);
  code_.vpbroadcastd(value, code_.ptr[start_of(part)]);
  move_bits_to_top(value);
}

void GroupRegisters::emit_broadcast_of_eax(const Vector& value) {
  const Xbyak::Xmm low(value.getIdx());
  code_.vmovd(low, eax);
  code_.vpbroadcastd(value, low);
}

void GroupRegisters::emit_canonical_nans(const Vector& value) {
  code_.vcmpunordps(kScratch, value, value);
  code_.vblendvps(value, value, code_.ptr[r11 + offsetof(LaneTable, nans)], kScratch);
}

void GroupRegisters::emit_store(const Vector& value, Part part, bool keeps_inactive_lanes) {
  const Xbyak::Address target = code_.ptr[start_of(part)];
  if (part.width == Width::kPredicate) {
    // A branch reads all 32 bits at once, which could not be served from stores of 8.
    code_.vmovmskps(eax, value);
    code_.shlx(eax, eax, r9d);
    code_.xor_(eax, target);
    code_.and_(eax, code_.ptr[in_table(offsetof(LaneTable, group_masks))]);
    if (keeps_inactive_lanes) code_.and_(eax, ecx);
    return code_.xor_(target, eax);
  }
  if (keeps_inactive_lanes) {
    if (!std::exchange(has_inactive_lanes_, true)) {
      code_.mov(eax, ecx);
      code_.not_(eax);
      emit_broadcast_of_eax(kInactive);
      move_bits_to_top(kInactive);
    }
    part.width == Width::k64 ? code_.vblendvpd(value, value, target, widened_truths(kInactive, part.index))
                             : code_.vblendvps(value, value, target, kInactive);
  }
  code_.vmovups(target, value);
}

}  // namespace warpwhy::sim::jit
#endif
