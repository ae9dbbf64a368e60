"""Merging the outcomes of several hooks."""

import itertools
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from agent_ls.dialects.registry import DIALECTS
from agent_ls.hooks.events import Prompt
from agent_ls.hooks.hook import Hook, Outcome
from agent_ls.hooks.verdict import HookResult, Verdict
from agent_ls.rules.access import Decision

OUTCOMES = st.builds(Outcome, decision=st.sampled_from(Decision), message=st.text("ab", max_size=1))


def verdict_of(outcomes):
    hook = Hook("id", "name", "UserPromptSubmit", DIALECTS[0], Path(), "user")
    return Verdict(tuple(HookResult(hook, Prompt("", ()), outcome) for outcome in outcomes))


@given(st.lists(OUTCOMES, min_size=2, max_size=5))
def test_the_strictest_wins_in_any_order_and_silence_changes_nothing(outcomes):
    verdict = verdict_of(outcomes)
    in_every_order = {verdict_of(order).decision for order in itertools.permutations(outcomes)}
    with_silence = verdict_of([Outcome(), *outcomes])

    assert all(verdict.decision >= outcome.decision for outcome in outcomes)
    assert verdict.decision in [outcome.decision for outcome in outcomes]
    assert {verdict.decision} == in_every_order == {with_silence.decision}
    assert verdict.message == with_silence.message
