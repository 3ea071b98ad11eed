// D is cut into tiles of a fixed size, and one thread makes each from start to end. So the number of threads has no say
// in the order of any additions.
#include "preload/cublas/product.h"

#include <climits>
#include <cmath>
#include <numbers>

#include "preload/cublas/multiply.h"

namespace warpwhy::cublas {
namespace {

constexpr int64_t kTile = 256;

struct Tile {
  int64_t row, column, rows, columns;
};

/// A tile's real and imaginary parts, each packed column by column. The second is empty for a real type.
template <class Real>
struct Planes {
  std::vector<Real> real, imaginary;

  void pack(const Matrix& matrix, const Tile& tile) {
    pack_part(matrix, tile, 0, real);
    if (!is_complex(matrix.type)) return;
    pack_part(matrix, tile, matrix.element_bytes / 2, imaginary);
    if (matrix.is_conjugated) negate_imaginary();
  }

  void negate_imaginary() {
    for (Real& part : imaginary) part = -part;
  }

  static void pack_part(const Matrix& matrix, const Tile& tile, int64_t offset, std::vector<Real>& packed) {
    packed.resize(tile.rows * tile.columns);
    const int64_t step = matrix.row_step * matrix.element_bytes;
    with_reader(real_type(matrix.type), [&](auto read) {
      for (int64_t column = 0; column < tile.columns; ++column) {
        const std::byte* first = matrix.place_of(tile.row, tile.column + column) + offset;
        Real* target = &packed[column * tile.rows];
        for (int64_t row = 0; row < tile.rows; ++row) target[row] = static_cast<Real>(read(first + row * step));
      }
    });
  }
};

template <class Real>
void add_products(const Matrix& a, const Matrix& b, const Tile& tile, Planes<Real>& sums) {
  Planes<Real> left, right;
  for (int64_t first = 0; first < a.columns; first += kTile) {
    const int64_t depth = std::min(kTile, a.columns - first);
    left.pack(a, {tile.row, first, tile.rows, depth});
    right.pack(b, {first, tile.column, depth, tile.columns});
    const auto add = [&](const std::vector<Real>& of_a, const std::vector<Real>& of_b, std::vector<Real>& to) {
      multiply_add(tile.rows, tile.columns, depth, of_a.data(), of_b.data(), to.data());
    };
    add(left.real, right.real, sums.real);
    if (!is_complex(a.type)) continue;
    add(left.real, right.imaginary, sums.imaginary);
    add(left.imaginary, right.real, sums.imaginary);
    left.negate_imaginary();
    add(left.imaginary, right.imaginary, sums.real);
  }
}

// cuBLAS documents the approximation of GELU by tanh.
constexpr double kGeluScale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi, kGeluCubic = 0.044715;

double gelu_tanh(double x) { return std::tanh(kGeluScale * (x + kGeluCubic * x * x * x)); }

double gelu(double x) { return 0.5 * x * (1 + gelu_tanh(x)); }

double gelu_slope(double x) {
  const double tanh = gelu_tanh(x);
  return 0.5 * (1 + tanh) + 0.5 * x * (1 - tanh * tanh) * kGeluScale * (1 + 3 * kGeluCubic * x * x);
}

void sum_rows(const Matrix& matrix, const Matrix& sums) {
  for (int64_t row = 0; row < matrix.rows; ++row) {
    Number sum;
    for (int64_t column = 0; column < matrix.columns; ++column) sum = sum + matrix.at(row, column);
    sums.set(row, 0, sum);
  }
}

class PlacedProduct {
 public:
  PlacedProduct(const Product& product, LibraryPlan& plan)
      : alpha_(product.alpha.read(plan)),
        beta_(product.beta.read(plan)),
        epilogue_(product.epilogue),
        sums_in_double_(product.sums_in_double),
        multiplies_(alpha_ != Number{} && product.a.first.columns > 0) {
    const auto place = [&](const Batch& batch, Role role) { return batch.placed(plan, role, product.count); };
    if (multiplies_ || epilogue_.has(Epilogue::kSumOfA)) a_ = place(product.a, Role::kInput);
    if (multiplies_ || epilogue_.has(Epilogue::kSumOfB)) b_ = place(product.b, Role::kInput);
    if (beta_ != Number{}) c_ = place(product.c, Role::kInput);
    d_ = place(product.d, Role::kOutput);
    if (epilogue_.uses_bias())
      bias_ = place(product.bias, epilogue_.has(Epilogue::kBias) ? Role::kInput : Role::kOutput);
    if (epilogue_.has(Epilogue::kAux))
      aux_ = place(product.aux, epilogue_.has(Epilogue::kRelu | Epilogue::kGelu) ? Role::kOutput : Role::kInput);
  }

  uint64_t operations() const {
    if (!multiplies_) return 0;
    return (is_complex(a_[0].type) ? 8 : 2) * d_.size() * d_[0].rows * d_[0].columns * a_[0].columns;
  }

  void operator()(sim::ThreadPool& threads) const {
    const int64_t rows = d_[0].rows, columns = d_[0].columns;
    const int64_t down = (rows + kTile - 1) / kTile, tiles = down * ((columns + kTile - 1) / kTile);
    threads.run(static_cast<int>(tiles * std::ssize(d_)), [&](int task) {
      const int64_t row = task % tiles % down * kTile, column = task % tiles / down * kTile;
      const Tile tile{row, column, std::min(kTile, rows - row), std::min(kTile, columns - column)};
      sums_in_double_ ? make_tile<double>(task / tiles, tile) : make_tile<float>(task / tiles, tile);
    });
    for (size_t member = 0; member < bias_.size(); ++member) {
      if (epilogue_.has(Epilogue::kBiasGradient)) sum_rows(d_[member], bias_[member]);
      if (epilogue_.has(Epilogue::kSumOfA)) sum_rows(a_[member], bias_[member]);
      if (epilogue_.has(Epilogue::kSumOfB)) sum_rows(b_[member].transposed(), bias_[member]);
    }
  }

 private:
  template <class Real>
  void make_tile(int64_t member, const Tile& tile) const {
    const Matrix& d = d_[member];
    const std::vector<Real> zeros(tile.rows * tile.columns);
    Planes<Real> sums{zeros, is_complex(d.type) ? zeros : std::vector<Real>()};
    if (multiplies_) add_products(a_[member], b_[member], tile, sums);
    size_t at = 0;
    for (int64_t column = tile.column; column < tile.column + tile.columns; ++column) {
      for (int64_t row = tile.row; row < tile.row + tile.rows; ++row, ++at) {
        Number value = alpha_ * Number{sums.real[at], sums.imaginary.empty() ? 0 : sums.imaginary[at]};
        if (!c_.empty()) value = value + beta_ * c_[member].at(row, column);
        if (epilogue_.value != Epilogue::kNone) value.real = apply_epilogue(value.real, member, row, column);
        d.set(row, column, value);
      }
    }
  }

  double apply_epilogue(double value, int64_t member, int64_t row, int64_t column) const {
    if (epilogue_.has(Epilogue::kBias)) value += bias_[member].at(row).real;
    if (epilogue_.has_mask()) {
      std::byte& mask = *aux_[member].place_of(row / CHAR_BIT, column);
      const std::byte bit = std::byte{1} << row % CHAR_BIT;
      if (epilogue_.has(Epilogue::kReluGradient)) return (mask & bit) != std::byte{} ? value : 0;
      if (row % CHAR_BIT == 0) mask = {};
      if (value > 0) mask |= bit;
    }
    if (epilogue_.has(Epilogue::kRelu)) return std::fmax(value, 0);
    if (epilogue_.has(Epilogue::kGeluGradient)) return value * gelu_slope(aux_[member].at(row, column).real);
    if (!epilogue_.has(Epilogue::kGelu)) return value;
    if (!aux_.empty()) aux_[member].set(row, column, {value});
    return gelu(value);
  }

  Number alpha_, beta_;
  Epilogue epilogue_;
  bool sums_in_double_, multiplies_;
  std::vector<Matrix> a_, b_, c_, d_, bias_, aux_;  ///< Those that the call does not use are empty.
};

}  // namespace

void plan_product(const Product& product, LibraryPlan& plan) {
  PlacedProduct placed(product, plan);
  plan.operations = placed.operations();
  plan.arithmetic = product.arithmetic;
  plan.compute = std::move(placed);
}

}  // namespace warpwhy::cublas
