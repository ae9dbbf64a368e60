"""Offers rules and a guard for one of a chat's tool calls, and writes the one that is chosen."""

import asyncio
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from agent_ls.hooks.events import ToolUse
from agent_ls.masking.placeholders import OPENING
from agent_ls.project.hooks.adding import add
from agent_ls.project.hooks.past_calls import PastCall, calls_in
from agent_ls.project.hooks.stored_use import as_rules_see_it, use_in
from agent_ls.project.project import Project
from agent_ls.protocol import phrases
from agent_ls.protocol.new_hooks import (
    CallOffer,
    ListOffersParams,
    ListOffersResult,
    OwnScope,
    ScopeOffer,
    TakeOfferParams,
    TakeOfferResult,
)
from agent_ls.rules.access import Decision, OwnState, Ruling
from agent_ls.rules.policy import Policy
from agent_ls.rules.rule import parse_rule
from agent_ls.rules.suggestions.for_call import Fit, allowances_for, decides, restrictions_for
from agent_ls.session.policy import policy_of
from agent_ls.settings.merged import Settings
from agent_ls.store.replay import SessionError
from agent_ls.tools.base import ToolError
from agent_ls.util.paths import show
from agent_ls.workbench.writing.additions import Added, settings_file
from agent_ls.workbench.writing.call_guard import CallGuard, guard_for

_RuleKind = Literal["deny", "ask", "allow"]
_VERBS: dict[_RuleKind, str] = {"deny": "Deny", "ask": "Ask before", "allow": "Allow"}
_SCOPES: dict[OwnScope, str] = {
    "project": "This project, shared",
    "local": "This project, only for me",
    "user": "All my projects",
}
_UNTRUSTED = "Not in force until you trust this project."


@dataclass(frozen=True)
class _CallOffers:
    """What can be made for one call, under the settings as they are now. Its methods block.

    Every text comes from the call as it is stored, and is checked against the call as it was made.
    """

    project: Project
    settings: Settings
    call: PastCall
    # With placeholders.
    masked: ToolUse

    def listed(self) -> dict[str, tuple[CallOffer, Fit | CallGuard]]:
        """Returns each offer by its id, with what it would write. Those that allow come last."""
        guard = guard_for(self.masked, self._policy, self._public_start)
        offer = CallOffer(
            id="guard", kind="guard", label="Write a guard script", covers=f"blocks {guard.covers}"
        )
        restrictions = self._matching(restrictions_for(self.masked.access, self._policy), "deny")
        allowances = self._matching(allowances_for(self.masked.access, self._policy), "allow")
        every = [
            *self._rules("deny", restrictions),
            *self._rules("ask", restrictions),
            (offer, guard),
            *self._rules("allow", allowances),
        ]
        return {offer.id: (offer, made) for offer, made in every}

    def why_no_allow_rule(self) -> str:
        ruling = self._ruling(self._policy)
        if type(self.call.use.access) is OwnState:
            return "No rule is about this tool, but a guard can block it."
        if ruling.decision is Decision.ALLOW:
            return "This call needs no allow rule."
        return f"No allow rule fits this call. {ruling.reason}".strip()

    @property
    def _policy(self) -> Policy:
        """The policy with no rules, in the mode in which an allow rule matters most."""
        settings = self.settings
        return replace(
            policy_of(settings, self.project.workspace),
            mode="ask",
            allow=(),
            ask=(),
            deny=(),
            environment=lambda: self.project.keys.env_for_children(settings) | dict(settings.env),
        )

    def _matching(self, fits: list[Fit], kind: _RuleKind) -> list[Fit]:
        return [
            fit
            for fit in fits
            if all(self._public_start(rule) == rule for rule in fit.rules)
            and decides(fit, Decision[kind.upper()], self.call.use.access, self._policy)
        ]

    def _rules(self, kind: _RuleKind, fits: list[Fit]) -> Iterator[tuple[CallOffer, Fit]]:
        for fit in fits:
            # With the rules in its id, an offer that has changed meanwhile cannot be taken.
            label = f"{_VERBS[kind]} {', '.join(fit.rules)}"
            warning = " ".join(self._objections(kind, fit)) or None
            yield (
                CallOffer(id=label, kind=kind, label=label, covers=fit.covers, warning=warning),
                fit,
            )

    def _objections(self, kind: _RuleKind, fit: Fit) -> Iterator[str]:
        """Yields a sentence for each thing that would keep these rules from deciding the call."""
        settings, events = self.settings, self.call.stored.hook_events
        if kind != "deny":
            allow = list(map(parse_rule, fit.rules)) if kind == "allow" else []
            ruling = self._ruling(
                replace(self._policy, allow=allow, ask=settings.ask, deny=settings.deny)
            )
            if ruling.decision > Decision[kind.upper()]:
                yield f"Another rule still wins. {ruling.reason}"
            stricter = ("deny", "ask") if kind == "allow" else ("deny",)
            hooks = (
                e.get("displayName") or e.get("hook")
                for e in events
                if e.get("outcome") in stricter
            )
            if hook := next(hooks, None):
                yield f"The hook {hook} objected to this call, and no rule overrides a hook."
        if kind == "allow" and settings.has_only_managed_rules:
            yield "Your administrator's settings let only their own allow rules count."
        if any(str(event.get("summary")).startswith(phrases.REWROTE_CALL) for event in events):
            yield "A hook rewrote this call. This fits the original, and rules judge the rewrite."

    def _ruling(self, policy: Policy) -> Ruling:
        return policy.decide(*as_rules_see_it(self.call.use))

    def _public_start(self, text: str) -> str:
        """Returns the text up to its first placeholder, or the label of a provider's key."""
        labels = (re.escape(f"[{key.kind}]") for key in self.project.keys.secrets)
        found = re.search("|".join([OPENING.pattern, *labels]), text)
        return text[: found.start()] if found else text


async def list_offers(project: Project, params: ListOffersParams) -> ListOffersResult:
    """Raises SessionError."""
    for_call, paths = await _offers_for(project, params), project.paths
    offers = [offer for offer, _ in (await asyncio.to_thread(for_call.listed)).values()]
    can_allow = any(offer.kind == "allow" for offer in offers)
    return ListOffersResult(
        title=for_call.call.stored.title,
        note=None if can_allow else await asyncio.to_thread(for_call.why_no_allow_rule),
        offers=offers,
        scopes=[
            ScopeOffer(
                scope=scope, label=label, description=show(paths.root, settings_file(paths, scope))
            )
            for scope, label in _SCOPES.items()
        ],
    )


async def take_offer(project: Project, params: TakeOfferParams) -> TakeOfferResult:
    """Raises SessionError."""
    listed = await asyncio.to_thread((await _offers_for(project, params)).listed)
    if params.offer_id not in listed:
        raise SessionError("That no longer fits this call. Choose again.")
    (offer, made), scope = listed[params.offer_id], params.scope
    if isinstance(made, Fit):
        added = await add(project, scope, lambda to: to.add_rules(offer.kind, made.rules))
        what, hook_id, caveat = f"the {offer.kind} rule {', '.join(made.rules)}", None, None
        if offer.kind == "allow" and scope != "user":
            _, is_trusted = await project.load_with_trust(params.session_id)
            caveat = None if is_trusted else _UNTRUSTED
    else:
        added = await add(project, scope, lambda to: to.add_guard(made))
        what = f"the guard {added.path.stem}"
        hook_id, caveat = await _state_of_guard(project, params, added)
    file = show(project.paths.root, settings_file(project.paths, scope))
    done = f"Added {what} to {file}." if added.edits else f"{file} already has {what}."
    warnings = list(filter(None, (offer.warning, caveat)))
    return TakeOfferResult(
        uri=added.path.as_uri(),
        line=added.line,
        # A notification is clipped to its start.
        message=" ".join([*warnings, done]),
        is_warning=bool(warnings),
        hook_id=hook_id,
    )


async def _offers_for(project: Project, params: ListOffersParams) -> _CallOffers:
    calls = await calls_in(project, params.session_id)
    call = next((each for each in calls if each.stored.id == params.call_id), None)
    if not call:
        raise SessionError(
            "This call had an unknown tool or bad arguments, so no rule or guard would see it."
        )
    try:
        masked = use_in(call.stored, project.paths.root)
    except ToolError:
        raise SessionError(
            "What this call is about is a secret, which must not be written to a rule or a guard."
        ) from None
    loaded, is_trusted = await project.load_with_trust(params.session_id)
    return _CallOffers(project, loaded.settings(is_trusted=is_trusted is not False), call, masked)


async def _state_of_guard(
    project: Project, params: TakeOfferParams, added: Added
) -> tuple[str | None, str | None]:
    """Returns the id of the hook that runs the script, and why it does not run, if it does not."""
    loaded, is_trusted = await project.load_with_trust(params.session_id)
    file = settings_file(project.paths, params.scope)
    hooks = (hook for layer in loaded.layers for hook in layer.hooks if hook.source == file)
    hook_id = next((hook.id for hook in hooks if added.path.name in str(hook.action)), None)
    if params.scope != "user" and not is_trusted:
        return hook_id, _UNTRUSTED
    is_on = any(hook.id == hook_id for hook in loaded.settings(is_trusted=True).hooks)
    return hook_id, None if is_on else "The guard is off: turn it on in the Hooks view."
