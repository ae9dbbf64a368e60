"""Derives what people are shown of a hook with no name, since "python3" or "if" says nothing.

The name goes into events and logs, so it quotes none of the command's data, which may be a secret.
"""

import contextlib
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from agent_ls.hooks.actions import Action, AskModel, Post
from agent_ls.rules.shell.command_line import SimpleCommand, parse
from agent_ls.rules.shell.wrappers import SHELLS, WRAPPERS, inline_code
from agent_ls.settings.hooks.scripts import GIT_TOP, INTERPRETER, SCRIPT_SUFFIXES
from agent_ls.util.text import one_line

_MAX_CHARS = 80
_SHORT_CHARS = 40
_MAX_PARSED_CHARS = 20_000
_MAX_DEPTH = 5
# These prepare a hook's work, read its payload or print its answer.
_PLUMBING = {
    *("cd", "pushd", "popd", "set", "export", "unset", "source", ".", "trap", "umask", "eval"),
    *("jq", "cat", "read", "grep", "egrep", "sed", "awk", "cut", "tr", "head", "tail", "sort"),
    *("wc", "tee", "echo", "printf", "exit", "return", "true", "false", ":", "test", "[", "ls"),
    *("which", "type", "hash", "dirname", "basename", "realpath", "readlink", "pwd", "date"),
    *("mkdir", "mktemp", "sleep", "break", "continue", "shift", "wait", "find", "cygpath"),
}
# Each is followed by options, and then by what it runs.
_LAUNCHER = re.compile(
    r"(npx|bunx|uvx|pnpx|cmd|(uv|poetry|pipenv|pipx|pdm|hatch|pixi|conda|go|deno) run|uv tool run"
    r"|(npm|pnpm|yarn|bundle|mise) (exec|dlx)|bun x|dotnet tool run)( |$)"
)
# What these do is in their next words.
_TASK_RUNNERS = {
    *("npm", "pnpm", "yarn", "bun", "deno", "make", "just", "task", "mise", "cargo", "go"),
    *("git", "gh", "uv", "docker", "dotnet", "gradle", "gradlew", "mvn", "mix", "composer"),
}
_TAKES_A_VALUE = re.compile(
    r"--(with(-\w+)?|from|package|project|directory|python|group|extra|env-file|prefix|filter"
    r"|cwd|dir|require|import|loader|name|[\w-]*(token|key|secret|password|auth|registry|url|index))"
    r"|-[CIWXnPu]|-(?i:ExecutionPolicy)"
)
_INLINE_CODE = re.compile(r"-[a-z]?c|-[ep]|--eval|--print|-(?i:Command)")
_SETTING = re.compile(r"-.*|/[cC]|\w+=.*|[\d.]+[smh]?|\{\}", re.DOTALL)
_HOOK_PATH = re.compile(r"(?:hooks|scripts)/([\w.-]++)(?!/)")
_SCRIPT_RUNNER = re.compile(r"(?:\b|_)(run|runner|wrapper|launcher)(?:\b|_)")
_WORD = r"""(?:"[^"]*"|'[^']*'|\$\((?:[^()]|\([^()]*\))*\)|[^\s;&|"'()])++"""
_PREAMBLE = re.compile(
    rf"^(?:\s*(?:(?:cd|set|export|source|\.)(?: +{_WORD})+\s*(?:&&|;|\n)"
    rf"|\w+={_WORD}\s*(?:&&|;|\s)))*+"
)
_KEYWORDS = "if then elif else fi case in esac for while until do done ! [[ ]] ] { } = == != =~"
_SYNTAX = {*_PLUMBING, *_KEYWORDS.split()}
_TOKEN = re.compile(rf"\d?>&\d|[;&|()<>]+|{_WORD}|\S")
# An operator, a short option, an exit code, or a variable with no default.
_NO_DATA = re.compile(r"""[;&|()<>]+|-[a-zA-Z]{1,2}|\d|"?\$(\w+|\{\w+\}|\?|\(cat\))"?""")
# In a prompt's prose, a long word with a digit is more likely a key than a word.
_KEY_LIKE = re.compile(r"(?<!\S)(?=\S*\d)\S{8,}")
_PLAIN_WORD = re.compile(r"[a-z][a-z_:-]{0,24}")


def display_name(action: Action) -> str:
    """Returns a few words that tell this action from others, or "" if it has no text."""
    if isinstance(action, Post):
        return one_line(_address(action.url), _MAX_CHARS)
    if isinstance(action, AskModel):
        text = _KEY_LIKE.sub("…", action.prompt.replace("$ARGUMENTS", ""))
        return one_line(f"prompt: {text}", _SHORT_CHARS)
    # A shell would drop the backslashes of a Windows path.
    line = re.sub(r"(?<=[\w:.}%])\\(?=[\w.-]+(\\|\.\w))", "/", str(action)[:_MAX_PARSED_CHARS])
    return one_line(_name_of_line(line, 0), _MAX_CHARS)


def _address(url: str) -> str:
    """Returns the host and a plain last segment. The rest of an address may be a secret."""
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        host, last = parts.netloc.rpartition("@")[2], PurePosixPath(parts.path).name
        if host:
            return f"{host}/{last}" if _PLAIN_WORD.fullmatch(last) else host
    return "http"


def _name_of_line(line: str, depth: int) -> str:
    """Returns the line's script, or else its main program, or else its short form."""
    commands = parse(GIT_TOP.sub("$PWD", line)).commands
    names = [name for command in commands for name in _what_runs(command, depth)]
    if script := next(filter(_is_script, names), None):
        return script
    if not names and (script := _mentioned_script(line)):
        return script
    text = _short_form(_without_preamble(line))
    if not names:
        return one_line(text, _SHORT_CHARS)
    first = text.split()[0] if text else ""
    return f"{first} … {names[0]}" if first in _SYNTAX else names[0]


def _short_form(line: str) -> str:
    """Returns the line's syntax, with "…" in place of all else."""

    def shown(token: re.Match[str]) -> str:
        return token[0] if token[0] in _SYNTAX or _NO_DATA.fullmatch(token[0]) else "…"

    return re.sub(r"…(?:\s*…)+", "…", _TOKEN.sub(shown, line))


def _without_preamble(line: str) -> str:
    """Returns the line without the changes of folder and the variables that it starts with."""
    return _PREAMBLE.sub("", line).strip() or line.strip()


def _what_runs(command: SimpleCommand, depth: int) -> Iterator[str]:
    """Yields the name of what the command runs in the end, unless that says nothing."""
    if not command or depth > _MAX_DEPTH:
        return
    words = [_base_name(command[0].text), *(word.text for word in command[1:])]
    name = words[0].lower().removesuffix(".exe")
    launcher = _LAUNCHER.match(" ".join([name, *words[1:3]]))
    if name in _PLUMBING or words[:2] in (["command", "-v"], ["command", "-V"]):
        if name in ("source", ".") and len(words) > 1 and "hooks/" in words[1]:
            yield _base_name(words[1])
    elif name in SHELLS and (code := inline_code(command)):
        yield _name_of_line(code.text, depth + 1)
    elif launcher or name in WRAPPERS:
        start = len(launcher[1].split()) if launcher else 1
        yield from _what_runs(command[_operand_index(words, start) :], depth + 1)
    elif (INTERPRETER.fullmatch(name) or "$" in name) and (script := _script_of(words)):
        yield script
    elif name in _TASK_RUNNERS:
        yield _with_task(words)
    elif INTERPRETER.fullmatch(name):
        yield from _inline_name(words)
    elif name and not re.search(r"[$`]", name):
        yield _script_of(words) or words[0] if _is_script(name) else words[0]


def _with_task(words: list[str]) -> str:
    """Returns a task runner's name with its task, such as "npm run lint"."""
    index = _operand_index(words, 1)
    task = words[index : index + 1]
    if task == ["run"]:
        task += words[_operand_index(words, index + 1) :][:1]
    return " ".join([words[0], *filter(_PLAIN_WORD.fullmatch, task)])


def _inline_name(words: list[str]) -> Iterator[str]:
    """Yields a name for an interpreter that is given code, as in `node -e`."""
    if option := next(filter(_INLINE_CODE.fullmatch, words), None):
        yield _mentioned_script(" ".join(words)) or f"{words[0]} {option} …"


def _mentioned_script(text: str) -> str | None:
    """Returns the last hook script whose path is in inline code, or in a variable's value."""
    return next(filter(_is_script, reversed(_HOOK_PATH.findall(text))), None)


def _script_of(words: list[str]) -> str | None:
    """Returns the script or module that an interpreter is given.

    A script that only runs another one is passed over, since many hooks share it.
    """
    index = _operand_index(words, 1)
    scripts = [word for word in words if not re.search(r"^-|[;(\n*]", word) and _is_script(word)]
    if scripts and "-m" not in words[:index]:
        is_passed_on = "hooks/" in scripts[-1] or _SCRIPT_RUNNER.search(_base_name(scripts[0]))
        return _base_name(scripts[-1 if is_passed_on else 0])
    is_code = any(_INLINE_CODE.fullmatch(word) for word in words[1:index])
    is_interpreter = INTERPRETER.fullmatch(words[0].lower().removesuffix(".exe"))
    if is_code or not is_interpreter or index == len(words) or words[index] in ("run", "test"):
        return None
    return None if "$" in (name := _base_name(words[index])) else name


def _operand_index(words: list[str], start: int) -> int:
    """Returns the index of the first word from `start` on that is no option or option's value."""
    for index in range(start, len(words)):
        is_value = _TAKES_A_VALUE.fullmatch(words[index - 1]) and not re.search(
            r"[./]\w*[a-z]", words[index] if len(words[index - 1]) == 2 else ""
        )
        if not (is_value or _SETTING.fullmatch(words[index])):
            return index
    return len(words)


def _base_name(word: str) -> str:
    """Returns a path's last part, or a package's name without its scope and version."""
    word = re.sub(r"(?<=://)[^/]*@|(?<=.)\?\w+=.*", "", word)  # An address may hold a token.
    return re.sub(r"(?<=\w)@(latest|next|alpha|[\d^~][\w.-]*)$", "", word).rpartition("/")[2]


def _is_script(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in SCRIPT_SUFFIXES
