# shellcheck shell=bash
# Configures and builds in $build.

toolchain=() # CMake's arguments for another compiler than the system's.

cache_has() { grep -qsxF "$1" "${build:?}/CMakeCache.txt"; }

# configure [OPTION...] makes sure of a build folder in which these CMake options are on.
configure() {
  local arguments=() option
  if [[ -n ${CI:-} ]]; then set -- "$@" ASSAY_WERROR; fi

  # CMake cannot reuse a cache from another place or another generator.
  if ! cache_has "CMAKE_HOME_DIRECTORY:INTERNAL=${root:?}" || ! cache_has CMAKE_GENERATOR:INTERNAL=Ninja; then
    arguments=(--fresh -DASSAY_TESTS=OFF "${toolchain[@]}")
  fi
  for option; do
    if ((${#arguments[@]} > 0)) || ! cache_has "$option:BOOL=ON"; then arguments+=("-D$option=ON"); fi
  done
  if [[ -f $build/build.ninja ]] && ((${#arguments[@]} == 0)); then return 0; fi

  say "configuring in $build"
  quietly cmake -S "$root" --preset "${preset:?}" -B "$build" "${arguments[@]}" || {
    rm -f "$build/build.ninja"
    die "configuring failed"
  }
}

# Turns Ninja's output into one line on a terminal, and a line every fifteen seconds elsewhere.
show_progress() {
  local line next=0
  while IFS= read -r line; do
    [[ $line =~ ^\[([1-9][0-9]*/[0-9]+)\] ]] || continue
    if [[ -t 2 ]]; then
      printf '\rassay: building %s\e[K' "${BASH_REMATCH[1]}" >&2
    elif ((SECONDS >= next)); then
      say "building ${BASH_REMATCH[1]}"
      next=$((SECONDS + 15))
    fi
  done
  if [[ -t 2 ]]; then printf '\r\e[K' >&2; fi
}

build_target() {
  local log=$build/build.log
  NINJA_STATUS='[%f/%t] ' ninja -C "$build" -j "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "$1" 2>&1 </dev/null |
    tee "$log" | show_progress || {
    grep -v '^\[[0-9]*/[0-9]*\] ' "$log" >&2
    die "the build failed; its log is $log"
  }
}
