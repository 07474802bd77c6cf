cmake_minimum_required(VERSION 3.22)
project(pgm CXX)

find_package(clweave REQUIRED)
clweave_add_plugin(pgm SOURCES pgm.cpp)
# The plugin's example looks for this file beside pgm.so.
configure_file(sample.pgm sample.pgm COPYONLY)
