# A project that gates its build with warpwhy. Its program is built in every way that the simulator cannot run.
cmake_minimum_required(VERSION 3.22)
project(gated LANGUAGES CXX CUDA)
enable_testing()
find_package(warpwhy 0.1 REQUIRED)

add_executable(program main.cpp)
warpwhy_add_test(NAME packed TARGET program ARGS 1 FAIL_ON warning JSON runs/packed.json)
warpwhy_add_test(NAME strided TARGET program ARGS 32 FAIL_ON warning JSON runs/strided.json GPU a100)
warpwhy_add_test(NAME timed TARGET program ARGS ${STRIDE} BASELINE ${PROJECT_BINARY_DIR}/saved/timed.json
  MAX_SLOWDOWN 5% SARIF timed.sarif)

# The library comes after the tests that need it changed.
add_library(kernels STATIC kernels.cu)
set_target_properties(kernels PROPERTIES CUDA_RUNTIME_LIBRARY Static CUDA_ARCHITECTURES 80-real)
add_library(gated::kernels ALIAS kernels)
target_link_libraries(program PRIVATE gated::kernels)
