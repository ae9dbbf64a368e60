"""Changes one value in a settings file, and leaves the rest as it is. Failures are OSErrors."""

import errno
import functools
from collections.abc import Callable
from pathlib import Path

from agent_ls.editor import OwnEdit
from agent_ls.settings.paths import Paths
from agent_ls.util import files, jsonc
from agent_ls.util.encoding import edit_text


def save_allow_rules(paths: Paths, holder: str, rules: list[str]) -> None:
    """Adds rules to `holder.allow` in the local settings."""

    def add(text: str, rule: str) -> str:
        return jsonc.with_item(text, (holder, "allow"), rule)

    _edit_local(paths, lambda text: functools.reduce(add, reversed(rules), text))


def save_mode(paths: Paths, mode: str, *, is_for_user: bool) -> None:
    """Sets the mode in the user's settings, or else in the local ones."""

    def change(text: str) -> str:
        return jsonc.with_value(text, ("mode",), mode)

    if is_for_user:
        _edit_file(paths.user_settings, change)
    else:
        _edit_local(paths, change)


def save_model(paths: Paths, model: str) -> None:
    _edit_file(paths.user_settings, lambda text: jsonc.with_value(text, ("model",), model))


def save_masking_on(paths: Paths) -> None:
    _edit_file(paths.user_settings, lambda text: jsonc.with_value(text, ("secrets", "mask"), True))


def save_item(paths: Paths, path: Path, keys: tuple[str, ...], item: object) -> OwnEdit:
    """Puts the item first in the list under these keys, in one of our own settings files."""

    def add(text: str) -> str:
        return jsonc.with_item(text, keys, item)

    return _edit_local(paths, add) if path == paths.local_settings else _edit_file(path, add)


def _edit_local(paths: Paths, change: Callable[[str], str]) -> OwnEdit:
    """Rewrites the local settings, and keeps a new such file out of Git."""
    path = paths.local_settings
    is_new = not path.exists()
    edit = _edit_file(path, change)
    ignore = path.with_name(".gitignore")
    if is_new and not ignore.exists():
        files.write_bytes(ignore, f"{path.name}\n".encode())
    return edit


def _edit_file(path: Path, change: Callable[[str], str]) -> OwnEdit:
    """Rewrites the file, which may be new, in the encoding that it has."""
    saved = files.read_bytes(path, jsonc.MAX_FILE_BYTES) if path.exists() else b""
    try:
        changed = edit_text(saved, change)
    except (jsonc.JsonError, OSError) as error:
        cause = getattr(error, "strerror", error)
        raise OSError(errno.EINVAL, f"{path} cannot be read: {cause}") from None
    files.write_bytes(path, changed)
    return OwnEdit(path, saved, changed)
