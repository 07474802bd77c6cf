if(NOT DEFINED CLWEAVE_PLUGIN_DESTINATION)
  set(CLWEAVE_PLUGIN_DESTINATION lib/clweave)
endif()

# clweave_embed_kernels(TARGET FOLDER)
# Gives TARGET the header "kernels.hpp", in which each name.cl below FOLDER is kernels::name.
function(clweave_embed_kernels target folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cl)
  set(header ${CMAKE_CURRENT_BINARY_DIR}/${target}_kernels/kernels.hpp)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed_kernels.cmake)
  add_custom_command(
    OUTPUT ${header}
    COMMAND ${CMAKE_COMMAND} -DHEADER=${header} "-DSOURCES=${sources}" -P ${script}
    DEPENDS ${sources} ${script}
    VERBATIM)
  add_custom_target(${target}_embed DEPENDS ${header})
  add_dependencies(${target} ${target}_embed)
  if(NOT TARGET clweave_kernels)
    add_custom_target(clweave_kernels)
  endif()
  add_dependencies(clweave_kernels ${target}_embed)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${target}_kernels)
endfunction()

# clweave_add_plugin(NAME SOURCES file... [KERNELS folder])
# Builds NAME.so as the target clweave_plugin_NAME, into CLWEAVE_PLUGIN_DIR if that is set.
# It is installed in CLWEAVE_PLUGIN_DESTINATION, unless that is empty.
function(clweave_add_plugin name)
  cmake_parse_arguments(ARG "" KERNELS SOURCES ${ARGN})
  set(target clweave_plugin_${name})
  add_library(${target} MODULE ${ARG_SOURCES})
  target_link_libraries(${target} PRIVATE clweave::sdk)
  target_link_options(${target} PRIVATE LINKER:--no-undefined)
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
  if(CLWEAVE_PLUGIN_DIR)
    set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CLWEAVE_PLUGIN_DIR})
  endif()
  if(ARG_KERNELS)
    clweave_embed_kernels(${target} ${ARG_KERNELS})
  endif()
  if(CLWEAVE_PLUGIN_DESTINATION)
    install(TARGETS ${target} LIBRARY DESTINATION ${CLWEAVE_PLUGIN_DESTINATION} COMPONENT runtime)
    set_property(GLOBAL APPEND PROPERTY CLWEAVE_INSTALLED_PLUGINS ${target})
  endif()
endfunction()
