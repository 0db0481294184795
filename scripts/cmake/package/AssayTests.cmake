# assay_add_tests(NAME BACKEND spec [OPS op...] [KNOWN file...] [ARGS argument...])
#
# Gives ctest a test NAME.OPERATOR, labelled NAME, that runs `assay check` on that operator's cases. Without OPS there is
# one for every operator, and those that the backend declines are skipped; one that OPS names must be supported.
# BACKEND and ARGS may hold generator expressions. Reports go to assay-out/NAME/OPERATOR in the current build folder.
function(assay_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "BACKEND" "OPS;KNOWN;ARGS")
  if(NOT arg_BACKEND OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: assay_add_tests(NAME BACKEND spec [OPS op...] [KNOWN file...] [ARGS argument...])")
  endif()
  foreach(file IN LISTS arg_KNOWN)
    cmake_path(ABSOLUTE_PATH file)
    list(APPEND arg_ARGS --known ${file})
  endforeach()

  # ctest asks the command for its operators, since that may not have been built yet.
  set(settings ${CMAKE_CURRENT_BINARY_DIR}/${name}_assay_settings)
  file(GENERATE OUTPUT ${settings}$<CONFIG>.cmake CONTENT "
set(name [==[${name}]==])
set(assay [==[$<TARGET_FILE:Assay::assay>]==])
set(backend [==[${arg_BACKEND}]==])
set(ops [==[${arg_OPS}]==])
set(arguments [==[${arg_ARGS}]==])
set(reports [==[${CMAKE_CURRENT_BINARY_DIR}/assay-out/${name}]==])
set(cmake [==[${CMAKE_COMMAND}]==])
")
  get_property(has_configurations GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  set(configuration ${CMAKE_BUILD_TYPE})
  if(has_configurations)
    set(configuration "\${CTEST_CONFIGURATION_TYPE}")
  endif()
  set(tests ${CMAKE_CURRENT_BINARY_DIR}/${name}_assay_tests.cmake)
  file(WRITE ${tests} "set(settings \"${settings}${configuration}.cmake\")\n"
    "include([==[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/AssayListTests.cmake]==])\n")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${tests})
endfunction()
