"""One confined command, and what the sandbox has to say about it."""

from dataclasses import dataclass, field
from pathlib import Path

from agent_ls.rules.bounds import Bounds
from agent_ls.workspace.sandbox.backend import Layout
from agent_ls.workspace.sandbox.network.hosts import JudgeHost

MAX_REFUSALS = 5


@dataclass(frozen=True)
class Refusal:
    text: str
    # A rule, a hook or an answer is behind it, so the model is not told how to leave the sandbox.
    is_decided: bool = False


@dataclass
class Confined:
    """One command's bounds, and what became of it in them. It lasts as long as its call or job."""

    command: str
    bounds: Bounds
    # None for a background command, whose connections are judged by the turn that is then running.
    judge_host: JudgeHost | None
    # The rules know it as a command that only reads, such as `cat`.
    only_reads: bool = False
    # None until it starts.
    layout: Layout | None = None
    # For the user and the model.
    _refusals: list[Refusal] = field(default_factory=list)
    # For the model.
    _notes: list[str] = field(default_factory=list)

    @property
    def is_background(self) -> bool:
        return self.judge_host is None

    def cannot_write(self, path: str) -> bool:
        return self.layout is not None and not self.layout.may_write(Path(path))

    def add_refusal(self, refusal: Refusal) -> None:
        if refusal not in self._refusals and len(self._refusals) < MAX_REFUSALS:
            self._refusals.append(refusal)

    def add_note(self, sentence: str) -> None:
        self._notes.append(sentence)

    def take_unread(self) -> tuple[tuple[str, ...], str]:
        """Returns the refusals since the last call, and all that the model is to be told."""
        refusals, notes, self._refusals, self._notes = self._refusals, self._notes, [], []
        if any(refusal.is_decided for refusal in refusals):
            notes.append("That is the user's decision. Do not leave the sandbox to get around it.")
        elif refusals and self.bounds.settings.allows_unsandboxed:
            notes.append(
                "Part of the command may have taken effect. If the work needs what the sandbox "
                "refused, do just that with outside_sandbox."
            )
        elif refusals:
            notes.append("No command may leave the sandbox. Stay within it, or say what you need.")
        sentences = tuple(refusal.text for refusal in refusals)
        return sentences, "\n".join(f"[{line}]" for line in (*sentences, *notes))
