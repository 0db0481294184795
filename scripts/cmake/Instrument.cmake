# Builds that watch the code as it runs. They need clang; scripts/fuzz and scripts/sanitize make them.
if(NOT ASSAY_INSTRUMENT)
  return()
endif()

if(ASSAY_INSTRUMENT STREQUAL "address")
  # One tree serves the fuzzers and the tests: without libFuzzer its counters are merely unread.
  set(instruments -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
elseif(ASSAY_INSTRUMENT STREQUAL "thread")
  set(instruments -fsanitize=thread)
elseif(ASSAY_INSTRUMENT STREQUAL "coverage")
  set(instruments -fprofile-instr-generate -fcoverage-mapping)
else()
  message(FATAL_ERROR "ASSAY_INSTRUMENT is '${ASSAY_INSTRUMENT}'; it can be address, thread or coverage")
endif()

# Warnings are for the plain build to judge.
add_compile_options(${instruments} -gline-tables-only -fno-omit-frame-pointer -w)
add_link_options(${instruments})
if(NOT ASSAY_INSTRUMENT STREQUAL "address")
  add_compile_options(-O0)  # These run briefly, so building is most of their cost.
endif()
