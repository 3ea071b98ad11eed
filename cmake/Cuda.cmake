# Sets WARPWHY_NVCC and WARPWHY_CUDA_INCLUDE_DIR. The build needs only CUDA's headers; tests need nvcc.
if(NOT EXISTS "${WARPWHY_NVCC}")
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/find-nvcc OUTPUT_VARIABLE nvcc OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT nvcc)
    message(FATAL_ERROR "There is no nvcc of CUDA 13. Run `make`, which fetches it, or set -DWARPWHY_NVCC=PATH.")
  endif()
  set(WARPWHY_NVCC "${nvcc}" CACHE FILEPATH "NVIDIA's compiler" FORCE)
  unset(WARPWHY_CUDA_INCLUDE_DIR CACHE)
endif()

file(REAL_PATH "${WARPWHY_NVCC}" real_nvcc)
cmake_path(GET real_nvcc PARENT_PATH cuda_bin)
cmake_path(GET cuda_bin PARENT_PATH cuda_root)
find_path(WARPWHY_CUDA_INCLUDE_DIR cuda_runtime_api.h REQUIRED
  HINTS ${cuda_root}/include ${cuda_root}/targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)

# Only the tracer needs CUPTI, and it is left out where these headers are missing.
find_path(WARPWHY_CUPTI_INCLUDE_DIR cupti.h NO_DEFAULT_PATH
  HINTS ${WARPWHY_CUDA_INCLUDE_DIR} ${cuda_root}/extras/CUPTI/include
  ${PROJECT_SOURCE_DIR}/.toolkit/cupti/nvidia/cu13/include)
