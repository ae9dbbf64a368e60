"""The user's decisions about one project, stored in `$AGENT_LS_HOME/trust`."""

import json
from typing import Literal

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from agent_ls.settings.loaded import LoadedSettings
from agent_ls.settings.paths import Paths
from agent_ls.settings.snapshot import Snapshot, changed_names, with_current_decoding
from agent_ls.settings.watch import Watch
from agent_ls.util import files, jsonc
from agent_ls.util.jsonc import Json


class Review(BaseModel):
    """The user's decision on trust, and the state of the project that it was made on."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, defer_build=True)

    is_trusted: bool
    snapshot: Snapshot
    # The entries that version 0.1.0 would have stored otherwise, or as None not at all.
    # A review that covers only what that version read has no such key.
    earlier_entries: Snapshot | None = None

    @classmethod
    def of(cls, loaded: LoadedSettings, *, is_trusted: bool) -> "Review":
        """Returns a decision on the project as it is in these settings."""
        earlier = loaded.earlier_snapshot
        differing = {n: earlier.get(n) for n, t in loaded.snapshot.items() if earlier.get(n) != t}
        entries = None if loaded.is_earlier_part else differing
        return cls(is_trusted=is_trusted, snapshot=loaded.snapshot, earlier_entries=entries)

    def covers(self, loaded: LoadedSettings) -> bool:
        """Returns whether the project is still in the state that this decision was made on."""
        earlier = (self.earlier_entries or {}) if loaded.is_earlier_part else {}
        return not changed_names({**self.snapshot, **earlier}, loaded.snapshot)

    def part_from_first_release(self, loaded: LoadedSettings) -> LoadedSettings | None:
        """Returns the part of the settings that this covers, if version 0.1.0 stored it.

        Such a decision stays valid, so that an upgrade alone raises no question.
        """
        part = self.comparable(loaded)[-1]
        return part if part.is_earlier_part and self.covers(part) else None

    def comparable(self, loaded: LoadedSettings) -> list[LoadedSettings]:
        """Returns what this decision can be about: all the settings, then perhaps a part."""
        part = loaded.earlier_part if self.earlier_entries is None else None
        return [loaded, part] if part else [loaded]


class TrustRecord(BaseModel):
    """The stored file. docs/reference/storage.md has its format."""

    model_config = Review.model_config

    version: Literal[1] = 1
    project: str
    review: Review | None = None
    # The ids of the guards whose failure only warns.
    excused_hooks: list[str] = []
    # What the user has been told once: the other agents' files that we read, and what we do not.
    announced_imports: list[str] = []
    # By the path of another agent's file, its sandbox settings as they were at the user's answer.
    applied_sandboxes: dict[str, Json] = {}
    declined_sandboxes: dict[str, Json] = {}


def read(paths: Paths, watch: Watch) -> TrustRecord:
    """Returns the record. One that is missing or damaged is empty, so the user is asked again."""
    path = paths.trust_record
    watch.note(path)
    try:
        return TrustRecord.model_validate(
            json.loads(files.read_bytes(path, jsonc.MAX_FILE_BYTES * 50))
        )
    except (OSError, ValueError):
        return TrustRecord(project=str(paths.root))


def read_for(loaded: LoadedSettings, paths: Paths, watch: Watch) -> TrustRecord:
    """Returns the record, in a form that can be compared with these settings."""
    stored = read(paths, watch)
    if review := stored.review:
        review.snapshot = with_current_decoding(
            review.snapshot, loaded.snapshot, paths.root, loaded.watch
        )
    return stored


def usable_part(
    loaded: LoadedSettings, review: Review | None
) -> tuple[LoadedSettings, bool | None]:
    """Returns the settings and their trust by this review alone, or None if it does not decide.

    For a review that 0.1.0 stored, the settings may be only the part that it covers.
    """
    if not loaded.snapshot:
        return loaded, True
    if review and review.covers(loaded):
        return loaded, review.is_trusted
    if review and (part := review.part_from_first_release(loaded)):
        return part, review.is_trusted
    return loaded, None


def write(paths: Paths, record: TrustRecord) -> None:
    files.make_private_folder(paths.trust_record.parent)
    data = json.dumps(record.model_dump(by_alias=True), indent=2).encode()
    files.write_bytes(paths.trust_record, data, new_mode=0o600)


def delete(paths: Paths) -> None:
    paths.trust_record.unlink(missing_ok=True)
    paths.repository_choice.unlink(missing_ok=True)
