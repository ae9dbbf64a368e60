"""What the user is asked about a tool call."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from agent_ls.agent.guards import DENY, options_with
from agent_ls.agent.tool_call.parts import Part
from agent_ls.hooks.events import ToolUse
from agent_ls.hooks.failures import QuestionSubject
from agent_ls.hooks.hook import HookChoice
from agent_ls.hooks.rewrites import CallVersion
from agent_ls.hooks.verdict import HookResult, names
from agent_ls.hooks.wording import Wording
from agent_ls.protocol.base import Mode
from agent_ls.protocol.questions import Answer, Option, ProposedChange, Question
from agent_ls.rules.access import Ruling
from agent_ls.rules.suggestions.suggest import Suggestions
from agent_ls.tools.base import Prepared
from agent_ls.util.text import counted, first_few, unified_diff

_LABEL_CHARS = 45


@dataclass(frozen=True)
class Candidate:
    """A version of the call that nothing has denied."""

    version: CallVersion
    title: str
    ruling: Ruling
    # The mode in which the ruling was made.
    mode: Mode
    prepared: Prepared
    parts: Sequence[Part] = ()
    # It puts a masked value where that was not.
    moves_secret: bool = False

    @property
    def edits(self) -> list[Part]:
        return [part for part in self.parts if part.change]


def subject_of(candidate: Candidate) -> QuestionSubject:
    """Returns what a question shows of the call. A large diff is slow, so call it in a thread."""
    prepared, call_id = candidate.prepared, candidate.version.use.call_id
    diff = "".join(unified_diff(each.name, each.old, each.new) for each in prepared.changes)
    action = candidate.title
    action += f" in {counted(len(prepared.edits), 'file')}" if prepared.edits else ""
    # An edit can be allowed from its diff, where only the title is seen.
    action += ", with a secret" if candidate.moves_secret and prepared.changes else ""
    return QuestionSubject(action, call_id, prepared.command, diff if prepared.changes else None)


@dataclass(frozen=True)
class Offer:
    """A choice that a hook adds to its question, and the call that it stands for."""

    asking_hook: HookResult
    choice: HookChoice
    # None if the call stays as it is.
    use: ToolUse | None
    # That call's command or title.
    shown: str


def approval(
    candidate: Candidate, wider: Suggestions, can_save: bool, offers: Mapping[str, Offer]
) -> Question:
    """Builds the question whether one call may run."""
    verdict, subject = candidate.version.verdict, subject_of(candidate)
    asking_names, authors = names(verdict.askers), names(candidate.version.authors)
    rewritten = f"Rewritten by {authors}." if authors else ""
    files = first_few((part.name for part in candidate.edits), limit=20)
    lines = [verdict.ask_message, rewritten, candidate.ruling.reason, files and f"Files: {files}"]
    options = options_with({option_id: offer.choice for option_id, offer in offers.items()})
    change = candidate.prepared.change
    for offer in offers.values():
        lines += [f'"{offer.choice.label}" would be: {offer.shown}'] if offer.use else []
    for rules, for_chat, for_good in (
        (wider.exact, ("allowSession", "Allow in this chat"), ("allowAlways", "Always allow")),
        (
            wider.similar,
            ("allowSimilar", "Allow similar in this chat"),
            ("allowSimilarAlways", "Always allow similar"),
        ),
    ):
        if added := ", ".join(rule.text for rule in rules):
            offered = (for_chat, for_good) if can_save else (for_chat,)
            options += [Option(id=name, label=f"{label}: {added}") for name, label in offered]
            # A long label is clipped, so the message then spells the rules out.
            lines += [f'"{for_chat[1]}" would add: {added}'] if len(added) > _LABEL_CHARS else []
    if wider.is_allowed_in_edit_mode:
        options.append(Option(id="allowEdits", label="Allow all edits in this chat"))
    if wider.is_allowed_in_sandbox:
        options.append(Option(id="useSandbox", label="Allow edits and commands, in the sandbox"))
    proposed = None
    if change:
        proposed = ProposedChange(
            uri=change.path.as_uri(), old_text=change.old, new_text=change.new
        )
    return Question(
        kind="hook" if asking_names else "tool",
        title=f"{asking_names} asks: {subject.action}?" if asking_names else f"{subject.action}?",
        message="\n".join(filter(None, lines)),
        options=options,
        call_id=subject.call_id,
        command=subject.command,
        diff=subject.diff,
        change=proposed,
        hooks=verdict.says or None,
    )


def choice(candidates: list[Candidate]) -> Question:
    """Builds the question which rewrite should run. Its options are `deny`, then the candidates."""
    lines, options = [], [DENY]
    for index, candidate in enumerate(candidates):
        subject, authors = subject_of(candidate), names(candidate.version.authors)
        lines += [f"From {authors}: {subject.command or subject.diff or candidate.title}"]
        lines += [candidate.version.verdict.ask_message, candidate.ruling.reason]
        option_id = f"rewrite{index + 1}" if index else "allow"
        options.append(Option(id=option_id, label=f"Allow {authors}'s: {candidate.title}"))
    return Question(
        kind="hook",
        title="Hooks rewrote this call in different ways. Which should run?",
        message="\n".join(dict.fromkeys(filter(None, lines))),
        options=options,
        call_id=candidates[0].version.use.call_id,
        hooks=candidates[0].version.verdict.says,
    )


def refusal(question: Question, answer: Answer | None, *, is_of_a_call: bool) -> Wording:
    """Returns what the model is told about a call or a connection that was not approved.

    Of the question, the model gets only the hooks' reasons. The rest is for the user.
    """
    asking = [hook for hook in question.hooks or () if hook.decision == "ask" and hook.reason]
    reasons = Wording(
        "".join(f" The hook {hook.name} asked: {hook.reason}" for hook in asking),
        "".join(f" The hook {hook.shown_name} asked: {hook.reason}" for hook in asking),
    )
    if not is_of_a_call:
        said = f" The note with it: {answer.note}" if answer and answer.note else ""
        return reasons.with_prefix(
            f"{'The answer was no' if answer else 'Nobody allowed it'}.{said}"
        )
    what = "The user denied it" if answer else "Nobody gave it"
    note = f" They say: {answer.note}" if answer and answer.note else ""
    return reasons.with_prefix(f"This call needs approval. {what}, so the call did not run.{note}")
