"""Leaves out of each request the options that a model is known to refuse.

Models differ in what they take, and a gateway can hide which model it is. A refused request costs
nothing, so an option is tried once and then remembered.
"""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from agent_ls.util.jsonc import Json

# What is tried in place of an effort that the model does not have.
_NEXT_EFFORT = {"max": "xhigh", "xhigh": "high"}
EFFORT = "the effort that you chose"


@dataclass(frozen=True)
class Option:
    """A part of a request's JSON that the request can do without."""

    # Its keys, joined by dots.
    path: str
    # Finds it in the words of a refusal.
    pattern: str
    # Who asked for it, for the user's warning. It is empty for what agent-ls adds itself.
    wish: str = ""

    def holder_in(self, wire: Json) -> tuple[Json, str]:
        """Returns the object that has it or would have it, and its key there."""
        *parents, key = self.path.split(".")
        return functools.reduce(lambda holder, name: holder.get(name, {}), parents, wire), key

    def is_named_in(self, refusal: str, value: object) -> bool:
        """Returns whether a refusal is about it. Some servers quote an effort and name no key."""
        level = _level(self, value)
        quoted = rf"|['\"`]{level}['\"`]" if level else ""
        return bool(re.search(self.pattern + quoted, refusal, re.IGNORECASE))


def effort_option(path: str) -> Option:
    return Option(
        path,
        r"effort|output_config|thinking.?level|think value|support (?:thinking|reasoning)",
        EFFORT,
    )


def tool_choice_option(path: str) -> Option:
    return Option(path, r"tool.?choice|function.?calling.?config", "a hook's demand for a call")


def hook_options(paths: dict[str, str]) -> list[Option]:
    """Returns the options for a hook's `config`. `paths` has their paths, by Gemini's names."""
    return [
        Option(path, rf"\b{path.rpartition('.')[2]}\b|{_in_any_case(name)}", f"a hook's {name}")
        for name, path in paths.items()
    ]


@dataclass
class Refusals:
    """What one back end's models have refused. It lives as long as that back end."""

    # Each is a model, an option's path, and for an effort its level.
    _refused: set[tuple[str, str, str]] = field(default_factory=set)
    _warned: set[str] = field(default_factory=set)

    def learn(self, model: str, wire: Json, options: Sequence[Option], refusal: str) -> bool:
        """Notes the first option in `wire` that the refusal names. Returns whether there is one."""
        for option in options:
            holder, key = option.holder_in(wire)
            if key in holder and option.is_named_in(refusal, holder[key]):
                self._refused.add((model, option.path, _level(option, holder[key])))
                return True
        return False

    def leave_out(
        self, model: str, wire: Json, options: Sequence[Option], known: Sequence[str]
    ) -> list[str]:
        """Takes out of `wire` what the model has refused, and the options with a `known` path.

        Returns the wishes of those that it took out.
        """
        unmet: list[str] = []
        for option in options:
            holder, key = option.holder_in(wire)
            while key in holder and (
                option.path in known
                or (model, option.path, _level(option, holder[key])) in self._refused
            ):
                if weaker := _NEXT_EFFORT.get(_level(option, holder.pop(key))):
                    holder[key] = weaker
                elif option.wish:
                    unmet.append(option.wish)
        for name in [name for name, value in wire.items() if value == {}]:
            del wire[name]
        return unmet

    def forget(self) -> None:
        """Forgets what was refused, since an unrelated refusal can have an option's name in it."""
        self._refused.clear()

    def new_warnings(self, model: str, unmet: Sequence[str]) -> list[str]:
        """Returns a warning for each of these wishes that the user has not had one for."""
        every = (f"{model} does not take {wish}, so that is not in force." for wish in unmet)
        warnings = [warning for warning in dict.fromkeys(every) if warning not in self._warned]
        self._warned.update(warnings)
        return warnings


def _level(option: Option, value: object) -> str:
    return str(value) if option.wish == EFFORT else ""


def _in_any_case(name: str) -> str:
    """Returns a pattern that finds a name such as topP, also as top_p."""
    return re.sub(r"(?=[A-Z])", ".?", name)
