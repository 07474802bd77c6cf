# The built-in definitions: plugins/library/*.yaml, copied to where the program looks for them.
file(GLOB library_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/plugins/library/*.yaml)
set(library_copies)
foreach(source IN LISTS library_sources)
  cmake_path(GET source FILENAME name)
  list(APPEND library_copies ${CLWEAVE_PLUGIN_DIR}/library/${name})
  configure_file(${source} ${CLWEAVE_PLUGIN_DIR}/library/${name} COPYONLY)
endforeach()
install(FILES ${library_sources} DESTINATION lib/clweave/library COMPONENT runtime)

# The copy of a renamed file would clash with the new one.
file(GLOB stale ${CLWEAVE_PLUGIN_DIR}/library/*.yaml)
list(REMOVE_ITEM stale "" ${library_copies})
if(stale)
  file(REMOVE ${stale})
endif()

# What plugins say about other libraries' names: plugins/NAME/hints.yaml becomes hints/NAME.yaml.
file(GLOB hint_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/plugins/*/hints.yaml)
foreach(source IN LISTS hint_sources)
  string(REGEX REPLACE ".*/([^/]+)/hints.yaml" "hints/\\1.yaml" name ${source})
  list(APPEND library_copies ${CLWEAVE_PLUGIN_DIR}/${name})
  configure_file(${source} ${CLWEAVE_PLUGIN_DIR}/${name} COPYONLY)
  install(FILES ${CLWEAVE_PLUGIN_DIR}/${name} DESTINATION lib/clweave/hints COMPONENT runtime)
endforeach()
