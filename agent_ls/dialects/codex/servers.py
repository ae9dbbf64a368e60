"""Translates an entry of Codex's `mcp_servers` into the shape of ours."""

from typing import Any

from pydantic.alias_generators import to_camel

from agent_ls.util.json_values import section, strings

_RENAMED = {
    "tool_timeout_sec": "timeout",
    "enabled_tools": "includeTools",
    "disabled_tools": "excludeTools",
}
# A server inherits the variables anyway, and one that starts late joins when it is ready.
_NEEDLESS = ("env_vars", "startup_timeout_sec", "startup_timeout_ms", "required")
_MERGED = (
    *("http_headers", "env_http_headers", "bearer_token_env_var"),
    *("enabled", "scopes", "oauth_resource"),
)


def translate_server(entry: Any) -> Any:
    """Returns the entry with our keys. Anything but an object passes through, to be reported."""
    if not isinstance(entry, dict):
        return entry
    ours = {_RENAMED.get(k, k): v for k, v in entry.items() if k not in (*_NEEDLESS, *_MERGED)}
    # Codex leaves such a header out if its variable is not set, and still starts the server.
    headers = section(entry, "http_headers") | {
        name: f"${{{variable}:-}}" for name, variable in section(entry, "env_http_headers").items()
    }
    if variable := entry.get("bearer_token_env_var"):
        headers["Authorization"] = f"Bearer ${{{variable}}}"
    if headers:
        ours["headers"] = headers
    oauth = {to_camel(key): value for key, value in section(entry, "oauth").items()}
    if scopes := strings(entry.get("scopes")):
        oauth["scopes"] = list(scopes)
    if resource := entry.get("oauth_resource"):
        oauth["resource"] = resource
    if oauth:
        ours["oauth"] = oauth
    return ours | {"disabled": True} if entry.get("enabled") is False else ours
