"""Telling a plan from the answer to a question."""

import pytest

from agent_ls.agent.plan import is_plan


@pytest.mark.parametrize(
    "answer",
    [
        "## Plan\n1. Edit cart.py",
        "I have looked.\r\n\r\n# Implementation plan\r\n1. Edit cart.py",
        "## Revised Plan: a discount\n1. Edit cart.py",
        "## Plan for a discount\n1. Edit cart.py\nShall I proceed?",
        "# Plan \N{EM DASH} a discount\n1. Edit cart.py",
        "### **Plan**\n1. Edit cart.py",
        "**The plan:**\n1. Edit cart.py",
        "**Plan:** edit cart.py",
        "I have looked.\nPlan: edit cart.py",
    ],
)
def test_a_plan_heading_makes_a_plan_even_after_a_question(answer):
    assert is_plan("How would you add a discount?", answer)


@pytest.mark.parametrize(
    "answer",
    [
        "## Plan limits\nThree users.",
        "## The query plan\nIt scans the table.",
        "**Note:** the plan is stored in the account.",
        "**Plan** is a class in billing.py.",
        "There is one free plan: Starter.",
        "```yaml\nplan: free\n```",
    ],
)
def test_the_word_plan_elsewhere_makes_no_plan(answer):
    assert not is_plan("How does billing work?", answer)


@pytest.mark.parametrize(
    ("prompt", "is_task"),
    [
        ("can you tell me where the total is", False),
        ("Could you please explain the cache", False),
        ("List the routes", False),
        ("find the callers of total()", False),
        ("Do we cache pages", False),
        ("did the tests pass", False),
        ("Can I call it twice", False),
        ("Can you add a discount", True),
        ("Find and fix the leak", True),
        ("Find the leak and fix it", True),
        ("Do the migration", True),
        ("Document the cache", True),
    ],
)
def test_without_a_heading_only_a_task_is_answered_by_a_plan(prompt, is_task):
    assert is_plan(prompt, "1. cart.py\n2. pay.py") == is_task
