# The library that the driver injects into a program on a real GPU. What needs no CUPTI is built, and tested, anyway.
set(include_root ${PROJECT_BINARY_DIR}/layers/tracer)
file(MAKE_DIRECTORY ${include_root})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_root}/tracer SYMBOLIC)
file(GLOB replay_sources CONFIGURE_DEPENDS *.cpp)
add_library(warpwhy_tracer STATIC ${replay_sources})
target_include_directories(warpwhy_tracer PUBLIC ${include_root})
target_link_libraries(warpwhy_tracer PUBLIC warpwhy_analysis warpwhy_trace)
target_compile_options(warpwhy_tracer PRIVATE $<$<CONFIG:Release>:-O2>) # Every real launch passes through it.

if(NOT WARPWHY_CUPTI_INCLUDE_DIR)
  message(WARNING "CUPTI's headers (cupti.h) are missing, so this warpwhy will not run programs on a real GPU. "
    "Run `make`, which fetches them, or set -DWARPWHY_CUPTI_INCLUDE_DIR=FOLDER.")
  add_custom_target(tracer)
  return()
endif()

# It loads CUPTI and the driver itself, and exports only its entry points.
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: InitializeInjection*; local: *; };\n")
file(GLOB injected_sources CONFIGURE_DEPENDS injected/*.cpp)
add_library(tracer MODULE ${injected_sources})
target_include_directories(tracer SYSTEM PRIVATE ${WARPWHY_CUDA_INCLUDE_DIR} ${WARPWHY_CUPTI_INCLUDE_DIR})
target_compile_options(tracer PRIVATE $<$<CONFIG:Release>:-O2>)
target_link_libraries(tracer PRIVATE warpwhy_tracer ${CMAKE_DL_LIBS})
target_link_options(tracer PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map,-Bsymbolic,-z,nodelete)
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_link_options(tracer PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(tracer PROPERTIES PREFIX libwarpwhy_ LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/warpwhy)
