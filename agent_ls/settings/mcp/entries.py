"""Turns the `mcpServers` value of a file into servers. A bad entry is left out on its own."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from agent_ls.dialects.files import SourceFile, Unapplied
from agent_ls.settings.findings import Finding, KeyPath
from agent_ls.settings.mcp.inputs import input_of
from agent_ls.settings.schema.mcp import McpEntry, McpOAuth
from agent_ls.tools.mcp.server import DEFAULT_CALL_SECONDS, McpServer, OAuthOptions
from agent_ls.util.json_values import value_at
from agent_ls.util.jsonc import Json
from agent_ls.util.text import explain

# Version 0.1.0 did not read these, so a bad value must not cost a server that ran then.
_LATER_KEYS = ("envFile", "oauth")
_USE_HEADERS = 'Put a token in "headers", or sign in with OAuth.'
_DISCOVERED = "The sign-in uses what the server itself announces."
# Other agents' keys that a server may not work without, each with its cure.
_NEEDED_KEYS = {
    "headersHelper": _USE_HEADERS,
    "authProviderType": _USE_HEADERS,
    "oauth.authServerMetadataUrl": _DISCOVERED,
    "oauth.authorizationUrl": _DISCOVERED,
    "oauth.tokenUrl": _DISCOVERED,
    "oauth.audiences": _DISCOVERED,
    "oauth.tokenParamName": "The token is sent in a header.",
}
_RESTRICTING_KEYS = {"sandboxEnabled": "The server runs outside any sandbox."}
# Other agents' names for keys of ours. They are lost in a file that no importer has translated.
_OTHER_NAMES = {
    "includeTools": ("tools", "enabled_tools"),
    "excludeTools": ("disabledTools", "disabled_tools"),
    "headers": ("http_headers", "env_http_headers", "bearer_token_env_var"),
    "oauth": ("oauth_resource",),
}
# With these values, such a key asks for what we do anyway.
_DEFAULTS = ("dynamic_discovery", ["*"], "*")


def read_servers(
    entries: Json,
    file: SourceFile,
    key: str | None,
    findings: list[Finding],
    unapplied: list[Unapplied],
    *,
    is_ours: bool = False,
    inputs: Any = None,
) -> Iterator[McpServer]:
    """Yields the servers among the entries, which are under `key` or at the top of the file.

    It adds any problem to `findings`, and any key that matters and is not used to `unapplied`.
    `inputs` is the value of that key in the file.
    """
    for own_name, raw in entries.items():
        name = f"plugin:{file.plugin.partition('@')[0]}:{own_name}" if file.plugin else own_name
        at = (key, own_name) if key else (own_name,)
        try:
            entry = _entry(_filled(raw, file.variables), name, at, findings)
        except ValueError as error:
            cause = explain(error) if isinstance(error, ValidationError) else error
            message = f"the MCP server {name} is not used: {cause}."
            findings.append(Finding("warning", message, at, is_on_key=True))
            continue
        if not entry.disabled:
            unapplied += _unsupported(raw, name, file.path)
        server = _server(name, own_name, entry, file, is_ours)
        yield replace(server, inputs=tuple(input_of(each, inputs) for each in server.input_ids()))


def _entry(raw: Any, name: str, at: KeyPath, findings: list[Finding]) -> McpEntry:
    """Returns the validated entry, or raises ValueError."""
    try:
        entry = McpEntry.model_validate(raw)
    except ValidationError as error:
        bad = {str(problem["loc"][0]) if problem["loc"] else "" for problem in error.errors()}
        if not bad.issubset(_LATER_KEYS):
            raise
        message = f"a setting of the MCP server {name} is ignored: {explain(error)}."
        findings.append(Finding("warning", message, (*at, min(bad)), is_on_key=True))
        entry = McpEntry.model_validate({k: v for k, v in raw.items() if k not in bad})
    if not (entry.command or entry.url or entry.disabled):
        raise ValueError('it has neither a "command" nor a "url"')
    return entry


def _filled(value: Any, variables: Mapping[str, str]) -> Any:
    """Returns some JSON with these variables filled in, and all others left as they are."""
    if isinstance(value, str):
        return re.sub(
            r"\$\{([\w.]+)(?::-[^}]{0,4096}+)?\}", lambda m: variables.get(m[1], m[0]), value
        )
    if isinstance(value, dict):
        return {key: _filled(inner, variables) for key, inner in value.items()}
    return [_filled(inner, variables) for inner in value] if isinstance(value, list) else value


def _unsupported(raw: Json, name: str, path: Path) -> Iterator[Unapplied]:
    keys = [
        *((key, advice, True) for key, advice in _RESTRICTING_KEYS.items()),
        *((key, advice, False) for key, advice in _NEEDED_KEYS.items()),
        *(
            (key, f'Use "{ours}".', ours.endswith("Tools"))
            for ours, others in _OTHER_NAMES.items()
            for key in others
            if ours not in raw
        ),
    ]
    for key, advice, is_protection in keys:
        value = value_at(raw, key)
        if value and value not in (*_DEFAULTS, raw.get("url")):
            what = f"the setting {key} of the MCP server {name}"
            yield Unapplied(path, what, advice, is_protection)


def _seconds(timeout: float, is_ours: bool) -> float:
    """Returns a timeout in seconds. In another agent's file, a large one is in milliseconds."""
    return timeout / 1000 if timeout > 3600 and not is_ours else timeout


def _server(
    name: str, own_name: str, entry: McpEntry, file: SourceFile, is_ours: bool
) -> McpServer:
    # A plugin's server also finds the plugin's folders in its environment.
    exported = {key: value for key, value in file.variables.items() if key.isupper()}
    return McpServer(
        name,
        source=str(file.path),
        own_name=own_name,
        argv=(entry.command, *entry.args) if entry.command else (),
        env=tuple(
            (k, v if isinstance(v, str) else json.dumps(v))
            for k, v in (exported | entry.env).items()
            if v is not None
        ),
        env_file=entry.env_file if entry.command else None,
        cwd=entry.cwd or "",
        url=None if entry.command else entry.url,
        headers=tuple(entry.headers.items()),
        oauth=_oauth(entry.oauth or McpOAuth()),
        is_sse=entry.type == "sse",
        call_seconds=_seconds(entry.timeout or DEFAULT_CALL_SECONDS, is_ours),
        included=None if entry.include_tools is None else tuple(entry.include_tools),
        excluded=tuple(entry.exclude_tools),
        is_off=entry.disabled,
    )


def _oauth(given: McpOAuth) -> OAuthOptions:
    port = given.callback_port
    return OAuthOptions(
        client_id=given.client_id or "",
        client_secret=given.client_secret or "",
        scope=given.scopes if isinstance(given.scopes, str) else " ".join(given.scopes),
        resource=given.resource or "",
        redirect_uri=given.redirect_uri or (f"http://localhost:{port}/callback" if port else ""),
    )
