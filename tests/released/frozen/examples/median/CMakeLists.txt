cmake_minimum_required(VERSION 3.22)
project(median CXX)

find_package(clweave REQUIRED)
clweave_add_plugin(median SOURCES median.cpp KERNELS kernels)
