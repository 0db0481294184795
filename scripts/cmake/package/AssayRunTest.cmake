# One test of assay_add_tests(): cmake -Dsettings=FILE -Dop=OPERATOR -P AssayRunTest.cmake
cmake_minimum_required(VERSION 3.25)
include("${settings}")

# ctest has its own way to use several cores.
if(NOT "--jobs" IN_LIST arguments)
  list(APPEND arguments --jobs 1)
endif()
execute_process(COMMAND "${assay}" check --backend "${backend}" --op ${op} --out "${reports}/${op}" ${arguments}
  RESULT_VARIABLE status)
if(status EQUAL 0)
  return()
endif()

# Status 1 with no finding also stands for a known failure that now passes, so the counts decide.
if(status EQUAL 1 AND NOT ops)
  file(STRINGS "${reports}/${op}/results.jsonl" taken REGEX "\"status\":\"(pass|convention|inconclusive)\"")
  list(FILTER taken EXCLUDE REGEX "\"suite\":\"invalid\"")
  file(READ "${reports}/${op}/report.json" report)
  string(JSON finding_count LENGTH "${report}" findings)
  if(finding_count EQUAL 0 AND NOT taken)
    message(STATUS "Skipped: the backend declines ${op}")
    return()
  endif()
endif()
message(FATAL_ERROR "assay check ended with status ${status}; its report is in ${reports}/${op}")
