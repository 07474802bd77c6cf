cmake_minimum_required(VERSION 3.22)
project(onepole CXX)

find_package(clweave REQUIRED)
clweave_add_plugin(onepole SOURCES onepole.cpp)
