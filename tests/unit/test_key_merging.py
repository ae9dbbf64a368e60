"""The fixes that rename and merge keys, on random hook files."""

import json
import random
import re
from collections import Counter

import pytest

from agent_ls.settings.findings import Finding, change_to
from agent_ls.util import jsonc
from agent_ls.workbench.checking.locating import fixed_text, locate_all
from agent_ls.workbench.checking.outline import Outline

MEANT = {"PreTolUse": "PreToolUse", "Stpo": "Stop"}


class Pairs(list):
    """An object, whose keys may repeat."""


class RandomFile:
    def __init__(self, seed):
        self.random, self.count = random.Random(seed), 0
        self.newline = self.random.choice(["\n", "\r\n"])

    def some(self, make, least=0):
        return [make() for _ in range(self.random.randint(least, 3))]

    def entry(self):
        self.count += 1
        more = self.some(
            lambda: self.random.choice([("timeout", 5), ("timeout", 9), ("env", Pairs())])
        )
        return Pairs([("command", f'echo "{self.count}" // ]}},'), *more])

    def group(self):
        return Pairs([("matcher", "Bash"), *self.some(lambda: ("hooks", self.some(self.entry)), 1)])

    def event(self):
        return self.random.choice([*MEANT, *MEANT.values()]), self.some(self.group)

    def text(self):
        top = Pairs(
            ("hooks", Pairs(self.some(self.event))) for _ in range(self.random.randint(1, 2))
        )
        return self.random.choice(["", "\ufeff"]) + self.gap() + self.written(top) + self.gap()

    def gap(self):
        self.count += 1
        comments = [
            f"/* c{self.count} */",
            f' // c{self.count} "[,\n',
            f"\n/* c{self.count}\n// */\n",
        ]
        return self.random.choice([*["", " ", "\n  "] * 4, *comments]).replace("\n", self.newline)

    def written(self, value):
        if not isinstance(value, list):
            return json.dumps(value)
        if isinstance(value, Pairs):
            parts = [f'"{k}"{self.gap()}:{self.gap()}{self.written(v)}' for k, v in value]
        else:
            parts = list(map(self.written, value))
        inside = ",".join(self.gap() + part + self.gap() for part in parts)
        inside += self.random.choice(["", "", ","]) if parts else ""
        return ("{%s}" if isinstance(value, Pairs) else "[%s]") % (inside + self.gap())


def hooks_in(settings):
    return Counter(
        (MEANT.get(event, event), group["matcher"], json.dumps(entry, sort_keys=True))
        for event, groups in settings["hooks"].items()
        for group in groups
        for entry in group["hooks"]
    )


def findings_in(outline):
    events = jsonc.parse(outline.text)["hooks"]
    misspelled = [
        Finding("error", "", ("hooks", event), is_on_key=True, fix=change_to(MEANT[event]))
        for event in events.keys() & MEANT
    ]
    return locate_all(outline, misspelled)


def without_repeats(pairs):
    assert len(pairs) == len(dict(pairs)), pairs
    return dict(pairs)


@pytest.mark.parametrize("first_seed", range(0, 120, 40))
def test_fixes_keep_every_hook_and_comment_and_leave_no_duplicate_key(first_seed):
    for seed in range(first_seed, first_seed + 40):
        file = RandomFile(seed)
        text = file.text()
        hooks, comments = hooks_in(jsonc.parse(text)), sorted(re.findall(r"c\d+", text))
        while located := findings_in(outline := Outline.of(text, is_toml=False)):
            chosen = file.random.choice(located)
            _, text = fixed_text(outline, chosen, chosen.finding.fix)

            after = Outline.of(text, is_toml=False)
            assert hooks_in(jsonc.parse(text)) == hooks, seed
            assert sorted(re.findall(r"c\d+", text)) == comments, seed
            assert set(re.findall(r"\r?\n|\r", text)) <= {file.newline}, seed
            assert len([*after.repeated_keys()]) <= len([*outline.repeated_keys()]), seed
        # As another agent reads it.
        strict = json.loads(jsonc._to_strict(text), object_pairs_hook=without_repeats)
        assert (hooks_in(strict), strict["hooks"].keys() & MEANT) == (hooks, set()), seed
