find_package(benchmark REQUIRED)

add_executable(assay-benchmark EXCLUDE_FROM_ALL main.cpp layers.cpp timing.cpp workload.cpp)
target_link_libraries(assay-benchmark PRIVATE assay_conformance benchmark::benchmark)

add_executable(assay-throughput EXCLUDE_FROM_ALL throughput.cpp)
target_link_libraries(assay-throughput PRIVATE assay_conformance)

add_executable(engine_benchmarks EXCLUDE_FROM_ALL compile_time.cpp)
target_link_libraries(engine_benchmarks PRIVATE assay_engine assay_reference benchmark::benchmark_main)

find_package(CLBlast QUIET)
if(TARGET assay_opencl AND CLBlast_FOUND)
  find_package(OpenCL REQUIRED)
  target_sources(assay-benchmark PRIVATE opencl_peers.cpp)
  target_link_libraries(assay-benchmark PRIVATE assay_opencl clblast OpenCL::OpenCL)
  set_property(SOURCE main.cpp APPEND PROPERTY COMPILE_DEFINITIONS ASSAY_HAS_CLBLAST)
endif()
