"""Recognises a hook after its entry was edited. Its id cannot, since that covers its matcher."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from agent_ls.hooks.hook import Hook
from agent_ls.protocol.base import WireModel
from agent_ls.settings.layer import Layer
from agent_ls.util.paths import show

# What two entries must share to be one hook, from the surest to the least sure.
_EXACT = ("name", "action", "matcher", "options")
_EDITED = (
    ("name", "action", "matcher"),
    ("name", "action", "options"),
    ("name", "action"),
    ("name", "matcher"),
    ("action", "matcher", "options"),
    ("name",),
)

# Says whether these earlier hooks are these present ones, in order. Each is an index.
_IsSure = Callable[[list[int], list[int]], bool]


class HookTraits(WireModel):
    """What is stored to know a hook again. A command may hold a secret, so it is a digest."""

    file: str
    event: str
    name: str
    """Empty unless its entry gives one."""
    matcher: str
    action: str
    options: str


def names_of(hook: Hook) -> tuple[str, ...]:
    """Returns the names by which `disabledHooks` can refer to the hook."""
    # Not a name such as "node", which many hooks get from their command.
    return (hook.id, hook.name) if hook.is_named else (hook.id,)


def file_of(layer: Layer, root: Path) -> str:
    """Returns a name for the layer's file. A plugin's folder changes with each version."""
    file = layer.file
    name = f"{file.plugin}/{file.path.name}" if file.plugin else show(root, file.path)
    return f"{file.scope}:{name}"


def traits_of(hook: Hook, file: str) -> HookTraits:
    condition = hook.condition and hook.condition.text
    options = [condition, hook.cwd, hook.own_env, hook.timeout, hook.on_failure, hook.is_async]
    return HookTraits(
        file=file,
        event=hook.event,
        name=hook.name if hook.is_named else "",
        matcher=hook.matcher,
        action=_digest(str(hook.action)),
        options=_digest(options),
    )


def loose_traits_of(hook: Hook) -> HookTraits:
    """Returns traits by which a hook with no name is also known by its script.

    They are for following a hook's stored runs, where a wrong match turns no guard off.
    """
    return traits_of(hook, str(hook.source)).model_copy(update={"name": hook.display_name})


class Pairing:
    """Pairs the hooks that were stored with those that are in the files now, one to one."""

    def __init__(self, before: Sequence[HookTraits], now: Sequence[HookTraits]) -> None:
        self._before, self._now = before, now
        # From an index in `now` to one in `before`.
        self.earlier: dict[int, int] = {}

    @property
    def unpaired(self) -> list[int]:
        """The indexes of the stored hooks that have not been found."""
        return sorted({*range(len(self._before))} - {*self.earlier.values()})

    def pair_unchanged(self, is_sure: _IsSure = lambda *_: True) -> None:
        self._pair(_EXACT, self.unpaired, is_sure)

    def pair_edited(
        self,
        among: Iterable[int],
        is_sure: _IsSure = lambda *_: True,
        *,
        is_name_enough: bool = True,
    ) -> None:
        """Looks for these stored hooks among the rest, by their names or their commands."""
        wanted = set(among)
        for shared in _EDITED if is_name_enough else _EDITED[:-1]:
            self._pair(shared, [index for index in self.unpaired if index in wanted], is_sure)

    def _pair(self, shared: tuple[str, ...], among: list[int], is_sure: _IsSure) -> None:
        free = (index for index in range(len(self._now)) if index not in self.earlier)
        candidates = _grouped(self._now, free, shared)
        for key, olds in _grouped(self._before, among, shared).items():
            if (news := candidates.get(key)) and is_sure(olds, news):
                self.earlier.update(zip(news, olds, strict=False))


def successors(earlier: Mapping[str, HookTraits], hooks: Sequence[Hook]) -> dict[str, Hook]:
    """Returns, by the id of each earlier hook, the one of these that it has clearly become.

    `earlier` has loose traits.
    """
    pairing, ids = Pairing(list(earlier.values()), list(map(loose_traits_of, hooks))), list(earlier)
    pairing.pair_edited(pairing.unpaired, lambda _, news: len(news) == 1)
    return {ids[old]: hooks[new] for new, old in pairing.earlier.items()}


def _grouped(
    hooks: Sequence[HookTraits], indexes: Iterable[int], shared: tuple[str, ...]
) -> dict[tuple[str, ...], list[int]]:
    groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for index in indexes:
        hook = hooks[index]
        if hook.name or "action" in shared:
            groups[tuple(getattr(hook, key) for key in ("file", "event", *shared))].append(index)
    return groups


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
