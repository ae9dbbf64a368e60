"""Judges by a variable's name whether it holds a secret."""

import re
from enum import Enum, auto

from agent_ls.masking.detection.randomness import split_words

# It ends a word, as in PGPASSWORD, or is the whole word.
_SECRET_WORD = re.compile(
    r"\w*(?:pass(?:wo?r?d|phrase|code)|secret|token|credential)s?"
    r"|(?:api|access|secret|private|app|auth|master|license)?keys?"
    r"|(?:db|ssh|smtp|store|key)?pass|pwd|pw|pin|pat|creds|salt|pepper|auth|authorization|cookie"
)
# After the secret word, these say that the value is about the secret.
_DESCRIBES = re.compile(
    r"ur[il]s?|endpoint|host|port|domain|(?:file)?(?:name|path)s?|files?|dir|directory|location"
    r"|ids?|arn|sock|socket|type|length|size|limit|count|ttl|timeout|expir\w+|lifetime|header"
    r"|prefix|alg|algo|algorithm|method|mode|provider|backend|command|cmd|helper|enabled|version"
    r"|user|username|email|issuer|audience|scopes?|field|label|env|var|region|format|regex"
    r"|pattern|fingerprint|alias|ref|policy|store|storage"
)
# Before the secret word, these give it another meaning.
_OTHER_MEANING = re.compile(
    r"public|pub|publishable|site|max|min|num|primary|foreign|sort|partition|cache|routing|object"
    r"|idempotency|row|hot|gpg|input|output|page|csrf|xsrf|eos|bos|pad|use|require|enable|disable"
)
_NOT_SECRET = re.compile(r"(?:OLD)?PWD|GIT_CONFIG_KEY_\d+")


class Naming(Enum):
    """What a name says of its value."""

    SECRET = auto()  # DB_PASSWORD
    MAYBE = auto()  # TOKEN_STRATEGY, API_KEY_PROD
    DESCRIPTION = auto()  # TOKEN_URL, PUBLIC_KEY
    NOTHING = auto()  # PORT


def judge_name(name: str) -> Naming:
    """Returns what a name in any case style says."""
    words = [word for word in split_words(name) if not word.isdigit()]
    places = [i for i, word in enumerate(words) if _SECRET_WORD.fullmatch(word)]
    if not places:
        return Naming.NOTHING
    last = places[-1]
    after = words[last + 1 :]
    if (
        _NOT_SECRET.fullmatch(name)
        or (after and _DESCRIBES.fullmatch(after[-1]))
        or (last and _has_other_meaning(words[last - 1], words[last]))
    ):
        return Naming.DESCRIPTION
    if words[last] in ("auth", "cookie"):
        # These start the names of whole groups of settings.
        return Naming.NOTHING if after and len(places) == 1 else Naming.MAYBE
    return Naming.MAYBE if after else Naming.SECRET


def _has_other_meaning(before: str, word: str) -> bool:
    # CACHE_KEY is not a secret, but CACHE_PASSWORD is.
    return word.startswith(("key", "token")) and bool(_OTHER_MEANING.fullmatch(before))
