# Apart from the stand-in libcudart, whose symbols all bear CUDA's version and so could not replace the C library's.
add_library(io_hook SHARED io_hook.cpp)
target_link_libraries(io_hook PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(io_hook PROPERTIES OUTPUT_NAME warpwhy-io CXX_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/warpwhy)
