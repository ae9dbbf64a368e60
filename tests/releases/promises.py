"""Whether what happens now keeps to what was recorded. It may add, but not drop or change."""

import json
import re

# Recorded in place of the scratch folder.
SCRATCH = "/scratch"
# Words for people, and measurements.
_FREE = {
    *("title", "label", "output", "description", "message", "effects", "failures", "stdin"),
    *("time", "updatedAt", "timestamp", "seq", "durationMs", "duration_ms"),
    *("note", "last", "since", "costByDay", "medianMs", "maxMs", "totalMs"),
}
_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?:call|msg)_[0-9a-f]{16}")
_SCHEMA_PROSE = {"description", "title", "$comment", "markdownDescription"}
_SCHEMA_MAPS = {"properties", "$defs", "mapping"}


class Recording:
    """Learns which of today's random ids stands for which recorded one."""

    def __init__(self, scratch):
        self._scratch, self._ids = str(scratch), {}

    def today(self, recorded):
        text = json.dumps(recorded).replace(SCRATCH, self._scratch)
        return json.loads(_ID.sub(lambda match: self._ids.get(match[0], match[0]), text))

    def is_kept_by(self, recorded, actual):
        before = dict(self._ids)
        if not (is_kept := self._covers(recorded, actual)):
            self._ids = before
        return is_kept

    def _covers(self, recorded, actual):
        if type(recorded) is not type(actual):
            return False
        if isinstance(recorded, dict):
            # What a hook says is the hook's own, and how messages merge is a promise.
            free = _FREE - {"message"} if recorded.get("type") == "hookMessage" else _FREE
            # A denied call's reason is a sentence, and a turn's is a fixed word.
            free = free | {"reason"} if "decidedBy" in recorded else free
            # A key may be a path.
            recorded = {key.replace(SCRATCH, self._scratch): recorded[key] for key in recorded}
            return all(
                type(value) is type(actual.get(key))
                if key in free
                else key in actual and self._covers(value, actual[key])
                for key, value in recorded.items()
            )
        if isinstance(recorded, list):
            rest = iter(actual)
            return all(any(self.is_kept_by(item, other) for other in rest) for item in recorded)
        if isinstance(recorded, str):
            for old, new in zip(_ID.findall(recorded), _ID.findall(actual), strict=False):
                self._ids.setdefault(old, new)
        return self.today(recorded) == actual


def public(value):
    """Without the fields that only our own clients read."""
    if isinstance(value, dict):
        return {key: public(inner) for key, inner in value.items() if not key.startswith("_")}
    return list(map(public, value)) if isinstance(value, list) else value


def fields_of(value, path=""):
    """The place and type of each value in it."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from fields_of(inner, f"{path}.{'PATH' if '/' in key else key}")
    elif isinstance(value, list):
        for inner in value:
            yield from fields_of(inner, f"{path}[]")
    yield f"{path}: {type(value).__name__}"


def schema_breaks(old, new, path="", is_input=False):
    """The places at which a value that fitted the old schema may not fit, or lacks a field.

    No program relies on a field of what only we read, so an input may require fewer.
    """
    if is_input and path.endswith("/required") and {*(new or ())} <= {*(old or ())}:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        is_map = path.rpartition("/")[2] in _SCHEMA_MAPS
        keys = old.keys() if is_map else (old.keys() | new.keys()) - _SCHEMA_PROSE
        for key in keys:
            if key == "properties":
                yield from schema_breaks(
                    old.get(key, {}), new.get(key, {}), f"{path}/{key}", is_input
                )
            else:
                yield from schema_breaks(old.get(key), new.get(key), f"{path}/{key}", is_input)
    elif isinstance(old, list) and isinstance(new, list):
        is_kept = all(any(not list(schema_breaks(a, b)) for b in new) for a in old)
        if not is_kept or (path.endswith("/required") and len(old) != len(new)):
            yield path
    elif old != new:
        yield path
