find_package(nlohmann_json REQUIRED)

assay_library(assay_worker_core EXCLUDE "^(serve|protocol)\\.cpp$")
target_link_libraries(assay_worker_core PUBLIC assay_engine assay_serve PRIVATE assay_plugin_loader assay_reference)

# What makes any Runtime a worker. It is installed, so it links no backend.
add_library(assay_serve STATIC serve.cpp protocol.cpp)
assay_precompile(assay_serve library_headers)
target_include_directories(assay_serve PRIVATE ${PROJECT_BINARY_DIR}/include/assay_worker_core)
target_link_libraries(assay_serve PUBLIC assay_engine PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

foreach(backend onednn opencl)
  if(TARGET assay_${backend})
    string(TOUPPER ASSAY_HAS_${backend} macro)
    target_link_libraries(assay_worker_core PRIVATE assay_${backend})
    set_property(SOURCE builtin.cpp APPEND PROPERTY COMPILE_DEFINITIONS ${macro})
  endif()
endforeach()

add_executable(assay-worker main.cpp)
target_link_libraries(assay-worker PRIVATE assay_worker_core)
add_dependencies(assay-worker assay_python)

# What other parts link. Building them builds the program that start_worker() runs.
add_library(assay_worker INTERFACE)
target_link_libraries(assay_worker INTERFACE assay_worker_core)
add_dependencies(assay_worker assay-worker)

if(ASSAY_TESTS)
  assay_tests(worker_tests assay_worker)
  add_executable(unruly-worker tests/unruly_worker.cpp)
  target_link_libraries(unruly-worker PRIVATE assay_worker_core)
  add_dependencies(worker_tests unruly-worker)
endif()
