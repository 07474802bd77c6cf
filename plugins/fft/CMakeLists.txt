file(GLOB sources CONFIGURE_DEPENDS *.cpp)
clweave_add_plugin(fft SOURCES ${sources} KERNELS ${PROJECT_SOURCE_DIR}/kernels/fft)
