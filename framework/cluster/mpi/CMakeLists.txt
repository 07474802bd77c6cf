set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(NOT MPI_CXX_FOUND)
  message(STATUS "No MPI: jobs will run on one host")
  return()
endif()

add_library(clweave_mpi MODULE transport.cpp)
target_include_directories(clweave_mpi PRIVATE ${PROJECT_SOURCE_DIR}/framework)
target_link_libraries(clweave_mpi PRIVATE MPI::MPI_CXX)
set_target_properties(clweave_mpi PROPERTIES
  PREFIX "" OUTPUT_NAME mpi LIBRARY_OUTPUT_DIRECTORY ${CLWEAVE_PLUGIN_DIR}/cluster
  INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS clweave_mpi LIBRARY DESTINATION lib/clweave/cluster COMPONENT runtime)
