cmake_minimum_required(VERSION 3.25)
project(Assay VERSION 0.1.0 LANGUAGES C CXX)

option(ASSAY_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(ASSAY_UNITY "Compile each folder as one file: a faster first build, and slower later ones" ON)
option(ASSAY_QUICK "Optimise less (-O1 in place of -O2), for a shorter build while developing" OFF)
option(ASSAY_WERROR "Treat warnings as errors" OFF)
option(ASSAY_ONEDNN "Build the onednn backend if oneDNN is found" ON)
option(ASSAY_OPENCL "Build the opencl backend if OpenCL is found" ON)
set(ASSAY_INSTRUMENT "" CACHE STRING "With clang: address (ASan, UBSan and the fuzzers) or thread")

include(scripts/cmake/Toolchain.cmake)
include(scripts/cmake/Instrument.cmake)
include(scripts/cmake/Parts.cmake)

add_subdirectory(engine)
add_subdirectory(backends)
add_subdirectory(reports)
add_subdirectory(conformance)
add_subdirectory(fuzz)
add_subdirectory(golden)
add_subdirectory(scripts)

include(scripts/cmake/Install.cmake)
