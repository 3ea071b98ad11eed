// The batched LU factorisation, and the solutions and inverses that are made from it.
#include <cmath>
#include <complex>

#include "preload/cublas/product_call.h"

namespace warpwhy::cublas {
namespace {

using Op = Transposition;
using Complex = std::complex<double>;

/// A working copy in double precision, so that each result is rounded only once.
class Dense {
 public:
  Dense(int64_t rows, int64_t columns) : rows_(rows), columns_(columns), values_(rows * columns) {}
  explicit Dense(const Matrix& matrix) : Dense(matrix.rows, matrix.columns) {
    for_each([&](int64_t row, int64_t column) {
      const Number number = matrix.at(row, column);
      at(row, column) = {number.real, number.imaginary};
    });
  }

  Complex& at(int64_t row, int64_t column) { return values_[row * columns_ + column]; }

  void swap_rows(int64_t first, int64_t second) {
    for (int64_t column = 0; column < columns_; ++column) std::swap(at(first, column), at(second, column));
  }
  void subtract_row(int64_t row, Complex factor, int64_t source, int64_t first_column = 0) {
    for (int64_t column = first_column; column < columns_; ++column) at(row, column) -= factor * at(source, column);
  }
  void divide_row(int64_t row, Complex divisor) {
    for (int64_t column = 0; column < columns_; ++column) at(row, column) /= divisor;
  }
  void write_to(const Matrix& matrix) {
    for_each([&](int64_t row, int64_t column) {
      matrix.set(row, column, {at(row, column).real(), at(row, column).imag()});
    });
  }

 private:
  template <class Visit>
  void for_each(const Visit& visit) {
    for (int64_t row = 0; row < rows_; ++row) {
      for (int64_t column = 0; column < columns_; ++column) visit(row, column);
    }
  }

  int64_t rows_, columns_;
  std::vector<Complex> values_;
};

/// A column for each matrix, with the row, counted from 1, that each step swaps in. It is empty without pivoting.
Matrix pivots_at(const int* pivots, int n, int count) {
  return {"the pivots", address_of(pivots), CUDA_R_32I, pivots == nullptr ? 0 : n, count, 1, n};
}

/// Returns the first step, counted from 1, whose pivot is zero.
int factorise(const Matrix& matrix, const Matrix& pivots, int64_t member) {
  Dense lu(matrix);
  const auto size = [&](int64_t row, int64_t column) {
    return std::abs(lu.at(row, column).real()) + std::abs(lu.at(row, column).imag());
  };
  int singular = 0;
  for (int step = 0; step < matrix.rows; ++step) {
    int64_t largest = step;
    for (int64_t row = step + 1; row < pivots.rows; ++row)
      largest = size(row, step) > size(largest, step) ? row : largest;
    if (pivots.rows > 0) pivots.set(step, member, {static_cast<double>(largest + 1)});
    lu.swap_rows(step, largest);
    if (size(step, step) == 0) {
      singular = singular == 0 ? step + 1 : singular;
      continue;
    }
    for (int64_t row = step + 1; row < matrix.rows; ++row)
      lu.subtract_row(row, lu.at(row, step) /= lu.at(step, step), step, step + 1);
  }
  lu.write_to(matrix);
  return singular;
}

/// Turns the right-hand sides into the solutions. Transposed factors have their unit diagonal in the upper triangle.
void solve(const Matrix& factors, bool is_transposed, const Matrix& pivots, int64_t member, Dense& sides) {
  Dense lu(factors);
  const int64_t n = factors.rows;
  const auto swap = [&](int64_t step) {
    sides.swap_rows(step, std::clamp<int64_t>(std::llrint(pivots.at(step, member).real) - 1, 0, n - 1));
  };
  for (int64_t step = 0; step < pivots.rows && !is_transposed; ++step) swap(step);
  for (int64_t row = 0; row < n; ++row) {
    for (int64_t known = 0; known < row; ++known) sides.subtract_row(row, lu.at(row, known), known);
    if (is_transposed) sides.divide_row(row, lu.at(row, row));
  }
  for (int64_t row = n - 1; row >= 0; --row) {
    for (int64_t known = row + 1; known < n; ++known) sides.subtract_row(row, lu.at(row, known), known);
    if (!is_transposed) sides.divide_row(row, lu.at(row, row));
  }
  for (int64_t step = pivots.rows - 1; step >= 0 && is_transposed; --step) swap(step);
}

/// Returns the first row, counted from 1, that has a zero on the diagonal.
int invert(const Matrix& factors, const Matrix& pivots, int64_t member, const Matrix& result) {
  Dense inverse(factors.rows, factors.rows);
  int singular = 0;
  for (auto row = static_cast<int>(factors.rows) - 1; row >= 0; --row) {
    inverse.at(row, row) = 1;
    if (factors.at(row, row) == Number{}) singular = row + 1;
  }
  solve(factors, false, pivots, member, inverse);
  inverse.write_to(result);
  return singular;
}

Batch matrices_at(const Call& call, std::string_view name, const void* pointers, Op op, int rows, int columns,
                  int leading_dimension) {
  return {matrix_argument(name, pointers, call.type, op, rows, columns, leading_dimension), 0, true};
}

void count_operations(LibraryPlan& plan, const Matrix& matrix, double columns, int count) {
  const auto n = static_cast<double>(matrix.rows);
  plan.operations = static_cast<uint64_t>((is_complex(matrix.type) ? 8 : 2) * n * n * columns * count);
  plan.arithmetic = plain_arithmetic(matrix.type);
}

void getrf(const Call& call, HandleId handle, int n, const void* a, int lda, const int* pivots, const int* info,
           int count) {
  const Settings settings = settings_of(handle);
  check_at_least("n", n, 0);
  check_at_least("batchSize", count, 0);
  if (n == 0 || count == 0) return;
  const Batch batch = matrices_at(call, "A", a, Op::kNone, n, n, lda);
  const Matrix swaps = pivots_at(pivots, n, count), statuses = vector_at("info", info, CUDA_R_32I, count, 1);
  submit(call, settings.stream, {address_of(a), swaps.address, statuses.address}, [=](LibraryPlan& plan) {
    count_operations(plan, batch.first, n / 3.0, count);
    plan.compute = [members = batch.placed(plan, Role::kUpdated, count), swaps = swaps.placed(plan, Role::kOutput),
                    statuses = statuses.placed(plan, Role::kOutput)](sim::ThreadPool& /*threads*/) {
      for (int64_t member = 0; member < std::ssize(members); ++member)
        statuses.set(member, 0, {static_cast<double>(factorise(members[member], swaps, member))});
    };
  });
}

/// Its `info` is the host's, and names the argument that is wrong.
void getrs(const Call& call, HandleId handle, Op on_a, int n, int columns, const void* a, int lda, const int* pivots,
           const void* b, int ldb, int* info, int count) {
  const Settings settings = settings_of(handle);
  *not_null("info", info) = on_a < Op::kNone || on_a > Op::kConjugated ? -1
                            : n < 0                                    ? -2
                            : columns < 0                              ? -3
                            : lda < std::max(n, 1)                     ? -5
                            : ldb < std::max(n, 1)                     ? -8
                                                                       : 0;
  check_at_least("n", n, 0);
  check_at_least("nrhs", columns, 0);
  if (count < 0) throw cudart::LibraryRefusal(kInternalError, "batchSize is negative");
  const Batch factors = matrices_at(call, "A", a, on_a, n, n, lda);
  const Batch sides = matrices_at(call, "B", b, Op::kNone, n, columns, ldb);
  if (n == 0 || columns == 0 || count == 0) return;
  const Matrix swaps = pivots_at(pivots, n, count);
  submit(call, settings.stream, {address_of(a), swaps.address, address_of(b)}, [=](LibraryPlan& plan) {
    count_operations(plan, factors.first, columns, count);
    plan.compute = [on_a, factors = factors.placed(plan, Role::kInput, count), swaps = swaps.placed(plan, Role::kInput),
                    sides = sides.placed(plan, Role::kUpdated, count)](sim::ThreadPool& /*threads*/) {
      for (int64_t member = 0; member < std::ssize(sides); ++member) {
        Dense solutions(sides[member]);
        solve(factors[member], on_a != Op::kNone, swaps, member, solutions);
        solutions.write_to(sides[member]);
      }
    };
  });
}

void getri(const Call& call, HandleId handle, int n, const void* a, int lda, const int* pivots, const void* c, int ldc,
           const int* info, int count) {
  const Settings settings = settings_of(handle);
  check_at_least("n", n, 0);
  check_at_least("batchSize", count, 0);
  if (n == 0 || count == 0) return;
  const Batch factors = matrices_at(call, "A", a, Op::kNone, n, n, lda);
  const Batch inverses = matrices_at(call, "C", c, Op::kNone, n, n, ldc);
  const Matrix swaps = pivots_at(pivots, n, count), statuses = vector_at("info", info, CUDA_R_32I, count, 1);
  submit(
      call, settings.stream, {address_of(a), swaps.address, address_of(c), statuses.address}, [=](LibraryPlan& plan) {
        count_operations(plan, factors.first, n, count);
        plan.compute = [factors = factors.placed(plan, Role::kInput, count), swaps = swaps.placed(plan, Role::kInput),
                        inverses = inverses.placed(plan, Role::kOutput, count),
                        statuses = statuses.placed(plan, Role::kOutput)](sim::ThreadPool& /*threads*/) {
          for (int64_t member = 0; member < std::ssize(inverses); ++member)
            statuses.set(member, 0, {static_cast<double>(invert(factors[member], swaps, member, inverses[member]))});
        };
      });
}

}  // namespace

// These have no _64 forms.
#define WARPWHY_BATCHED_SDCZ(name)                                          \
  WARPWHY_ENTRY(S##name##Batched, , Needs::kContext, name, int, CUDA_R_32F) \
  WARPWHY_ENTRY(D##name##Batched, , Needs::kContext, name, int, CUDA_R_64F) \
  WARPWHY_ENTRY(C##name##Batched, , Needs::kContext, name, int, CUDA_C_32F) \
  WARPWHY_ENTRY(Z##name##Batched, , Needs::kContext, name, int, CUDA_C_64F)

WARPWHY_BATCHED_SDCZ(getrf)
WARPWHY_BATCHED_SDCZ(getrs)
WARPWHY_BATCHED_SDCZ(getri)

}  // namespace warpwhy::cublas
