add_library(disguise MODULE disguise.c)
target_include_directories(disguise SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
set_target_properties(disguise PROPERTIES
  UNITY_BUILD OFF LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
