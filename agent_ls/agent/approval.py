"""From the hooks' verdict on a call to the one version of it that may run."""

import asyncio
from dataclasses import dataclass
from typing import Any

from agent_ls.agent.gate import ALLOW, DENY
from agent_ls.hooks.engine import Hooks
from agent_ls.hooks.failures import Subject
from agent_ls.hooks.rewrites import Version
from agent_ls.hooks.verdict import names
from agent_ls.protocol.questions import Option, Question
from agent_ls.rules.access import Decision, Edits, Reads
from agent_ls.rules.policy import Ruling
from agent_ls.text import unified_diff
from agent_ls.tools.base import CallSite, Output, Prepared, Tool, ToolError
from agent_ls.tools.workspace import show


class Refused(Exception):
    """A rule, a hook, a failed guard or the user said no. The text is for the model."""


@dataclass(frozen=True)
class Candidate:
    version: Version
    title: str
    ruling: Ruling
    prepared: Prepared


@dataclass(frozen=True)
class Approval:
    tool: Tool[Any]
    hooks: Hooks
    site: CallSite
    # The user made this call, by attaching a file. The mode then has nothing to ask.
    is_from_user: bool

    async def choose(self, versions: list[Version]) -> tuple[Candidate, bool]:
        """The version to run, and whether the user saw it and said yes. Raises Refused."""
        candidates, refusals = [], []
        for version in versions:
            try:
                candidates.append(await self._candidate(version))
            except Refused as refusal:
                refusals.append(str(refusal))
        if not candidates:
            raise Refused("\n".join(dict.fromkeys(refusals)))

        results = [result for c in candidates for result in c.version.verdict.results]
        if any(result.outcome.failure for result in results):
            subject = await self._subject(candidates[0])
            if refusal := await self.hooks.failures.refusal(self.site.chat, results, subject):
                raise Refused(refusal)
        if len(versions) > 1:
            return await self._ask_which(candidates), True
        if self._must_ask(candidates[0]):
            await self._ask(await self._question(candidates[0]))
            return candidates[0], True
        return candidates[0], False

    async def _candidate(self, version: Version) -> Candidate:
        if version.verdict.blockers:
            self.hooks.show_blocks(version.verdict.blockers)
            raise Refused(version.verdict.block_reason)
        access, args = version.use.access, self.tool.validate(version.use.args)
        ruling = await asyncio.to_thread(self.site.policy.decide, access)
        if ruling.decision is Decision.DENY:
            raise Refused(ruling.reason)
        try:
            prepared = await self.tool.prepare(args, self.site)
        except ToolError as error:
            prepared = _doomed(error)
            if isinstance(access, Edits):
                # It will change nothing, but its error may quote the file.
                ruling = await asyncio.to_thread(self.site.policy.decide, Reads(access.path))
        return Candidate(version, self.tool.title(args), ruling, prepared)

    def _must_ask(self, candidate: Candidate) -> bool:
        ruling, decision = candidate.ruling, candidate.version.verdict.decision
        is_vouched_for = ruling.is_by_mode and (decision is Decision.ALLOW or self.is_from_user)
        return decision is Decision.ASK or (ruling.decision is Decision.ASK and not is_vouched_for)

    async def _question(self, candidate: Candidate) -> Question:
        verdict, subject = candidate.version.verdict, await self._subject(candidate)
        askers, authors = names(verdict.askers), names(candidate.version.authors)
        lines = (
            verdict.ask_message,
            authors and f"Rewritten by {authors}.",
            candidate.ruling.reason,
        )
        return Question(
            kind="hook" if askers else "tool",
            title=f"{askers} asks: {subject.action}?" if askers else f"{subject.action}?",
            message="\n".join(filter(None, lines)),
            options=[DENY, ALLOW],
            call_id=subject.call_id,
            command=subject.command,
            diff=subject.diff,
            hooks=verdict.says or None,
        )

    async def _ask_which(self, candidates: list[Candidate]) -> Candidate:
        by_id = {f"rewrite{i + 1}" if i else "allow": c for i, c in enumerate(candidates)}
        lines, options = [], [DENY]
        for option_id, candidate in by_id.items():
            question, authors = await self._question(candidate), names(candidate.version.authors)
            lines += [f"From {authors}: {question.command or question.diff or candidate.title}"]
            lines += [candidate.version.verdict.ask_message, candidate.ruling.reason]
            options.append(Option(id=option_id, label=f"Allow {authors}'s: {candidate.title}"))
        question = Question(
            kind="hook",
            title="Hooks rewrote this call in different ways. Which should run?",
            message="\n".join(dict.fromkeys(filter(None, lines))),
            options=options,
            call_id=self.site.call_id,
            hooks=candidates[0].version.verdict.says,
        )
        return by_id[await self._ask(question)]

    async def _ask(self, question: Question) -> str:
        answer = await self.site.chat.ask(question)
        if answer and answer.option_id != "deny":
            return answer.option_id
        what = "The user denied it" if answer else "Nobody gave it"
        # Only the reasons: the rest of the question's message is for the user alone.
        why = "".join(
            f" The hook {hook.name} asked: {hook.reason}"
            for hook in question.hooks or ()
            if hook.decision == "ask" and hook.reason
        )
        note = f" They say: {answer.note}" if answer and answer.note else ""
        raise Refused(f"This call needs approval. {what}, so the call did not run.{note}{why}")

    async def _subject(self, candidate: Candidate) -> Subject:
        change, diff = candidate.prepared.change, None
        if change:
            name = show(self.site.policy.root, change.path)
            diff = await asyncio.to_thread(unified_diff, name, change.old, change.new)
        return Subject(candidate.title, self.site.call_id, candidate.prepared.command, diff)


def _doomed(error: ToolError) -> Prepared:
    async def fail() -> Output:
        raise error

    return Prepared(fail)
