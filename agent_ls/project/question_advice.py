"""Finds the allow rule that would end a stored question, or else says what asks."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from agent_ls.agent.tool_call.names import bare_name
from agent_ls.masking.placeholders import OPENING
from agent_ls.project.hooks.stored_use import as_rules_see_it, use_in
from agent_ls.protocol import phrases
from agent_ls.protocol.base import Mode
from agent_ls.protocol.questions import Question
from agent_ls.rules.access import (
    BUILT_IN_RULE,
    Access,
    Decider,
    Decision,
    Fetches,
    Request,
    Runs,
)
from agent_ls.rules.confinement import OUTSIDE
from agent_ls.rules.policy import Policy
from agent_ls.rules.suggestions.suggest import suggest
from agent_ls.session.policy import bounds_of, policy_of
from agent_ls.settings.keys import ProviderKeys
from agent_ls.settings.load import load_settings
from agent_ls.settings.merged import Settings
from agent_ls.settings.paths import Paths
from agent_ls.settings.watch import Watch
from agent_ls.store.calls import StoredCall
from agent_ls.store.report.chat import Asked, Call
from agent_ls.store.report.rows import Advice
from agent_ls.tools.base import ToolError
from agent_ls.trust import record
from agent_ls.util.json_strings import strings_in
from agent_ls.workspace.workspace import Workspace

_CONNECTION = re.compile(phrases.CONNECT_TO.format(r"\[?(.+?)\]?(?::\d+)?\?"))
_FAILED_GUARD = re.compile(phrases.GUARD_FAILED.format("(.+?)"))
_NOTES = {
    "trust": "The project's settings needed a review.",
    "hookFailure": "Settings that may hold guards could not be read.",
    "hook": "Hooks rewrote the call in different ways.",
    "plan": "Plan mode asks when a plan is ready.",
    "model": "No model was chosen.",
    "changes": "A rule or guard objects to the changes. See commandChanges.allow.",
    "agent": "The model asks this.",
    "tool": "agent-ls asks this itself, outside any call.",
}


class QuestionAdvisor:
    """Judges stored questions by each folder's settings as they are now. It lasts for one report.

    Its methods block, and write nothing.
    """

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ
        self._folders: dict[str, tuple[Settings, Policy]] = {}

    def advise(self, asked: Asked, folder: str) -> Advice:
        """Returns only rules with which the policy lets the question's call run unasked."""
        question, call = asked.question, asked.call
        if advice := _of_a_hook(question):
            return advice
        is_of_a_connection = _CONNECTION.fullmatch(question.title)
        if question.kind != "tool" or not (call or is_of_a_connection):
            return Advice(note=_NOTES[question.kind])
        if call and not is_of_a_connection and (advice := _beyond_rules(question, call)):
            return advice
        if not Path(folder).is_dir():
            return Advice(note="Its folder is gone, so no rule can be checked.")
        try:
            access, request = _subject(question, call, Path(folder))
        except ToolError:
            return Advice(note="The log does not have the call that it was about.")
        return self._by_policy(access, request, asked.mode, folder)

    def _by_policy(
        self, access: Access, request: Request | None, mode: Mode | None, folder: str
    ) -> Advice:
        if folder not in self._folders:
            self._folders[folder] = _load(Paths.of(Path(folder), self._environ))
        settings, policy = self._folders[folder]
        policy = replace(policy, mode=mode or policy.mode)
        # In that mode the policy would look the host up, and a report must not use the network.
        if isinstance(access, Fetches) and policy.mode == "auto":
            policy = replace(policy, mode="ask")
        ruling = policy.decide(access, request)
        if ruling.decision is Decision.ALLOW:
            return Advice(note="The settings allow this now.")
        if ruling.decision is Decision.DENY:
            return Advice(note=f"This is denied now. {ruling.reason}")
        if not (ruling.is_by_mode or ruling.is_grantable):
            return Advice(asked_by=ruling.by, note=ruling.reason)
        found = suggest(access, policy, request)
        exact, similar = ([rule.text for rule in rules] for rules in (found.exact, found.similar))
        if not (exact or similar):
            why = f"The mode {policy.mode} asks." if ruling.by.kind == "mode" else ruling.reason
            return Advice(asked_by=ruling.by, note=f"{why} No narrow rule covers this call.")
        note = "Only the administrator's rules count." if settings.has_only_managed_rules else None
        return Advice(exact or similar, similar if exact else [], ruling.by, note)


def _of_a_hook(question: Question) -> Advice | None:
    """Returns the advice if it is a hook that asks, which no rule can answer."""
    if question.kind == "hookFailure" and (guard := _FAILED_GUARD.match(question.title)):
        note = f"The guard {guard[1]} failed. Repair it, or set its onFailure."
        return Advice(asked_by=Decider("hook", guard[1]), note=note)
    askers = [hook.shown_name for hook in question.hooks or () if hook.decision == "ask"]
    if question.kind == "hook" and askers:
        by = Decider.of("hook", askers)
        return Advice(asked_by=by, note=f"The hook {by.name} asks, and no rule overrides a hook.")
    return None


def _beyond_rules(question: Question, call: Call) -> Advice | None:
    """Returns the advice if the call asks for a reason that the policy does not know."""
    called = call.called
    texts = strings_in([called.args, question.command])
    if any(not found["escapes"] for text in texts for found in OPENING.finditer(text)):
        return Advice(asked_by=BUILT_IN_RULE, note="The call has a masked secret in it.")
    if (
        called.name.startswith("mcp_")
        and bare_name(called.original_name or called.name) != called.name
    ):
        return Advice(asked_by=BUILT_IN_RULE, note="The model misspelled the tool's name.")
    if called.name == "rename_symbol":
        return Advice(note="Each file of a rename is judged as an edit of its own.")
    return None


def _subject(question: Question, call: Call | None, root: Path) -> tuple[Access, Request | None]:
    """Returns what the rules judged. Raises ToolError if the log does not have it."""
    if connection := _CONNECTION.fullmatch(question.title):
        return Fetches(connection[1], is_by_command=True), None
    assert call
    called, args = call.called, call.called.args
    if call.is_rewritten:
        if called.name != "run_shell_command" or not question.command:
            raise ToolError("Only the arguments from before the rewrite are stored.")
        args = args | {"command": question.command}
    use = use_in(StoredCall(called.call_id, called.name, args, called.title, call.time), root)
    access, request = as_rules_see_it(use)
    # Its arguments do not say so if it left only because it could not be confined.
    if isinstance(access, Runs) and OUTSIDE in question.message:
        access = replace(access, leaves_sandbox=True)
    return access, request


def _settings(paths: Paths) -> Settings:
    """Returns the settings under the stored trust. A `Project` is not used, since it may write."""
    loaded = load_settings(paths)
    stored = record.read_for(loaded, paths, Watch())
    usable, is_trusted = record.usable_part(loaded, stored.review)
    return usable.settings(is_trusted=bool(is_trusted), applied=stored.applied_sandboxes)


def _load(paths: Paths) -> tuple[Settings, Policy]:
    """Returns a folder's settings, and the policy with which a new chat there would start."""
    settings, keys = _settings(paths), ProviderKeys(paths.environ)
    workspace = Workspace(paths.root)
    # Each chat has its own temporary folder, which no later call can need.
    bounds = bounds_of(
        settings, workspace, paths, temporary=paths.root, readable=(), find_problem=lambda: None
    )
    return settings, replace(
        policy_of(settings, workspace),
        private=paths.home / "mcp",
        environment=lambda: keys.env_for_children(settings) | dict(settings.env),
        sandbox=bounds,
    )
