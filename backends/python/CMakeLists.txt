# assay-worker looks for these files relative to itself, so a build folder can be moved.
file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py)
list(FILTER modules EXCLUDE REGEX "^tests/")
foreach(module IN LISTS modules)
  set(copy ${PROJECT_BINARY_DIR}/share/assay/python/${module})
  add_custom_command(OUTPUT ${copy} DEPENDS ${module} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${copy})
  list(APPEND copies ${copy})
endforeach()
add_custom_target(assay_python DEPENDS ${copies})
