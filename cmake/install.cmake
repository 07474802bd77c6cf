# What `cmake --install` lays out. No file names the prefix, so the tree can be moved.
# The component `runtime` runs pipelines, `sdk` builds plugins, and `docs` is for reading.
include(CMakePackageConfigHelpers)
include(${CMAKE_CURRENT_LIST_DIR}/library.cmake)

set_target_properties(clweave PROPERTIES EXPORT_NAME program)
set_target_properties(clweave_sdk PROPERTIES EXPORT_NAME sdk)
install(TARGETS clweave clweave_library clweave_sdk EXPORT clweave
  RUNTIME DESTINATION bin COMPONENT runtime
  LIBRARY DESTINATION lib COMPONENT runtime NAMELINK_COMPONENT sdk)
install(TARGETS wprime RUNTIME DESTINATION bin COMPONENT runtime)
install(DIRECTORY pipelines DESTINATION share/clweave COMPONENT runtime)
install(DIRECTORY framework/include/clweave DESTINATION include COMPONENT sdk)
install(DIRECTORY docs examples DESTINATION share/doc/clweave COMPONENT docs
  PATTERN build EXCLUDE)
install(FILES LICENSE DESTINATION share/doc/clweave RENAME copyright COMPONENT runtime)

set(schema ${PROJECT_BINARY_DIR}/share/clweave/pipeline.schema.json)
get_property(plugins GLOBAL PROPERTY CLWEAVE_INSTALLED_PLUGINS)
# The plugins of whoever builds must stay out of the schema.
add_custom_command(
  OUTPUT ${schema}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/share/clweave
  COMMAND ${CMAKE_COMMAND} -E env --unset=CLWEAVE_PLUGIN_PATH --unset=XDG_DATA_HOME --unset=HOME
          $<TARGET_FILE:clweave> schema > ${schema}
  DEPENDS clweave ${plugins} ${library_copies}
  VERBATIM)
add_custom_target(clweave_schema ALL DEPENDS ${schema})
install(FILES ${schema} DESTINATION share/clweave COMPONENT runtime)

# The build folder gets the CMake package too, so that plugins can be built without installing.
set(package lib/cmake/clweave)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/${package}/clweave-config-version.cmake
  COMPATIBILITY SameMajorVersion)
foreach(script clweave-config.cmake clweave_plugin.cmake embed_kernels.cmake)
  configure_file(cmake/${script} ${package}/${script} COPYONLY)
  install(FILES cmake/${script} DESTINATION ${package} COMPONENT sdk)
endforeach()
install(FILES ${PROJECT_BINARY_DIR}/${package}/clweave-config-version.cmake
  DESTINATION ${package} COMPONENT sdk)
export(EXPORT clweave NAMESPACE clweave::
  FILE ${PROJECT_BINARY_DIR}/${package}/clweave-targets.cmake)
install(EXPORT clweave NAMESPACE clweave:: FILE clweave-targets.cmake
  DESTINATION ${package} COMPONENT sdk)
