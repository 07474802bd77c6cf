set(CLWEAVE_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with pytest, NumPy and SciPy")

# Each plugin of the tests has a folder of its own, which no program searches by default.
function(add_test_plugin name source)
  set(CLWEAVE_PLUGIN_DIR ${PROJECT_BINARY_DIR}/lib/test_plugins/${name})
  clweave_add_plugin(${name} SOURCES registry/plugins/${source})
  target_compile_definitions(clweave_plugin_${name} PRIVATE ${ARGN})
  target_compile_options(clweave_plugin_${name} PRIVATE -O0)
  add_dependencies(clweave_test_plugins clweave_plugin_${name})
endfunction()

add_custom_target(clweave_test_plugins)
add_test_plugin(softclip softclip.cpp)
add_test_plugin(awkward awkward.cpp)
add_test_plugin(flawed flawed.cpp)
add_test_plugin(plain plain.c NAME="plain")
add_test_plugin(future plain.c NAME="future" ABI=1000)
add_test_plugin(namesake plain.c NAME="namesake" PLUGIN="plain")
add_test_plugin(repeat plain.c NAME="repeat")
add_test_plugin(later later.cpp)
add_test_plugin(unruly unruly.cpp)
add_test_plugin(undeclared undeclared.cpp)
add_test_plugin(orphan plain.c NAME="orphan")
add_library(absent SHARED registry/plugins/absent.c)
set_target_properties(absent PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/test_plugins/absent)
target_link_libraries(clweave_plugin_orphan PRIVATE absent)
target_link_options(clweave_plugin_orphan PRIVATE LINKER:--no-as-needed)
set_target_properties(clweave_plugin_orphan PROPERTIES INSTALL_RPATH_USE_LINK_PATH OFF)

find_package(OpenCL REQUIRED)
add_library(empty_platform MODULE device/empty_platform.c)
target_include_directories(empty_platform SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
set_target_properties(empty_platform PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_library(faults MODULE chunks/faults.c)
target_include_directories(faults SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
set_target_properties(faults PROPERTIES
  UNITY_BUILD OFF LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_library(pretend_cuda SHARED python/pretend_cuda.c)
target_include_directories(pretend_cuda SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
set_target_properties(pretend_cuda PROPERTIES UNITY_BUILD OFF OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/pretend)

add_subdirectory(plugins/disguise)

# Few systems have a decimal-comma locale installed, so one is compiled from its source.
set(locales ${CMAKE_CURRENT_BINARY_DIR}/locales)
add_custom_command(
  OUTPUT ${locales}/de_DE/LC_NUMERIC
  COMMAND ${CMAKE_COMMAND} -E make_directory ${locales}
  COMMAND localedef -i de_DE -f ISO-8859-1 ${locales}/de_DE
  COMMENT "Compiling a German locale, from the package 'locales'")

find_package(Catch2 REQUIRED)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS test_*.cpp)
add_executable(clweave_tests ${sources} ${locales}/de_DE/LC_NUMERIC)
target_include_directories(clweave_tests PRIVATE support)
target_compile_definitions(clweave_tests PRIVATE CLWEAVE_TEST_LOCALES="${locales}")
# Optimising the tests' own code would cost more time than it saves.
target_compile_options(clweave_tests PRIVATE -O0)
target_link_libraries(clweave_tests PRIVATE clweave_framework clweave::clweave Catch2::Catch2WithMain)
set_target_properties(clweave_tests PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
add_dependencies(clweave_tests clweave_plugin_array clweave_plugin_io)

add_test(NAME unit COMMAND clweave_tests)
set_tests_properties(unit PROPERTIES ENVIRONMENT CLWEAVE_CACHE_DIR=${PROJECT_BINARY_DIR}/cache)

file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
list(TRANSFORM scripts REPLACE "/[^/]*$" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  set(own ${scripts})
  list(FILTER own INCLUDE REGEX "^${folder}/[^/]*$")
  add_test(NAME ${folder} COMMAND ${CLWEAVE_PYTHON} -B -m pytest -q -m "not slow" ${own}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT CLWEAVE_BUILD_DIR=${PROJECT_BINARY_DIR})
endforeach()
