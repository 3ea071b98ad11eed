# The benchmarks. Only the kernels go through nvcc.
warpwhy_layer(bench USES gpu PUBLIC ${CMAKE_DL_LIBS})
target_include_directories(warpwhy_bench SYSTEM PUBLIC ${WARPWHY_CUDA_INCLUDE_DIR})

# Machine code for each family of cards from capability 7.5, and PTX for the rest and for the simulator.
set(architectures
  "-gencode=arch=compute_75,code=sm_75"
  "-gencode=arch=compute_80,code=[sm_80,sm_86,sm_90,sm_100,sm_120,compute_80]")
set(hopper_only "-gencode=arch=compute_90a,code=[sm_90a,compute_90a]")
file(GLOB kernel_sources CONFIGURE_DEPENDS kernels/*.cu)
foreach(source ${kernel_sources})
  cmake_path(GET source STEM name)
  if(name STREQUAL "hopper")
    set(targets ${hopper_only})
  else()
    set(targets ${architectures})
  endif()
  add_custom_command(OUTPUT ${name}_kernels.o
    COMMAND ${CMAKE_CUDA_COMPILER_LAUNCHER} ${WARPWHY_NVCC} -std=c++20 ${targets} -Xcompiler=-fPIC
      $<$<BOOL:${WARPWHY_WERROR}>:--Werror=all-warnings> -I${PROJECT_BINARY_DIR}/layers/bench
      -c ${source} -o ${name}_kernels.o
    DEPENDS ${source} kernels/kernels.h kernels/common.cuh kernels/products.cuh VERBATIM COMMAND_EXPAND_LISTS)
  target_sources(warpwhy_bench PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}_kernels.o)
endforeach()

# With the static runtime it needs only the driver.
find_file(WARPWHY_STATIC_CUDART libcudart_static.a REQUIRED
  HINTS ${WARPWHY_CUDA_INCLUDE_DIR}/..
  PATH_SUFFIXES lib64 lib lib/${CMAKE_LIBRARY_ARCHITECTURE})
add_executable(warpwhy-bench main.cpp)
target_link_libraries(warpwhy-bench PRIVATE warpwhy_bench ${WARPWHY_STATIC_CUDART} ${CMAKE_DL_LIBS} rt)
set_target_properties(warpwhy-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/warpwhy)
