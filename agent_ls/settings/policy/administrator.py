"""What the administrator's own settings file demands, which no other file can loosen."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from agent_ls.models.limits import ModelLimits
from agent_ls.settings.layer import Layer
from agent_ls.settings.schema.file import SettingsFile

ASK_ADMINISTRATOR = "The administrator's settings cannot be read. Ask them to fix this:"


@dataclass(frozen=True)
class Administrator:
    """Our own system file, in one reading of the settings.

    Other agents' system files do not count, since a user's variable can name one.
    """

    path: Path = Path()
    values: SettingsFile = field(default_factory=SettingsFile)
    # It cannot be read in full. No turn runs then, and outside a turn no model or server is used.
    is_broken: bool = False

    @classmethod
    def of(cls, every: Sequence[Layer]) -> "Administrator":
        layer = next((layer for layer in every if layer.is_administrators), None)
        return cls(layer.file.path, layer.values, bool(layer.errors)) if layer else cls()

    @property
    def requires_sandbox(self) -> bool:
        return bool(self.values.sandbox.enabled)

    @property
    def requires_masking(self) -> bool:
        return bool(self.values.secrets.mask)

    @property
    def model_limits(self) -> ModelLimits:
        patterns = () if self.is_broken else self.values.allowed_models
        return ModelLimits(patterns, self.source_of("allowedModels"), self.values.providers)

    def file_that_sets(
        self, limit: Literal["steps", "cost_usd"], value: float | None
    ) -> Path | None:
        """Returns the file if a limit in force is its own, which no user can raise."""
        limits = self.values.limits
        is_own = value and limit in limits.model_fields_set and getattr(limits, limit) == value
        return self.path if is_own else None

    def source_of(self, key: str) -> str:
        """Returns the setting and its file, as a refusal names them."""
        return f"{'an error' if self.is_broken else key} in {self.path}"
