# The first cache (cmake -C) of a build that is to be packaged, by `make package` or by pip.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "")
set(WARPWHY_SELF_CONTAINED ON CACHE BOOL "")
set(WARPWHY_TESTS OFF CACHE BOOL "")
# A newer compiler's new warning must not stop someone's install.
set(WARPWHY_WERROR OFF CACHE BOOL "")
