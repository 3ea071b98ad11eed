// cuBLAS's statuses and results, against those of an H100. Every case records all of the output's memory, so that a
// write into the padding of a leading dimension, or by a call that was refused, shows too.
// nvcc: -lcublas
// needs: cublas_v2.h
#include <cublas_v2.h>

#include <tuple>

#include "recording.h"

constexpr cublasOperation_t kOperations[] = {CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C};
constexpr cublasOperation_t kN = CUBLAS_OP_N, kT = CUBLAS_OP_T;
constexpr size_t kWords = 4096;

static cublasHandle_t handle;
static Recording* recording;
static std::vector<float> first_output;
static float *a, *b, *c;

template <class... Values>
static std::string name_of(std::string name, Values... values) {
  ((name += " " + std::to_string(values)), ...);
  return name;
}

/// Sums round in another order than the card's. `c` then gets its first values back.
static void check(const std::string& name, cublasStatus_t status, size_t words) {
  cublasGetStatusName(status);
  Words found = words_at(c, words);
  found.push_back(bits_of(float(status)));
  recording->check(name, found, 1e-5F);
  OK(cudaMemcpy(c, first_output.data(), 4 * words, cudaMemcpyHostToDevice));
}

static void transposes() {
  const int m = 3, n = 4, k = 5;
  const float alpha = 0.75F, beta = -1.25F;
  const cuComplex complex_alpha{0.5F, -1}, complex_beta{0.25F, 2};
  const auto complex = [](float* numbers) { return reinterpret_cast<cuComplex*>(numbers); };
  for (const cublasOperation_t on_a : kOperations) {
    for (const int more : {0, 3}) {
      const int lda = (on_a == kN ? m : k) + more, ldc = m + more / 2;
      for (const cublasOperation_t on_b : kOperations) {
        const int ldb = (on_b == kN ? k : n) + 2 * more;
        const auto name = [&](const char* call) { return name_of(call, on_a, on_b, more); };
        check(name("Sgemm"), cublasSgemm(handle, on_a, on_b, m, n, k, &alpha, a, lda, b, ldb, &beta, c, ldc), 20);
        check(name("Cgemm"),
              cublasCgemm(handle, on_a, on_b, m, n, k, &complex_alpha, complex(a), lda, complex(b), ldb, &complex_beta,
                          complex(c), ldc),
              36);
        check(
            name("SgemmStridedBatched"),
            cublasSgemmStridedBatched(handle, on_a, on_b, m, n, k, &alpha, a, lda, 7, b, ldb, 0, &beta, c, ldc, 18, 2),
            38);
        check(name("Cgeam"),
              cublasCgeam(handle, on_a, on_b, m, n, &complex_alpha, complex(a), lda, &complex_beta, complex(b), ldb,
                          complex(c), ldc),
              36);
      }
      for (const int step : {1, 2, -2}) {
        check(name_of("Cgemv", on_a, more, step),
              cublasCgemv(handle, on_a, m, n, &complex_alpha, complex(a), m + more, complex(b), -step, &complex_beta,
                          complex(c), step),
              16);
      }
    }
  }
}

/// Sizes and leading dimensions that are negative, empty, too small and right.
static void sizes() {
  const float alpha = 2, beta = 0.5F;
  for (const int m : {-1, 0, 2}) {
    for (const int n : {-1, 0, 3}) {
      for (const cublasOperation_t op : {kN, kT}) {
        for (const auto& [lda, ldb, ldc] : {std::tuple(4, 4, 2),
                                            {0, 4, 2},
                                            {4, 0, 2},
                                            {4, 4, 0},
                                            {1, 4, 2},
                                            {2, 4, 2},
                                            {4, 1, 2},
                                            {4, 3, 2},
                                            {4, 4, 1},
                                            {-1, 4, 2}}) {
          for (const int k : {-1, 0, 4}) {
            check(name_of("Sgemm", op, m, n, k, lda, ldb, ldc),
                  cublasSgemm(handle, op, op, m, n, k, &alpha, a, lda, b, ldb, &beta, c, ldc), 6);
          }
          check(name_of("Sgeam", op, m, n, lda, ldb, ldc),
                cublasSgeam(handle, op, op, m, n, &alpha, a, lda, &beta, b, ldb, c, ldc), 6);
          // With an incy of 0, a card's threads race for the one element.
          check(name_of("Sgemv", op, m, n, lda, ldb, ldc),
                cublasSgemv(handle, op, m, n, &alpha, a, lda, b, ldb, &beta, ldc == 0 ? c + 100 : c, ldc), 6);
        }
      }
      for (const int count : {-1, 0, 2}) {
        for (const int k : {0, 4}) {
          check(name_of("SgemmStridedBatched", m, n, k, count),
                cublasSgemmStridedBatched(handle, kN, kN, m, n, k, &alpha, a, 2, 8, b, 4, 12, &beta, c, 2, 6, count),
                12);
        }
      }
    }
  }
}

static void factors_and_operations() {
  const float* const not_numbers = to_device(std::vector<float>(16, NAN));
  for (const float alpha : {0, 1}) {
    for (const float beta : {0, 1, 2}) {
      // What a factor of zero multiplies is not read.
      const float* left = alpha == 0 ? not_numbers : a;
      check(name_of("Sgemm by", alpha, beta), cublasSgemm(handle, kN, kN, 2, 2, 2, &alpha, left, 2, b, 2, &beta, c, 2),
            4);
      check(name_of("Sgemv by", alpha, beta), cublasSgemv(handle, kN, 2, 2, &alpha, left, 2, b, 1, &beta, c, 1), 4);
      check(name_of("Sgeam by", alpha, beta), cublasSgeam(handle, kN, kN, 2, 2, &alpha, left, 2, &beta, c, 2, c, 2), 4);
    }
    check(name_of("Saxpy by", alpha), cublasSaxpy(handle, 4, &alpha, alpha == 0 ? not_numbers : a, 1, c, 1), 4);
  }
  const float one = 1;
  for (const int number : {-1, 3, 4}) {
    const auto op = cublasOperation_t(number);
    check(name_of("Sgemm op A", op), cublasSgemm(handle, op, kN, 2, 2, 2, &one, a, 2, b, 2, &one, c, 2), 4);
    check(name_of("Sgemm op B", op), cublasSgemm(handle, kN, op, 2, 2, 2, &one, a, 2, b, 2, &one, c, 2), 4);
    // A card computes something that nothing documents, so only the status counts.
    check(name_of("Sgemv op", op), cublasSgemv(handle, op, 2, 2, &one, a, 2, b, 1, &one, c + 100, 1), 4);
    check(name_of("Sgeam op", op), cublasSgeam(handle, op, kN, 2, 2, &one, a, 2, &one, b, 2, c, 2), 4);
  }
  check("Sgeam in place", cublasSgeam(handle, kN, kN, 2, 2, &one, c, 3, &one, b, 2, c, 2), 6);
  check("no handle", cublasSaxpy(nullptr, 4, &one, a, 1, c, 1), 4);
  OK(cudaFree(const_cast<float*>(not_numbers)));
}

static void vectors() {
  const float alpha = -1.5F;
  for (const int n : {-1, 0, 1, 5}) {
    for (const int incx : {-2, 0, 1, 3}) {
      for (const int incy : {-1, 2}) {
        const auto name = [&](const char* call) { return name_of(call, n, incx, incy); };
        check(name("Saxpy"), cublasSaxpy(handle, n, &alpha, a, incx, c, incy), 10);
        check(name("Scopy"), cublasScopy(handle, n, a, incx, c, incy), 10);
        if (incx != 0) check(name("Sswap"), cublasSswap(handle, n, c, incx, c + 14, incy), 24);
      }
      const auto name = [&](const char* call) { return name_of(call, n, incx); };
      check(name("Sscal"), cublasSscal(handle, n, &alpha, c, incx), 14);
      check(name("SetVector"), cublasSetVector(n, 4, first_output.data() + 50, incx, c, 2), 10);
      for (const cublasPointerMode_t mode : {CUBLAS_POINTER_MODE_DEVICE, CUBLAS_POINTER_MODE_HOST}) {
        float on_host = 7;
        float* const result = mode == CUBLAS_POINTER_MODE_HOST ? &on_host : c;
        const auto check_result = [&](const char* call, cublasStatus_t status) {
          if (result != c) OK(cudaMemcpy(c, result, 4, cudaMemcpyHostToDevice));
          check(name_of(name(call), mode), status, 1);
          on_host = 7;
        };
        const auto check_position = [&](const char* call, cublasStatus_t status) {
          recording->check(name_of(name(call), mode), {result == c ? words_at(c, 1)[0] : bits_of(on_host)});
          check_result(call, status);
        };
        cublasSetPointerMode(handle, mode);
        check_result("Sdot", cublasSdot(handle, n, a, incx, b, -1, result));
        check_result("Snrm2", cublasSnrm2(handle, n, a, incx, result));
        check_result("Sasum", cublasSasum(handle, n, a, incx, result));
        check_position("Isamax", cublasIsamax(handle, n, a, incx, reinterpret_cast<int*>(result)));
        check_position("Isamin", cublasIsamin(handle, n, a, incx, reinterpret_cast<int*>(result)));
      }
    }
  }
}

/// Which types go together. The memory holds zeros, so only the statuses count.
static void types() {
  constexpr cudaDataType kTypes[] = {CUDA_R_16F, CUDA_R_16BF, CUDA_R_32F, CUDA_R_64F,
                                     CUDA_R_8I,  CUDA_R_32I,  CUDA_C_32F};
  const cuDoubleComplex zero{};
  char* const zeros = to_device(std::vector<char>(3 * kWords));
  for (const cublasComputeType_t compute :
       {CUBLAS_COMPUTE_16F, CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_COMPUTE_64F, CUBLAS_COMPUTE_32I}) {
    for (const cudaDataType input : kTypes) {
      Words statuses;
      for (const cudaDataType output : kTypes) {
        const cublasStatus_t status =
            cublasGemmEx(handle, kT, kN, 16, 16, 16, &zero, zeros, input, 16, zeros + kWords, input, 16, &zero,
                         zeros + 2 * kWords, output, 16, compute, CUBLAS_GEMM_DEFAULT);
        cublasGetStatusName(status);
        statuses.push_back(status);
      }
      recording->check(name_of("GemmEx", compute, input), statuses);
    }
  }
  OK(cudaFree(zeros));
}

/// Two matrices in `c`, and after them two more for solutions or inverses.
static void factorisations() {
  constexpr int kApart = 60, kAll = 4 * kApart;
  float** const factors = to_device(std::vector{c, c + kApart});
  float** const results = to_device(std::vector{c + 2 * kApart, c + 3 * kApart});
  const auto complex = [](float** pointers) { return reinterpret_cast<cuComplex**>(pointers); };
  int* const info = to_device(std::vector<int>(12, 7));
  const auto check_all = [&](const std::string& name, cublasStatus_t status, size_t words) {
    recording->check(name + " info", words_at(info, 12));
    OK(cudaMemset(info, 0, 12 * sizeof(int)));
    check(name, status, words);
  };
  const std::vector<float> random = first_output;
  for (const int ld : {4, 5}) {
    for (int* const pivots : {info + 2, static_cast<int*>(nullptr)}) {
      // Large elements keep the rounding small. With pivoting they lie off the diagonal.
      const auto prepare = [&](int parts) {
        first_output = random;
        for (int at = 0; at < 8; ++at)
          first_output[at / 4 * kApart + parts * (at % 4 * ld + (pivots == nullptr ? at : 3 * at + at / 4) % 4)] += 4;
        OK(cudaMemcpy(c, first_output.data(), 4 * kAll, cudaMemcpyHostToDevice));
      };
      const auto name = [&](const char* call) { return name_of(call, ld, pivots != nullptr); };
      prepare(1);
      check_all(name("Sgetrf"), cublasSgetrfBatched(handle, 4, factors, ld, pivots, info, 2), kAll);
      cublasSgetrfBatched(handle, 4, factors, ld, pivots, info, 2);
      check_all(name("Sgetri"), cublasSgetriBatched(handle, 4, factors, ld, pivots, results, 9 - ld, info, 2), kAll);
      prepare(2);
      for (const cublasOperation_t op : kOperations) {
        int wrong = 7;
        cublasCgetrfBatched(handle, 4, complex(factors), ld, pivots, info, 2);
        check_all(
            name_of(name("Cgetrs"), op),
            cublasCgetrsBatched(handle, op, 4, 3, complex(factors), ld, pivots, complex(results), 9 - ld, &wrong, 2),
            kAll);
        EXPECT_EQ(wrong, 0);
      }
    }
  }
  // What a singular matrix is left with is not documented.
  OK(cudaMemset(c + 4, 0, 4 * sizeof(float)));
  check_all("singular Sgetrf", cublasSgetrfBatched(handle, 2, factors, 4, info + 2, info, 1), 0);
  check_all("singular Sgetri", cublasSgetriBatched(handle, 2, factors, 4, nullptr, results, 2, info, 1), 0);
  for (const auto& [n, lda, ldb, count] :
       {std::tuple(-1, 2, 2, 1), {0, 2, 2, 1}, {0, 0, 0, 1}, {2, 1, 2, 1}, {2, 2, 1, 1}, {2, 2, 2, 0}, {2, 2, 2, -1}}) {
    const auto name = [&, n = n, lda = lda, ldb = ldb, count = count](const char* call) {
      return name_of(call, n, lda, ldb, count);
    };
    int wrong = 7;
    check_all(name("Sgetrf"), cublasSgetrfBatched(handle, n, factors, lda, nullptr, info, count), 0);
    check_all(name("Sgetri"), cublasSgetriBatched(handle, n, factors, lda, nullptr, results, ldb, info, count), 0);
    check_all(name("Sgetrs"), cublasSgetrsBatched(handle, kN, n, 1, factors, lda, nullptr, results, ldb, &wrong, count),
              0);
    recording->check(name("Sgetrs argument"), {uint32_t(wrong)});
  }
  for (void* array : std::initializer_list<void*>{factors, results, info}) OK(cudaFree(array));
}

int main(int argc, char** argv) {
  Recording file(argc, argv, __FILE__);
  recording = &file;
  for (float** array : {&a, &b, &c}) {
    first_output.resize(kWords);
    for (float& value : first_output) value = random_between(-1, 1);
    *array = to_device(first_output);
  }
  EXPECT_EQ(cublasCreate(&handle), CUBLAS_STATUS_SUCCESS);
  transposes();
  sizes();
  factors_and_operations();
  vectors();
  types();
  factorisations();
  cublasDestroy(handle);
  for (float* array : {a, b, c}) OK(cudaFree(array));
  return finish();
}
