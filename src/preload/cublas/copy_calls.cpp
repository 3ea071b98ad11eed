// cublasSetMatrix and its like, which are copies of rows of bytes.
#include "preload/cublas/entry.h"
#include "preload/cudart/transfers.h"

namespace warpwhy::cublas {
namespace {

void copy_columns(const Call& call, cudaMemcpyKind kind, Size rows, Size columns, Size element_bytes,
                  const void* source, Size source_step, void* target, Size target_step, cudart::StreamUse use) {
  check_at_least("the number of elements", std::min(rows, columns), 0);
  check_at_least("elemSize", element_bytes, 1);
  check_at_least("a leading dimension or an increment", std::min(source_step, target_step), 1);
  const auto bytes = [&](Size elements) { return static_cast<uint64_t>(elements) * element_bytes; };
  const bool is_packed = source_step == rows && target_step == rows;
  const device::Extent extent =
      is_packed ? device::Extent{bytes(rows) * columns} : device::Extent{bytes(rows), static_cast<uint64_t>(columns)};
  try {
    cudart::submit_copy(call.runtime, {address_of(target), bytes(target_step)},
                        {address_of(source), bytes(source_step)}, extent, kind, use);
  } catch (const device::Refusal& refusal) {
    throw cudart::LibraryRefusal(kMappingError, refusal.what());
  }
}

/// `Stream` is cudaStream_t for the asynchronous forms, and otherwise nothing.
template <cudaMemcpyKind kKind, class... Stream>
struct Copies {
  static void matrix(const Call& call, Size rows, Size columns, Size element_bytes, const void* source,
                     Size source_step, void* target, Size target_step, Stream... stream) {
    copy_columns(call, kKind, rows, columns, element_bytes, source, source_step, target, target_step,
                 {cudart::async_on(stream)...});
  }

  static void vector(const Call& call, Size count, Size element_bytes, const void* source, Size source_step,
                     void* target, Size target_step, Stream... stream) {
    if (count < 0 && std::min({element_bytes, source_step, target_step}) > 0)
      throw cudart::LibraryRefusal(kMappingError, "the number of elements is negative");
    matrix(call, 1, count, element_bytes, source, source_step, target, target_step, stream...);
  }
};

using Set = Copies<cudaMemcpyHostToDevice>;
using Get = Copies<cudaMemcpyDeviceToHost>;
using SetAsync = Copies<cudaMemcpyHostToDevice, cudaStream_t>;
using GetAsync = Copies<cudaMemcpyDeviceToHost, cudaStream_t>;

}  // namespace

WARPWHY_UNTYPED_ROUTINE(SetMatrix, Set::matrix)
WARPWHY_UNTYPED_ROUTINE(GetMatrix, Get::matrix)
WARPWHY_UNTYPED_ROUTINE(SetVector, Set::vector)
WARPWHY_UNTYPED_ROUTINE(GetVector, Get::vector)
WARPWHY_UNTYPED_ROUTINE(SetMatrixAsync, SetAsync::matrix)
WARPWHY_UNTYPED_ROUTINE(GetMatrixAsync, GetAsync::matrix)
WARPWHY_UNTYPED_ROUTINE(SetVectorAsync, SetAsync::vector)
WARPWHY_UNTYPED_ROUTINE(GetVectorAsync, GetAsync::vector)

}  // namespace warpwhy::cublas
