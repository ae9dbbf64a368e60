"""The commands that change nothing. docs/permissions.md lists them."""

import re

from agent_ls.rules.shell import SimpleCommand

# For each program, the arguments that would make it write, run something, or read a list of files.
UNSAFE_ARGUMENTS = {
    **dict.fromkeys(("basename", "cat", "cd", "cut", "diff", "dirname", "echo", "false"), None),
    **dict.fromkeys(("grep", "head", "ls", "nl", "pwd", "stat", "tail", "tr", "true"), None),
    "which": None,
    "find": r"-(exec|ok|delete|fprint|fls|files0).*",
    "rg": r"--(pre|hostname-bin|search-zip).*|-\w*z\w*",
    "sort": r"--(o|co|files0|t).*|-\w*[oT].*",
    "wc": r"--f.*",
    "git": r"--(ou|ext|no-i).*",
}
_GIT_READS = {"status", "log", "diff", "show", "blame", "ls-files", "rev-parse"}
_GIT_LISTS = {"branch": {"-a", "-r", "-v", "-vv", "--show-current"}, "remote": {"-v"}}


def is_read_only(command: SimpleCommand) -> bool:
    """Returns whether the command is known to change nothing, with these arguments."""
    name, *arguments = (word.text for word in command)
    if name not in UNSAFE_ARGUMENTS or any(word.is_dynamic for word in command):
        return False
    if name == "cd":
        return len(arguments) == 1 and not arguments[0].startswith("-")
    if name == "git" and not _is_git_read(arguments):
        return False
    unsafe = UNSAFE_ARGUMENTS[name]
    return not unsafe or not any(
        # A glob could match a file that is named like an option.
        re.fullmatch(unsafe, word.text, re.DOTALL) or (word.is_glob and word.text[0] in "-*?[")
        for word in command[1:]
    )


def shows_unnamed_files(command: SimpleCommand) -> bool:
    """Returns whether the command can print files that are not among its arguments."""
    name, *arguments = (word.text for word in command)
    if name == "git":
        patch = any(re.fullmatch(r"-\w*[pucULv].*|--(p|cc|un|v|w).*", a) for a in arguments)
        return patch or arguments[:1] in (["diff"], ["show"])
    is_recursive = any(re.fullmatch(r"-\w*[rRd]\w*|--(rec|der|di).*", a) for a in arguments)
    return name in ("rg", "diff") or (name == "grep" and is_recursive)


def _is_git_read(arguments: list[str]) -> bool:
    action, *rest = arguments or [""]
    return action in _GIT_READS or (action in _GIT_LISTS and set(rest) <= _GIT_LISTS[action])
