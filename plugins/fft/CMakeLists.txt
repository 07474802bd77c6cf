file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
clweave_add_plugin(fft SOURCES ${sources} KERNELS ${PROJECT_SOURCE_DIR}/kernels/fft)
target_include_directories(clweave_plugin_fft PRIVATE .)
