# What `cmake --install`, the packages and the wheel hold: bin, lib and share, as the build folder has them.
# warpwhy finds its parts from its own place, so these folders' names are fixed and the tree can be moved.
include(CMakePackageConfigHelpers)

set(package_folder ${PROJECT_BINARY_DIR}/share/cmake/warpwhy)
foreach(file warpwhyConfig.cmake warpwhyAddTest.cmake warpwhyPrepareTarget.cmake)
  configure_file(${PROJECT_SOURCE_DIR}/packaging/cmake/${file} ${package_folder}/${file} COPYONLY)
endforeach()
write_basic_package_version_file(${package_folder}/warpwhyConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

install(TARGETS warpwhy RUNTIME DESTINATION bin)
install(TARGETS warpwhy-bench launcher RUNTIME DESTINATION lib/warpwhy)
# A wheel cannot hold links, so each run makes those that it needs.
install(TARGETS cudart cudart12 file_hook libc_hooks LIBRARY DESTINATION lib/warpwhy NAMELINK_SKIP)
install(TARGETS driver LIBRARY DESTINATION lib/warpwhy/driver NAMELINK_SKIP)
if(WARPWHY_CUPTI_INCLUDE_DIR)
  install(TARGETS tracer LIBRARY DESTINATION lib/warpwhy)
endif()
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/ DESTINATION share)

install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE packaging/copyright DESTINATION share/doc/warpwhy)
install(DIRECTORY docs DESTINATION share/doc/warpwhy)
# The libraries that are compiled in ask that their notices go along.
foreach(package libcli11-dev libeigen3-dev libfmt-dev liblz4-dev libxbyak-dev libxxhash-dev libzstd-dev
    nlohmann-json3-dev)
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  install(FILES ${notice} DESTINATION share/doc/warpwhy/notices RENAME ${package} OPTIONAL)
endforeach()
install(FILES ${tree_sitter_root}/LICENSE DESTINATION share/doc/warpwhy/notices RENAME tree-sitter)
install(FILES ${tree_sitter_cuda_root}/LICENSE DESTINATION share/doc/warpwhy/notices RENAME tree-sitter-cuda)
