"""From a name such as `gemini/gemini-4-hydrogen` to a back end."""

from collections.abc import Mapping
from pathlib import Path

from agent_ls.models.base import Model, ModelError
from agent_ls.models.gemini.model import Gemini
from agent_ls.models.script import Script

PROVIDERS = ("gemini", "script")
DEFAULT_MODEL = "gemini/gemini-4-hydrogen"
KEY_VARIABLES = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY")


def check_name(model: str) -> str:
    provider, _, name = model.partition("/")
    if provider not in PROVIDERS or not name:
        raise ValueError(
            f'"{model}" is not a model. Write gemini/NAME, such as {DEFAULT_MODEL}, or script/FILE'
        )
    return model


def lacks_key(model: str | None, environ: Mapping[str, str]) -> bool:
    return (model or DEFAULT_MODEL).startswith("gemini/") and not _gemini_key(environ)


def open_model(model: str | None, root: Path, environ: Mapping[str, str]) -> Model:
    if lacks_key(model, environ):
        raise ModelError(
            "There is no Gemini API key. Get one at https://aistudio.google.com/apikey, then "
            'set GEMINI_API_KEY, or in VS Code run "agent-ls: Set Gemini API Key".'
        )
    provider, _, name = (model or DEFAULT_MODEL).partition("/")
    if provider == "script":
        return Script(name, root)
    return Gemini(name, _gemini_key(environ), environ.get("GOOGLE_GEMINI_BASE_URL") or None)


def _gemini_key(environ: Mapping[str, str]) -> str:
    return (environ.get("GEMINI_API_KEY") or environ.get("GOOGLE_API_KEY", "")).strip()
