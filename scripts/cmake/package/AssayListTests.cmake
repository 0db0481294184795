# ctest reads this for each call of assay_add_tests(), with `settings` naming that call's file.
include("${settings}")

if(NOT ops)
  execute_process(COMMAND "${assay}" list operators OUTPUT_VARIABLE listing RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${assay} cannot list its operators: ${status}")
  endif()
  string(REGEX REPLACE " [^\n]*\n" ";" ops "${listing}")
endif()

foreach(op ${ops})
  add_test("${name}.${op}" "${cmake}" "-Dsettings=${settings}" "-Dop=${op}"
    -P "${CMAKE_CURRENT_LIST_DIR}/AssayRunTest.cmake")
  set_tests_properties("${name}.${op}" PROPERTIES LABELS "${name}" SKIP_REGULAR_EXPRESSION "-- Skipped: the backend")
endforeach()
