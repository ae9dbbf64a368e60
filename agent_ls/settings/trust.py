"""The user's decisions about one project, stored in `$AGENT_LS_HOME/trust`."""

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from agent_ls import files, jsonc
from agent_ls.settings.places import Places
from agent_ls.settings.snapshot import Snapshot, changed_names
from agent_ls.settings.watch import Watch


class Review(BaseModel):
    """A decision, and what it was made on."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, defer_build=True)

    is_trusted: bool
    snapshot: Snapshot

    def covers(self, now: Snapshot) -> bool:
        return not changed_names(self.snapshot, now)


class TrustRecord(BaseModel):
    model_config = Review.model_config

    version: Literal[1] = 1
    project: str
    review: Review | None = None
    # The ids of the guards whose failure only warns.
    excused_hooks: list[str] = []
    # The other agents' files that the user has been told we read.
    announced_imports: list[str] = []


def read(places: Places, watch: Watch) -> TrustRecord:
    """A record that is missing or damaged holds no decision, so the user is asked again."""
    path = _path(places)
    watch.note(path)
    try:
        return TrustRecord.model_validate(
            json.loads(files.read_bytes(path, jsonc.MAX_FILE_BYTES * 50))
        )
    except (OSError, ValueError):
        return TrustRecord(project=str(places.root))


def record_review(places: Places, review: Review) -> None:
    _write(places, read(places, Watch()).model_copy(update={"review": review}))


def record_excuse(places: Places, hook_id: str) -> None:
    record = read(places, Watch())
    record.excused_hooks.append(hook_id)
    _write(places, record)


def record_imports(places: Places, paths: list[str]) -> None:
    record = read(places, Watch())
    record.announced_imports += paths
    _write(places, record)


def forget(places: Places) -> None:
    _path(places).unlink(missing_ok=True)


def _write(places: Places, record: TrustRecord) -> None:
    files.make_private_folder(_path(places).parent)
    data = json.dumps(record.model_dump(by_alias=True), indent=2).encode()
    files.write_bytes(_path(places), data, new_mode=0o600)


def _path(places: Places) -> Path:
    return places.home / "trust" / f"{places.project_key}.json"
