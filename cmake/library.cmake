# The built-in definitions: plugins/library/*.yaml and the files that they import, copied to where
# the program looks for them.
set(library_folder ${PROJECT_SOURCE_DIR}/plugins/library)
file(GLOB_RECURSE library_names CONFIGURE_DEPENDS RELATIVE ${library_folder} ${library_folder}/*.yaml)
set(library_copies)
foreach(name IN LISTS library_names)
  list(APPEND library_copies ${CLWEAVE_PLUGIN_DIR}/library/${name})
  configure_file(${library_folder}/${name} ${CLWEAVE_PLUGIN_DIR}/library/${name} COPYONLY)
endforeach()
install(DIRECTORY ${library_folder} DESTINATION lib/clweave COMPONENT runtime
        FILES_MATCHING PATTERN *.yaml)

# The copy of a renamed file would clash with the new one.
file(GLOB_RECURSE stale ${CLWEAVE_PLUGIN_DIR}/library/*.yaml)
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
