"""One permission rule, in Claude Code's syntax: `Bash(npm test:*)`, `Read(.env)`."""

import fnmatch
import functools
import itertools
import math
import os
import re
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

from agent_ls.rules.gitignore import Gitignore
from agent_ls.rules.path_spec import path_spec
from agent_ls.rules.shell.command_line import SimpleCommand, parse
from agent_ls.rules.shell.syntax import syntax_tree
from agent_ls.util import windows_paths
from agent_ls.util.system import IS_WINDOWS, comparable, comparable_name, is_within
from agent_ls.util.text import did_you_mean

AccessKind = Literal["read", "search", "edit", "command", "agent", "fetch", "skill", "mcp"]

RULE_TOOLS: dict[str, AccessKind] = {
    "Bash": "command",
    "Read": "read",
    "Grep": "search",
    "Glob": "search",
    "LS": "search",
    "Edit": "edit",
    "Write": "edit",
    "MultiEdit": "edit",
    "WebFetch": "fetch",
    "Agent": "agent",
    "Task": "agent",
    "Skill": "skill",
}
_ASSIGNMENT = re.compile(r"\w+=")


@dataclass(frozen=True)
class Rule:
    """A parsed permission rule. The list that it is in says whether it allows, asks or denies."""

    # As the user wrote it.
    text: str
    tool: str
    # None covers every use of the tool.
    pattern: str | None
    _: KW_ONLY
    # Where its path pattern starts, if that is not the project's root.
    base: Path | None = None
    # Its path pattern and the negations that follow it. It spares the files that they take out.
    with_negations: Gitignore | None = None
    # Its pattern has been extended to every depth, and `text` does not say so.
    is_widened: bool = False
    # The file that a ruling names, for a deny rule or a translated one, and the reason given there.
    source: Path | None = None
    justification: str = ""
    # `--allow` or `--deny`, for a rule from the command line.
    flag: str = ""

    @property
    def named(self) -> str:
        """Its text, with the flag that gave it, since no settings file would show such a rule."""
        return f"{self.text} from {self.flag}" if self.flag else self.text

    @property
    def subject(self) -> AccessKind | None:
        """The kind of access that the rule is for.

        It is None for a tool that only another agent has, and such a rule matches nothing. It is
        None for a subclass too, which is matched in its own way.
        """
        return "mcp" if self.tool.startswith("mcp__") else RULE_TOOLS.get(self.tool)

    def based_at(self, folder: Path) -> Self:
        """Returns the same rule, with paths that start at this folder and not at the project."""
        return self if self.base else replace(self, base=folder)

    def matches_command(self, command: SimpleCommand, *, loosely: bool = False) -> bool:
        """Returns whether the pattern matches the command.

        With `loosely`, word boundaries are ignored, so `rm "a b"` is the same as `rm a b`.
        """
        if self.pattern is None:
            return True
        # `rm '[ab]'` names one file, and `rm [ab]` others.
        is_expanded = any(word.is_dynamic or word.is_glob for word in command)
        if is_expanded and not loosely and _is_literal(self.pattern):
            return False
        line, globs = _joined(command, loosely), _command_globs(self.pattern, loosely)
        return any(
            fnmatch.fnmatchcase(line, glob)
            or (loosely and fnmatch.fnmatchcase(_any_case(line), _any_case(glob)))
            for glob in globs
        )

    def may_match(self, command: SimpleCommand) -> bool:
        """Returns whether the command could match, given other values for its unknown words."""
        known = tuple(itertools.takewhile(lambda word: not word.is_dynamic, command))
        if not known or len(known) == len(command):
            return False
        start = _joined(known, loosely=True) + " "
        globs = _command_globs(self.pattern or "*", loosely=True)
        heads = [(re.split(r"[*[]", glob)[0], "*" in glob or "[" in glob) for glob in globs]
        return any(
            f"{head} ".startswith(start) or (is_open and start.startswith(head))
            for head, is_open in heads
        )

    def matches_host(self, host: str) -> bool:
        domain = (self.pattern or "*").removeprefix("domain:").strip().lower()
        return fnmatch.fnmatchcase(host, domain.strip("[]").rstrip("."))

    def matches_call(self, name: str) -> bool:
        """Returns whether the rule matches an MCP tool.

        `mcp__docs` matches all of that server's.
        """
        is_server = self.tool.count("__") == 1
        return fnmatch.fnmatchcase(name, self.tool) or (
            is_server and name.startswith(f"{self.tool}__")
        )

    def matches_name(self, name: str) -> bool:
        """Returns whether the pattern matches the name of a sub-agent or a skill, in any case.

        `Skill(a *)` and `Skill(a:*)` cover `a` with any arguments. The second is also a glob for
        the skills of the plugin `a`.
        """
        globs = [(self.pattern or "*").lower()]
        if self.subject == "skill":
            written = globs[0].removeprefix("/")
            globs += [written, re.sub(r"[: ]\*$", "", written).rstrip()]
        return any(fnmatch.fnmatchcase(name.lower(), glob) for glob in globs)

    def matches_path(self, path: Path, root: Path, *, anywhere: bool = False) -> bool:
        """Returns whether the pattern, in gitignore syntax, matches the path.

        With `anywhere`, a bare name such as `.env` also matches outside the project.
        """
        return self.path_test(root, anywhere=anywhere)(str(path))

    def path_test(self, root: Path, *, anywhere: bool = False) -> Callable[[str], bool]:
        """Returns `matches_path` for paths as text, which is quick enough for a whole tree."""
        if not self.pattern:
            return lambda _: True
        base, negated = self.base or root, self.with_negations
        matches = _path_test(self.pattern, base, anywhere)
        if not negated:
            return matches
        return lambda path: matches(path) and not negated.takes_out(Path(path), base)

    def start_folders(self, root: Path) -> tuple[Path, ...]:
        """Returns the folder before a path pattern's first wildcard, as written and as resolved."""
        return _split_pattern(self.pattern or "**", self.base or root)[0]

    def depth(self, root: Path) -> float:
        """Returns how many levels below its start folder a path pattern reaches, or infinity."""
        glob = _split_pattern(self.pattern or "**", self.base or root)[1]
        return glob.count("/") if glob.startswith("/") and "**" not in glob else math.inf


def parse_rule(text: str, *, any_tool: bool = False) -> Rule:
    """Parses a rule, or raises ValueError with advice for the user.

    With `any_tool`, a tool that we do not have is accepted, as another agent's settings may name
    one.
    """
    parts = re.fullmatch(r"([\w*-]+)\s*(?:\((.*)\))?", text.strip(), re.DOTALL)
    if not parts:
        raise ValueError('write it as Tool or Tool(pattern), such as "Bash(npm test:*)"')
    tool, pattern = parts[1], (parts[2] or "").strip()
    if tool.startswith("mcp__") and pattern not in ("", "*"):
        raise ValueError('write it as "mcp__SERVER" or "mcp__SERVER__TOOL", with no pattern')
    if tool not in RULE_TOOLS and not (any_tool or tool.startswith("mcp__")):
        hint = (
            did_you_mean(tool, RULE_TOOLS)
            or " Rules name Bash, Read, Edit, WebFetch, Agent, Skill or mcp__SERVER__TOOL."
        )
        raise ValueError(f'no tool is called "{tool}".{hint}')
    rule = Rule(text, tool, None if pattern in ("", "*") else pattern)
    if (
        rule.pattern
        and rule.subject == "fetch"
        and not re.fullmatch(r"domain:\s*[^/\s]+", rule.pattern)
    ):
        raise ValueError('write it as "WebFetch(domain:example.com)"')
    if rule.pattern and rule.subject in ("read", "search", "edit"):
        try:
            _gitignore_spec(_split_pattern(rule.pattern, Path())[1])
        except (ValueError, re.error):
            raise ValueError("its path is not a valid gitignore pattern") from None
    return rule


def _joined(command: SimpleCommand, loosely: bool) -> str:
    """Joins a command's words.

    Unless `loosely`, a space inside a word becomes NUL to stay apart.
    """
    return " ".join(word.text.replace(" ", " " if loosely else "\0") for word in command)


def _any_case(line: str) -> str:
    """Returns the line with its program's name as the file system compares it."""
    name, space, arguments = line.partition(" ")
    return comparable_name(name) + space + arguments


@functools.cache
def _is_literal(pattern: str) -> bool:
    """Returns whether a command pattern has no wildcard, and nothing that bash would expand."""
    words = [word for command in parse(pattern).commands for word in command]
    is_plain = bool(words) and not any(word.is_dynamic or word.is_glob for word in words)
    return is_plain and "*" not in pattern and not _ASSIGNMENT.match(pattern)


@functools.cache
def _path_test(pattern: str, root: Path, anywhere: bool) -> Callable[[str], bool]:
    bases, glob = _split_pattern(pattern, root)
    starts = [comparable(base).rstrip("/") + "/" for base in bases]
    is_anywhere = anywhere and "/" not in glob.removeprefix("**/").rstrip("/")
    # As in Claude Code, `//**/.env` sees `C:/a/.env` as `/c/a/.env`.
    is_for_any_drive = IS_WINDOWS and bases[0] == Path("/")
    spec = _gitignore_spec(glob)

    def test(path: str) -> bool:
        text = comparable(path).rstrip("/") + "/"
        if is_for_any_drive:
            text = "/" + text.replace(":", "", 1).lstrip("/")
        start = next((start for start in starts if text.startswith(start)), None)
        if start is None and not is_anywhere:
            return False
        inside = text[len(start or "") :].strip("/")
        return spec.match_file(inside) if inside else glob in ("/**", "**")

    return test


@functools.cache
def _command_globs(pattern: str, loosely: bool) -> tuple[str, ...]:
    """Returns the globs that a command pattern stands for.

    `git log:*` and `git log *` cover `git log` with any arguments, but not `git logs`.
    """
    prefix = re.fullmatch(r"(.*?)(?::| )\*", pattern, re.DOTALL)
    stem = prefix[1] if prefix else pattern
    script = parse(stem)
    is_one_command = script.is_parsed and len(script.commands) == 1
    if (
        is_one_command
        and syntax_tree(stem).children[0].type == "command"
        and not _ASSIGNMENT.match(stem)
    ):
        # Commands are compared without their quotes and extra spaces, so the rule is too.
        stem = _joined(script.commands[0], loosely)
    stem = re.sub(r"[?[]", r"[\g<0>]", stem)
    if not prefix:
        return (stem,)
    # A stem such as `rm -rf /` or `npm run test:` stops inside a word.
    return (stem, f"{stem}*" if stem.endswith(("/", ":", "=")) else f"{stem} *")


@functools.cache
def _split_pattern(pattern: str, root: Path) -> tuple[tuple[Path, ...], str]:
    """Splits a path pattern into its base folder, as written and as resolved, and a glob."""
    if IS_WINDOWS:
        pattern = _with_drive(pattern, root)
    if IS_WINDOWS and (drive := Path(pattern).drive):
        base, rest = Path(f"{drive}/"), pattern[len(drive) :]
    elif pattern.startswith("//"):
        base, rest = Path("/"), pattern[2:]
    elif pattern.startswith("~/"):
        base, rest = Path.home(), pattern[2:]
    elif "/" not in pattern.removeprefix("**/").rstrip("/") and pattern != ".":
        return (root,), pattern
    elif is_within(Path(pattern), root):
        base, rest = root, pattern[len(root.as_posix()) :]
    else:
        base, rest = root, pattern
    # The folders before the first wildcard may hold `..` or links.
    *folders, name = rest.strip("/").split("/")
    plain = list(itertools.takewhile(lambda folder: not re.search(r"[*?[]", folder), folders))
    base, folders = base.joinpath(*plain), folders[len(plain) :]
    bases = (Path(os.path.normpath(base)), Path(os.path.realpath(base)))
    return bases, "/" + "/".join([*folders, "**" if name in ("", ".") else name])


def _with_drive(pattern: str, root: Path) -> str:
    """Returns a pattern on Windows with slashes, and if it is absolute with its drive or share.

    One that starts with a wildcard has none, and comes back after three slashes.
    """
    is_absolute = pattern.startswith("//")
    path = pattern
    if is_absolute and not re.match(r"//[?.]/(\w:|UNC/)", pattern):
        path = re.sub(r"^/(?=\w:)", "", "/" + pattern.lstrip("/"))
    path = windows_paths.with_drive(path).replace("\\", "/")
    if is_absolute and not Path(path).drive:
        return f"//{path}" if re.match(r"/[^/]*[*?[]", path) else Path(root.drive).as_posix() + path
    # `/c/a` starts at the project's root, unless it is a path to something in the project.
    is_from_root = pattern.startswith("/") and not (is_absolute or is_within(Path(path), root))
    return pattern.replace("\\", "/") if is_from_root else path


@functools.cache
def _gitignore_spec(glob: str) -> Any:
    line = re.sub(r"^[#!]", r"\\\g<0>", glob)
    return path_spec([comparable_name(line)])
