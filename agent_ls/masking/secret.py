"""A value that must not reach a model."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Secret:
    """A value, exactly as some text spells it."""

    value: str
    # The model is told this: a variable's name, a pattern's name, or a shape such as github-pat.
    kind: str
    # For the user, as a phrase that follows the kind, such as "from .env".
    source: str


@dataclass(frozen=True)
class StoredSecret:
    """A secret in a session's log."""

    secret: Secret
    # By placeholder, the text that it stands for.
    texts: Mapping[str, str]
    # Of the value. The log has only a label for a provider's key, which can change meanwhile.
    digest: str
