"""Goes through the stored chats, and makes the report."""

from datetime import datetime

from agent_ls.settings.paths import Paths
from agent_ls.store.archive import stored_logs
from agent_ls.store.report import tallies
from agent_ls.store.report.chat import Chat, UnreadableLog, read_chat
from agent_ls.store.report.rows import ProblemRow, Report
from agent_ls.util.text import timestamp

MAX_QUESTIONS = 100


def summarize(
    paths: Paths,
    since: datetime | None,
    advise: tallies.Advise,
    *,
    is_of_all_folders: bool,
    max_questions: int = MAX_QUESTIONS,
) -> Report:
    """Returns what has happened since that time, which is in UTC. It blocks.

    The advice on a question is slow to find, so ask for no more questions than are shown.
    """
    summary = _Summary(since and timestamp(since), None if is_of_all_folders else str(paths.root))
    problems = []
    for changed_ns, log in stored_logs(paths):
        if since and changed_ns / 1e9 < since.timestamp():
            continue
        try:
            chat = read_chat(log.path, summary.folder)
        except UnreadableLog as error:
            problems.append(ProblemRow(str(log.path), str(error)))
            continue
        if chat:
            summary.add(chat)
            problems += [ProblemRow(str(log.path), chat.damage)] if chat.damage else []
    return summary.report(advise, max_questions, sorted(problems, key=lambda problem: problem.path))


class _Summary:
    """Hands each chat's part in the period to the tallies."""

    def __init__(self, since: str | None, folder: str | None) -> None:
        self._since, self.folder = since, folder
        self._chats = self._turns = self._calls = 0
        self._commands, self._files = tallies.Commands(), tallies.Files(folder)
        self._blocks, self._hooks = tallies.Blocks(), tallies.Hooks()
        self._questions, self._costs = tallies.Questions(), tallies.Costs()

    def add(self, chat: Chat) -> None:
        start = self._since or "0"
        self._chats += chat.last_time >= start
        self._turns += sum(time >= start for time in chat.turns)
        for call in (call for call in chat.calls.values() if call.time >= start):
            self._calls += 1
            for tally in (self._commands, self._files, self._blocks):
                tally.add(call)
        for time, blocked in (each for each in chat.blocks if each[0] >= start):
            self._blocks.add_hook_block(time, blocked, chat.calls.get(blocked.call_id or ""))
        for run in (run for run in chat.runs if run.time >= start):
            self._hooks.add(run)
        for asked in (asked for asked in chat.questions.values() if asked.time >= start):
            self._questions.add(asked, chat.folder)
        for time, usage in (each for each in chat.usages if each[0] >= start):
            self._costs.add(time, usage)

    def report(
        self, advise: tallies.Advise, max_questions: int, problems: list[ProblemRow]
    ) -> Report:
        return Report(
            since=self._since,
            folder=self.folder,
            chats=self._chats,
            turns=self._turns,
            calls=self._calls,
            commands=self._commands.rows(),
            files=self._files.rows(),
            omitted_changes=self._files.omitted,
            blocks=self._blocks.rows(),
            hooks=self._hooks.rows(),
            questions=self._questions.rows(max_questions, advise),
            omitted_questions=max(0, len(self._questions) - max_questions),
            cost=self._costs.total(),
            cost_by_model=self._costs.by_model(),
            cost_by_day=self._costs.by_day(),
            problems=problems,
        )
