cmake_minimum_required(VERSION 3.22)
project(clweave VERSION 0.1.0 LANGUAGES C CXX)

option(CLWEAVE_WERROR "Treat warnings as errors" OFF)
option(CLWEAVE_TESTS "Build the tests" OFF)
option(CLWEAVE_BENCH "Build the benchmarks" OFF)
# Most of the time of compiling or linting a file goes into the standard headers.
option(CMAKE_UNITY_BUILD "Compile the files of a folder together" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# The work is done by kernels, so the host gains nothing from -O3 but a slower build.
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build folder has an install's layout, in which a program finds ../lib/clweave.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CLWEAVE_PLUGIN_DIR ${PROJECT_BINARY_DIR}/lib/clweave)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
# Otherwise CMake pads a run path with empty entries, which stand for the working directory.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers $<$<BOOL:${CLWEAVE_WERROR}>:-Werror>)
# GCC 12 and 13 report overlaps and overflows inside std::string and std::vector that cannot happen.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_compile_options(-Wno-restrict -Wno-array-bounds)
endif()

include(cmake/clweave_plugin.cmake)

add_library(clweave_sdk INTERFACE)
add_library(clweave::sdk ALIAS clweave_sdk)
target_include_directories(clweave_sdk INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/framework/include> $<INSTALL_INTERFACE:include>)
target_compile_features(clweave_sdk INTERFACE cxx_std_20)

add_subdirectory(framework)
file(GLOB plugin_lists CONFIGURE_DEPENDS plugins/*/CMakeLists.txt)
foreach(list IN LISTS plugin_lists)
  get_filename_component(folder ${list} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
include(cmake/install.cmake)
include(cmake/debian.cmake)

# Plugins made for tests and benchmarks are not installed.
set(CLWEAVE_PLUGIN_DESTINATION "")
if(CLWEAVE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(CLWEAVE_BENCH)
  add_subdirectory(bench)
endif()
