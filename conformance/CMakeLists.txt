find_package(absl REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)
find_package(nlohmann_json REQUIRED)

assay_library(assay_conformance)
target_link_libraries(assay_conformance PUBLIC assay_engine assay_layer_config assay_reference assay_reports assay_worker PRIVATE absl::hash absl::strings rapidcheck nlohmann_json::nlohmann_json Threads::Threads)

add_subdirectory(audit)
add_subdirectory(generate/invalid)

configure_file(known/builtin.json ${PROJECT_BINARY_DIR}/share/assay/known.json COPYONLY)
file(GLOB_RECURSE known_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} known/*/*.json known/*.py known/*.md)
foreach(file IN LISTS known_files)
  configure_file(${file} ${PROJECT_BINARY_DIR}/share/assay/${file} COPYONLY)
endforeach()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/assay/idioms)
file(GLOB idiom_files CONFIGURE_DEPENDS generate/patterns/idioms/*)
foreach(file IN LISTS idiom_files)
  configure_file(${file} ${PROJECT_BINARY_DIR}/share/assay/idioms/ COPYONLY)
endforeach()

configure_file(runner/check_bounds.py ${PROJECT_BINARY_DIR}/share/assay/ COPYONLY)

# CLI11 is slow to optimise. Of a template that two objects instantiate, the linker keeps the first, so the unoptimised
# object must come last.
add_library(assay_main OBJECT command/main.cpp)
target_link_libraries(assay_main PRIVATE assay_conformance CLI11::CLI11)
target_compile_options(assay_main PRIVATE -O0)
add_executable(assay $<TARGET_OBJECTS:assay_conformance> $<TARGET_OBJECTS:assay_main>)
target_link_libraries(assay PRIVATE assay_conformance CLI11::CLI11)

add_subdirectory(python)

if(ASSAY_TESTS)
  assay_tests(conformance_tests assay_conformance rapidcheck)
  add_dependencies(conformance_tests assay)
  assay_python_tests()
  add_subdirectory(benchmarks)

  add_executable(conformance_suites tests/suites/main.cpp)
  target_link_libraries(conformance_suites PRIVATE assay_conformance GTest::gmock nlohmann_json::nlohmann_json)
  target_compile_definitions(conformance_suites PRIVATE ASSAY_REFUSED_TYPES="${CMAKE_CURRENT_SOURCE_DIR}/tests/suites/refused_types.json")
  target_compile_options(conformance_suites PRIVATE -O0)
  foreach(label reference onednn opencl oclgrind gpu)
    gtest_discover_tests(conformance_suites TEST_FILTER "${label}.*" DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${label})
  endforeach()
endif()
