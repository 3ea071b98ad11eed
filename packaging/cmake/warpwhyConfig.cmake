# find_package(warpwhy) gives the executable warpwhy::warpwhy, and warpwhy_add_test(): see warpwhyAddTest.cmake.
if(CMAKE_VERSION VERSION_LESS 3.19)
  set(warpwhy_FOUND FALSE)
  set(warpwhy_NOT_FOUND_MESSAGE "warpwhy's package needs CMake 3.19 or later.")
  return()
endif()
cmake_policy(VERSION 3.19...3.25)

if(NOT TARGET warpwhy::warpwhy)
  get_filename_component(_warpwhy_folder "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(_warpwhy_executable "${_warpwhy_folder}/../../../bin/warpwhy" ABSOLUTE)
  add_executable(warpwhy::warpwhy IMPORTED GLOBAL)
  set_target_properties(warpwhy::warpwhy PROPERTIES IMPORTED_LOCATION "${_warpwhy_executable}")
  unset(_warpwhy_folder)
  unset(_warpwhy_executable)
endif()

include("${CMAKE_CURRENT_LIST_DIR}/warpwhyPrepareTarget.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/warpwhyAddTest.cmake")
