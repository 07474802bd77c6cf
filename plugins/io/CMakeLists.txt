find_path(SNDFILE_INCLUDE_DIR sndfile.h REQUIRED)
find_library(SNDFILE_LIBRARY sndfile REQUIRED)
find_package(PNG REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB csv_sources CONFIGURE_DEPENDS csv/*.cpp)
clweave_add_plugin(io SOURCES ${sources})
set_target_properties(clweave_plugin_io PROPERTIES UNITY_BUILD_MODE GROUP)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP io)
set_source_files_properties(${csv_sources} PROPERTIES UNITY_GROUP csv)
target_include_directories(clweave_plugin_io SYSTEM PRIVATE ${SNDFILE_INCLUDE_DIR})
target_link_libraries(clweave_plugin_io
  PRIVATE ${SNDFILE_LIBRARY} PNG::PNG nlohmann_json::nlohmann_json)
