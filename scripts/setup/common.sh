# shellcheck shell=bash
# Sourced first by each script, which has set $root to the top of the checkout.

build=${root:?}/build
cache=${XDG_CACHE_HOME:-${HOME:-$build}/.cache}/assay

say() { printf 'assay: %s\n' "$*" >&2; }

die() {
  say "$@"
  exit 2
}

# ASSAY_PRESET names one of CMakePresets.json.
preset=${ASSAY_PRESET:-default}
case $preset in
  default) ;;
  quick) build=$root/build-quick ;;
  *) die "ASSAY_PRESET is '$preset'; it can be default or quick" ;;
esac

# quietly COMMAND... shows the command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1 </dev/null) || {
    printf '%s\n' "$output" >&2
    return 1
  }
}

# locked FILE COMMAND... runs the command in a subshell, one caller at a time.
locked() (
  { mkdir -p "$(dirname "$1")" && exec 9>"$1"; } || die "cannot write to $(dirname "$1")"
  flock -n 9 || {
    say "waiting for another set-up to finish"
    flock 9
  }
  "${@:2}" 9>&-
)

# shellcheck source=scripts/setup/packages.sh
source "$root/scripts/setup/packages.sh"
# shellcheck source=scripts/setup/build.sh
source "$root/scripts/setup/build.sh"
# shellcheck source=scripts/setup/instrumented.sh
source "$root/scripts/setup/instrumented.sh"
# shellcheck source=scripts/setup/python.sh
source "$root/scripts/setup/python.sh"
