if(ASSAY_TESTS)
  find_package(GTest REQUIRED)
  include(GoogleTest)
  enable_testing()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/Precompiled.cmake)

# Most of a small file's cost, to g++ and to clang-tidy, is the templates that all files use. So a folder's files are
# compiled together, and their private names must differ.
function(assay_join_folders target)
  if(NOT ASSAY_UNITY)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE path)
    cmake_path(GET path PARENT_PATH folder)
    file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${group})
  endforeach()
endfunction()

# assay_library(NAME [EXCLUDE regex]) builds every .cpp under the current folder, tests aside.
# Its include folder holds a link to that folder alone, so a part cannot include one that it does not link.
function(assay_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "EXCLUDE" "")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  list(FILTER sources EXCLUDE REGEX "(^|/)(tests/|benchmarks/|main\\.cpp$)")
  if(arg_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX "${arg_EXCLUDE}")
  endif()
  add_library(${name} STATIC ${sources})
  assay_precompile(${name} library_headers)
  assay_join_folders(${name} ${sources})

  file(RELATIVE_PATH part ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(include_root ${PROJECT_BINARY_DIR}/include/${name})
  cmake_path(GET part PARENT_PATH parent)
  file(MAKE_DIRECTORY ${include_root}/${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_root}/${part} SYMBOLIC)
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${include_root}>)
endfunction()

# assay_embed(TARGET HEADER h FUNCTION f [LINE_MARKS] GLOB pattern...) defines `std::string_view f(std::string_view)`,
# which the header declares, to give the text of each file by its name. LINE_MARKS puts a #line before each.
function(assay_embed target)
  cmake_parse_arguments(PARSE_ARGV 1 arg LINE_MARKS "HEADER;FUNCTION" GLOB)
  file(GLOB files CONFIGURE_DEPENDS ${arg_GLOB})
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Embed.cmake)
  add_custom_command(
    OUTPUT embedded.cpp
    COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" -DHEADER=${arg_HEADER} -DFUNCTION=${arg_FUNCTION}
      -DLINE_MARKS=${arg_LINE_MARKS} -DOUTPUT=embedded.cpp -P ${script}
    DEPENDS ${files} ${script}
    COMMENT "Embedding the files of ${target}"
    VERBATIM)
  target_sources(${target} PRIVATE embedded.cpp)
endfunction()

# assay_tests(NAME LIBRARY...) builds tests/*_test.cpp into one program and gives ctest each of its tests.
function(assay_tests name)
  file(GLOB sources CONFIGURE_DEPENDS tests/*_test.cpp)
  if(NOT ASSAY_TESTS OR NOT sources)
    return()
  endif()
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  target_compile_options(${name} PRIVATE -O0)
  assay_precompile(${name} test_headers)
  assay_join_folders(${name} ${sources})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES PROPERTIES LABELS unit)
endfunction()

# assay_python_tests() gives ctest each tests/*_test.py and tests/test_*.py, run by the pytest of the python3 on PATH.
# They find the built programs in the folder $ASSAY_BIN. A file that skips a test and fails none counts as skipped.
function(assay_python_tests)
  if(NOT ASSAY_TESTS)
    return()
  endif()
  file(GLOB files CONFIGURE_DEPENDS tests/*_test.py tests/test_*.py)
  foreach(file IN LISTS files)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${file})
    add_test(NAME ${name} COMMAND env python3 -B -m pytest -q -rs -p no:cacheprovider ${file})
    set_tests_properties(${name} PROPERTIES
      LABELS python
      ENVIRONMENT "ASSAY_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
      SKIP_REGULAR_EXPRESSION "No module named pytest;\n([0-9]+ passed, )?[0-9]+ skipped")
  endforeach()
endfunction()
