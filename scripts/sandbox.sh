# Sourced by scripts/test after editors.sh: gets what the tests of the sandbox need.
# Without it those tests are skipped, or fail if CI is set.
# shellcheck shell=bash

set_up_bubblewrap() {
  [ "$(uname)" = Linux ] && ! have bwrap || return 0
  if [ -n "${CI:-}" ] && [ "$(id -u)" = 0 ] && have apt-get; then
    step "Installing bubblewrap"
    apt-get update -qq || true
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y bubblewrap >/dev/null || true
  fi
  local prefix=$TEST_CACHE/bubblewrap
  if ! have bwrap && [ ! -x "$prefix/bin/bwrap" ] && have micromamba; then
    step "Installing bubblewrap into $prefix"
    micromamba create --quiet -y -p "$prefix" -c conda-forge bubblewrap >&2 || true
  fi
  PATH=$PATH:$prefix/bin
}
