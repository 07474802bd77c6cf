file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
clweave_add_plugin(array SOURCES ${sources} KERNELS ${PROJECT_SOURCE_DIR}/kernels/array)
