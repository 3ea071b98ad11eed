// What a CUtensorMap holds. The layout is the card's, as ptxas shows it in its code for tensormap.replace, so a map
// that NVIDIA's driver has encoded reads the same.
#pragma once

#include <array>
#include <cstdint>

#include "ptx/type.h"

namespace warpwhy::sim {

/// Numbered as in tensormap.replace, which differs from CUtensorMapDataType.
enum class TensorElement : uint8_t {
  kU8,
  kU16,
  kU32,
  kS32,
  kU64,
  kS64,
  kF16,
  kF32,
  kF32Ftz,
  kF64,
  kBf16,
  kTf32,
  kTf32Ftz
};

/// The first half of the map's 128 bytes. Dimension 0 is the one whose elements lie side by side.
class TensorMap {
 public:
  static constexpr uint32_t kMostDimensions = 5;

  uint64_t address() const { return words_[0] | uint64_t{words_[1]} << 32; }
  uint32_t rank() const { return get(kFormat, 4, 3) + 1; }
  ptx::Type element_type() const;
  bool rounds_to_tf32() const { return get(kFormat, 16, 1) != 0; }
  bool flushes_subnormals() const { return get(kFormat, 7, 4) == static_cast<uint32_t>(TensorElement::kF32Ftz); }
  bool is_interleaved() const { return get(kFormat, 11, 2) != 0; }
  /// The bytes within which pieces of 16 change places: 16 if they do not.
  uint32_t swizzle_bytes() const { return 16U << get(kFormat, 13, 2); }
  bool fills_with_nan() const { return get(kFormat, 15, 1) != 0; }
  uint64_t size(uint32_t dimension) const { return uint64_t{words_[kSizes + dimension]} + 1; }
  /// In bytes, for a dimension above 0.
  uint64_t stride(uint32_t dimension) const {
    return (words_[kStrides + dimension - 1] | uint64_t{get(kHighStrides, 4 * (dimension - 1), 4)} << 32) << 4;
  }
  uint32_t box(uint32_t dimension) const { return get(kSteps, 24 + 8 * dimension, 8) + 1; }
  uint32_t step(uint32_t dimension) const { return get(kSteps, 3 * dimension, 3) + 1; }

  void set_address(uint64_t address);
  void set_rank(uint32_t rank) { set(kFormat, 4, 3, rank - 1); }
  void set_type(TensorElement type);
  void set_interleave(uint32_t mode) { set(kFormat, 11, 2, mode); }
  void set_swizzle(uint32_t mode) { set(kFormat, 13, 2, mode); }
  void set_fill(uint32_t mode) { set(kFormat, 15, 1, mode); }
  void set_size(uint32_t dimension, uint64_t size) { words_[kSizes + dimension] = static_cast<uint32_t>(size - 1); }
  void set_stride(uint32_t dimension, uint64_t bytes);
  void set_box(uint32_t dimension, uint32_t size) { set(kSteps, 24 + 8 * dimension, 8, size - 1); }
  void set_step(uint32_t dimension, uint32_t step) { set(kSteps, 3 * dimension, 3, step - 1); }

 private:
  static constexpr uint32_t kFormat = 2, kStrides = 3, kHighStrides = 7, kSizes = 8, kSteps = 13;

  /// A field may start in a later word than `word`, but lies within one.
  uint32_t get(uint32_t word, uint32_t bit, uint32_t bits) const {
    return (words_[word + bit / 32] >> bit % 32) & ((1U << bits) - 1);
  }
  void set(uint32_t word, uint32_t bit, uint32_t bits, uint32_t value) {
    words_[word + bit / 32] ^= ((get(word, bit, bits) ^ value) & ((1U << bits) - 1)) << bit % 32;
  }

  std::array<uint32_t, 16> words_{};
};

}  // namespace warpwhy::sim
