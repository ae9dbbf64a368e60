# Sourced by scripts/test after setup.sh: installs the programs that tests need, where it can.
# shellcheck shell=bash

TEST_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/agent-ls-tests

# conda_program PROGRAM [PACKAGE]
# Prints the path of that program, which it gets from conda-forge if need be.
conda_program() {
  local package=${2:-$1}
  local prefix=$TEST_CACHE/$package
  if ! have "$1" && [ ! -f "$prefix/ready" ] && have micromamba; then
    step "Installing $package into $prefix"
    rm -rf "$prefix"
    if micromamba create --quiet -y -p "$prefix" -c conda-forge "$package" >&2; then
      touch "$prefix/ready"
    fi
  fi
  PATH=$PATH:$prefix/bin command -v "$1" || true
}

apt_install_in_ci() {
  if [ -n "${CI:-}" ] && [ "$(id -u)" = 0 ] && have apt-get; then
    step "Installing $1"
    apt-get update -qq || true
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "$1" >/dev/null || true
  fi
}

# The tests compare our search with it, and the rules with what it lists.
set_up_ripgrep() {
  local rg
  rg=$(conda_program rg ripgrep)
  have rg || [ -z "$rg" ] || PATH=$PATH:$(dirname "$rg")
}

# Without it the sandbox's tests are skipped, or fail if CI is set.
set_up_bubblewrap() {
  [ "$(uname)" = Linux ] && ! have bwrap || return 0
  apt_install_in_ci bubblewrap
  local bwrap
  bwrap=$(conda_program bwrap bubblewrap)
  have bwrap || [ -z "$bwrap" ] || PATH=$PATH:$(dirname "$bwrap")
}
