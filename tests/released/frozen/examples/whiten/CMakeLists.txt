cmake_minimum_required(VERSION 3.22)
project(whiten CXX)

find_package(clweave REQUIRED)
clweave_add_plugin(whiten SOURCES whiten.cpp)
