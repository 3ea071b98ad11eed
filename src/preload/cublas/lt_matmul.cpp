// cublasLtMatmul, and the search for its algorithm.
#include <algorithm>
#include <array>
#include <climits>

#include "preload/cublas/lt_descriptors.h"

namespace warpwhy::cublas {
namespace {

/// cublasLtMatmulHeuristicResult_t.
struct HeuristicResult {
  std::array<uint64_t, 8> algorithm{};
  size_t workspace_bytes = 0;
  Status state = kSuccess;
  float waves = 1;
  std::array<int, 4> reserved{};
};

Batch batch_of(std::string_view name, const Layout* given, Transposition transposition) {
  const Layout& layout = *not_null(fmt::format("{}desc", name), given);
  if (layout.order != Layout::kByColumns && layout.order != Layout::kByRows)
    unsupported("cublasLtMatmul with a matrix that is stored in tiles");
  check_at_least(fmt::format("a side of {}", name), std::min(layout.rows, layout.columns), 0);
  // By rows, it is its own transpose by columns.
  const Transposition order = layout.order == Layout::kByRows ? Transposition::kTransposed : Transposition::kNone;
  const Matrix stored =
      matrix_argument(name, nullptr, layout.type, order, layout.rows, layout.columns, layout.leading_dimension);
  return {transformed(stored, transposition), layout.batch_stride, layout.is_pointer_array != 0};
}

void check_epilogue(uint32_t value) {
  const auto is_one_of = [](uint32_t part, std::initializer_list<uint32_t> allowed) {
    return std::ranges::count(allowed, part) > 0;
  };
  if (is_one_of(value, {Epilogue::kNone, Epilogue::kBias, Epilogue::kSumOfA, Epilogue::kSumOfB}) ||
      is_one_of(value & ~(Epilogue::kBias | Epilogue::kAux), {Epilogue::kRelu, Epilogue::kGelu}) ||
      is_one_of((value & ~Epilogue::kBiasGradient) ^ Epilogue::kAux,
                {Epilogue::kReluGradient, Epilogue::kGeluGradient})) {
    return;
  }
  refuse_value(fmt::format("{} is not a cublasLtEpilogue_t", value));
}

void add_epilogue(const MatmulDescription& matmul, Product& product) {
  const Epilogue epilogue = product.epilogue = {matmul.epilogue};
  check_epilogue(epilogue.value);
  if (epilogue.value == Epilogue::kNone) return;
  const Matrix& d = product.d.first;
  if (is_complex(d.type) || d.type == CUDA_R_32I || product.d.is_pointer_array)
    throw cudart::LibraryRefusal(kNotSupported, "there are no epilogues for such a D");
  if ((epilogue.has(Epilogue::kSumOfA) && matmul.on_a != Transposition::kNone) ||
      (epilogue.has(Epilogue::kSumOfB) && matmul.on_b == Transposition::kNone)) {
    throw cudart::LibraryRefusal(kNotSupported, "BGRADA needs an A that is not transposed, and BGRADB a B that is");
  }
  const auto type_or = [](int32_t type, cudaDataType usual) {
    return type == MatmulDescription::kTypeOfD ? usual : static_cast<cudaDataType>(type);
  };
  product.bias = {{"bias", matmul.bias, type_or(matmul.bias_type, d.type == CUDA_R_8I ? matmul.scale_type : d.type),
                   epilogue.has(Epilogue::kSumOfB) ? d.columns : d.rows, 1},
                  matmul.bias_stride};
  if (!epilogue.has(Epilogue::kAux)) return;
  const int64_t step = matmul.aux_leading_dimension, multiple = epilogue.has_mask() ? 128 : 8;
  check_at_least("CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD", step, d.rows);
  if (step % multiple != 0)
    refuse_value(
        fmt::format("CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD is {}, and must be a multiple of {}", step, multiple));
  const int64_t in_one = epilogue.has_mask() ? CHAR_BIT : 1;
  const cudaDataType type = epilogue.has_mask() ? CUDA_R_8I : type_or(matmul.aux_type, d.type);
  product.aux = {{"aux", matmul.aux, type, (d.rows + in_one - 1) / in_one, d.columns, 1, step / in_one},
                 matmul.aux_stride / in_one};
}

/// All but its scalars and the addresses of its four matrices.
Product described_product(const MatmulDescription* given, const Layout* a, const Layout* b, const Layout* c,
                          const Layout* d) {
  const MatmulDescription& matmul = *not_null("the matmul's descriptor", given);
  if (matmul.pointer_mode != 0 && matmul.pointer_mode != 1) unsupported("cublasLtMatmul with a vector for alpha");
  if (matmul.fill_mode != MatmulDescription::kWholeMatrix) unsupported("cublasLtMatmul for a triangle of D");
  if (matmul.on_c != Transposition::kNone) throw cudart::LibraryRefusal(kNotSupported, "C cannot be transposed");
  Product product{.a = batch_of("A", a, matmul.on_a),
                  .b = batch_of("B", b, matmul.on_b),
                  .c = batch_of("C", c, Transposition::kNone),
                  .d = batch_of("D", d, Transposition::kNone),
                  .count = d->batch_count};
  const Matrix &left = product.a.first, &right = product.b.first, &result = product.d.first;
  if (left.rows != result.rows || left.columns != right.rows || right.columns != result.columns || c->rows != d->rows ||
      c->columns != d->columns) {
    refuse_value(fmt::format("the shapes do not fit: op(A) is {} by {}, op(B) {} by {}, C {} by {}, and D {} by {}",
                             left.rows, left.columns, right.rows, right.columns, c->rows, c->columns, d->rows,
                             d->columns));
  }
  check_at_least("the batch count", product.count, 0);
  for (const auto& [layout, batch] : {std::pair(a, &product.a), {b, &product.b}, {c, &product.c}}) {
    if (layout->batch_count == 1) batch->stride = 0;
    if (layout->batch_count != product.count && (layout->batch_count != 1 || batch->is_pointer_array))
      refuse_value(fmt::format("{} and D have different batch counts", batch->first.name));
  }
  choose_arithmetic(product, matmul.compute, MathMode::kDefault);
  const cudaDataType scale = result.type == CUDA_R_8I  ? CUDA_R_32F
                             : is_complex(result.type) ? result.type
                                                       : sum_type(matmul.compute);
  if (matmul.scale_type != scale)
    throw cudart::LibraryRefusal(kNotSupported, "the scale type does not suit the compute type");
  add_epilogue(matmul, product);
  return product;
}

void matmul(const Call& call, HandleId handle, const MatmulDescription* description, const void* alpha, const void* a,
            const Layout* a_layout, const void* b, const Layout* b_layout, const void* beta, const void* c,
            const Layout* c_layout, void* d, const Layout* d_layout, const void* /*algorithm*/, void* /*workspace*/,
            size_t /*workspace_bytes*/, cudaStream_t stream) {
  settings_of(handle);
  // Where beta is zero, C may be left out.
  Product product =
      described_product(description, a_layout, b_layout, c_layout != nullptr ? c_layout : d_layout, d_layout);
  product.a.first.address = address_of(a);
  product.b.first.address = address_of(b);
  product.c.first.address = address_of(c);
  product.d.first.address = address_of(d);
  product.alpha = scalar_argument("alpha", alpha, description->scale_type, description->pointer_mode == 1);
  product.beta = scalar_argument("beta", beta, description->scale_type, description->pointer_mode == 1);
  if (product.epilogue.uses_bias() && description->bias == 0) refuse_value("the epilogue has no bias pointer");
  if (product.epilogue.has(Epilogue::kAux) && description->aux == 0) refuse_value("the epilogue has no aux pointer");
  if (!product.epilogue.uses_bias() && description->bias != 0) refuse_value("the epilogue takes no bias pointer");
  if (product.epilogue.has(Epilogue::kRelu | Epilogue::kGelu) && !product.epilogue.has(Epilogue::kAux) &&
      description->aux != 0) {
    throw cudart::LibraryRefusal(kNotSupported, "the epilogue takes no aux pointer");
  }
  submit_product(call, stream, product);
}

/// Programs try what is supported with this call, so that answer is no error to report.
int get_heuristic(HandleId handle, const MatmulDescription* description, const Layout* a, const Layout* b,
                  const Layout* c, const Layout* d, const Preference* preference, int wanted, HeuristicResult* results,
                  int* found) {
  int answer = kSuccess;
  const auto search = [&](Runtime& /*runtime*/) {
    settings_of(handle);
    not_null("preference", preference);
    check_at_least("requestedAlgoCount", wanted, 1);
    *not_null("returnAlgoCount", found) = 0;
    try {
      described_product(description, a, b, c, d);
      *not_null("heuristicResultsArray", results) = {};
      *found = 1;
    } catch (const cudart::LibraryRefusal& refusal) {
      answer = refusal.status();
      if (answer != kNotSupported) throw;
    }
  };
  const int status =
      cudart::library_call("cublasLtMatmulAlgoGetHeuristic", {status_name, kExecutionFailed}, Needs::kNothing, search);
  return status != kSuccess ? status : answer;
}

}  // namespace

WARPWHY_ENTRY(LtMatmul, , Needs::kContext, matmul, Size, CUDA_R_32F)
WARPWHY_EXPORT(cublasLtMatmulAlgoGetHeuristic, get_heuristic)

}  // namespace warpwhy::cublas
