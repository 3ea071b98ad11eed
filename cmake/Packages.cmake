# The .deb and the tarball, which `make package` has CPack write.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The warpwhy project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "tells you why a CUDA program is slow, with or without a GPU")
set(CPACK_PACKAGE_DESCRIPTION "\
warpwhy runs an unmodified CUDA program on its own PTX simulator or on a real
GPU, and answers by source line: the cause, the fix, and what the fix gains.
To compile source files it needs NVIDIA's nvcc, and says how to get it.")
set(CPACK_PACKAGE_FILE_NAME warpwhy-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/packaging/debian_layout.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# nvcc needs g++, and host lines need addr2line. nvcc itself has no one package name, and may come from pip.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "binutils, g++")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cuda-nvcc-13-0 | python3-pip")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The libcudart.so.13 that our files name is our own, and must not become a dependency on NVIDIA's package.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib/warpwhy)

include(CPack)
