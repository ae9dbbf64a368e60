"""Takes a call past the hooks, the rules and the user, to the one version of it that may run."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from agent_ls.agent.tool_call import questions
from agent_ls.agent.tool_call.questions import Candidate, Offer
from agent_ls.channel import is_yes
from agent_ls.hooks.engine import HookEngine
from agent_ls.hooks.events import BeforeTool, PermissionRequest, QuestionShown, ToolUse
from agent_ls.hooks.rewrites import CallVersion, judge_call, judge_choice
from agent_ls.hooks.verdict import HookResult, Verdict
from agent_ls.protocol.questions import Question
from agent_ls.rules.access import Access, Calls, Decision, Edits, Reads, Runs
from agent_ls.rules.policy import Policy, Ruling
from agent_ls.rules.rule import Rule
from agent_ls.rules.suggest import rules_for
from agent_ls.tools.base import CallContext, Output, Prepared, Tool, ToolError
from agent_ls.util.jsonc import Json
from agent_ls.util.text import one_line


class Refused(Exception):
    """A rule, a hook, a failed guard or the user said no. The text is for the model."""

    def __init__(self, message: str, *, ends_turn: bool = False, is_repeat: bool = False) -> None:
        """`is_repeat` says that an earlier event has already shown the message."""
        super().__init__(message)
        self.is_repeat = is_repeat
        self.ends_turn = ends_turn


class PermissionSource(Protocol):
    """A session's rules, and how the user's answers change them."""

    def policy(self) -> Policy: ...

    def can_save(self) -> bool: ...

    async def grant(self, rules: list[Rule], *, for_good: bool) -> None: ...

    async def accept_edit(self, path: Path) -> None:
        """The file was changed just as the user approved."""
        ...


@dataclass
class Approval:
    tool: Tool[Any]
    hooks: HookEngine
    call: CallContext
    permissions: PermissionSource
    # The user made this call, by attaching a file. The mode then has nothing to ask.
    is_from_user: bool
    # The name that the model gave, if the tool was found by repairing it.
    misspelling: str | None = None
    # What the hooks want the model to know, whether or not the call runs.
    added_text: str = ""

    def use(self, raw: Json) -> ToolUse:
        args = self.tool.validate(raw)
        return ToolUse(
            self.call.call_id, self.tool.name, self.tool.as_json(args), self.tool.access(args)
        )

    async def authorize(self, use: ToolUse, rewritten_by: Sequence[HookResult] = ()) -> Candidate:
        """Raises Refused."""
        versions = await judge_call(self.hooks, BeforeTool(use, self.use))
        versions = [replace(v, authors=[*rewritten_by, *v.authors]) for v in versions]
        for version in versions:
            for author in version.authors:
                self.hooks.show_rewrite(author, f"rewrote the call: {self._title(version.use)}")
        self.added_text += self.hooks.take_context(versions[0].verdict)
        candidates = await self._not_denied(versions)
        await self._settle_failures(candidates)
        if len(versions) > 1:
            question = await asyncio.to_thread(questions.choice, candidates)
            return await self._unless_vetoed(candidates[await self._ask(question, use) - 1])
        (candidate,) = candidates
        if not self._must_ask(candidate, candidate.version.verdict.decision):
            return candidate
        return await self._request_permission(candidate, rewritten_by)

    async def _not_denied(self, versions: list[CallVersion]) -> list[Candidate]:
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
                "\n".join(dict.fromkeys(map(str, refusals))),
                is_repeat=all(refusal.is_repeat for refusal in refusals),
            )
        return candidates

    async def _candidate(self, version: CallVersion) -> Candidate:
        self._refuse_if_blocked(version.verdict)
        access = version.use.access
        ruling = await asyncio.to_thread(self.call.policy.decide, access)
        if ruling.decision is Decision.DENY:
            raise Refused(ruling.reason)
        if self._is_a_guess(access):
            guess = f'The model called "{one_line(self.misspelling or "")}", which is no tool.'
            ruling = Ruling(Decision.ASK, f"{guess} This is the nearest. {ruling.reason}".strip())
        try:
            prepared = await self.tool.prepare(self.tool.validate(version.use.args), self.call)
        except ToolError as error:
            prepared = _doomed(error)
            if isinstance(access, Edits):
                # It will change nothing, but its error may quote the file.
                ruling = await asyncio.to_thread(self.call.policy.decide, Reads(access.path))
        return Candidate(version, self._title(version.use), ruling, prepared)

    async def _settle_failures(self, candidates: list[Candidate]) -> None:
        results = [result for c in candidates for result in c.version.verdict.results]
        if any(result.outcome.failure for result in results):
            subject = await asyncio.to_thread(questions.subject_of, candidates[0])
            if refusal := await self.hooks.ask_about_failures(results, subject):
                raise Refused(refusal)

    def _must_ask(self, candidate: Candidate, hooks_say: Decision) -> bool:
        ruling = candidate.ruling
        is_vouched_for = ruling.is_by_mode and (hooks_say is Decision.ALLOW or self.is_from_user)
        return hooks_say is Decision.ASK or (ruling.decision is Decision.ASK and not is_vouched_for)

    async def _request_permission(
        self, candidate: Candidate, rewritten_by: Sequence[HookResult]
    ) -> Candidate:
        """Hooks may answer for the user, but say yes only to the mode's own question."""
        event = PermissionRequest(candidate.version.use, self.use)
        # The hook that wrote these very arguments has had its say.
        settled = {result.hook.id: result for result in rewritten_by if result.event_after == event}
        matching = (await self.hooks.reload()).matching(event)
        others = [hook for hook in matching if hook.id not in settled]
        verdict = await self.hooks.run(others, event)
        self.hooks.show_message(verdict)
        self._refuse_if_blocked(verdict)
        writers = verdict.where(lambda outcome: outcome.rewrite)
        if writers and not rewritten_by:
            assert isinstance(writers[-1].event_after, PermissionRequest)
            return await self.authorize(writers[-1].event_after.use, rewritten_by=writers[-1:])
        decisions = [candidate.version.verdict.decision]
        if not writers and not verdict.where(lambda outcome: outcome.failure):
            decisions += [
                result.outcome.decision for result in (*settled.values(), *verdict.results)
            ]
        if self._must_ask(candidate, max(decisions)):
            return await self._ask_approval(candidate)
        return candidate

    async def _ask_approval(self, candidate: Candidate) -> Candidate:
        use, rules, offers = candidate.version.use, [], dict(self._offers(candidate.version))
        # No rule would spare the user a hook's question.
        if not (candidate.version.verdict.askers or self._is_a_guess(use.access)):
            rules = await asyncio.to_thread(rules_for, use.access, self.call.policy)
        question = await asyncio.to_thread(
            questions.approval, candidate, rules, self.permissions.can_save(), offers
        )
        chosen = question.options[await self._ask(question, use)].id
        if chosen in offers:
            return await self._take(offers[chosen], candidate)
        if chosen != "allow":
            await self.permissions.grant(rules, for_good=chosen == "allowAlways")
        return candidate

    def _offers(self, version: CallVersion) -> Iterator[tuple[str, Offer]]:
        for option_id, (asker, choice) in version.verdict.choices.items():
            try:
                is_rewrite = choice.allows and choice.input is not None
                use = (
                    self.use(asker.hook.dialect.tool_args(version.use, choice.input or {}))
                    if is_rewrite
                    else None
                )
            except ToolError as error:
                news = f'The choice "{choice.label}" of {asker.hook.name} is left out. {error}'
                self.call.channel.notice("warning", news)
                continue
            shown = use and (
                use.access.command if isinstance(use.access, Runs) else self._title(use)
            )
            yield option_id, Offer(asker, choice, None if use == version.use else use, shown or "")

    async def _take(self, offer: Offer, candidate: Candidate) -> Candidate:
        if not offer.choice.allows:
            raise Refused(f'The user chose "{offer.choice.label}", so the call did not run.')
        if offer.use is None:
            return candidate
        self.hooks.show_rewrite(
            offer.asker, f"rewrote the call, as you chose: {self._title(offer.use)}"
        )
        chosen = await self._candidate(
            await judge_choice(self.hooks, candidate.version, offer.asker, offer.use)
        )
        await self._settle_failures([await self._unless_vetoed(chosen)])
        # The user has seen a command in full, but of any other call only its title.
        vouched = Decision.ALLOW if isinstance(offer.use.access, Runs) else Decision.NONE
        if self._must_ask(chosen, max(vouched, chosen.version.verdict.decision)):
            return await self._ask_approval(chosen)
        return chosen

    async def _unless_vetoed(self, chosen: Candidate) -> Candidate:
        """The user has picked it from a list, which no PermissionRequest hook has seen."""
        self._refuse_if_blocked(
            await self.hooks.fire(PermissionRequest(chosen.version.use, self.use))
        )
        return chosen

    async def _ask(self, question: Question, use: ToolUse) -> int:
        """The index of the option that the user chose."""
        if self.call.channel.is_attended:
            await self.hooks.notify(QuestionShown(use, question))
        answer = await self.call.channel.ask(question)
        if not is_yes(answer):
            raise Refused(questions.refusal(question, answer))
        self.call.user_said_yes = True
        return [option.id for option in question.options].index(answer.option_id)

    def _is_a_guess(self, access: Access) -> bool:
        """Among a server's tools, two letters can part a read from a deletion."""
        return self.misspelling is not None and isinstance(access, Calls)

    def _refuse_if_blocked(self, verdict: Verdict) -> None:
        if verdict.blockers:
            self.hooks.show_blocks(verdict.blockers)
            raise Refused(verdict.block_reason, ends_turn=bool(verdict.enders), is_repeat=True)

    def _title(self, use: ToolUse) -> str:
        return self.tool.title(self.tool.validate(use.args))


def _doomed(error: ToolError) -> Prepared:
    async def fail() -> Output:
        raise error

    return Prepared(fail)
