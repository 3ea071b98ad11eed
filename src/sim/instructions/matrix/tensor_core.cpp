// The H100 adds up to 16 exact products and the old sum in one step. It aligns them to the largest exponent, cuts each
// off 25 bits below that, and rounds the total toward zero for f32 and to nearest for f16.
#include "sim/instructions/matrix/tensor_core.h"

#include <algorithm>
#include <array>

#include "sim/instructions/arithmetic/narrow_float.h"

namespace warpwhy::sim {
namespace {

using namespace arithmetic;  // NOLINT(google-build-using-namespace)

constexpr int kKeptBits = 25;
constexpr int kLowestAlignment = -133;
constexpr int32_t kExponentOfZero = -1000, kExponentOfNonFinite = 10000;
constexpr int kColumnsAtOnce = 8;
constexpr int kMostFloats = 512;

/// By value, unlike std::max, so that loops vectorise.
int32_t larger(int32_t a, int32_t b) { return a > b ? a : b; }

double two_to_the(int exponent) { return as_double(static_cast<uint64_t>(exponent + 1023) << 52); }

/// For a `count` that is a multiple of 32, in a form that vectorises.
template <class Visit>
void for_each_index(int count, Visit visit) {
  for (int first = 0; first < count; first += kLanes) {
#pragma GCC ivdep
    for (int at = 0; at < kLanes; ++at) visit(first + at);
  }
}

/// A matrix's elements, each with its exponent. A subnormal has that of the smallest normal number.
struct FloatMatrix {
  FloatMatrix(const uint32_t* bits, int count, Element element) {
    const auto convert = [&](auto widen_one) {
      for_each_index(count, [&](int at) { given[at] = widen_one(bits[at]); });
    };
    switch (element) {
      case Element::kF16: convert([](uint32_t word) { return F16::widen(word); }); break;
      case Element::kBf16: convert([](uint32_t word) { return Bf16::widen(word); }); break;
      case Element::kTf32: convert([](uint32_t word) { return as_float(word & 0xffff'e000); }); break;
      case Element::kE4m3: convert([](uint32_t word) { return widen(word, NarrowFormat::kE4m3); }); break;
      case Element::kE5m2: convert([](uint32_t word) { return F16::widen(word << 8); }); break;
      default: convert([](uint32_t word) { return as_float(word); });
    }
    const int32_t lowest = element == Element::kF16 || element >= Element::kE4m3 ? -14 : -126;
    for_each_index(count, [&](int at) {
      const uint32_t size = bits_of(given[at]) & 0x7fff'ffff;
      const int32_t exponent = larger(static_cast<int32_t>(size >> 23) - 127, lowest);
      exponents[at] = size == 0 ? kExponentOfZero : exponent == 128 ? kExponentOfNonFinite : exponent;
      finite[at] = as_float(bits_of(given[at]) & (exponent == 128 ? 0 : ~0U));
    });
  }

  std::array<float, kMostFloats> given;
  std::array<double, kMostFloats> finite;  ///< Zero where `given` is not.
  std::array<int32_t, kMostFloats> exponents;
};

uint32_t rounded_sum(double sum, Element element) {
  if (element == Element::kF16) return narrow(sum, NarrowFormat::kF16);
  if (std::isnan(sum)) return kCanonicalNan32;
  const auto nearest = static_cast<float>(sum);
  const bool went_outward = std::fabs(nearest) > std::fabs(sum) && std::fabs(sum) < 0x1p128;
  const uint32_t bits = bits_of(nearest) - (went_outward ? 1 : 0);
  return bits << 1 == 0 ? 0 : bits;
}

/// One step, over the positions along k that `terms` lists.
struct FloatStep {
  void add_to_columns(int row, int first_column, uint32_t* sums) const {
    const int a_row = row * shape.k;
    const int first = row * shape.n + first_column;
    std::array<int32_t, kColumnsAtOnce> largest;
    for (int at = 0; at < kColumnsAtOnce; ++at) largest[at] = std::max(c.exponents[first + at], kLowestAlignment);
    for (const int k : terms) {
      const int32_t* b_exponents = &b.exponents[k * shape.n + first_column];
      for (int at = 0; at < kColumnsAtOnce; ++at)
        largest[at] = larger(largest[at], a.exponents[a_row + k] + b_exponents[at]);
    }
    std::array<double, kColumnsAtOnce> scales;
    for (int at = 0; at < kColumnsAtOnce; ++at) scales[at] = two_to_the(kKeptBits - std::min(largest[at], 256));
    std::array<int32_t, kColumnsAtOnce> totals{};
    for (const int k : terms) {
      const double* b_values = &b.finite[k * shape.n + first_column];
      for (int at = 0; at < kColumnsAtOnce; ++at)
        totals[at] += static_cast<int32_t>(a.finite[a_row + k] * b_values[at] * scales[at]);
    }
    for (int at = 0; at < kColumnsAtOnce; ++at) {
      const double total = static_cast<double>(totals[at]) + static_cast<int32_t>(c.finite[first + at] * scales[at]);
      sums[first + at] = rounded_sum(
          largest[at] > 256 ? plain_sum(row, first_column + at) : total * two_to_the(largest[at] - kKeptBits), result);
    }
  }

  /// For a sum that is infinite or NaN.
  double plain_sum(int row, int column) const {
    double sum = c.given[row * shape.n + column];
    for (const int k : terms) sum += double{a.given[row * shape.k + k]} * b.given[k * shape.n + column];
    return sum;
  }

  MatrixShape shape;
  const FloatMatrix &a, &b, &c;
  std::span<const int> terms;
  Element result;
};

void add_float_products(const MatrixProduct& form, const uint32_t* a_bits, const uint32_t* b_bits, uint32_t* sums) {
  const MatrixShape shape = form.shape;
  const FloatMatrix a(a_bits, shape.m * shape.k, form.a);
  const FloatMatrix b(b_bits, shape.k * shape.n, form.b);
  // fp8 goes through the f16 unit, with each register's lower half first. wmma gives it tf32 four at a time.
  const bool is_fp8 = form.a >= Element::kE4m3;
  const int steps = is_fp8 || (form.a == Element::kTf32 && shape.n == 16) ? 2 : 1;
  const int count = shape.k / steps;
  for (int step = 0; step < steps; ++step) {
    std::array<int, 16> terms{};
    for (int at = 0; at < count; ++at) terms[at] = is_fp8 ? at / 2 * 4 + 2 * step + at % 2 : step * count + at;
    const FloatMatrix c(sums, shape.m * shape.n, form.c);
    const FloatStep adder{shape, a, b, c, std::span(terms).first(count), form.d};
    for (int row = 0; row < shape.m; ++row) {
      for (int column = 0; column < shape.n; column += kColumnsAtOnce) adder.add_to_columns(row, column, sums);
    }
  }
}

#ifdef WARPWHY_AVX2
[[WARPWHY_AVX2, gnu::flatten]] void add_float_products_with_avx2(const MatrixProduct& form, const uint32_t* a,
                                                                 const uint32_t* b, uint32_t* sums) {
  add_float_products(form, a, b, sums);
}
#endif

int32_t integer_value(uint32_t bits, Element element) {
  const int unused = element == Element::kS8 ? 24 : element == Element::kS4 ? 28 : 0;
  return static_cast<int32_t>(bits << unused) >> unused;
}

}  // namespace

void multiply_floats(Portable /*isa*/, const MatrixProduct& form, const uint32_t* a, const uint32_t* b,
                     uint32_t* sums) {
  add_float_products(form, a, b, sums);
}

#ifdef WARPWHY_AVX2
void multiply_floats(Avx2 /*isa*/, const MatrixProduct& form, const uint32_t* a, const uint32_t* b, uint32_t* sums) {
  add_float_products_with_avx2(form, a, b, sums);
}
#endif

void multiply_doubles(MatrixShape shape, const uint64_t* a, const uint64_t* b, uint64_t* sums) {
  for (int at = 0; at < shape.m * shape.n; ++at) {
    double sum = as_double(sums[at]);
    for (int k = 0; k < shape.k; ++k) {
      const double x = as_double(a[at / shape.n * shape.k + k]);
      const double y = as_double(b[k * shape.n + at % shape.n]);
      sum = finished<false>(std::fma(x, y, sum), y, sum, x);
    }
    sums[at] = bits_of(sum);
  }
}

void multiply_integers(const MatrixProduct& form, IntegerProduct kind, const uint32_t* a, const uint32_t* b,
                       uint32_t* sums) {
  const MatrixShape shape = form.shape;
  for (int first = 0; first < shape.m * shape.n; first += kColumnsAtOnce) {
    std::array<int32_t, kColumnsAtOnce> totals{};
    for (int k = 0; k < shape.k; ++k) {
      const int32_t x = integer_value(a[first / shape.n * shape.k + k], form.a);
      const uint32_t* row = &b[k * shape.n + first % shape.n];
      for (int at = 0; at < kColumnsAtOnce; ++at) {
        const int32_t y = integer_value(row[at], form.b);
        totals[at] += kind == IntegerProduct::kCountOfXor ? x ^ y : x * y;
      }
    }
    for (int at = 0; at < kColumnsAtOnce; ++at) {
      const int64_t sum = int64_t{totals[at]} + static_cast<int32_t>(sums[first + at]);
      sums[first + at] = static_cast<uint32_t>(
          kind == IntegerProduct::kSaturating ? std::clamp<int64_t>(sum, INT32_MIN, INT32_MAX) : sum);
    }
  }
}

}  // namespace warpwhy::sim
