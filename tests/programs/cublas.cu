// cuBLAS and cuBLASLt against the definitions in their documentation. It passes on an H100 too.
// nvcc: -lcublas -lcublasLt
// needs: cublasLt.h
#include <cublasLt.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "library_check.h"

constexpr cublasOperation_t kN = CUBLAS_OP_N, kT = CUBLAS_OP_T, kC = CUBLAS_OP_C;
constexpr float kOne = 1, kZero = 0;

static cublasHandle_t handle;

template <class Input, class Output, class Scale, class Gemm>
static void check_gemm(int m, int n, int k, cublasOperation_t on_a, cublasOperation_t on_b, Gemm gemm) {
  const int lda = (on_a == kN ? m : k) + 4, ldb = (on_b == kN ? k : n) + 8, ldc = m + 1;
  const Array<Input> a(lda * (on_a == kN ? k : m)), b(ldb * (on_b == kN ? n : k));
  const Array<Output> c(ldc * n);
  const Scale alpha = as<Scale>({2, -1}), beta = as<Scale>({-3, 2});
  WORKS(gemm(handle, on_a, on_b, m, n, k, &alpha, a.data, lda, b.data, ldb, &beta, c.data, ldc));
  Numbers expected = c.values;
  reference_gemm(m, n, k, number_of(alpha), {a.values.data(), lda, on_a}, {b.values.data(), ldb, on_b}, number_of(beta),
                 expected.data(), ldc);
  HOLDS(c, expected);
}

template <class T, class Gemm>
static void check_typed_gemm(Gemm gemm) {
  for (const cublasOperation_t on_a : {kN, kT, kC}) {
    for (const cublasOperation_t on_b : {kN, kT, kC}) check_gemm<T, T, T>(5, 7, 9, on_a, on_b, gemm);
  }
}

template <class Input, class Output, class Scale>
static void check_gemm_ex(cudaDataType input, cudaDataType output, cublasComputeType_t compute) {
  check_gemm<Input, Output, Scale>(8, 12, 16, kT, kN,
                                   [=](auto, auto on_a, auto on_b, int m, int n, int k, auto alpha, auto a, int lda,
                                       auto b, int ldb, auto beta, auto c, int ldc) {
                                     return cublasGemmEx(handle, on_a, on_b, m, n, k, alpha, a, input, lda, b, input,
                                                         ldb, beta, c, output, ldc, compute, CUBLAS_GEMM_DEFAULT);
                                   });
}

static void products() {
  check_typed_gemm<float>(cublasSgemm);
  check_typed_gemm<float>(cublasSgemm_64);
  check_typed_gemm<double>(cublasDgemm);
  check_typed_gemm<__half>(cublasHgemm);
  check_typed_gemm<cuComplex>(cublasCgemm);
  check_typed_gemm<cuDoubleComplex>(cublasZgemm);
  // Large enough to be cut into pieces in each direction.
  check_gemm<float, float, float>(261, 9, 515, kT, kN, cublasSgemm);
  check_gemm<cuComplex, cuComplex, cuComplex>(3, 259, 258, kN, kC, cublasCgemm);
  check_gemm<double, double, double>(257, 258, 2, kN, kT, cublasDgemm);
  check_gemm<float, float, float>(1, 1, 1, kT, kT, cublasSgemm);

  check_gemm_ex<float, float, float>(CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32);
  check_gemm_ex<__half, float, float>(CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F);
  check_gemm_ex<__half, __half, float>(CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F);
  check_gemm_ex<__half, __half, __half>(CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F);
  check_gemm_ex<__nv_bfloat16, __nv_bfloat16, float>(CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F);
  check_gemm_ex<int8_t, int, int>(CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I);
  check_gemm_ex<double, double, double>(CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F);
}

static void batches() {
  constexpr int kSide = 4, kElements = kSide * kSide, kStride = 20, kCount = 3;
  const Array<float> a(kCount * kStride), b(kElements), strided(kCount * kStride), listed(strided.values);
  Numbers expected = strided.values;
  const float* pointers[3][kCount];
  for (int member = 0; member < kCount; ++member) {
    const int offset = member * kStride;
    reference_gemm(kSide, kSide, kSide, 1, {&a.values[offset], kSide, kT}, {b.values.data(), kSide}, 1,
                   &expected[offset], kSide);
    pointers[0][kCount - 1 - member] = a + offset;
    pointers[1][kCount - 1 - member] = b;
    pointers[2][kCount - 1 - member] = listed + offset;
  }
  WORKS(cublasSgemmStridedBatched(handle, kT, kN, kSide, kSide, kSide, &kOne, a, kSide, kStride, b, kSide, 0, &kOne,
                                  strided, kSide, kStride, kCount));
  HOLDS(strided, expected);

  float** lists = nullptr;
  OK(cudaMalloc(&lists, sizeof pointers));
  OK(cudaMemcpy(lists, pointers, sizeof pointers, cudaMemcpyHostToDevice));
  for (const int count : {0, kCount}) {
    WORKS(cublasSgemmBatched(handle, kT, kN, kSide, kSide, kSide, &kOne, lists, kSide, lists + kCount, kSide, &kOne,
                             lists + 2 * kCount, kSide, count));
    HOLDS(listed, count == 0 ? listed.values : expected);
  }
  INVALID(cublasSgemmBatched(handle, kN, kN, 1, 1, 1, &kOne, lists, 1, lists, 1, &kOne, lists, 1, -1));
  OK(cudaFree(lists));
}

static void empty_and_wrong_products() {
  const Array<float> a(16), c(Numbers{1, 2, 3, 4}), not_numbers(Numbers(4, NAN));
  const float two = 2;
  WORKS(cublasSgemm(handle, kN, kN, 0, 2, 2, &kOne, a, 1, a, 2, &two, c, 1));
  WORKS(cublasSgemm(handle, kN, kN, 2, 0, 2, &kOne, a, 2, a, 2, &two, c, 2));
  WORKS(cublasSgemv(handle, kN, 2, 0, &kOne, a, 2, a, 1, &two, c, 1));
  HOLDS(c, c.values);
  WORKS(cublasSgemm(handle, kN, kN, 2, 2, 0, &kOne, a, 2, a, 1, &two, c, 2));
  HOLDS(c, Numbers({2, 4, 6, 8}));
  // With a beta of zero, C need not hold numbers.
  WORKS(cublasSgemm(handle, kN, kN, 2, 2, 1, &kOne, c, 2, c, 1, &kZero, not_numbers, 2));
  HOLDS(not_numbers, Numbers({4, 8, 8, 16}));

  INVALID(cublasSgemm(handle, kN, kN, -1, 2, 2, &kOne, a, 2, a, 2, &kOne, c, 2));
  INVALID(cublasSgemm(handle, kN, kN, 2, 2, -1, &kOne, a, 2, a, 2, &kOne, c, 2));
  INVALID(cublasSgemm(handle, kN, kN, 2, 2, 3, &kOne, a, 1, a, 3, &kOne, c, 2));
  INVALID(cublasSgemm(handle, kT, kN, 2, 2, 3, &kOne, a, 2, a, 3, &kOne, c, 2));
  INVALID(cublasSgemm(handle, kN, kN, 2, 2, 3, &kOne, a, 2, a, 2, &kOne, c, 2));
  INVALID(cublasSgemm(handle, kN, kN, 2, 2, 3, &kOne, a, 2, a, 3, &kOne, c, 1));
  INVALID(cublasSgemm(handle, cublasOperation_t(7), kN, 2, 2, 2, &kOne, a, 2, a, 2, &kOne, c, 2));
  INVALID(cublasSgemv(handle, kT, 3, 2, &kOne, a, 2, a, 1, &kOne, c, 1));
  INVALID(cublasSgeam(handle, kT, kN, 2, 2, &kOne, c, 2, &kOne, a, 2, c, 2));
  GIVES(cublasSgemm(nullptr, kN, kN, 2, 2, 2, &kOne, a, 2, a, 2, &kOne, c, 2), CUBLAS_STATUS_NOT_INITIALIZED);
  GIVES(cublasGemmEx(handle, kN, kN, 2, 2, 2, &kOne, a, CUDA_R_32F, 2, a, CUDA_R_32F, 2, &kOne, c, CUDA_R_16F, 2,
                     CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
        CUBLAS_STATUS_NOT_SUPPORTED);
  HOLDS(c, Numbers({2, 4, 6, 8}));
  OK(cudaGetLastError());
}

template <class T, class Gemv, class Geam>
static void check_gemv_and_geam(Gemv gemv, Geam geam) {
  constexpr int kRows = 3, kColumns = 5, kLeading = 6;
  const T alpha = as<T>({2, 1}), beta = as<T>({-1, 3});
  for (const cublasOperation_t op : {kN, kT, kC}) {
    const Array<T> a(kLeading * kLeading), b(kLeading * kLeading), x(16), y(16), sum(kLeading * kColumns);
    const View view{a.values.data(), kLeading, op};
    const int outputs = op == kN ? kRows : kColumns, inputs = kRows + kColumns - outputs;
    const int incx = op == kT ? -2 : 1, incy = op == kC ? -1 : 3;
    WORKS(gemv(handle, op, kRows, kColumns, &alpha, a, kLeading, x, incx, &beta, y, incy));
    Numbers expected = y.values;
    for (int row = 0; row < outputs; ++row) {
      Number& result = expected[place_in(outputs, incy, row)] *= number_of(beta);
      for (int at = 0; at < inputs; ++at)
        result += number_of(alpha) * view(row, at) * x.values[place_in(inputs, incx, at)];
    }
    HOLDS(y, expected);

    WORKS(geam(handle, op, kN, kRows, kColumns, &alpha, a, kLeading, &beta, b, kLeading, sum, kLeading));
    expected = sum.values;
    for (int at = 0; at < kLeading * kColumns; ++at) {
      if (at % kLeading < kRows)
        expected[at] = number_of(alpha) * view(at % kLeading, at / kLeading) + number_of(beta) * b.values[at];
    }
    HOLDS(sum, expected);
  }
}

template <class T, class Axpy, class Copy, class Swap, class Dot>
static void check_two_vectors(Axpy axpy, Copy copy, Swap swap, Dot conjugated_dot) {
  constexpr int kCount = 7;
  const T alpha = as<T>({3, -2});
  for (const auto& [incx, incy] : {std::pair(1, 1), {2, -3}, {-1, 2}}) {
    const Array<T> x(24), y(24), added(y.values), copied(y.values);
    Numbers sums = y.values, new_x = x.values, new_y = y.values;
    Number dot = 0;
    for (int element = 0; element < kCount; ++element) {
      const int from = place_in(kCount, incx, element), to = place_in(kCount, incy, element);
      sums[to] += number_of(alpha) * x.values[from];
      dot += std::conj(x.values[from]) * y.values[to];
      std::swap(new_x[from], new_y[to]);
    }
    T result;
    WORKS(conjugated_dot(handle, kCount, x, incx, y, incy, &result));
    EXPECT(number_of(result) == dot);
    WORKS(axpy(handle, 0, &alpha, x, incx, added, incy));
    WORKS(axpy(handle, kCount, &alpha, x, incx, added, incy));
    HOLDS(added, sums);
    WORKS(copy(handle, kCount, x, incx, copied, incy));
    HOLDS(copied, new_y);
    WORKS(swap(handle, kCount, x, incx, y, incy));
    HOLDS(x, new_x);
    HOLDS(y, new_y);
  }
}

static void one_vector() {
  const Array<float> x(Numbers{3, 9, -4, 9, 0, 9, 4}), huge(Numbers{3e30, 4e30});
  const Array<cuDoubleComplex> z(Numbers{{3, 4}, {0, -6}, {1, 1}, {-1, 0}});
  float real = -1;
  int position = -1;
  int64_t wide_position = -1;
  WORKS(cublasSnrm2(handle, 3, x, 2, &real));
  EXPECT(std::abs(real - 5) < 1e-5);
  WORKS(cublasSnrm2(handle, 2, huge, 1, &real));
  EXPECT(std::abs(real / 5e30 - 1) < 1e-5);
  WORKS(cublasSasum(handle, 4, x, 2, &real));
  EXPECT_EQ(real, 11);
  WORKS(cublasSasum(handle, 4, x, 0, &real));
  EXPECT_EQ(real, 0);
  WORKS(cublasIsamax(handle, 4, x, 2, &position));
  EXPECT_EQ(position, 2);
  WORKS(cublasIsamin_64(handle, 4, x, 2, &wide_position));
  EXPECT_EQ(wide_position, 3);
  WORKS(cublasIsamax(handle, 0, x, 1, &position));
  EXPECT_EQ(position, 0);
  WORKS(cublasSdot(handle, 0, x, 1, x, 1, &(real = 1)));
  EXPECT_EQ(real, 0);

  double length = 0;
  cuDoubleComplex square;
  WORKS(cublasDznrm2(handle, 4, z, 1, &length));
  EXPECT(std::abs(length - 8) < 1e-12);
  WORKS(cublasDzasum(handle, 4, z, 1, &length));
  EXPECT_EQ(length, 16);
  WORKS(cublasIzamax(handle, 4, z, 1, &position));
  EXPECT_EQ(position, 1);
  WORKS(cublasZdotu(handle, 1, z, 1, z, 1, &square));
  EXPECT(number_of(square) == Number(-7, 24));

  const float factor = -2;
  const double real_factor = 2;
  const cuDoubleComplex i{0, 1};
  WORKS(cublasSscal(handle, 2, &factor, x, 2));
  HOLDS(x, Numbers({-6, 9, 8, 9, 0, 9, 4}));
  WORKS(cublasZdscal(handle, 2, &real_factor, z, 1));
  WORKS(cublasZscal(handle, 2, &i, z, 2));
  HOLDS(z, Numbers({{-8, 6}, {0, -12}, {-1, 1}, {-1, 0}}));
}

static void copies() {
  const float host[6] = {1, 2, 3, 4, 5, 6};
  float back[6] = {};
  const Array<float> device(Numbers(8));
  WORKS(cublasSetMatrix(2, 2, sizeof(float), host, 3, device, 4));
  HOLDS(device, Numbers({1, 2, 0, 0, 4, 5, 0, 0}));
  WORKS(cublasSetVectorAsync(2, sizeof(float), host + 2, 3, device + 2, 5, nullptr));
  HOLDS(device, Numbers({1, 2, 3, 0, 4, 5, 0, 6}));
  WORKS(cublasGetMatrix(1, 2, sizeof(float), device + 1, 4, back, 1));
  WORKS(cublasGetVector(2, sizeof(float), device, 2, back + 2, 3));
  EXPECT(std::equal(back, back + 6, std::vector<float>{2, 5, 1, 0, 0, 3}.begin()));
  WORKS(cublasSetVector(0, sizeof(float), host, 1, device, 1));
  INVALID(cublasSetVector(2, sizeof(float), host, 0, device, 1));
  INVALID(cublasGetMatrix(-1, 2, sizeof(float), device, 2, back, 2));
  INVALID(cublasSetMatrix(2, 2, 0, host, 2, device, 2));
}

/// Scalars in the device's memory are read at each launch of the graph: x grows by |x|^2 y.
static void modes_and_graphs() {
  const Array<float> x(Numbers{1, 2}), y(Numbers{1, -1}), factor(1);
  cudaStream_t stream, given;
  cublasPointerMode_t pointer_mode;
  cublasMath_t math_mode;
  OK(cudaStreamCreate(&stream));
  WORKS(cublasSetStream(handle, stream));
  WORKS(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  WORKS(cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH));
  WORKS(cublasGetStream(handle, &given));
  WORKS(cublasGetPointerMode(handle, &pointer_mode));
  WORKS(cublasGetMathMode(handle, &math_mode));
  EXPECT(given == stream && pointer_mode == CUBLAS_POINTER_MODE_DEVICE && math_mode == CUBLAS_TF32_TENSOR_OP_MATH);
  INVALID(cublasSetPointerMode(handle, cublasPointerMode_t(5)));
  const Array<float> workspace(1024);
  WORKS(cublasSetWorkspace(handle, workspace, 4096));

  cudaGraph_t graph;
  cudaGraphExec_t executable;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  WORKS(cublasSdot(handle, 2, x, 1, x, 1, factor));
  WORKS(cublasSaxpy(handle, 2, factor, y, 1, x, 1));
  OK(cudaStreamEndCapture(stream, &graph));
  HOLDS(x, x.values);
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaGraphLaunch(executable, stream));
  HOLDS(x, Numbers({51, -48}));
  WORKS(cublasSetStream(handle, nullptr));
  WORKS(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
  WORKS(cublasSetMathMode(handle, CUBLAS_DEFAULT_MATH));
}

/// D = A' B + C, of floats.
struct Matmul {
  static constexpr int kM = 16, kColumns = 8, kK = 4, kElements = kM * kColumns;
  static constexpr size_t kWorkspaceBytes = 32 << 20;  // A card needs one for the gradient of a bias.

  Matmul() {
    WORKS(cublasLtCreate(&lt));
    WORKS(cublasLtMatmulDescCreate(&description, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    WORKS(cublasLtMatrixLayoutCreate(&a_layout, CUDA_R_32F, kK, kM, kK));
    WORKS(cublasLtMatrixLayoutCreate(&b_layout, CUDA_R_32F, kK, kColumns, kK));
    WORKS(cublasLtMatrixLayoutInit(&d_layout, CUDA_R_32F, kM, kColumns, kM));
    WORKS(cublasLtMatmulPreferenceCreate(&preference));
    WORKS(cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &kWorkspaceBytes,
                                               sizeof kWorkspaceBytes));
    OK(cudaMalloc(&workspace, kWorkspaceBytes));
    set(CUBLASLT_MATMUL_DESC_TRANSA, kT);
  }
  ~Matmul() {
    OK(cudaFree(workspace));
    WORKS(cublasLtMatmulPreferenceDestroy(preference));
    WORKS(cublasLtMatrixLayoutDestroy(a_layout));
    WORKS(cublasLtMatrixLayoutDestroy(b_layout));
    WORKS(cublasLtMatmulDescDestroy(description));
    WORKS(cublasLtDestroy(lt));
  }

  template <class T>
  void set(cublasLtMatmulDescAttributes_t attribute, T value) {
    WORKS(cublasLtMatmulDescSetAttribute(description, attribute, &value, sizeof value));
  }

  void run(cublasLtEpilogue_t epilogue) {
    set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
    cublasLtMatmulHeuristicResult_t choice;
    int found = 0;
    WORKS(cublasLtMatmulAlgoGetHeuristic(lt, description, a_layout, b_layout, &d_layout, &d_layout, preference, 1,
                                         &choice, &found));
    EXPECT_EQ(found, 1);
    WORKS(multiply(&choice.algo));
  }

  cublasStatus_t multiply(const cublasLtMatmulAlgo_t* algorithm) {
    return cublasLtMatmul(lt, description, &kOne, a, a_layout, b, b_layout, &kOne, c, &d_layout, d, &d_layout,
                          algorithm, workspace, kWorkspaceBytes, nullptr);
  }

  /// `change` takes an element of the plain result, and its position.
  template <class Change>
  Numbers expected(Change change, View second = {}) const {
    Numbers result = c.values;
    reference_gemm(kM, kColumns, kK, 1, {a.values.data(), kK, kT}, second.first ? second : View{b.values.data(), kK}, 1,
                   result.data(), kM);
    for (int at = 0; at < kElements; ++at) result[at] = change(result[at].real(), at);
    return result;
  }

  const Array<float> a{kK * kM}, b{kK * kColumns}, c{kElements}, d{kElements};
  void* workspace;
  cublasLtHandle_t lt;
  cublasLtMatmulDesc_t description;
  cublasLtMatrixLayout_t a_layout, b_layout;
  cublasLtMatrixLayoutOpaque_t d_layout;
  cublasLtMatmulPreference_t preference;
};

static double gelu(double x) { return 0.5 * x * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))); }

static void epilogues() {
  Matmul matmul;
  const Array<float> bias(Matmul::kM), aux(Matmul::kElements), gradient(Matmul::kM);
  const auto biased = [&](double x, int at) { return x + bias.values[at % Matmul::kM].real(); };
  const Numbers before = matmul.expected(biased);
  matmul.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.data);
  matmul.run(CUBLASLT_EPILOGUE_BIAS);
  HOLDS(matmul.d, before);
  HOLDS(matmul.c, matmul.c.values);
  matmul.set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_RELU);
  INVALID(matmul.multiply(nullptr));
  matmul.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, nullptr);
  matmul.run(CUBLASLT_EPILOGUE_RELU);
  HOLDS(matmul.d, matmul.expected([](double x, int) { return std::max(x, 0.0); }));

  matmul.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, aux.data);
  matmul.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, int64_t{Matmul::kM});
  GIVES(matmul.multiply(nullptr), CUBLAS_STATUS_NOT_SUPPORTED);
  matmul.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.data);
  matmul.run(CUBLASLT_EPILOGUE_GELU_AUX_BIAS);
  HOLDS(aux, before);
  HOLDS_NEARLY(matmul.d, matmul.expected([&](double x, int at) { return gelu(biased(x, at)); }));
  matmul.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, gradient.data);
  matmul.run(CUBLASLT_EPILOGUE_DGELU_BGRAD);
  Numbers sums(Matmul::kM);
  HOLDS_NEARLY(matmul.d, matmul.expected([&](double x, int at) {
    const double result = x * (gelu(before[at].real() + 1e-5) - gelu(before[at].real() - 1e-5)) / 2e-5;
    sums[at % Matmul::kM] += result;
    return result;
  }));
  HOLDS_NEARLY(gradient, sums);

  // No element is zero, where the mask could go either way.
  const Array<float> halves(Numbers(Matmul::kM, -0.5));
  matmul.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, halves.data);
  matmul.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, int64_t{128});
  matmul.run(CUBLASLT_EPILOGUE_RELU_AUX_BIAS);
  HOLDS(matmul.d, matmul.expected([](double x, int) { return std::max(x - 0.5, 0.0); }));
  matmul.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, nullptr);
  matmul.run(CUBLASLT_EPILOGUE_DRELU);
  HOLDS(matmul.d, matmul.expected([](double x, int) { return std::max(x, 0.0); }));

  // Cards have this one only for a B that is transposed.
  const Array<float> b_sums(Matmul::kColumns);
  matmul.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, b_sums.data);
  matmul.set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BGRADB);
  GIVES(matmul.multiply(nullptr), CUBLAS_STATUS_NOT_SUPPORTED);
  WORKS(cublasLtMatrixLayoutDestroy(matmul.b_layout));
  WORKS(cublasLtMatrixLayoutCreate(&matmul.b_layout, CUDA_R_32F, Matmul::kColumns, Matmul::kK, Matmul::kColumns));
  matmul.set(CUBLASLT_MATMUL_DESC_TRANSB, kT);
  matmul.run(CUBLASLT_EPILOGUE_BGRADB);
  sums.assign(Matmul::kColumns, 0);
  for (size_t at = 0; at < matmul.b.values.size(); ++at) sums[at % Matmul::kColumns] += matmul.b.values[at];
  HOLDS(b_sums, sums);
}

static void layouts() {
  Matmul matmul;
  const auto set = [](cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t attribute, auto value) {
    return cublasLtMatrixLayoutSetAttribute(layout, attribute, &value, sizeof value);
  };
  const auto same = [](double x, int) { return x; };
  WORKS(set(matmul.b_layout, CUBLASLT_MATRIX_LAYOUT_ORDER, CUBLASLT_ORDER_ROW));
  WORKS(set(matmul.b_layout, CUBLASLT_MATRIX_LAYOUT_LD, int64_t{Matmul::kColumns}));
  matmul.run(CUBLASLT_EPILOGUE_DEFAULT);
  HOLDS(matmul.d, matmul.expected(same, {matmul.b.values.data(), Matmul::kColumns, kT}));

  int64_t rows = 0;
  size_t bytes = 0;
  WORKS(cublasLtMatrixLayoutGetAttribute(matmul.b_layout, CUBLASLT_MATRIX_LAYOUT_ROWS, &rows, sizeof rows, &bytes));
  EXPECT(rows == Matmul::kK && bytes == sizeof rows);
  INVALID(set(matmul.b_layout, CUBLASLT_MATRIX_LAYOUT_ROWS, 3));
  WORKS(set(matmul.b_layout, CUBLASLT_MATRIX_LAYOUT_ROWS, int64_t{3}));
  INVALID(matmul.multiply(nullptr));

  // The same product again, as a batch of two halves of B, C and D.
  Matmul halved;
  for (const cublasLtMatrixLayout_t layout : {halved.a_layout, halved.b_layout, &halved.d_layout})
    WORKS(set(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 2));
  for (const auto& [layout, height] : {std::pair(halved.b_layout, Matmul::kK), {&halved.d_layout, Matmul::kM}}) {
    WORKS(set(layout, CUBLASLT_MATRIX_LAYOUT_COLS, int64_t{Matmul::kColumns / 2}));
    WORKS(set(layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t{height * Matmul::kColumns / 2}));
  }
  halved.run(CUBLASLT_EPILOGUE_DEFAULT);
  HOLDS(halved.d, halved.expected(same));
}

void vectors_of_named_types() {
  const Array<__half> x(Numbers({1, 2, 2})), y(Numbers({1, 0, -1}));
  const float two = 2;
  __half result;
  WORKS(cublasNrm2Ex(handle, 3, x, CUDA_R_16F, 1, &result, CUDA_R_16F, CUDA_R_32F));
  EXPECT_EQ(float(result), 3);
  WORKS(cublasAxpyEx(handle, 3, &two, CUDA_R_32F, x, CUDA_R_16F, 1, y, CUDA_R_16F, 1, CUDA_R_32F));
  WORKS(cublasScalEx(handle, 2, &two, CUDA_R_32F, y, CUDA_R_16F, 2, CUDA_R_32F));
  HOLDS(y, Numbers({6, 4, 6}));
  WORKS(cublasDotEx(handle, 3, x, CUDA_R_16F, 1, y, CUDA_R_16F, 1, &result, CUDA_R_16F, CUDA_R_32F));
  EXPECT_EQ(float(result), 26);
}

int main() {
  WORKS(cublasCreate(&handle));
  EXPECT_EQ(std::strcmp(cublasGetStatusName(CUBLAS_STATUS_INVALID_VALUE), "CUBLAS_STATUS_INVALID_VALUE"), 0);
  products();
  batches();
  empty_and_wrong_products();
  check_gemv_and_geam<float>(cublasSgemv, cublasSgeam);
  check_gemv_and_geam<cuDoubleComplex>(cublasZgemv, cublasZgeam);
  check_two_vectors<float>(cublasSaxpy, cublasScopy, cublasSswap, cublasSdot);
  check_two_vectors<double>(cublasDaxpy_64, cublasDcopy_64, cublasDswap_64, cublasDdot_64);
  check_two_vectors<cuComplex>(cublasCaxpy, cublasCcopy, cublasCswap, cublasCdotc);
  one_vector();
  vectors_of_named_types();
  copies();
  modes_and_graphs();
  epilogues();
  layouts();
  WORKS(cublasDestroy(handle));
  return finish();
}
