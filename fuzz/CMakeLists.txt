if(NOT ASSAY_TESTS AND NOT ASSAY_INSTRUMENT)
  return()
endif()

# The targets do without the conformance library, which is slow to build under the sanitizers.
assay_library(assay_fuzz EXCLUDE "^seeds/")
target_link_libraries(assay_fuzz PUBLIC assay_engine assay_layer_config assay_reference assay_reports assay_worker_core)

add_library(assay_fuzz_entry OBJECT main.cpp)
target_link_libraries(assay_fuzz_entry PUBLIC assay_fuzz)
if(ASSAY_INSTRUMENT)
  add_executable(assay-fuzz)
  target_link_libraries(assay-fuzz PRIVATE assay_fuzz_entry)
  target_link_options(assay-fuzz PRIVATE -fsanitize=fuzzer)
endif()

add_library(assay_seeds STATIC seeds/generated.cpp seeds/other_forms.cpp seeds/reports.cpp)
target_link_libraries(assay_seeds PUBLIC assay_fuzz assay_conformance)
add_executable(assay-seeds seeds/main.cpp)
target_link_libraries(assay-seeds PRIVATE assay_seeds)

assay_tests(fuzz_tests assay_seeds)
