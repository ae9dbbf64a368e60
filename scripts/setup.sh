# Sourced by scripts/test and scripts/try: moves to the checkout and defines their set-up steps.
# shellcheck shell=bash

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
ROOT=$PWD
EXTENSION=$ROOT/editor-client/vscode
case $OSTYPE in msys* | cygwin*) VENV_BIN=Scripts ;; *) VENV_BIN=bin ;; esac

step() { printf '\n== %s\n' "$*" >&2; }
fail() { printf '%s\n' "$*" >&2; exit 1; }
have() { command -v "$1" >/dev/null; }

set_up_uv() {
  PATH=$PATH:$ROOT/.tools/uv/$VENV_BIN
  have uv && return
  step "Installing uv into .tools"
  local python=python3
  # On Windows, python3 may be there and only open the Microsoft Store.
  "$python" -c "" 2>/dev/null || python=python
  "$python" -m venv .tools/uv &&
    ".tools/uv/$VENV_BIN/python" -m pip install --quiet uv ||
    fail "Could not install uv. Install it (https://docs.astral.sh/uv/) and run this again."
}

# set_up_python LOCK_FILE
set_up_python() {
  set_up_uv
  step "Installing Python packages into .venv"
  [ -x ".venv/$VENV_BIN/python" ] || uv venv --quiet --clear --python '>=3.11' .venv
  uv pip install --quiet --compile-bytecode --python .venv --requirement "$1" --editable .
  PATH=$ROOT/.venv/$VENV_BIN:$PATH
}

set_up_node() {
  have npm || fail "The extension is built with Node.js 20 or later. Install it and run this again."
  # npm writes this file last, so it is newer than the lock only after a whole install.
  [ "$EXTENSION/node_modules/.package-lock.json" -nt "$EXTENSION/package-lock.json" ] && return
  step "Installing npm packages"
  (cd "$EXTENSION" && npm ci --no-audit --no-fund --loglevel=error)
}
