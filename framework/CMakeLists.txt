find_package(OpenCL REQUIRED)
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS program_options)
find_package(yaml-cpp REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
find_library(ELF_LIBRARY elf REQUIRED)

add_library(clweave_framework STATIC)
# The same objects go into the programs and into libclweave, which exports none of them.
set_target_properties(clweave_framework PROPERTIES UNITY_BUILD_MODE GROUP
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
# The folders in the order of their layers. Those joined by + compile as one unit.
foreach(unit core+device+expr registry+graph+yaml fuse+kernel schedule+stream program+store+checkpoint
             run+tools run/stream cluster)
  string(REPLACE + "/*.cpp;" patterns "${unit}/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  target_sources(clweave_framework PRIVATE ${sources})
  string(MAKE_C_IDENTIFIER ${unit} group)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
endforeach()
clweave_embed_kernels(clweave_framework ${PROJECT_SOURCE_DIR}/kernels/framework)
target_include_directories(clweave_framework PUBLIC .)
target_include_directories(clweave_framework SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(clweave_framework
  PUBLIC clweave::sdk OpenCL::OpenCL fmt::fmt Threads::Threads
  # yaml-cpp 0.8 renamed its target.
  PRIVATE $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>
          Boost::headers nlohmann_json::nlohmann_json ${XXHASH_LIBRARY} ${ELF_LIBRARY}
          ${CMAKE_DL_LIBS})

add_subdirectory(cluster/mpi)
add_subdirectory(embed)
add_subdirectory(python)

file(GLOB program_lists CONFIGURE_DEPENDS cli/*/CMakeLists.txt)
foreach(list IN LISTS program_lists)
  get_filename_component(folder ${list} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(clweave ${sources})
target_compile_definitions(clweave PRIVATE CLWEAVE_VERSION="${PROJECT_VERSION}")
target_link_libraries(clweave PRIVATE clweave_framework Boost::program_options nlohmann_json::nlohmann_json)
