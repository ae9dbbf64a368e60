"""Decides which modes may be used, and which takes the place of one that may not."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent_ls.protocol.base import MODES, Mode, is_stricter
from agent_ls.settings.layer import Layer
from agent_ls.settings.policy.administrator import Administrator


@dataclass(frozen=True)
class ModeLimits:
    """The administrator's `allowedModes`, and other agents' bans on running everything unasked."""

    # None allows every mode.
    listed: Sequence[Mode] | None = None
    # That setting and its file.
    source: str = ""
    # Another agent's setting and its file, if one forbids the mode `auto`.
    auto_forbidden_by: str | None = None

    @classmethod
    def of(cls, every: Sequence[Layer]) -> "ModeLimits":
        administrator = Administrator.of(every)
        bans = ((layer.imported.forbids_auto_by, layer.file.path) for layer in every)
        return cls(
            administrator.values.allowed_modes,
            administrator.source_of("allowedModes"),
            next((f"{key} in {path}" for key, path in bans if key), None),
        )

    @property
    def allowed(self) -> list[Mode]:
        """The strictest comes first."""
        return [mode for mode in MODES if not self._forbidden_by(mode)]

    @property
    def summary(self) -> str:
        """A sentence that lists what is allowed."""
        return f"Allowed modes: {', '.join(self.allowed) or 'none'}."

    def is_listed(self, mode: Mode) -> bool:
        """Returns whether `allowedModes` allows the mode."""
        return self.listed is None or mode in self.listed

    def refusal(self, mode: Mode) -> str | None:
        """Returns why the mode must not be used, or None if it may."""
        source = self._forbidden_by(mode)
        return source and f"The mode {mode} is forbidden by {source}. {self.summary}"

    def in_place_of(self, mode: Mode) -> Mode:
        """Returns the mode if it is allowed, or else a stricter one that can still change files.

        `plan` is the last resort. If all that is allowed is looser, the mode stays, to be refused.
        """
        if mode in self.allowed:
            return mode
        stricter: list[Mode] = [each for each in self.allowed if is_stricter(each, mode)]
        stricter.sort(key=lambda each: each == "plan")
        return stricter[0] if stricter else mode

    def default(self, written: Mode | None) -> Mode:
        """Returns the mode of a chat that chooses none, given the one in the settings."""
        mode = self.in_place_of(written or "ask")
        return self.allowed[0] if self.allowed and not written and self.refusal(mode) else mode

    def warnings(self, written: Mode | None) -> list[str]:
        """Returns a warning if the mode in the settings gives way to another."""
        if not written or (mode := self.default(written)) == written:
            return []
        return [f"{self.refusal(written)} The default mode is {mode}."]

    def _forbidden_by(self, mode: Mode) -> str | None:
        if not self.is_listed(mode):
            return self.source
        return self.auto_forbidden_by if mode == "auto" else None
