find_package(rapidcheck REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)

assay_library(assay_conformance)
target_link_libraries(assay_conformance PUBLIC assay_engine assay_layer_config assay_reference assay_reports assay_worker PRIVATE rapidcheck Threads::Threads)
assay_optimise(oracle/budget.cpp oracle/budget_call.cpp oracle/budget_functions.cpp oracle/budget_sum.cpp oracle/comparison.cpp oracle/rounding.cpp audit/emulation/number.cpp)

add_subdirectory(audit)
add_subdirectory(invalid)

configure_file(known/builtin.json ${PROJECT_BINARY_DIR}/share/assay/known.json COPYONLY)
install(FILES known/builtin.json DESTINATION share/assay RENAME known.json)

add_executable(assay command/main.cpp)
target_link_libraries(assay PRIVATE assay_conformance CLI11::CLI11)
target_compile_options(assay PRIVATE -O0)

if(ASSAY_TESTS)
  assay_tests(conformance_tests assay_conformance rapidcheck)
  assay_python_tests()
  add_subdirectory(benchmarks)

  add_executable(planted-worker tests/planted_worker.cpp)
  target_link_libraries(planted-worker PRIVATE assay_worker_core assay_reference)

  find_package(nlohmann_json REQUIRED)
  add_executable(conformance_suites tests/suites/main.cpp)
  target_link_libraries(conformance_suites PRIVATE assay_conformance GTest::gtest nlohmann_json::nlohmann_json)
  target_compile_options(conformance_suites PRIVATE -O0)
  foreach(label reference onednn opencl oclgrind gpu)
    gtest_discover_tests(conformance_suites TEST_FILTER "${label}.*" DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${label})
  endforeach()
endif()
