find_package(PkgConfig)
if(PkgConfig_FOUND)
  pkg_check_modules(CAIRO IMPORTED_TARGET cairo cairo-png cairo-ft fontconfig)
endif()
if(NOT CAIRO_FOUND)
  message(WARNING "Cairo was not found, so there is no `plot`; install libcairo2-dev")
  return()
endif()

find_package(Boost 1.74 REQUIRED CONFIG)
clweave_add_plugin(plot SOURCES
  plugin.cpp settings.cpp view.cpp samples.cpp lines.cpp heat_map.cpp
  frame.cpp ruler.cpp colours.cpp lettering.cpp png_canvas.cpp svg_canvas.cpp)
target_link_libraries(clweave_plugin_plot PRIVATE PkgConfig::CAIRO Boost::headers ${CMAKE_DL_LIBS})

if(SKBUILD)
  find_file(CLWEAVE_FONT DejaVuSans.ttf PATHS /usr/share/fonts
    PATH_SUFFIXES truetype/dejavu dejavu dejavu-sans-fonts TTF)
  if(CLWEAVE_FONT)
    install(FILES ${CLWEAVE_FONT} DESTINATION ${CLWEAVE_PLUGIN_DESTINATION} COMPONENT runtime)
  endif()
endif()
