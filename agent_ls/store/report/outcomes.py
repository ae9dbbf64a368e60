"""What a log shows of a call's fate and of an answer.

Version 0.1.0 stored neither `decidedBy` nor `isUnanswered`. Its own sentences say most of it, and
what they do not say stays unknown.
"""

import re
from typing import Literal

from agent_ls.protocol import phrases
from agent_ls.protocol.questions import REFUSING_OPTIONS, Question
from agent_ls.rules.access import BUILT_IN_RULE, USER, Decider
from agent_ls.store.report.chat import Asked, Call

Reply = Literal["yes", "no", "unanswered"]

_CUT_SHORT = (phrases.RESULT_WITHHELD, phrases.RESULT_UNREVIEWED, phrases.STOPPED_MIDWAY)
# These are as version 0.1.0 wrote them, and only its logs are searched for them.
_DENIED_BY_USER = "This call needs approval. The user denied it"
_NOBODY_ANSWERED = "This call needs approval. Nobody gave it"
_BY_RULE = re.compile(r"The rule (.+) denies this\.|This agent may use only (.+)\.")
_ASKED_BY_RULE = re.compile(r"The rule (.+) asks first\.")
_BUILT_IN_REASONS = ("This file is protected", "Deny rules apply", "This is a private address")


def has_started(call: Call) -> bool:
    """Returns whether the tool ran, or may have before the log ends."""
    result = call.result
    if call.called.title == call.called.name:  # Its tool or its arguments were bad.
        return False
    if result and result.status == "denied":
        return call.passes_on or result.output.startswith(phrases.RESULT_WITHHELD)
    if result and (result.status != "cancelled" or result.output.startswith(_CUT_SHORT)):
        return True
    if result and result.output == phrases.NOT_RUN:
        return False
    return not call.blockers and all(reply_to(asked) == "yes" for asked in call.questions)


def is_unanswered_guess(call: Call) -> bool:
    """Returns whether nobody said if the model meant the MCP tool whose name it misspelled."""
    if not call.questions or reply_to(last := call.questions[-1]) != "unanswered":
        return False
    return last.question.kind == "tool" and phrases.NO_SUCH_TOOL in last.question.message


def has_unanswered_connection(call: Call) -> bool:
    """Returns whether nobody said if the call's command may connect to some host."""
    words = phrases.CONNECT_TO.format("")
    return any(words in q.question.title and reply_to(q) == "unanswered" for q in call.questions)


def reply_to(asked: Asked) -> Reply | None:
    """Returns what the user said, or None if the log does not tell a no from no answer."""
    answer = asked.answer
    if not answer or answer.is_unanswered or answer.is_withdrawn:
        return "unanswered"
    if answer.option_id == "deny" and asked.is_deny_unclear and not answer.note:
        result = asked.call and asked.call.result
        if result and result.decided_by:
            return "no"
        if result and result.output.startswith((_DENIED_BY_USER, _NOBODY_ANSWERED)):
            return "no" if result.output.startswith(_DENIED_BY_USER) else "unanswered"
        return None
    chosen = (option for option in asked.question.options if option.id == answer.option_id)
    is_refusal = answer.option_id in REFUSING_OPTIONS or any(o.decision == "deny" for o in chosen)
    return "no" if is_refusal else "yes"


def denier_of(call: Call) -> Decider | None:
    """Returns who denied a call that no hook has blocked, or None if the log does not say."""
    assert call.result
    output = call.result.output
    if by := call.result.decided_by:
        return Decider(by.kind, by.name)
    if rule := _BY_RULE.fullmatch(output):
        return Decider("rule", rule[1] or rule[2])
    if output == "Plan mode is read-only.":
        return Decider("mode", "plan")
    if output.startswith((_DENIED_BY_USER, 'The user chose "')):
        return USER
    if output.startswith(_NOBODY_ANSWERED) and call.questions:
        return _asker_of(call.questions[-1].question, call.questions[-1].mode)
    return None


def _asker_of(question: Question, mode: str | None) -> Decider | None:
    if question.kind == "hook":
        return Decider.of("hook", (h.name for h in question.hooks or () if h.decision == "ask"))
    reason = question.message.rpartition("\n")[2]
    if rule := _ASKED_BY_RULE.fullmatch(reason):
        return Decider("rule", rule[1])
    if reason.startswith(_BUILT_IN_REASONS):
        return BUILT_IN_RULE
    offers_a_rule = any(option.id == "allowSession" for option in question.options)
    is_by_mode = offers_a_rule or reason in ("", "This is outside the project.")
    return Decider("mode", mode) if is_by_mode else None
