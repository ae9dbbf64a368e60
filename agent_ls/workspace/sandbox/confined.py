"""One confined command, and what the sandbox has to say about it."""

from dataclasses import dataclass, field

from agent_ls.rules.bounds import Bounds
from agent_ls.workspace.sandbox.hosts import JudgeHost

MAX_REFUSALS = 10


@dataclass
class Confined:
    """One command's bounds, and what became of it in them. It lasts as long as its call or job."""

    bounds: Bounds
    # None for a background command, whose connections are judged by the turn that is then running.
    judge_host: JudgeHost | None
    # For the user and the model.
    _refusals: list[str] = field(default_factory=list)
    # For the model.
    _notes: list[str] = field(default_factory=list)

    def add_refusal(self, sentence: str) -> None:
        if sentence not in self._refusals and len(self._refusals) < MAX_REFUSALS:
            self._refusals.append(sentence)

    def add_note(self, sentence: str) -> None:
        self._notes.append(sentence)

    def take_unread(self) -> tuple[tuple[str, ...], str]:
        """Returns the refusals since the last call, and all that the model is to be told."""
        refusals, notes, self._refusals, self._notes = self._refusals, self._notes, [], []
        if refusals:
            notes.append(
                "Stay within the sandbox if you can. Otherwise run the command again with "
                "outside_sandbox, unless a rule, a hook or the user said no."
                if self.bounds.settings.allows_unsandboxed
                else "No command may leave the sandbox. Stay within it, or say what you need."
            )
        return tuple(refusals), "\n".join(f"[{line}]" for line in (*refusals, *notes))
