"""Makes the files at a repository's top mean in one of its packages what they mean there."""

from dataclasses import replace
from pathlib import Path

from agent_ls.dialects.files import Unapplied
from agent_ls.hooks.hook import Hook
from agent_ls.settings.layer import Layer
from agent_ls.settings.schema.file import SettingsFile

_ROOT_VARIABLES = ("CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "GEMINI_CWD")
_TAKEN = {"hooks", "mcp_servers", "permissions", "plugins", "disabled_hooks"}


def from_top(layer: Layer, top: Path) -> Layer:
    """Returns the layer's hooks, rules and servers, each of which still starts at the top."""
    values = layer.values
    left = [
        Unapplied(
            layer.file.path,
            SettingsFile.model_fields[name].alias or name,
            "Of the repository's settings, only hooks, rules and servers are used.",
            is_protection=name in ("mode", "sandbox", "limits", "command_changes"),
        )
        for name in sorted(values.model_fields_set - _TAKEN)
    ]
    kept = {name: getattr(values, name) for name in values.model_fields_set & _TAKEN}
    return replace(
        layer,
        top=top,
        is_later=True,
        values=SettingsFile.model_construct(**kept),
        hooks=[_started_at(hook, top) for hook in layer.hooks],
        allow=[rule.based_at(top) for rule in layer.allow],
        ask=[rule.based_at(top) for rule in layer.ask],
        deny=[rule.based_at(top) for rule in layer.deny],
        kept_commands=[],
        servers=[replace(server, cwd=_folder_from(server.cwd, top)) for server in layer.servers],
        unapplied=[*layer.unapplied, *left],
    )


def _started_at(hook: Hook, top: Path) -> Hook:
    variables = tuple((name, str(top)) for name in _ROOT_VARIABLES)
    # The package may have a hook with the same command, and so with the same id.
    return replace(
        hook, id=f"{hook.id}-top", cwd=str(top / hook.cwd), own_env=(*variables, *hook.own_env)
    )


def _folder_from(folder: str, top: Path) -> str:
    return folder if folder.startswith(("~", "$")) else str(top / folder)
