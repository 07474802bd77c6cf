clweave_add_plugin(opencl SOURCES plugin.cpp program.cpp signature.cpp)
