# Writes HEADER with one string for each file in SOURCES.
set(text "#pragma once\n#include <string_view>\nnamespace kernels {\n")
foreach(source IN LISTS SOURCES)
  get_filename_component(name ${source} NAME_WE)
  file(READ ${source} content)
  string(APPEND text "constexpr std::string_view ${name} = R\"opencl(${content})opencl\";\n")
endforeach()
file(WRITE ${HEADER} "${text}} // namespace kernels\n")
