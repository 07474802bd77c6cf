file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(clweave_library SHARED ${sources})
add_library(clweave::clweave ALIAS clweave_library)
target_link_libraries(clweave_library PUBLIC clweave::sdk PRIVATE clweave_framework)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(clweave_library PRIVATE
  # Plugins keep the host's table of functions, so the library is never unloaded.
  LINKER:--version-script=${exports},--no-undefined,-z,nodelete)
set_target_properties(clweave_library PROPERTIES
  OUTPUT_NAME clweave EXPORT_NAME clweave LINK_DEPENDS ${exports}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
# A wheel cannot hold the symbolic link that goes with a version.
if(NOT SKBUILD)
  # It stands while clweave.hpp and session.hpp only gain functions, and settings at the end of their struct.
  set_target_properties(clweave_library PROPERTIES SOVERSION 1)
endif()
