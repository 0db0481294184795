# Builds that watch the code as it runs. They need clang; scripts/fuzz and scripts/sanitize make them.
if(NOT ASSAY_INSTRUMENT)
  return()
endif()

if(ASSAY_INSTRUMENT STREQUAL "address")
  # One tree serves the fuzzers, the measure of their coverage and the tests: counters that nobody reads do no harm.
  set(instruments -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all -fprofile-instr-generate)
  add_compile_options(-fcoverage-mapping -D_GLIBCXX_ASSERTIONS
    -fsanitize-address-outline-instrumentation -fsanitize-address-use-after-return=never)
  # ASan alone watches the libraries' headers, whose branches would only distract the fuzzer.
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/unchecked.txt CONTENT "[undefined]\nsrc:/usr/*\n")
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/foreign.txt CONTENT "src:/usr/*\n")
  add_compile_options(-fsanitize-ignorelist=${PROJECT_BINARY_DIR}/unchecked.txt
    -fsanitize-coverage-ignorelist=${PROJECT_BINARY_DIR}/foreign.txt)
elseif(ASSAY_INSTRUMENT STREQUAL "thread")
  set(instruments -fsanitize=thread)
else()
  message(FATAL_ERROR "ASSAY_INSTRUMENT is '${ASSAY_INSTRUMENT}'; it can be address or thread")
endif()

# Warnings are for the plain build to judge. The last option lets ccache keep what uses a precompiled header.
add_compile_options(${instruments} -gline-tables-only -fno-omit-frame-pointer -w "SHELL:-Xclang -fno-pch-timestamp")
add_link_options(${instruments})
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O0)  # Building is most of the cost of a short run.
endif()
