"""Text that names hooks, and that both the model and the user read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from agent_ls.hooks.hook import Hook
from agent_ls.protocol.events import HookRun, ToolStatus


@dataclass(frozen=True)
class Wording:
    """One text in two forms. The model gets a hook's name, and the user its display name.

    Programs get the model's form too, in the events' public fields, as they did in version 0.1.0.
    """

    for_model: str
    for_user: str

    @property
    def shown_text(self) -> str | None:
        """The user's form as an event carries it, which is only where the two differ."""
        return None if self.for_user == self.for_model else self.for_user

    @classmethod
    def plain(cls, text: str) -> "Wording":
        return cls(text, text)

    @classmethod
    def about(cls, hook: Hook, before: str, after: str) -> "Wording":
        """Returns the text with the hook's name between its two parts."""
        return cls(f"{before}{hook.name}{after}", f"{before}{hook.display_name}{after}")

    @classmethod
    def joined(cls, parts: Iterable["Wording"], separator: str = "\n") -> "Wording":
        parts = list(parts)
        return cls(
            separator.join(part.for_model for part in parts),
            separator.join(part.for_user for part in parts),
        )

    def with_prefix(self, text: str) -> "Wording":
        return Wording(text + self.for_model, text + self.for_user)

    def with_suffix(self, text: str) -> "Wording":
        return Wording(self.for_model + text, self.for_user + text)


def shown_deciders(names: str | None, status: ToolStatus, runs: Sequence[HookRun]) -> str | None:
    """Returns the display names of the hooks that a call's `decidedBy` names, if `runs` has them.

    A plain name is often only "python3", so the outcomes tell hooks of the same name apart.
    """
    stopping = [("deny",), ("ask", "failed")]
    likeliest_first = stopping if status == "denied" else [("allow",), *stopping]
    shown: list[str] = []
    for name in dict.fromkeys(run.hook for run in runs if f", {run.hook}, " in f", {names}, "):
        named = [run for run in runs if run.hook == name]
        groups = ([run for run in named if run.outcome in each] for each in likeliest_first)
        shown += [run.shown_name for run in next(filter(None, groups), named)]
    return ", ".join(dict.fromkeys(shown)) or None
