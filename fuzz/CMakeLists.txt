if(NOT ASSAY_TESTS AND NOT ASSAY_INSTRUMENT)
  return()
endif()

assay_library(assay_fuzz EXCLUDE "^seeds/")
target_link_libraries(assay_fuzz PUBLIC assay_engine assay_layer_config assay_reference assay_reports assay_worker_core)
# Of the conformance library the targets need only cases, with their edits and mutations.
target_include_directories(assay_fuzz PUBLIC ${PROJECT_BINARY_DIR}/include/assay_conformance)

add_library(assay_fuzz_entry OBJECT main.cpp)
target_link_libraries(assay_fuzz_entry PUBLIC assay_fuzz)
if(ASSAY_INSTRUMENT)
  # All of that library is slow to build under the sanitizers, so the fuzzer has these sources apart.
  find_package(nlohmann_json REQUIRED)
  file(GLOB case_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/conformance/case/*.cpp)
  add_library(assay_fuzz_cases STATIC ${case_sources} ${PROJECT_SOURCE_DIR}/conformance/generate/invalid/mutation.cpp)
  assay_precompile(assay_fuzz_cases library_headers)
  target_link_libraries(assay_fuzz_cases PRIVATE assay_fuzz nlohmann_json::nlohmann_json)

  add_executable(assay-fuzz)
  target_link_libraries(assay-fuzz PRIVATE assay_fuzz_entry assay_fuzz assay_fuzz_cases)
  target_link_options(assay-fuzz PRIVATE -fsanitize=fuzzer)
endif()

add_library(assay_seeds STATIC seeds/generated.cpp seeds/other_forms.cpp seeds/reports.cpp)
target_link_libraries(assay_seeds PUBLIC assay_fuzz assay_conformance)
add_executable(assay-seeds seeds/main.cpp)
target_link_libraries(assay-seeds PRIVATE assay_seeds)

assay_tests(fuzz_tests assay_seeds)
