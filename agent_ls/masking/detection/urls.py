"""Finds the secret parts of URLs and connection strings, so that the model still sees the host."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from agent_ls.masking.detection.names import Naming, judge_name
from agent_ls.masking.detection.randomness import looks_random
from agent_ls.masking.detection.values import is_ordinary

# People leave `@` and `#` in a password unescaped, so it reaches to the last `@` before the path.
_PASSWORD = re.compile(r"""://([^\s:/?#"'`<>]{0,128}):([^\s/"`<>]{1,512})@[\w\[$%{/]""")
_URL = re.compile(r"""://([^\s/?"'<>]*)([^\s?"'<>]*)""")
# A page's address often has its title before a random id.
_PATH_TOKEN = re.compile(r"(?![a-z]{4,}-).{16,}")
_PARAMETER = re.compile(r"""(?:^|[?&;,\s])([\w.-]{1,64}) ?= ?("[^"]*"|'[^']*'|[^&;\s]+)""")
# As Go's MySQL driver spells it, with no scheme.
_DSN_PASSWORD = re.compile(r"[\w.-]+:(\S{1,512})@(?:tcp|unix)\(")
_CONNECTION_STRING = re.compile(r"(?:^|[; ])(?:host|server|data source|\w*endpoint)=", re.I)


def url_passwords(text: str) -> Iterator[str]:
    """Yields each password of a `scheme://user:password@host`, as spelled and as decoded."""
    for match in _PASSWORD.finditer(text):
        user, password = match.groups()
        is_port = re.match(r"\d+[?#,']", password)
        is_default = password == user and password.isalpha() and not looks_random(password)
        if not (is_port or is_default):
            yield from _spellings(password)


def is_address(value: str) -> bool:
    """Returns whether a value is a URL or a connection string."""
    return "://" in value or bool(_CONNECTION_STRING.search(value) or _DSN_PASSWORD.match(value))


def secret_parts(value: str, *, in_path: bool) -> Iterator[str]:
    """Yields the passwords and tokens in a value. `in_path` adds random parts of a URL's path."""
    yield from url_passwords(value)
    if match := _DSN_PASSWORD.match(value):
        yield from _spellings(match[1])
    for authority, path in _URL.findall(value):
        user = authority.rpartition("@")[0].partition(":")[0]
        segments = filter(_PATH_TOKEN.fullmatch, path.split("/")) if in_path else []
        for part in filter(looks_random, [user, *segments]):
            yield from _spellings(part)
    for name, quoted in _PARAMETER.findall(value):
        part = quoted.strip("\"'")
        naming = Naming.MAYBE if name.lower() in ("sig", "signature", "code") else judge_name(name)
        if naming is Naming.SECRET or (naming is Naming.MAYBE and looks_random(part)):
            yield from _spellings(part)


def _spellings(part: str) -> list[str]:
    decoded = unquote(part)
    return [] if is_ordinary(decoded) else list(dict.fromkeys([part, decoded]))
