# Parsing the standard library is half the cost of a file, so g++ does it once. scripts/lint leaves this out again,
# which keeps each file's own includes honest.
set(standard_headers
  <algorithm> <array> <chrono> <cmath> <deque> <filesystem> <functional> <map> <memory> <numeric> <optional> <set>
  <span> <stdexcept> <string> <string_view> <typeindex> <variant> <vector>)
set(CMAKE_PCH_WARN_INVALID OFF)

function(assay_header_set name)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cpp CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/precompiled.cpp)
  target_precompile_headers(${name} PRIVATE ${standard_headers} ${ARGN})
endfunction()

if((CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR ASSAY_INSTRUMENT) AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  assay_header_set(library_headers)
  if(ASSAY_TESTS)
    assay_header_set(test_headers <gmock/gmock.h>)
    target_link_libraries(test_headers PRIVATE GTest::gmock)
    target_compile_options(test_headers PRIVATE -O0)
  endif()
endif()

function(assay_precompile target header_set)
  if(TARGET ${header_set})
    target_precompile_headers(${target} REUSE_FROM ${header_set})
  endif()
endfunction()
