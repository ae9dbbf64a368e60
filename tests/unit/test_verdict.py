"""Merging the outcomes of several hooks."""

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


@given(st.lists(OUTCOMES, min_size=2), st.randoms())
def test_the_strictest_wins_in_any_order_and_silence_changes_nothing(outcomes, random):
    verdict = verdict_of(outcomes)
    shuffled = verdict_of(random.sample(outcomes, len(outcomes)))
    with_silence = verdict_of([Outcome(), *outcomes])

    assert all(verdict.decision >= outcome.decision for outcome in outcomes)
    assert verdict.decision in [outcome.decision for outcome in outcomes]
    assert verdict.decision == shuffled.decision == with_silence.decision
    assert verdict.message == with_silence.message
