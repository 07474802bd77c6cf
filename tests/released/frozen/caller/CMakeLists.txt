cmake_minimum_required(VERSION 3.22)
project(caller CXX)

find_package(clweave REQUIRED)
add_executable(caller caller.cpp)
target_link_libraries(caller PRIVATE clweave::clweave)
