cmake_minimum_required(VERSION 3.25)
project(Assay VERSION 0.1.0 LANGUAGES C CXX)

option(ASSAY_TESTS "Build the tests and benchmarks" ON)
option(ASSAY_WERROR "Treat warnings as errors" OFF)
option(ASSAY_ONEDNN "Build the onednn backend if oneDNN is found" ON)
option(ASSAY_OPENCL "Build the opencl backend if OpenCL is found" ON)

include(scripts/cmake/Toolchain.cmake)
include(scripts/cmake/Parts.cmake)

add_subdirectory(engine)
add_subdirectory(backends)
add_subdirectory(reports)
add_subdirectory(conformance)
add_subdirectory(golden)
add_subdirectory(scripts)
