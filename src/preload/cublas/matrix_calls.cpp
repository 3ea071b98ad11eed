// gemm in all of its forms, gemv and geam.
#include "preload/cublas/product_call.h"

namespace warpwhy::cublas {
namespace {

using Op = Transposition;

struct GemmOperand {
  const void* pointer;
  cudaDataType type;
  Size leading_dimension;
  Stride stride = 0;
};

struct Gemm {
  Op on_a, on_b;
  Size m, n, k;
  const void *alpha, *beta;
  GemmOperand a, b, c;
  ComputeType compute;
  Size count = 1;
  bool has_pointer_arrays = false;
};

void submit_gemm(const Call& call, HandleId handle, Gemm gemm) {
  const Settings settings = settings_of(handle);
  check_at_least("m", gemm.m, 0);
  check_at_least("n", gemm.n, 0);
  check_at_least("k", gemm.k, 0);
  check_at_least("batchCount", gemm.count, 0);
  const auto batch = [&](std::string_view name, const GemmOperand& operand, Op op, Size rows, Size columns) {
    return Batch{matrix_argument(name, operand.pointer, operand.type, op, rows, columns, operand.leading_dimension),
                 operand.stride, gemm.has_pointer_arrays};
  };
  Product product{.a = batch("A", gemm.a, gemm.on_a, gemm.m, gemm.k),
                  .b = batch("B", gemm.b, gemm.on_b, gemm.k, gemm.n),
                  .c = batch("C", gemm.c, Op::kNone, gemm.m, gemm.n),
                  .count = gemm.count};
  product.d = product.c;
  // Programs in C still pass a cudaDataType, as they did before CUDA 11.
  if (const auto old = static_cast<int>(gemm.compute); old >= 0 && old <= CUDA_R_32I)
    gemm.compute = compute_type_of(static_cast<cudaDataType>(old));
  choose_arithmetic(product, gemm.compute, settings.math());
  const cudaDataType scale = is_complex(gemm.c.type) ? gemm.c.type : sum_type(gemm.compute);
  if (scale == CUDA_R_32I &&
      (gemm.c.type != CUDA_R_32I || (gemm.a.leading_dimension | gemm.b.leading_dimension) % 4 != 0)) {
    throw cudart::LibraryRefusal(kNotSupported,
                                 "integers need a C of 32 bits, and lda and ldb that are multiples of 4");
  }
  if (gemm.m == 0 || gemm.n == 0 || gemm.count == 0) return;
  product.alpha = scalar_argument("alpha", gemm.alpha, scale, settings.has_device_pointers());
  product.beta = scalar_argument("beta", gemm.beta, scale, settings.has_device_pointers());
  submit_product(call, settings.stream, product);
}

void gemm_strided_ex(const Call& call, HandleId handle, Op on_a, Op on_b, Size m, Size n, Size k, const void* alpha,
                     const void* a, cudaDataType a_type, Size lda, Stride a_stride, const void* b, cudaDataType b_type,
                     Size ldb, Stride b_stride, const void* beta, void* c, cudaDataType c_type, Size ldc,
                     Stride c_stride, Size count, ComputeType compute, int /*algorithm*/) {
  const GemmOperand left{a, a_type, lda, a_stride}, right{b, b_type, ldb, b_stride}, result{c, c_type, ldc, c_stride};
  submit_gemm(call, handle, {on_a, on_b, m, n, k, alpha, beta, left, right, result, compute, count});
}

void gemm_batched_ex(const Call& call, HandleId handle, Op on_a, Op on_b, Size m, Size n, Size k, const void* alpha,
                     const void* a, cudaDataType a_type, Size lda, const void* b, cudaDataType b_type, Size ldb,
                     const void* beta, void* c, cudaDataType c_type, Size ldc, Size count, ComputeType compute,
                     int /*algorithm*/) {
  const GemmOperand left{a, a_type, lda}, right{b, b_type, ldb}, result{c, c_type, ldc};
  submit_gemm(call, handle, {on_a, on_b, m, n, k, alpha, beta, left, right, result, compute, count, true});
}

void gemm_ex(const Call& call, HandleId handle, Op on_a, Op on_b, Size m, Size n, Size k, const void* alpha,
             const void* a, cudaDataType a_type, Size lda, const void* b, cudaDataType b_type, Size ldb,
             const void* beta, void* c, cudaDataType c_type, Size ldc, ComputeType compute, int algorithm) {
  gemm_strided_ex(call, handle, on_a, on_b, m, n, k, alpha, a, a_type, lda, 0, b, b_type, ldb, 0, beta, c, c_type, ldc,
                  0, 1, compute, algorithm);
}

void typed_gemm_ex(const Call& call, HandleId handle, Op on_a, Op on_b, Size m, Size n, Size k, const void* alpha,
                   const void* a, cudaDataType a_type, Size lda, const void* b, cudaDataType b_type, Size ldb,
                   const void* beta, void* c, cudaDataType c_type, Size ldc) {
  gemm_ex(call, handle, on_a, on_b, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c, c_type, ldc,
          compute_type_of(call.type), 0);
}

void gemm_strided(const Call& call, HandleId handle, Op on_a, Op on_b, Size m, Size n, Size k, const void* alpha,
                  const void* a, Size lda, Stride a_stride, const void* b, Size ldb, Stride b_stride, const void* beta,
                  void* c, Size ldc, Stride c_stride, Size count) {
  gemm_strided_ex(call, handle, on_a, on_b, m, n, k, alpha, a, call.type, lda, a_stride, b, call.type, ldb, b_stride,
                  beta, c, call.type, ldc, c_stride, count, compute_type_of(call.type), 0);
}

void gemm_batched(const Call& call, HandleId handle, Op on_a, Op on_b, Size m, Size n, Size k, const void* alpha,
                  const void* a, Size lda, const void* b, Size ldb, const void* beta, void* c, Size ldc, Size count) {
  gemm_batched_ex(call, handle, on_a, on_b, m, n, k, alpha, a, call.type, lda, b, call.type, ldb, beta, c, call.type,
                  ldc, count, compute_type_of(call.type), 0);
}

void gemm(const Call& call, HandleId handle, Op on_a, Op on_b, Size m, Size n, Size k, const void* alpha, const void* a,
          Size lda, const void* b, Size ldb, const void* beta, void* c, Size ldc) {
  gemm_strided(call, handle, on_a, on_b, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0, 1);
}

[[noreturn]] void refuse_silently(const std::string& reason) {
  throw cudart::SilentRefusal(kInvalidValue, reason + ", for which cuBLAS 13.0 nevertheless returns success");
}

/// Unlike gemm's, its m and n are those of A as it is stored.
void gemv(const Call& call, HandleId handle, Op on_a, Size m, Size n, const void* alpha, const void* a, Size lda,
          const void* x, Size incx, const void* beta, void* y, Size incy) {
  const Settings settings = settings_of(handle);
  if (m < 0 || n < 0) refuse_silently(m < 0 ? "m is negative" : "n is negative");
  if (m == 0 || n == 0) return;
  const Matrix stored = matrix_argument("A", a, call.type, Op::kNone, m, n, lda);
  if (incy == 0) refuse_silently("incy is 0");
  if (on_a < Op::kNone || on_a > Op::kConjugated) refuse_silently("the operation on A is no cublasOperation_t");
  const Matrix matrix = transformed(stored, on_a);
  const Batch result{vector_at("y", y, call.type, matrix.rows, incy)};
  submit_product(call, settings.stream,
                 {.a = {matrix},
                  .b = {vector_at("x", x, call.type, matrix.columns, incx)},
                  .c = result,
                  .d = result,
                  .alpha = scalar_argument("alpha", alpha, call.type, settings.has_device_pointers()),
                  .beta = scalar_argument("beta", beta, call.type, settings.has_device_pointers()),
                  .sums_in_double = real_type(call.type) == CUDA_R_64F,
                  .arithmetic = plain_arithmetic(call.type)});
}

struct Term {
  Scalar factor;
  Matrix matrix;
};

void plan_sum(const std::array<Term, 2>& terms, const Matrix& result, LibraryPlan& plan) {
  std::vector<std::pair<Number, Matrix>> placed;
  for (const Term& term : terms) {
    const Number factor = term.factor.read(plan);
    if (factor != Number{}) placed.emplace_back(factor, term.matrix.placed(plan, Role::kInput));
  }
  plan.compute = [placed, c = result.placed(plan, Role::kOutput)](sim::ThreadPool& /*threads*/) {
    for (int64_t column = 0; column < c.columns; ++column) {
      for (int64_t row = 0; row < c.rows; ++row) {
        Number sum;
        for (const auto& [factor, matrix] : placed) sum = sum + factor * matrix.at(row, column);
        c.set(row, column, sum);
      }
    }
  };
}

void geam(const Call& call, HandleId handle, Op on_a, Op on_b, Size m, Size n, const void* alpha, const void* a,
          Size lda, const void* beta, const void* b, Size ldb, void* c, Size ldc) {
  const Settings settings = settings_of(handle);
  check_at_least("m", m, 0);
  check_at_least("n", n, 0);
  const Matrix result = matrix_argument("C", c, call.type, Op::kNone, m, n, ldc);
  const auto term = [&](const char* factor_name, const void* factor, const char* name, const void* pointer, Op op,
                        Size leading_dimension) {
    if (pointer == c && (op != Op::kNone || leading_dimension != ldc))
      refuse_value(fmt::format("{} is C too, so it needs CUBLAS_OP_N and the same leading dimension", name));
    return Term{scalar_argument(factor_name, factor, call.type, settings.has_device_pointers()),
                matrix_argument(name, pointer, call.type, op, m, n, leading_dimension)};
  };
  const std::array terms{term("alpha", alpha, "A", a, on_a, lda), term("beta", beta, "B", b, on_b, ldb)};
  if (m == 0 || n == 0) return;
  submit(call, settings.stream, {address_of(a), address_of(b), result.address},
         [=](LibraryPlan& plan) { plan_sum(terms, result, plan); });
}

}  // namespace

WARPWHY_ROUTINE_SDCZ(gemm, _v2, gemm)
WARPWHY_ROUTINE_SDCZ(gemmBatched, , gemm_batched)
WARPWHY_ROUTINE_SDCZ(gemmStridedBatched, , gemm_strided)
WARPWHY_ROUTINE(Hgemm, , gemm, CUDA_R_16F)
WARPWHY_ROUTINE(HgemmBatched, , gemm_batched, CUDA_R_16F)
WARPWHY_ROUTINE(HgemmStridedBatched, , gemm_strided, CUDA_R_16F)
WARPWHY_ROUTINE(SgemmEx, , typed_gemm_ex, CUDA_R_32F)
WARPWHY_ROUTINE(CgemmEx, , typed_gemm_ex, CUDA_C_32F)
WARPWHY_UNTYPED_ROUTINE(GemmEx, gemm_ex)
WARPWHY_UNTYPED_ROUTINE(GemmBatchedEx, gemm_batched_ex)
WARPWHY_UNTYPED_ROUTINE(GemmStridedBatchedEx, gemm_strided_ex)
WARPWHY_ROUTINE_SDCZ(gemv, _v2, gemv)
WARPWHY_ROUTINE_SDCZ(geam, , geam)

}  // namespace warpwhy::cublas
