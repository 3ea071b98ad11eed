# The simulator can run the benchmarks only if they use the shared runtime.
add_executable(bench_on_simulator ${PROJECT_SOURCE_DIR}/src/bench/main.cpp)
target_link_libraries(bench_on_simulator PRIVATE warpwhy_bench ${WARPWHY_REAL_CUDART})

add_library(fake_driver MODULE fake_driver.cpp)
set_target_properties(fake_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 CXX_VISIBILITY_PRESET default)
