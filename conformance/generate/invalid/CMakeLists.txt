# The sources are part of assay_conformance.
if(ASSAY_TESTS)
  assay_tests(invalid_tests assay_conformance)
  assay_python_tests()
  add_executable(list-candidates tests/list_candidates.cpp)
  target_link_libraries(list-candidates PRIVATE assay_conformance)
endif()
