# shellcheck shell=bash
# System packages, by their names in Debian 12.

assay_packages=(
  g++ cmake ninja-build ccache
  libabsl-dev libcli11-dev libfmt-dev libonnx-dev libprotobuf-dev libpugixml-dev librapidcheck-dev nlohmann-json3-dev
  libdnnl-dev ocl-icd-opencl-dev opencl-c-headers opencl-clhpp-headers pocl-opencl-icd oclgrind
)
test_packages=("${assay_packages[@]}" libgtest-dev libgmock-dev libbenchmark-dev libclblast-dev libonnx-testdata python3-venv make dpkg-dev file
  chromium-headless-shell fonts-dejavu-core)
# shellcheck disable=SC2034 # Read by scripts/lint.
lint_packages=("${test_packages[@]}" git clang-format-19 clang-tidy-19 shellcheck)
# shellcheck disable=SC2034 # Read by scripts/fuzz and scripts/sanitize.
sanitizer_packages=("${test_packages[@]}" clang-19 libclang-rt-19-dev llvm-19)

missing_packages() {
  local installed package
  installed=$(dpkg-query -W -f '${Package} ${db:Status-Status}\n' "$@" 2>/dev/null) || true
  for package; do
    [[ $'\n'$installed == *$'\n'"$package installed"* ]] || echo "$package"
  done
}

apt_install() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600)
  if ((EUID != 0)); then
    command -v sudo >/dev/null && sudo true || return 1
    apt=(sudo "${apt[@]}")
  fi
  say "installing $*"
  # One unreachable source fails the update, though the others may have all that we need.
  quietly "${apt[@]}" update || true
  quietly "${apt[@]}" install -y --no-install-recommends "$@"
}

# install_packages NAME... installs those that are missing, or says how to.
install_packages() {
  if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
    [[ -f ${build:?}/build.ninja ]] || say "this system has no apt; it needs its equivalents of these Debian packages: $*"
    return 0
  fi

  local missing
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]} > 0)) || return 0
  apt_install "${missing[@]}" || die "cannot install the missing packages. As root, run:
  apt-get update && apt-get install -y --no-install-recommends ${missing[*]}"
  rm -f "$build/build.ninja" # The next configuration may find more.
}
