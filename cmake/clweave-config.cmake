# find_package(clweave) gives clweave_add_plugin(), and the targets clweave::sdk, clweave::program
# and clweave::clweave.
include(${CMAKE_CURRENT_LIST_DIR}/clweave-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/clweave_plugin.cmake)
