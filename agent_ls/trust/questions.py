"""What the user is shown and asked before trusting a project.

Building a question compares texts and reads the disk, so do it on a thread.
"""

from collections.abc import Sequence

from agent_ls.protocol.questions import Option, Question
from agent_ls.settings import snapshot
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.settings.protections import Protection, project_protections, without
from agent_ls.trust.record import Review
from agent_ls.trust.summary import listed, summary
from agent_ls.util.text import first_few, unified_diff

HOW_TO_TRUST = (
    "Run `agent-ls trust`, /trust in `agent-ls chat`, "
    'or in VS Code "agent-ls: Review Project Trust".'
)
# The id of the option that gives up protections. It is last, so that no stray key picks it.
GO_ON_WITHOUT = "goOnWithout"

_MAX_NAMES_CHARS = 400


def turn_question(
    loaded: LoadedSettings,
    earlier: Review | None,
    lost: Sequence[Protection],
    *,
    must_trust: bool,
) -> Question:
    """Returns the question in a turn. `lost` are the protections that go if trust does.

    With `must_trust`, a plain no stops the turn.
    """
    despite = _despite(loaded, lost)
    options = [
        Option(id="deny", label="No, stop" if must_trust else "No, go on without them"),
        Option(id="allow", label=f"Trust in this chat{despite}"),
        Option(id="allowAlways", label=f"Trust until they change{despite}"),
    ]
    if lost:
        options.append(Option(id=GO_ON_WITHOUT, label=f"Go on without {lost_names(lost)}"))
    return _question(loaded, earlier, lost, options)


def review_question(
    loaded: LoadedSettings, earlier: Review | None, lost: Sequence[Protection]
) -> Question:
    """Returns the question of Review Project Trust, which belongs to no chat."""
    options = [
        Option(id="deny", label="Change nothing" if lost else "Do not trust"),
        Option(id="allow", label=f"Trust until they change{_despite(loaded, lost)}"),
    ]
    if lost:
        label = f"Do not trust, and go without {lost_names(lost)}"
        options.append(Option(id=GO_ON_WITHOUT, label=label))
    return _question(loaded, earlier, lost, options)


def trusted_before(loaded: LoadedSettings, earlier: Review | None) -> snapshot.Snapshot | None:
    """Returns the snapshot to show the changes since, or None if everything must be shown.

    What the user declined was never accepted, so a change to it shows all of it again.
    """
    if earlier and earlier.is_trusted and earlier.snapshot and not earlier.covers(loaded):
        return earlier.snapshot
    return None


def unreviewed_warning(loaded: LoadedSettings) -> str | None:
    """Returns a warning if the trust in force leaves out what version 0.1.0 did not read."""
    if not loaded.unreviewed_files:
        return None
    return (
        f"Some of what is in {first_few(loaded.unreviewed_files)} has not been reviewed, so it is "
        f"not in force, except for what only restricts. {HOW_TO_TRUST}"
    )


def details(loaded: LoadedSettings, since: snapshot.Snapshot | None) -> str:
    """Returns a diff of what has changed since that snapshot. With none, all is new."""
    return snapshot.diff(since or {}, loaded.snapshot)


def lost_names(lost: Sequence[Protection]) -> str:
    """Returns the protections as one phrase. If they are very many, it counts the last ones."""
    return listed(_labels(lost), _MAX_NAMES_CHARS)


def lost_details(lost: Sequence[Protection]) -> str:
    """Returns all of the protections as a diff if `lost_names` leaves some out, and else ""."""
    labels = _labels(lost)
    if len(", ".join(labels)) <= _MAX_NAMES_CHARS:
        return ""
    return unified_diff("Protections at stake", "".join(f"{label}\n" for label in labels), None)


def _despite(loaded: LoadedSettings, lost: Sequence[Protection]) -> str:
    """Returns the end of a yes's label, which names the protections that even trust would lose."""
    gone = without(lost, project_protections(loaded))
    return f", despite the change to {lost_names(gone)}" if gone else ""


def _labels(protections: Sequence[Protection]) -> list[str]:
    return list(dict.fromkeys(protection.label for protection in protections))


def _question(
    loaded: LoadedSettings,
    earlier: Review | None,
    lost: Sequence[Protection],
    options: list[Option],
) -> Question:
    since = trusted_before(loaded, earlier)
    changed = "This project's hooks or settings changed. Trust them?"
    return Question(
        kind="trust",
        title=changed if since else "Trust this project's hooks and settings?",
        message=summary(loaded, since),
        diff=details(loaded, since) + lost_details(lost),
        options=options,
    )
