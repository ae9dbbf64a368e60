"""Takes a call past the hooks, the rules and the user, to the one version of it that may run."""

import asyncio
import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Protocol

from agent_ls.agent.tool_call import parts, questions, secret_arguments, secret_use
from agent_ls.agent.tool_call.questions import Candidate, Offer
from agent_ls.agent.tool_call.refusal import Refused, refuse_if_blocked
from agent_ls.channel import is_yes
from agent_ls.hooks.engine import HookEngine
from agent_ls.hooks.events import (
    BeforeTool,
    PermissionDenied,
    PermissionRequest,
    QuestionShown,
    ToolUse,
)
from agent_ls.hooks.rewrites import CallVersion, judge_call, judge_choice
from agent_ls.hooks.verdict import HookResult, Verdict, decider
from agent_ls.hooks.wording import Wording
from agent_ls.masking.masks import Masked
from agent_ls.models.messages import ToolCall
from agent_ls.protocol import phrases
from agent_ls.protocol.base import Mode
from agent_ls.protocol.questions import WIDER_OPTIONS, Question
from agent_ls.rules.access import (
    BUILT_IN_RULE,
    USER,
    Access,
    Calls,
    Decider,
    Decision,
    Edits,
    Reads,
    Request,
    Ruling,
    Runs,
)
from agent_ls.rules.policy import Policy
from agent_ls.rules.rule import Rule
from agent_ls.rules.suggestions.suggest import Suggestions, runs_in_sandbox, suggest_for_all
from agent_ls.tools.base import CallContext, Output, Prepared, Tool, ToolError
from agent_ls.util.jsonc import Json
from agent_ls.util.text import one_line

_MODE_THAT_ALLOWS: dict[str, Mode] = {"edits": "edit", "commands": "sandbox"}


class PermissionSource(Protocol):
    """A session's rules, and how the user's answers change them."""

    def policy(self) -> Policy: ...

    def can_grant(self) -> bool:
        """Returns whether the user may be offered to add a rule."""
        ...

    def can_save(self) -> bool:
        """Returns whether the user may be offered to save a rule for good."""
        ...

    async def grant(self, rules: Sequence[Rule], *, for_good: bool) -> None:
        """Adds allow rules for the session, or with `for_good` to the settings."""
        ...

    def allows_mode(self, mode: Mode) -> bool:
        """Returns whether the user may be offered to change to this mode."""
        ...

    def switch_mode(self, asked_in: Mode, mode: Mode) -> None:
        """Changes the session's mode, if it is still `asked_in`."""
        ...

    async def accept_edit(self, path: Path) -> None:
        """Records that the file was changed exactly as the user approved."""
        ...


@dataclass
class Approval:
    """Decides whether one tool call may run, and with which arguments. It lasts for that call."""

    tool: Tool[Any]
    hooks: HookEngine
    call: CallContext
    permissions: PermissionSource
    # The user made this call, by attaching a file. The mode then has nothing to ask.
    is_from_user: bool
    # The name that the model gave, if the tool is only the nearest to it.
    misspelling: str | None = None
    # Set if this is no call of the model's, but a connection of that kind of command.
    connection_of: Literal["foreground", "background"] | None = None
    # The secrets whose placeholders the model's arguments had.
    secrets: Sequence[Masked] = ()
    # The other calls of the same reply, without those that have succeeded.
    other_calls: Sequence[ToolCall] = ()
    # What the hooks want the model to know, whether or not the call runs.
    added_text: str = ""
    # Who has let the call run, once `authorize` has returned.
    allowed_by: Decider | None = None
    _rechecked_in: Mode | None = None

    def use(self, raw: Json) -> ToolUse:
        """Validates arguments, and returns the call as hooks and rules see it. Raises ToolError."""
        args = self.tool.validate(raw)
        return ToolUse(
            self.call.call_id, self.tool.name, self.tool.as_json(args), self.tool.access(args)
        )

    async def authorize(self, use: ToolUse, rewritten_by: Sequence[HookResult] = ()) -> Candidate:
        """Returns the version of the call that may run, asking the user if needed.

        `rewritten_by` has the PermissionRequest hook that wrote these arguments, if one did. Raises
        Refused.
        """
        versions = await judge_call(self.hooks, BeforeTool(use, self.use))
        versions = [replace(v, authors=[*rewritten_by, *v.authors]) for v in versions]
        for version in versions:
            for author in version.authors:
                self.hooks.show_rewrite(
                    author, f"{phrases.REWROTE_CALL}: {self._title(version.use)}"
                )
        self.added_text += self.hooks.take_context(versions[0].verdict)
        candidates = await self._not_denied(versions)
        await self._ask_about_failed_guards(candidates)
        if len(versions) > 1:
            question = await asyncio.to_thread(questions.choice, candidates)
            authors = decider([author for each in versions for author in each.authors])
            chosen = candidates[await self._ask(question, use, authors) - 1]
            return await self._unless_vetoed(chosen)
        (candidate,) = candidates
        if not self._must_ask(candidate, candidate.version.verdict.decision):
            return self._allowed_unasked(candidate, candidate.version.verdict)
        return await self._request_permission(candidate, rewritten_by)

    async def confirm_and_place(self, chosen: Candidate) -> None:
        """Settles where a command runs. Raises Refused if the call may no longer run at all.

        A ruling can be slow, so it is repeated only after a question or a change of mode.
        """
        if self.call.user_said_yes:  # The settings may have changed while the question was open.
            await self.hooks.review_and_load()
        policy = self.call.policy
        self.call.placement = self.call.placement or chosen.ruling.placement
        is_after_yes = self.call.user_said_yes and not self._rechecked_in
        if policy.mode == (self._rechecked_in or chosen.mode) and not is_after_yes:
            return
        self._rechecked_in = policy.mode
        ruling = await _unless_denied(policy, chosen.version.use)
        if chosen.edits:
            await parts.unless_denied(policy, chosen.edits)
        # A command that was allowed because it is confined must stay so in any later mode.
        if self.call.placement != "inside":
            self.call.placement = ruling.placement

    async def _not_denied(self, versions: list[CallVersion]) -> list[Candidate]:
        """Returns the versions that no hook or rule denies. Raises Refused if there is none."""
        candidates, refusals = [], []
        for version in versions:
            try:
                candidates.append(await self._candidate(version))
            except Refused as refusal:
                if refusal.ends_turn:
                    raise
                refusals.append(refusal)
        if not candidates:
            raise Refused(
                Wording.joined(dict.fromkeys(refusal.wording for refusal in refusals)),
                by=refusals[0].by,
                is_repeat=all(refusal.is_repeat for refusal in refusals),
                denial=next((refusal.denial for refusal in refusals if refusal.denial), None),
            )
        return candidates

    async def _candidate(self, version: CallVersion) -> Candidate:
        """Checks one version against its verdict and the rules, and prepares it. Raises Refused."""
        refuse_if_blocked(self.hooks, version.verdict)
        access, policy = version.use.access, self.call.policy
        ruling = await _unless_denied(policy, version.use)
        if self._is_a_guess(access):
            guess = f'The model called "{one_line(self.misspelling or "")}{phrases.NO_SUCH_TOOL}'
            reason = f"{guess} This is the nearest. {ruling.reason}".strip()
            ruling = _always_asking(ruling, reason)
        has_secrets = bool(self.secrets)
        try:
            prepared = await self.tool.prepare(self.tool.validate(version.use.args), self.call)
        except ToolError as error:
            prepared, has_secrets = _failing_call(error), False
            if isinstance(access, Edits):
                # It will change nothing, but its error may quote the file.
                ruling = await asyncio.to_thread(self.call.policy.decide, Reads(access.path))
                _refuse_if_denied(ruling, version.use)
        candidate = Candidate(version, self._title(version.use), ruling, policy.mode, prepared)
        has_parts = prepared.edits or prepared.reads
        candidate = await self._with_its_parts_judged(candidate) if has_parts else candidate
        return await self._with_its_secrets_judged(candidate) if has_secrets else candidate

    async def _with_its_secrets_judged(self, candidate: Candidate) -> Candidate:
        """Makes the call ask, whatever the mode and the rules say, if it moves a secret."""
        access, ruling = candidate.version.use.access, candidate.ruling
        secrets, prepared = self.secrets, candidate.prepared
        await asyncio.to_thread(
            secret_use.refuse_early_removal, secrets, prepared, self.other_calls
        )
        if moves := await asyncio.to_thread(secret_use.reason_to_ask, secrets, access, prepared):
            ruling = _always_asking(ruling, f"{moves}\n{ruling.reason}".strip())
        return replace(candidate, ruling=ruling, moves_secret=bool(moves))

    async def _with_its_parts_judged(self, candidate: Candidate) -> Candidate:
        """Merges in what the rules and hooks say of each part, for one question. Raises Refused."""
        version, ruling, prepared = candidate.version, candidate.ruling, candidate.prepared
        each = await asyncio.to_thread(parts.parts_of, self.call.call_id, prepared)
        judged = await parts.judge(self.hooks, self.call.policy, each, ruling)
        self.added_text += judged.context
        # The mode's question about an edit is settled file by file.
        if ruling.decision is not Decision.ASK or (ruling.is_by_mode and prepared.edits):
            ruling = replace(judged.ruling, changes_nothing=ruling.changes_nothing)
        elif judged.ruling.decision is Decision.ASK:
            own = "" if ruling.reason in judged.ruling.reason else f"{ruling.reason}\n"
            ruling = replace(ruling, reason=own + judged.ruling.reason, is_by_mode=False)
        version = replace(
            version, verdict=parts.merged([*judged.results, *version.verdict.results])
        )
        return replace(candidate, version=version, ruling=ruling, parts=each)

    async def _ask_about_failed_guards(self, candidates: list[Candidate]) -> None:
        results = [result for c in candidates for result in c.version.verdict.results]
        if any(result.outcome.failure for result in results):
            subject = await asyncio.to_thread(questions.subject_of, candidates[0])
            answer = await self.hooks.ask_about_failures(results, subject)
            if answer.by and answer.refusal:
                raise Refused(answer.refusal, by=answer.by)
            self.allowed_by = answer.by or self.allowed_by

    def _allowed_unasked(self, candidate: Candidate, verdict: Verdict) -> Candidate:
        """Notes who spared the call a question, unless the user has had to excuse a guard."""
        if candidate.ruling.decision is not Decision.ASK:
            by = candidate.ruling.by
        else:
            by = USER if self.is_from_user else decider(verdict.allowers)
        self.allowed_by = self.allowed_by or by
        return candidate

    def _must_ask(self, candidate: Candidate, hook_decision: Decision) -> bool:
        """Returns whether to ask the user. A hook's allow skips only the mode's own question."""
        ruling = candidate.ruling
        is_preapproved = ruling.is_by_mode and (
            hook_decision is Decision.ALLOW or self.is_from_user
        )
        return hook_decision is Decision.ASK or (
            ruling.decision is Decision.ASK and not is_preapproved
        )

    async def _request_permission(
        self, candidate: Candidate, rewritten_by: Sequence[HookResult]
    ) -> Candidate:
        """Lets the PermissionRequest hooks answer, and asks the user if that is still needed.

        A hook can say yes only to the mode's own question, and not to a rule's or another hook's.
        """
        event = PermissionRequest(candidate.version.use, self.use)
        # The hook that wrote these very arguments has already judged them.
        settled = {result.hook.id: result for result in rewritten_by if result.event_after == event}
        matching = (await self.hooks.review_and_load()).matching(event)
        others = [hook for hook in matching if hook.id not in settled]
        verdict = await self.hooks.run(others, event)
        self.hooks.show_message(verdict)
        refuse_if_blocked(self.hooks, verdict)
        writers = verdict.where(lambda outcome: outcome.rewrite)
        if writers and not rewritten_by:
            assert isinstance(writers[-1].event_after, PermissionRequest)
            return await self.authorize(writers[-1].event_after.use, rewritten_by=writers[-1:])
        results = candidate.version.verdict.results
        if not writers and not verdict.where(lambda outcome: outcome.failure):
            results = (*results, *settled.values(), *verdict.results)
        merged = Verdict(results)
        if self._must_ask(candidate, merged.decision):
            return await self._ask_approval(candidate, merged.askers)
        return self._allowed_unasked(candidate, merged)

    async def _ask_approval(self, candidate: Candidate, askers: list[HookResult]) -> Candidate:
        """Asks the user about the call, and grants any rule that the chosen option adds.

        `askers` are the hooks that want the question, if any do.
        """
        use, offers = candidate.version.use, dict(self._offers(candidate.version))
        wider = Suggestions()
        ruling, policy = candidate.ruling, self.call.policy
        # No rule would spare the user a hook's question, another rule's, or that about a secret.
        always_asks = candidate.moves_secret or self._is_a_guess(use.access)
        if not (candidate.version.verdict.askers or always_asks):
            if (ruling.is_by_mode or ruling.is_grantable) and self.permissions.can_grant():
                uses = [edit.use for edit in candidate.edits] or [use]
                calls = [(each.access, Request(each.name, each.args)) for each in uses]
                wider = await asyncio.to_thread(suggest_for_all, calls, policy)
            if not self.permissions.allows_mode("edit"):
                wider = replace(wider, is_allowed_in_edit_mode=False)
            if self.call.channel.is_attended and self.permissions.allows_mode("sandbox"):
                is_confinable = await asyncio.to_thread(runs_in_sandbox, use.access, policy)
                wider = replace(wider, is_allowed_in_sandbox=is_confinable)
        question = await asyncio.to_thread(
            questions.approval, candidate, wider, self.permissions.can_save(), offers
        )
        asked_by = decider(askers) if askers else ruling.by
        try:
            chosen = question.options[await self._ask(question, use, asked_by)].id
        except Refused:
            self.added_text += secret_use.ADVICE if candidate.moves_secret else ""
            raise
        if chosen in offers:
            return await self._apply_offer(offers[chosen], candidate)
        option = WIDER_OPTIONS.get(chosen)
        if option and option.covers in _MODE_THAT_ALLOWS:
            self.permissions.switch_mode(policy.mode, _MODE_THAT_ALLOWS[option.covers])
        elif option:
            rules = wider.similar if option.covers == "similar" else wider.exact
            await self.permissions.grant(rules, for_good=option.outlasts_chat)
        return candidate

    def _offers(self, version: CallVersion) -> Iterator[tuple[str, Offer]]:
        """Yields the choices that hooks add to the question, each with its option's id."""
        for option_id, (asking_hook, choice) in version.verdict.choices.items():
            try:
                is_rewrite = choice.allows and choice.input is not None
                use = (
                    self.use(asking_hook.hook.dialect.tool_args(version.use, choice.input or {}))
                    if is_rewrite
                    else None
                )
            except ToolError as error:
                name = asking_hook.hook.display_name
                warning = f'The choice "{choice.label}" of {name} is left out. {error}'
                self.call.channel.notice("warning", warning)
                continue
            shown = ""
            if use:
                shown = use.access.command if isinstance(use.access, Runs) else self._title(use)
            yield option_id, Offer(asking_hook, choice, None if use == version.use else use, shown)

    async def _apply_offer(self, offer: Offer, candidate: Candidate) -> Candidate:
        """Carries out the hook's choice that the user picked. A rewritten call is judged again."""
        if not offer.choice.allows:
            raise Refused(
                f'The user chose "{offer.choice.label}", so the call did not run.', by=USER
            )
        if offer.use is None:
            return candidate
        self.hooks.show_rewrite(
            offer.asking_hook, f"{phrases.REWROTE_CALL}, as you chose: {self._title(offer.use)}"
        )
        chosen = await self._candidate(
            await judge_choice(self.hooks, candidate.version, offer.asking_hook, offer.use)
        )
        await self._ask_about_failed_guards([await self._unless_vetoed(chosen)])
        # The user has seen a command in full, but of any other call only its title.
        user_decision = Decision.ALLOW if isinstance(offer.use.access, Runs) else Decision.NONE
        if self._must_ask(chosen, max(user_decision, chosen.version.verdict.decision)):
            return await self._ask_approval(chosen, chosen.version.verdict.askers)
        return chosen

    async def _unless_vetoed(self, chosen: Candidate) -> Candidate:
        """Returns the candidate, unless a PermissionRequest hook blocks it.

        The user picked it from a list, so those hooks have not seen it yet.
        """
        refuse_if_blocked(
            self.hooks, await self.hooks.fire(PermissionRequest(chosen.version.use, self.use))
        )
        return chosen

    async def _ask(self, question: Question, use: ToolUse, asked_by: Decider) -> int:
        """Returns the index of the option that the user chose.

        Raises Refused unless it is a yes. With no answer, whoever asked has stopped the call.
        """
        if self.connection_of == "background":
            question = question.model_copy(update={"call_id": None})
        if self.call.channel.is_attended:
            await self.hooks.notify(QuestionShown(use, question))
        answer = await self.call.channel.ask(question)
        if not is_yes(answer):
            reason = questions.refusal(question, answer, is_of_a_call=not self.connection_of)
            denial = PermissionDenied(use, reason.for_user, bool(answer))
            raise Refused(reason, by=USER if answer else asked_by, denial=denial)
        self.call.user_said_yes, self.allowed_by = True, USER
        return [option.id for option in question.options].index(answer.option_id)

    def _is_a_guess(self, access: Access) -> bool:
        """Returns whether this is an MCP tool that was reached by correcting its spelling.

        Such a call always asks, because two letters can separate a read from a deletion.
        """
        return self.misspelling is not None and isinstance(access, Calls)

    def _title(self, use: ToolUse) -> str:
        """Returns the call's title. It has no secret, since it also goes into notifications."""
        if self.secrets:
            with contextlib.suppress(ToolError):
                args = secret_arguments.with_placeholders(use.args, self.secrets)
                return self.tool.title(self.tool.validate(args))
        return self.tool.title(self.tool.validate(use.args))


async def _unless_denied(policy: Policy, use: ToolUse) -> Ruling:
    """Returns the ruling on the call. Raises Refused if that is a deny."""
    ruling = await asyncio.to_thread(policy.decide, use.access, Request(use.name, use.args))
    _refuse_if_denied(ruling, use)
    return ruling


def _refuse_if_denied(ruling: Ruling, use: ToolUse) -> None:
    if ruling.decision is Decision.DENY:
        raise Refused(ruling.reason, by=ruling.by, denial=PermissionDenied(use, ruling.reason))


def _always_asking(ruling: Ruling, reason: str) -> Ruling:
    """Returns the ruling as a question that no mode, rule or hook can answer."""
    return replace(ruling, decision=Decision.ASK, reason=reason, is_by_mode=False, by=BUILT_IN_RULE)


def _failing_call(error: ToolError) -> Prepared:
    """Returns a call that raises the error when it runs."""

    async def fail() -> Output:
        raise error

    return Prepared(fail)
