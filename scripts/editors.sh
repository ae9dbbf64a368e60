# Sourced by scripts/test after setup.sh: gets what the tests in real editors need.
# What cannot be had is left unset. Those tests are then skipped, or fail if CI is set.
# shellcheck shell=bash

TEST_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/agent-ls-tests

# Call it after set_up_python and set_up_node.
set_up_editors() {
  AGENT_LS_TEST_CODE_SERVER=$(conda_program code-server)
  AGENT_LS_TEST_NVIM=$(conda_program nvim)
  export AGENT_LS_TEST_CODE_SERVER AGENT_LS_TEST_NVIM
  set_up_chromium
  [ -z "$AGENT_LS_TEST_CODE_SERVER" ] || [ -z "$AGENT_LS_TEST_CHROMIUM" ] || set_up_wheels
}

# Prints the path of that program, which it gets from conda-forge if need be.
conda_program() {
  local prefix=$TEST_CACHE/$1
  if ! have "$1" && [ ! -f "$prefix/ready" ] && have micromamba; then
    step "Installing $1 into $prefix"
    rm -rf "$prefix"
    if micromamba create --quiet -y -p "$prefix" -c conda-forge "$1" >&2; then
      touch "$prefix/ready"
    fi
  fi
  PATH=$PATH:$prefix/bin command -v "$1" || true
}

find_chromium() {
  command -v chromium || command -v chromium-browser || command -v google-chrome || true
}

set_up_chromium() {
  if [ -z "$(find_chromium)" ] && [ -n "${CI:-}" ] && [ "$(id -u)" = 0 ] && have apt-get; then
    step "Installing Chromium"
    apt-get update -qq || true
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y chromium >/dev/null || true
  fi
  AGENT_LS_TEST_CHROMIUM=$(find_chromium)
  export AGENT_LS_TEST_CHROMIUM
}

# The tests use no network, yet they build the server's wheel and let the extension install it.
set_up_wheels() {
  local python=$ROOT/.venv/$VENV_BIN/python key wheels
  key=$({ "$python" --version && cat "$ROOT/requirements.lock"; } | cksum)
  wheels=$TEST_CACHE/wheels-${key%% *}
  if [ ! -f "$wheels/ready" ]; then
    step "Downloading the server's dependencies for the editor tests"
    uv tool run --quiet --python "$python" pip download -qq --dest "$wheels" \
      --requirement "$ROOT/requirements.lock" hatchling || return 0
    touch "$wheels/ready"
  fi
  export AGENT_LS_TEST_WHEELS=$wheels
}
