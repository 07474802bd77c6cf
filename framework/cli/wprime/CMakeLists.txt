add_executable(wprime main.cpp request.cpp)
target_compile_definitions(wprime PRIVATE CLWEAVE_VERSION="${PROJECT_VERSION}")
target_link_libraries(wprime PRIVATE clweave_framework Boost::program_options)
