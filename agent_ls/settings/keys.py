"""Provider keys: kept from child processes, and out of events, logs and transcripts."""

from collections.abc import Iterator, Mapping, Sequence

from agent_ls.masking.occurrences import redact
from agent_ls.masking.secret import Secret
from agent_ls.models.providers import KEY_VARIABLES, key_variables, written_keys
from agent_ls.protocol.content import Block, FileBlock, ProblemsBlock, TextBlock
from agent_ls.settings.layer import Layer
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.settings.merged import Settings
from agent_ls.settings.schema.providers import Provider
from agent_ls.util.system import child_defaults

# Local servers take placeholders such as "ollama", which are ordinary words elsewhere.
_MIN_KEY_CHARS = 16


class ProviderKeys:
    """A project's environment, and which of its variables hold keys. All sessions share it."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self.environ = dict(environ)
        self._inherited = environ
        # Tuples, because threads read them while the settings are loaded again.
        self._variables: tuple[str, ...] = KEY_VARIABLES
        self._untrusted_variables: tuple[str, ...] = ()
        # The keys that are written in `headers` or `baseUrl`, each with the name of its place.
        self._written: tuple[tuple[str, str], ...] = ()

    def set_key(self, variable: str, key: str | None) -> bool:
        """Uses the editor's key, or with None the inherited one. Returns whether it changed."""
        before = self.environ.pop(variable, None)
        if key := key or self._inherited.get(variable):
            self.environ[variable] = key
        return self.environ.get(variable) != before

    def learn_variables(self, loaded: LoadedSettings, *, is_trusted: bool) -> None:
        """Notes the key variables in the settings, so that their values are redacted from now on.

        An untrusted project's count only in `redact_typed`. It could name any variable, such as
        PWD, and so garble the paths in events and in the transcript that guards read.
        """
        in_force = loaded.in_force(is_trusted=is_trusted)
        self._variables = tuple(dict.fromkeys((*self._variables, *_variables_of(in_force))))
        written = (key for provider in _providers_of(in_force) for key in written_keys(provider))
        self._written = tuple(dict.fromkeys((*self._written, *written)))
        self._untrusted_variables = tuple(_variables_of(loaded.project_layers))

    def withheld(self, settings: Settings) -> list[str]:
        """Returns the key variables that are set, and that child processes do not get."""
        named = (
            name for provider in settings.providers.values() for name in key_variables(provider)
        )
        return [
            name
            for name in (*KEY_VARIABLES, *named)
            if name in self.environ and name not in settings.pass_env
        ]

    def env_for_children(self, settings: Settings) -> dict[str, str]:
        """Returns the environment of hooks, commands and MCP servers."""
        withheld = self.withheld(settings)
        inherited = {k: v for k, v in self.environ.items() if k not in withheld}
        return child_defaults() | inherited | {"AGENT_LS": "1"}

    @property
    def secrets(self) -> list[Secret]:
        """The keys, for masking."""
        return [Secret(key, name, "a provider's key") for name, key in self._keys(self._variables)]

    def unredact(self, text: str, only: Sequence[str] | None = None) -> str:
        """Puts the keys back in a text that `redact` has stored: all, or those with these names."""
        for name, key in self._keys(self._variables):
            text = text.replace(f"[{name}]", key) if only is None or name in only else text
        return text

    def redact(self, text: str) -> str:
        """Replaces each key with its variable's name in brackets. The text may be JSON."""
        return self._redact(text, self._variables)

    def redact_typed(self, text: str) -> str:
        """Redacts a prompt or a title, which is stored before the user is asked for trust."""
        return self._redact(text, (*self._variables, *self._untrusted_variables))

    def redact_prompt(self, content: Sequence[Block]) -> list[Block]:
        """Returns a prompt as it may be shown and stored.

        It has no keys, and no text from a file, which the guards have yet to judge.
        """
        return list(map(self._redact_block, content))

    def split_before_key(self, text: str) -> tuple[str, str]:
        """Splits off the end of streamed text that the next piece could complete to a key."""
        starts = (
            start
            for _, key in self._keys(self._variables)
            for start in range(max(0, len(text) - len(key) + 1), len(text))
            if text[start] == key[0] and key.startswith(text[start:])
        )
        cut = min(starts, default=len(text))
        return text[:cut], text[cut:]

    def _redact_block(self, block: Block) -> Block:
        match block:
            case TextBlock():
                return block.model_copy(update={"text": self.redact_typed(block.text)})
            case FileBlock():
                return block.model_copy(update={"selected_lines": None})
            case ProblemsBlock():
                return block.model_copy(update={"chosen": None})
        return block

    def _redact(self, text: str, variables: Sequence[str]) -> str:
        return redact(text, {key: f"[{name}]" for name, key in [*self._keys(variables)][::-1]})

    def _keys(self, variables: Sequence[str]) -> Iterator[tuple[str, str]]:
        values = ((name, self.environ.get(name, "").strip()) for name in variables)
        return (each for each in (*values, *self._written) if len(each[1]) >= _MIN_KEY_CHARS)


def _variables_of(layers: Sequence[Layer]) -> Iterator[str]:
    return (name for provider in _providers_of(layers) for name in key_variables(provider))


def _providers_of(layers: Sequence[Layer]) -> Iterator[Provider]:
    return (provider for layer in layers for provider in layer.values.providers.values())
