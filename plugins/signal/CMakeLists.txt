file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
# firwin has the windows of the operation `window`.
list(APPEND sources ../array/window_shape.cpp)
clweave_add_plugin(signal SOURCES ${sources} KERNELS ${PROJECT_SOURCE_DIR}/kernels/signal)
target_include_directories(clweave_plugin_signal PRIVATE .)
