"""What a Claude model takes, by the version in its name. A gateway seldom describes a model."""

import functools
import re
from dataclasses import dataclass

_VERSION = re.compile(r"claude-(?:([a-z]+)-)?(\d)(?:[-.](\d{1,2}))?(?!\d)")


@dataclass(frozen=True)
class Traits:
    """The defaults are for a name that gives no version, such as another maker's model."""

    max_output_tokens: int = 32_000
    # It decides for itself how much to think.
    thinks_adaptively: bool = False
    # Its thinking is set as a number of tokens, and not as an effort.
    takes_thinking_budget: bool = False
    takes_sampling: bool = True
    takes_forced_call: bool = True
    # It takes a thought back only after the very request that led to it.
    binds_thoughts: bool = False


@functools.lru_cache(maxsize=64)
def traits_of(model: str) -> Traits:
    if not (named := _VERSION.search(model.lower())):
        return Traits()
    family, version = named[1], (int(named[2]), int(named[3] or 0))
    is_recent = version >= ((5, 1) if family in ("fable", "mythos") else (5, 5))
    limits = {(4, 6): 128_000, (4, 5): 64_000, (3, 7): 32_000, (0, 0): 8192}
    return Traits(
        max_output_tokens=next(limit for since, limit in limits.items() if version >= since),
        thinks_adaptively=version >= (4, 6),
        takes_thinking_budget=(3, 7) <= version < (4, 6),
        takes_sampling=version < (4, 7),
        takes_forced_call=family == "haiku" or not is_recent,
        binds_thoughts=is_recent,
    )
