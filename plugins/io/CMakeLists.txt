find_path(SNDFILE_INCLUDE_DIR sndfile.h REQUIRED)
find_library(SNDFILE_LIBRARY sndfile REQUIRED)
find_package(PNG REQUIRED)
find_package(nlohmann_json REQUIRED)

clweave_add_plugin(io SOURCES
  plugin.cpp choose.cpp read.cpp write.cpp print.cpp output.cpp file.cpp packed.cpp numbers.cpp
  npy.cpp npy_header.cpp raw.cpp
  audio_read.cpp wav_write.cpp sample_code.cpp iq.cpp sigmf.cpp png_read.cpp png_write.cpp
  csv_cells.cpp csv_layout.cpp csv_read.cpp csv_write.cpp)
target_include_directories(clweave_plugin_io SYSTEM PRIVATE ${SNDFILE_INCLUDE_DIR})
target_link_libraries(clweave_plugin_io
  PRIVATE ${SNDFILE_LIBRARY} PNG::PNG nlohmann_json::nlohmann_json)
