# The tests read what the toolkit really makes of one small file.
set(source ${CMAKE_CURRENT_SOURCE_DIR}/fixtures/kernels.cu)
set(fixtures)
macro(warpwhy_fixture name)
  add_custom_command(OUTPUT ${name} COMMAND ${WARPWHY_NVCC} ${ARGN} ${source} -o ${name} DEPENDS ${source} VERBATIM)
  list(APPEND fixtures ${name})
endmacro()

warpwhy_fixture(linked.o -dc -lineinfo -arch=sm_90)
warpwhy_fixture(several.fatbin -fatbin -lineinfo
  -gencode arch=compute_75,code=sm_90 -gencode arch=compute_75,code=compute_75
  -gencode arch=compute_80,code=sm_80 -gencode arch=compute_80,code=compute_80)
add_custom_command(OUTPUT linked COMMAND ${WARPWHY_NVCC} -arch=sm_90 -cudart shared linked.o -o linked DEPENDS linked.o)

add_custom_target(binary_fixtures DEPENDS ${fixtures} linked)
add_dependencies(binary_test binary_fixtures)
target_compile_definitions(binary_test PRIVATE WARPWHY_FIXTURES="${CMAKE_CURRENT_BINARY_DIR}")
