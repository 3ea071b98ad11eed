# Preloaded into the programs of a sweep's points and of `fix`. Of `support` it takes only a header.
add_library(file_hook SHARED calls.cpp file_use.cpp paths.cpp scratch.cpp)
target_include_directories(file_hook PRIVATE $<TARGET_PROPERTY:warpwhy_support,INTERFACE_INCLUDE_DIRECTORIES>)
# The fortified headers define these functions too, and a sanitizer calls them while it starts.
target_compile_options(file_hook PRIVATE -U_FORTIFY_SOURCE -fno-sanitize=all)
target_link_options(file_hook PRIVATE -fno-sanitize=all)
target_link_libraries(file_hook PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(file_hook PROPERTIES OUTPUT_NAME warpwhy-files
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/warpwhy)
