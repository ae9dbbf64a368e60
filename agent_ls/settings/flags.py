"""The rules and limits that the command line sets, and how they join those of the files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from agent_ls.rules.rule import Rule
from agent_ls.settings.layer import Layer
from agent_ls.settings.schema.file import Limits
from agent_ls.util.text import dollars


@dataclass(frozen=True)
class Flags:
    """`--allow`, `--deny`, `--max-steps` and `--max-cost`. They last as long as the process."""

    allow: Sequence[Rule] = ()
    deny: Sequence[Rule] = ()
    max_steps: int | None = None
    max_cost: float | None = None

    def within(self, layers: Sequence[Layer], *, is_managed: bool) -> tuple["Flags", list[str]]:
        """Returns the flags that the administrator lets stand, and a warning for each other one.

        `is_managed` says that only the administrator's allow rules count.
        """
        kept, reasons = self, {}
        for layer in (each for each in layers if each.file.scope == "system"):
            limits, sets = layer.values.limits, f"the administrator's {layer.file.path} sets"
            if "steps" in limits.model_fields_set and (kept.max_steps or 0) > limits.steps:
                reasons[f"--max-steps {kept.max_steps}"] = f"{sets} the limit to {limits.steps}"
                kept = replace(kept, max_steps=None)
            if limits.cost_usd and (kept.max_cost or 0) > limits.cost_usd:
                limit = dollars(limits.cost_usd)
                reasons[f"--max-cost {kept.max_cost:g}"] = f"{sets} the limit to {limit}"
                kept = replace(kept, max_cost=None)
        for rule in self.allow:
            if is_managed:
                reasons[f"--allow {rule.text}"] = "only the administrator's allow rules count"
            elif overriding := next(self._overriding(rule, layers), None):
                reasons[f"--allow {rule.text}"] = f"{overriding} comes first"
        warnings = [f"{flag} is not in force, because {why}." for flag, why in reasons.items()]
        return replace(kept, allow=()) if is_managed else kept, warnings

    def over(self, limits: Limits) -> Limits:
        """Returns the files' limits, with those that a flag sets replaced."""
        values = {"steps": self.max_steps, "cost_usd": self.max_cost}
        return limits.model_copy(update={name: value for name, value in values.items() if value})

    def _overriding(self, allowing: Rule, layers: Sequence[Layer]) -> Iterator[str]:
        """Names the deny and ask rules that plainly cover all of an allow rule.

        One that covers a part of it is named at the call that it stops.
        """
        lists = [("deny", self.deny, "from --deny")]
        for layer in layers:
            place = f"in {layer.file.path}"
            lists += [("deny", layer.deny, place), ("ask", layer.ask, place)]
        for kind, rules, place in lists:
            for rule in rules:
                is_whole = rule.pattern in (None, allowing.pattern) and not rule.with_negations
                if rule.tool == allowing.tool and is_whole:
                    yield f"the {kind} rule {rule.text} {place}"
