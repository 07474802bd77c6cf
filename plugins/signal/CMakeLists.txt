file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
clweave_add_plugin(signal SOURCES ${sources} KERNELS ${PROJECT_SOURCE_DIR}/kernels/signal)
target_include_directories(clweave_plugin_signal PRIVATE .)
