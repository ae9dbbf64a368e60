"""What a project would run, in a form that can be shown, stored and compared."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from agent_ls.hooks.hook import Hook
from agent_ls.settings.hooks.scripts import Scripts, scripts_in
from agent_ls.settings.layer import Layer
from agent_ls.settings.watch import Watch
from agent_ls.util import files
from agent_ls.util.encoding import decode_text
from agent_ls.util.jsonc import Json
from agent_ls.util.paths import show
from agent_ls.util.text import unified_diff

# From a file's name to its text. None is a script that a hook names, and that is not there.
Snapshot = Mapping[str, str | None]

SETTINGS_SUFFIXES = (".json", ".toml")

_MAX_KEPT_BYTES = 200_000
# How each label that an entry has before a script's text begins.
_LABELS = ("[latin-1]", "[utf-", "[SHA-256 ", "[Cannot be read: ", "[plain]")


def take(
    root: Path,
    layers: Iterable[Layer],
    hooks: Iterable[Hook],
    agents: Mapping[Path, str],
    scripts: Scripts,
    watch: Watch,
) -> Snapshot:
    """Returns the snapshot of a project's settings, scripts and sub-agents.

    `hooks` are those that need trust. The layers' other hooks count as switched off.
    """
    by_file: dict[Path, Json] = {}
    enabled_ids = {hook.id for hook in hooks}
    for layer in layers:
        powers = layer.powers
        disabled_ids = [hook.id for hook in layer.hooks if hook.id not in enabled_ids]
        if len(disabled_ids) == len(layer.hooks):
            powers.pop("hooks", None)
        elif disabled_ids:
            powers["switchedOff"] = disabled_ids
        if powers:
            by_file[layer.file.path] = by_file.get(layer.file.path, {}) | powers
    texts: dict[Path, str | None] = {path: _entry_of(powers) for path, powers in by_file.items()}
    in_hook_folders = [path for folder in scripts.folders for path in scripts_in(folder, watch)]
    for path in sorted({*scripts.named, *in_hook_folders}):
        texts.setdefault(path, _content(path, watch))
    return {show(root, path): text for path, text in (texts | dict(agents)).items()}


def _entry_of(powers: Json) -> str:
    """Returns a settings file's entry. Stored trust holds this form, so it cannot change."""
    return json.dumps(powers, indent=2, ensure_ascii=False) + "\n"


def changed_names(reviewed: Snapshot, now: Snapshot) -> list[str]:
    """Returns the names of the files that need a new review.

    A named script that has gone needs none, since nothing new would run. `guard_scripts` finds it.
    """
    names = {*now, *(name for name, text in reviewed.items() if text is not None)}
    gone = {name for name, text in now.items() if text is None}
    return sorted(name for name in names - gone if reviewed.get(name) != now.get(name))


def diff(reviewed: Snapshot, now: Snapshot) -> str:
    return "".join(
        unified_diff(name, reviewed.get(name), now.get(name))
        for name in changed_names(reviewed, now)
    )


def with_current_decoding(reviewed: Snapshot, now: Snapshot, root: Path, watch: Watch) -> Snapshot:
    """Returns a stored snapshot with its misread entries corrected.

    Version 0.1.0 read all of a file as Latin-1 if one byte was invalid, and stored "Ã¤" for "ä".
    That trust stays valid while the file has an invalid byte and nothing else differs.
    """
    updated = dict(reviewed)
    for name in (show(root, path) for path in watch.invalid_bytes):
        stored = reviewed.get(name)
        if stored and re.sub(r"[\x80-\xff]+", _decode_again, stored) == now.get(name):
            updated[name] = now[name]
    return updated


def _decode_again(misread: re.Match[str]) -> str:
    # The space keeps the first bytes from being taken for a byte-order mark.
    return decode_text(b" " + misread[0].encode("latin-1")).text[1:]


def script_entry(data: bytes) -> str:
    """Returns a script's text or digest, in a form that no other bytes have.

    Stored trust holds these forms, so they cannot change.
    """
    if len(data) <= _MAX_KEPT_BYTES:
        text, encoding = files.decode(data)
        if "\0" not in text:
            return _labelled(text, encoding)
    return _digest_entry(hashlib.sha256(data).hexdigest())


def _content(path: Path, watch: Watch) -> str | None:
    """Returns the entry of a script on disk. A large one is not held in memory."""
    watch.note(path)
    try:
        if not path.is_file():
            return None
        if path.stat().st_size <= _MAX_KEPT_BYTES:
            return script_entry(path.read_bytes())
        with path.open("rb") as file:
            return _digest_entry(hashlib.file_digest(file, "sha256").hexdigest())
    except OSError as error:
        return f"[Cannot be read: {error.strerror}]\n"


def _digest_entry(digest: str) -> str:
    return f"[SHA-256 {digest}]\n"


def _labelled(text: str, encoding: files.Encoding) -> str:
    if encoding != files.Encoding():
        return f"[{encoding.name}]\n{text}"
    return f"[plain]\n{text}" if text.startswith(_LABELS) else text
