find_package(HDF5 1.10 COMPONENTS C)
if(NOT HDF5_FOUND OR HDF5_IS_PARALLEL)
  message(WARNING "No serial libhdf5 was found, so HDF5 files cannot be read or written")
  return()
endif()

clweave_add_plugin(hdf5 SOURCES plugin.cpp)
target_link_libraries(clweave_plugin_hdf5 PRIVATE ${CMAKE_DL_LIBS})

# Beside the folder of plugins, where the host does not look; plugin.cpp says why.
string(APPEND CLWEAVE_PLUGIN_DIR _hdf5)
string(APPEND CLWEAVE_PLUGIN_DESTINATION _hdf5)
clweave_add_plugin(hdf5_format SOURCES conventions.cpp filters.cpp format.cpp library.cpp types.cpp)
target_link_libraries(clweave_plugin_hdf5_format PRIVATE HDF5::HDF5 ${CMAKE_DL_LIBS})
add_dependencies(clweave_plugin_hdf5 clweave_plugin_hdf5_format)
