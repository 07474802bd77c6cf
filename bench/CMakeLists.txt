# The peers that Python cannot reach by itself. The product never links them.
find_package(OpenCL REQUIRED)
find_path(VKFFT_INCLUDE_DIR vkFFT.h PATH_SUFFIXES VkFFT vkFFT REQUIRED)
find_library(CLFFT_LIBRARY clFFT REQUIRED)

add_library(bench_opencl_ffts MODULE peers/opencl_ffts.cpp)
target_include_directories(bench_opencl_ffts SYSTEM PRIVATE ${VKFFT_INCLUDE_DIR})
target_link_libraries(bench_opencl_ffts PRIVATE OpenCL::OpenCL ${CLFFT_LIBRARY})
# VkFFT's generator is slow to optimise, and is not what is timed.
target_compile_options(bench_opencl_ffts PRIVATE -O0 -w)
set_target_properties(bench_opencl_ffts PROPERTIES
  PREFIX "" OUTPUT_NAME opencl_ffts LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/bench)

add_executable(bench_context_only peers/context_only.cpp)
target_link_libraries(bench_context_only PRIVATE OpenCL::OpenCL)
set_target_properties(bench_context_only PROPERTIES
  OUTPUT_NAME context_only RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/bench)

add_library(bench_opencl_clock MODULE peers/opencl_clock.c)
# It calls OpenCL only through dlsym.
target_link_options(bench_opencl_clock PRIVATE LINKER:--no-as-needed)
target_link_libraries(bench_opencl_clock PRIVATE OpenCL::OpenCL)
set_target_properties(bench_opencl_clock PROPERTIES UNITY_BUILD OFF
  PREFIX "" OUTPUT_NAME opencl_clock LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/bench)

# Times whole runs by the wall clock, on machines where the Python module is not built.
add_executable(bench_time_pipeline time_pipeline.cpp)
target_link_libraries(bench_time_pipeline PRIVATE clweave::clweave)
set_target_properties(bench_time_pipeline PROPERTIES OUTPUT_NAME time_pipeline
  INSTALL_RPATH $ORIGIN/.. RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/bench)

find_package(MPI QUIET COMPONENTS C)
find_library(FFTW_MPI_LIBRARY fftw3f_mpi)
if(MPI_C_FOUND AND FFTW_MPI_LIBRARY)
  add_executable(bench_fftw_mpi_loop peers/fftw_mpi_loop.c)
  target_link_libraries(bench_fftw_mpi_loop PRIVATE ${FFTW_MPI_LIBRARY} fftw3f MPI::MPI_C m)
  target_compile_options(bench_fftw_mpi_loop PRIVATE -O3)
  set_target_properties(bench_fftw_mpi_loop PROPERTIES UNITY_BUILD OFF
    OUTPUT_NAME fftw_mpi_loop RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/bench)
endif()
