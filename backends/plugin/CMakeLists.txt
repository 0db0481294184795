# All that a plug-in needs.
add_library(assay_plugin INTERFACE)
target_include_directories(assay_plugin INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

assay_library(assay_plugin_loader)
target_link_libraries(assay_plugin_loader PUBLIC assay_engine PRIVATE assay_plugin ${CMAKE_DL_LIBS})

if(ASSAY_TESTS)
  add_library(example MODULE example/example.c)
  add_library(probe MODULE tests/probe.c)
  foreach(plugin example probe)
    target_link_libraries(${plugin} PRIVATE assay_plugin)
    set_target_properties(${plugin} PROPERTIES C_STANDARD 99 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  endforeach()
endif()
