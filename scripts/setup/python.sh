# shellcheck shell=bash
# The Python environment of the tests and linters. Checkouts with the same requirements share one.

requirements=${root:?}/scripts/setup/requirements.txt

make_python_environment() {
  [[ ! -f $1/complete ]] || return 0
  say "making a Python environment in $1"
  quietly /usr/bin/python3 -m venv --clear "$1" || die "cannot make a Python environment"
  quietly "$1/bin/python3" -m pip install --disable-pip-version-check -r "$requirements" ||
    die "cannot install the packages of $requirements"
  touch "$1/complete"
}

# Puts it first on PATH.
use_python_environment() {
  local folder
  folder=${cache:?}/python-$({ /usr/bin/python3 --version && cat "$requirements"; } | sha256sum | cut -c1-12)
  locked "$folder.lock" make_python_environment "$folder"
  export PATH=$folder/bin:$PATH ORT_DISABLE_TELEMETRY=1
}
