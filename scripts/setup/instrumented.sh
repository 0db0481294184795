# shellcheck shell=bash
# The builds that clang instruments, each in a folder of its own.

# use_instrumented_build KIND makes $build the folder for address or thread.
use_instrumented_build() {
  build=${root:?}/build-$1
  # shellcheck disable=SC2034 # Read by configure.
  toolchain=(-DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19 "-DASSAY_INSTRUMENT=$1")
  mkdir -p "$build"
  export ASAN_SYMBOLIZER_PATH=${ASAN_SYMBOLIZER_PATH:-/usr/bin/llvm-symbolizer-19}
  export LSAN_OPTIONS=suppressions=\"$root/scripts/setup/foreign_leaks.txt\":print_suppressions=0:${LSAN_OPTIONS:-}
  export UBSAN_OPTIONS=print_stacktrace=1:${UBSAN_OPTIONS:-}
  export LLVM_PROFILE_FILE=/dev/null
  export TSAN_OPTIONS=halt_on_error=1:${TSAN_OPTIONS:-}
}
