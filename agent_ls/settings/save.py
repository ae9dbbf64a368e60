"""Adds an allow rule to the project's local settings, and leaves the rest of the file as it is."""

import errno

from agent_ls import files, jsonc
from agent_ls.settings.places import Places


def save_allow_rules(places: Places, rules: list[str]) -> None:
    """Raises OSError."""
    path = places.local_settings
    is_new = not path.exists()
    text, encoding = files.decode(b"" if is_new else files.read_bytes(path, jsonc.MAX_FILE_BYTES))
    try:
        for rule in reversed(rules):
            text = jsonc.with_item(text, ("permissions", "allow"), rule)
    except jsonc.JsonError as error:
        raise OSError(errno.EINVAL, f"{path} cannot be read: {error}") from None
    files.write_bytes(path, encoding.encode(text))
    ignore = path.with_name(".gitignore")
    if is_new and not ignore.exists():
        files.write_bytes(ignore, f"{path.name}\n".encode())
