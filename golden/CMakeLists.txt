# `assay` looks for the cases in ../share/assay/golden, so a build folder or an installation can be moved.
file(GLOB_RECURSE case_files CONFIGURE_DEPENDS cases/*)
set(copy ${PROJECT_BINARY_DIR}/share/assay/golden)
add_custom_command(OUTPUT copied.stamp DEPENDS ${case_files} COMMENT "Copying the golden cases" VERBATIM
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${copy}
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/cases ${copy}
  COMMAND ${CMAKE_COMMAND} -E touch copied.stamp)
add_custom_target(assay_golden DEPENDS copied.stamp)
add_dependencies(assay assay_golden)

if(ASSAY_TESTS)
  add_test(NAME golden COMMAND assay check --suite golden --out ${CMAKE_CURRENT_BINARY_DIR}/report)
  set_tests_properties(golden PROPERTIES LABELS conformance)
endif()
