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
nanobind_add_module(clweave_python NB_SUPPRESS_WARNINGS module.cpp dlpack.cpp pipelines.cpp sessions.cpp)
set_target_properties(clweave_python PROPERTIES UNITY_BUILD ON)
target_compile_options(nanobind-static PRIVATE -w)
target_link_libraries(clweave_python PRIVATE clweave::clweave)
target_compile_definitions(clweave_python PRIVATE CLWEAVE_VERSION="${PROJECT_VERSION}")

# The package's folder is an install's prefix, in a wheel and in build/python.
set(package ${PROJECT_BINARY_DIR}/python/clweave)
set_target_properties(clweave_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/lib)

# The stubs of clweave.ops describe the same operations as the schema, and no one else's.
add_custom_command(
  OUTPUT ${package}/ops.pyi
  COMMAND ${CMAKE_COMMAND} -E env --unset=CLWEAVE_PLUGIN_PATH --unset=XDG_DATA_HOME --unset=HOME
          $<TARGET_FILE:clweave> ops --json > operations.json
  COMMAND ${Python_EXECUTABLE} -I ${CMAKE_CURRENT_SOURCE_DIR}/clweave/stubs.py
          < operations.json > ${package}/ops.pyi
  DEPENDS clweave/stubs.py clweave_schema ${PROJECT_BINARY_DIR}/share/clweave/pipeline.schema.json
  VERBATIM)
add_custom_target(clweave_stubs ALL DEPENDS ${package}/ops.pyi)

if(SKBUILD)
  install(TARGETS clweave_python LIBRARY DESTINATION . COMPONENT runtime)
  install(FILES ${package}/ops.pyi DESTINATION . COMPONENT runtime)
else()
  file(MAKE_DIRECTORY ${package})
  file(GLOB files CONFIGURE_DEPENDS clweave/*.py* clweave/py.typed)
  foreach(file IN LISTS files ITEMS ${PROJECT_BINARY_DIR}/bin ${PROJECT_BINARY_DIR}/lib)
    cmake_path(GET file FILENAME name)
    file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
