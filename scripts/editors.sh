# Sourced by scripts/test after programs.sh: gets what the tests in real editors need.
# What cannot be had is left unset. Those tests are then skipped, or fail if CI is set.
# shellcheck shell=bash

# Call it after set_up_python and set_up_node.
set_up_editors() {
  AGENT_LS_TEST_CODE_SERVER=$(conda_program code-server)
  AGENT_LS_TEST_NVIM=$(conda_program nvim)
  export AGENT_LS_TEST_CODE_SERVER AGENT_LS_TEST_NVIM
  set_up_chromium
  [ -z "$AGENT_LS_TEST_CODE_SERVER" ] || [ -z "$AGENT_LS_TEST_CHROMIUM" ] || set_up_wheels
}

find_chromium() {
  command -v chromium || command -v chromium-browser || command -v google-chrome || true
}

set_up_chromium() {
  [ -n "$(find_chromium)" ] || apt_install_in_ci chromium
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
