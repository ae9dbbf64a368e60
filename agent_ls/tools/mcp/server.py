"""How to reach one MCP server."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path

from agent_ls.protocol.mcp import InputOption

DEFAULT_CALL_SECONDS = 300
_VARIABLE = re.compile(
    r"\$\{(?:env:)?(input:[^{}]{1,200}?|[\w:./-]{1,200}?)(?::-([^}]{0,4096}+))?\}"
)
# VS Code's inputs, and the options of a Claude Code plugin.
_INPUT_PREFIXES = ("input:", "user_config.")

Pairs = tuple[tuple[str, str], ...]


class MissingValue(Exception):
    """A variable in a server's entry has no value. The text says so, and gives the cure."""

    def __init__(self, message: str, variable: str) -> None:
        super().__init__(message)
        self.variable = variable


@dataclass(frozen=True)
class McpInput:
    """A value that the user is asked for."""

    id: str
    description: str = ""
    is_password: bool = False
    default: str | None = None
    # If there are any, the value is one of them.
    options: tuple[InputOption, ...] = ()


@dataclass(frozen=True)
class OAuthOptions:
    """What the settings say about signing in. Whatever is empty is discovered or chosen."""

    client_id: str = ""
    client_secret: str = field(default="", repr=False)
    scope: str = ""
    redirect_uri: str = ""
    resource: str = ""


@dataclass(frozen=True)
class McpServer:
    """One server's entry in the settings: a program to start, or a URL."""

    name: str
    # Where it is set, for an error to point at.
    source: str = field(compare=False)
    # Its key in that file, which lacks the prefix that a plugin's server has in `name`.
    own_name: str = field(default="", compare=False)
    argv: tuple[str, ...] = ()
    env: Pairs = ()
    env_file: str | None = None
    cwd: str = ""
    url: str | None = None
    headers: Pairs = ()
    oauth: OAuthOptions = OAuthOptions()
    is_sse: bool = False
    call_seconds: float = DEFAULT_CALL_SECONDS
    # The only tools to offer. None stands for all of them.
    included: tuple[str, ...] | None = None
    excluded: tuple[str, ...] = ()
    is_off: bool = False
    inputs: tuple[McpInput, ...] = field(default=(), compare=False)
    # Set by `expanded`: the inputs' values, and when `env_file` changed, which calls for a restart.
    values: Pairs = field(default=(), repr=False)
    env_file_time: int | None = None
    # Also set by `expanded`: a sentence on each setting that it had to leave out.
    warnings: tuple[str, ...] = field(default=(), compare=False)

    @property
    def subject(self) -> str:
        """The server, as the middle of a sentence names it."""
        return f"the MCP server {self.name}"

    @property
    def may_use_oauth(self) -> bool:
        """Whether it is on HTTP, and its entry has no credentials that a token would replace."""
        has_header = any(name.lower() == "authorization" for name, _ in self.headers)
        return bool(self.url) and not (has_header or re.match(r"\w+://[^/?#]*@", self.url or ""))

    def command_to(self, action: str) -> str:
        """Returns the command line that logs in to or out of it."""
        return f"agent-ls mcp {action} {shlex.quote(self.name)}"

    def input_ids(self) -> list[str]:
        """Returns the id of each input that the entry uses, and gives no value to fall back on."""
        names = (m[1] for text in self._texts() for m in _VARIABLE.finditer(text) if m[2] is None)
        ids = (n.removeprefix(p) for n in names for p in _INPUT_PREFIXES if n.startswith(p))
        return list(dict.fromkeys(ids))

    def _texts(self) -> Iterator[str]:
        yield from (*self.argv, self.cwd, self.url or "", self.env_file or "")
        yield from (text for _, text in (*self.env, *self.headers))
        yield from astuple(self.oauth)

    def offers(self, tool: str) -> bool:
        """Returns whether the settings let the model have this tool."""
        return tool not in self.excluded and (self.included is None or tool in self.included)

    def expanded(
        self, root: Path, environ: Mapping[str, str], values: Mapping[str, str]
    ) -> "McpServer":
        """Returns a copy with each `${NAME}` filled in. `values` are its inputs', by their ids.

        Raises MissingValue, except over `envFile` and `oauth`. Version 0.1.0 did not read those, so
        they must not cost a server that ran then.
        """
        known = {
            **environ,
            **dict.fromkeys(("workspaceFolder", "CLAUDE_PROJECT_DIR"), str(root)),
            **dict.fromkeys(("pathSeparator", "/"), os.sep),
            "workspaceFolderBasename": root.name,
            "userHome": os.path.expanduser("~"),
            **{prefix + name: text for name, text in values.items() for prefix in _INPUT_PREFIXES},
        }

        def value(match: re.Match[str]) -> str:
            if match[2] is not None:
                return known.get(match[1]) or match[2]
            if match[1] not in known:
                raise MissingValue(self._sentence("was not started", match[1]), match[1])
            return known[match[1]]

        def fill(text: str) -> str:
            return _VARIABLE.sub(value, text)

        warnings: list[str] = []

        def fill_or_drop(text: str, setting: str) -> str:
            try:
                return fill(text)
            except MissingValue as error:
                warnings.append(self._sentence(f"goes without {setting}", error.variable))
                return ""

        named = fill_or_drop(self.env_file or "", 'its "envFile"')
        env_file = str(root / os.path.expanduser(named)) if named else None
        oauth = [fill_or_drop(text, 'a value in "oauth"') for text in astuple(self.oauth)]
        return replace(
            self,
            argv=tuple(map(fill, self.argv)),
            env=tuple((name, fill(text)) for name, text in self.env),
            cwd=str(root / os.path.expanduser(fill(self.cwd))),
            url=self.url and fill(self.url),
            headers=tuple((name, fill(text)) for name, text in self.headers),
            oauth=OAuthOptions(*oauth),
            values=tuple(values.items()),
            env_file=env_file,
            env_file_time=_change_time(env_file) if env_file else None,
            warnings=tuple(warnings),
        )

    def _sentence(self, outcome: str, variable: str) -> str:
        cure = (
            f"To enter it, run: {self.command_to('login')}"
            if variable.startswith(_INPUT_PREFIXES)
            else 'Use ${NAME} with a variable that is set, and name it in "passEnv" if it is a '
            "provider's key."
        )
        return (
            f"The MCP server {self.name} in {self.source} {outcome}: "
            f"${{{variable}}} has no value. {cure}"
        )


def _change_time(path: str) -> int | None:
    try:
        return os.stat(path).st_mtime_ns
    except (OSError, ValueError):
        return None
