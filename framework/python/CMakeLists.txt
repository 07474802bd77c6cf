# The module is built by pip, or where Python_EXECUTABLE names a Python that has nanobind.
if(NOT Python_EXECUTABLE)
  return()
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT nanobind_DIR AND NOT SKBUILD)
  message(STATUS "No nanobind in ${Python_EXECUTABLE}: the Python module is left out")
  return()
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

# nanobind's own files are not held to this project's warnings, nor made to compile as one.
set(CMAKE_UNITY_BUILD OFF)
nanobind_add_module(clweave_python NB_SUPPRESS_WARNINGS module.cpp)
target_compile_options(nanobind-static PRIVATE -w)
target_link_libraries(clweave_python PRIVATE clweave::clweave)
target_compile_definitions(clweave_python PRIVATE CLWEAVE_VERSION="${PROJECT_VERSION}")

# The package's folder is an install's prefix, in a wheel and in build/python.
set(package ${PROJECT_BINARY_DIR}/python/clweave)
set_target_properties(clweave_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/lib)
if(SKBUILD)
  install(TARGETS clweave_python LIBRARY DESTINATION . COMPONENT runtime)
else()
  file(MAKE_DIRECTORY ${package})
  file(GLOB files CONFIGURE_DEPENDS clweave/*.py* clweave/py.typed)
  foreach(file IN LISTS files ITEMS ${PROJECT_BINARY_DIR}/bin ${PROJECT_BINARY_DIR}/lib)
    cmake_path(GET file FILENAME name)
    file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
