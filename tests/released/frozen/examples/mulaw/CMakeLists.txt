cmake_minimum_required(VERSION 3.22)
project(mulaw C)

find_package(clweave REQUIRED)
clweave_add_plugin(mulaw SOURCES mulaw.c)
