"""Converts the arguments of `grep_search` and `glob` for other agents' hooks, and back."""

import re
import shlex

from agent_ls.tools.base import ToolError
from agent_ls.util.jsonc import Json

_CONTEXT = {"context": "-C", "before": "-B", "after": "-A"}
# Claude Code has nothing like `no_ignore`, so its hooks get our name for that.
CLAUDE_GREP = {
    "pattern": "pattern",
    "dir_path": "path",
    "include_pattern": "glob",
    "ignore_case": "-i",
    **_CONTEXT,
    "no_ignore": "no_ignore",
}
CLAUDE_GLOB = {"pattern": "pattern", "dir_path": "path", "no_ignore": "no_ignore"}
_CLAUDE_MODES = {"count": "count", "names_only": "files_with_matches"}

# Each of ripgrep's options, short and long, with our argument.
_SWITCHES = {
    "-l": "names_only",
    "--files-with-matches": "names_only",
    "-c": "count",
    "--count": "count",
    "--no-ignore": "no_ignore",
    "-i": "ignore_case",
    "--ignore-case": "ignore_case",
}
_VALUES = {
    "-g": "include_pattern",
    "--glob": "include_pattern",
    "--context": "context",
    "--before-context": "before",
    "--after-context": "after",
    **{option: ours for ours, option in _CONTEXT.items()},
}
# A command in which the shell would expand nothing.
_PLAIN = re.compile(r"""(?:[\w@%+=:,./ -]|'[^']*+'|"[^"$`\\]*+")*+""")


def claude_mode(args: Json) -> str:
    """Returns the `output_mode` that a call of `grep_search` amounts to."""
    return next((mode for ours, mode in _CLAUDE_MODES.items() if args.get(ours)), "content")


def claude_input(args: Json) -> Json:
    """Returns what Claude Code's `Grep` has besides `CLAUDE_GREP`.

    A plain search has no `output_mode`, since that is how 0.1.0 sent it.
    """
    mode = claude_mode(args)
    return {"output_mode": mode} if mode != "content" or args.keys() & _CONTEXT else {}


def from_claude(their_args: Json) -> Json:
    """Returns our arguments for `output_mode`, and for `context`, which is also `-C`."""
    mode = their_args.get("output_mode") or "content"
    if mode not in ("content", *_CLAUDE_MODES.values()):
        raise ToolError("output_mode must be content, files_with_matches or count.")
    context = their_args.get("-C", their_args.get("context"))
    args = {ours: True for ours, theirs in _CLAUDE_MODES.items() if theirs == mode}
    return args if context is None else args | {"context": context}


def codex_options(args: Json) -> list[str]:
    """Returns ripgrep's options for a call. It has no `-i`, since 0.1.0 sent none."""
    words = ["-g", args["include_pattern"]] if "include_pattern" in args else []
    for ours, option in _CONTEXT.items():
        words += [option, str(args[ours])] if ours in args else []
    return words + [option for option in ("-l", "-c", "--no-ignore") if args.get(_SWITCHES[option])]


def from_codex(tool: str, args: Json, command: str) -> Json | None:
    """Returns our arguments for a rewritten `rg` command, or None if we have none for it."""
    match shlex.split(command) if _PLAIN.fullmatch(command) else []:
        case ["rg", *options, pattern, path] if tool == "grep_search":
            new = _parsed([option for option in options if option != "-n"])
        case ["rg", "--files", *options, "-g", pattern, path] if tool == "glob":
            new = _parsed(options) if options in ([], ["--no-ignore"]) else None
        case _:
            return None
    is_option = path.startswith("-") or (pattern.startswith("-") and pattern != args["pattern"])
    if new is None or is_option:
        return None
    # With no folder, a search covers every folder of the workspace.
    folder = {} if path == "." and "dir_path" not in args else {"dir_path": path}
    unseen = {"ignore_case": True} if args.get("ignore_case") else {}
    return {"pattern": pattern, **folder, **unseen, **new}


def _parsed(options: list[str]) -> Json | None:
    args: Json = {}
    words = iter(options)
    for word in words:
        if word in _SWITCHES:
            args[_SWITCHES[word]] = True
            continue
        name, _, value = word.partition("=") if word[:2] == "--" else (word[:2], "", word[2:])
        ours, value = _VALUES.get(name), value or next(words, "")
        # We take one glob, and dropping the other would widen the search.
        if not (ours and value) or (ours in args and ours == "include_pattern"):
            return None
        args[ours] = int(value) if ours in _CONTEXT and re.fullmatch("[0-9]{1,9}", value) else value
    return args
