find_package(Threads REQUIRED)
find_library(ZSTD_LIBRARY NAMES zstd REQUIRED)
find_library(LZ4_LIBRARY NAMES lz4 REQUIRED)

# fmt's library compiles faster than its header-only form, which serves where the library is missing.
add_library(warpwhy_fmt INTERFACE)
find_library(FMT_LIBRARY NAMES fmt)
if(FMT_LIBRARY)
  target_link_libraries(warpwhy_fmt INTERFACE ${FMT_LIBRARY})
else()
  target_compile_definitions(warpwhy_fmt INTERFACE FMT_HEADER_ONLY)
endif()
