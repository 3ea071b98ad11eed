// Matrices, vectors and scalars of any of cuBLAS's types, in the device's memory.
#pragma once

#include <library_types.h>

#include <cstring>

#include "device/libraries/library_plan.h"
#include "sim/instructions/arithmetic/narrow_float.h"
#include "support/unaligned.h"

namespace warpwhy::cublas {

using device::Arithmetic;
using device::LibraryPlan;
using Role = device::Operand::Role;

/// Holds an element of any type exactly.
struct Number {
  double real = 0, imaginary = 0;

  bool operator==(const Number&) const = default;
  Number operator+(Number other) const { return {real + other.real, imaginary + other.imaginary}; }
  /// Real numbers stay real, even if one is infinite.
  Number operator*(Number other) const {
    if (imaginary == 0 && other.imaginary == 0) return {real * other.real};
    return {real * other.real - imaginary * other.imaginary, real * other.imaginary + imaginary * other.real};
  }
};

/// Stops the run at a type that is not supported.
int64_t size_of(cudaDataType type);
inline bool is_complex(cudaDataType type) { return type == CUDA_C_32F || type == CUDA_C_64F; }
/// That of each part of a complex type.
cudaDataType real_type(cudaDataType type);
/// That of the card's ordinary cores.
Arithmetic plain_arithmetic(cudaDataType type);

/// Calls `visit` with a function that reads one element of a real type, so that a loop need not ask for each.
template <class Visit>
auto with_reader(cudaDataType type, const Visit& visit) {
  using sim::arithmetic::Bf16;
  using sim::arithmetic::F16;
  switch (type) {
    case CUDA_R_16F: return visit([](const std::byte* place) { return F16::widen(value_at<uint16_t>(place)); });
    case CUDA_R_16BF: return visit([](const std::byte* place) { return Bf16::widen(value_at<uint16_t>(place)); });
    case CUDA_R_64F: return visit([](const std::byte* place) { return value_at<double>(place); });
    case CUDA_R_8I: return visit([](const std::byte* place) { return value_at<int8_t>(place); });
    case CUDA_R_32I: return visit([](const std::byte* place) { return value_at<int32_t>(place); });
    default: return visit([](const std::byte* place) { return value_at<float>(place); });
  }
}

Number load(cudaDataType type, const std::byte* place);
/// Rounds to the nearest. An 8-bit integer saturates, and a 32-bit one wraps.
void store(cudaDataType type, std::byte* place, Number value);

/// A vector is a matrix of one column.
struct Matrix {
  std::string_view name;
  uint64_t address = 0;  ///< Of its lowest byte.
  cudaDataType type = CUDA_R_32F;
  int64_t rows = 0, columns = 0;
  int64_t row_step = 1, column_step = 1;  ///< In elements. One of them is 1, and only a vector's may be below 1.
  bool is_conjugated = false;

  // These are set by `placed`.
  std::byte* data = nullptr;  ///< Of its first element.
  int64_t element_bytes = 0;

  Matrix transposed() const;
  /// Adds it to the plan, unless it is empty. Its elements can be reached only through the result.
  Matrix placed(LibraryPlan& plan, Role role) const;

  std::byte* place_of(int64_t row, int64_t column = 0) const {
    return data + (row * row_step + column * column_step) * element_bytes;
  }
  Number at(int64_t row, int64_t column = 0) const;
  void set(int64_t row, int64_t column, Number value) const { store(type, place_of(row, column), value); }
};

/// With a negative increment the first element is the highest in memory.
Matrix vector_at(std::string_view name, const void* pointer, cudaDataType type, int64_t count, int64_t increment);

struct Scalar {
  Number value;
  Matrix place;  ///< Has an address if the scalar is in the device's memory.

  Number read(LibraryPlan& plan) const { return place.address == 0 ? value : place.placed(plan, Role::kSetting).at(0); }
};

/// Matrices of one shape.
struct Batch {
  Matrix first;
  int64_t stride = 0;             ///< In elements.
  bool is_pointer_array = false;  ///< `first.address` is then that of an array of the members' addresses.

  std::vector<Matrix> placed(LibraryPlan& plan, Role role, int64_t count) const;
};

}  // namespace warpwhy::cublas
