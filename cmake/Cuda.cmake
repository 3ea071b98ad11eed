# Sets WARPWHY_NVCC, WARPWHY_CUDA_INCLUDE_DIR and WARPWHY_CUPTI_INCLUDE_DIR.
if(NOT EXISTS "${WARPWHY_NVCC}")
  # Under pip, NVIDIA's wheels are build requirements, and their folder is in CMAKE_PREFIX_PATH.
  find_program(nvcc nvcc PATHS ${CMAKE_PREFIX_PATH} PATH_SUFFIXES nvidia/cu13/bin NO_DEFAULT_PATH NO_CACHE)
  if(NOT nvcc MATCHES "/nvidia/cu13/bin/nvcc$")
    execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/find-nvcc OUTPUT_VARIABLE nvcc OUTPUT_STRIP_TRAILING_WHITESPACE)
  endif()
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
if(WARPWHY_CUPTI_INCLUDE_DIR)
  cmake_path(GET WARPWHY_CUPTI_INCLUDE_DIR PARENT_PATH cupti_root)
endif()

# A warpwhy that runs from the build folder also looks here. An installed one does not get this file.
file(WRITE ${PROJECT_BINARY_DIR}/lib/warpwhy/build-toolkits.txt "${cuda_root}\n${cupti_root}\n")
