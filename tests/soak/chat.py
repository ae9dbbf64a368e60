"""One of the soak's chats, as its user drives it."""

from dataclasses import dataclass

from tests.soak.files import SHARED, ChatFiles
from tests.soak.model import WRITE_OUTSIDE
from tests.support.project import Turn


@dataclass
class Prompt:
    turn_id: str
    text: str
    # The chat's files as they were before it.
    before: dict


class Chat:
    """Prompts, undoes and redoes, and checks each outcome. It outlasts the server's restarts."""

    def __init__(self, project, number, mode, seen):
        self.project, self.mode, self.seen = project, mode, seen
        self.files, self.id = ChatFiles(project, number), None
        # Those that were accepted and have not been undone.
        self._prompts = []
        # How many of the last ones undo covers, which is none from before a kill.
        self.undoable = 0
        self._expected = self.files.read()

    def prompt(self, text):
        self.check_is_undisturbed()
        params = {"content": [{"type": "text", "text": text}], "mode": self.mode}
        session = {"sessionId": self.id} if self.id else {}
        accepted = self.project.client.request("agent/prompt", params | session)
        self.id = accepted["sessionId"]
        self._prompts.append(Prompt(accepted["turnId"], text, self._expected))

    def cancel(self):
        self._request("agent/cancel", turnId=self._prompts[-1].turn_id)

    def finish(self):
        prompt = self._prompts[-1]
        turn = self.project.finish(prompt.turn_id)
        if turn.reason == "done":
            words = prompt.text.partition(self.files.secret)[0].strip()
            requests = self.project.model.requests
            assert any(words in r.text for r in requests if r.tools), "a prompt was lost"
        changed = self.files.check_turn(turn, prompt.before)
        self._expected = self.files.read()
        self.undoable += 1
        self._count(turn, changed)

    def go_on_after_kill(self):
        """Takes the files as they are, since a killed command's changes are not recorded."""
        self._expected, self.undoable = self.files.read(), 0
        assert self.files.secret in self._expected[self.files.env], "a secret was overwritten"

    def undo(self, turns, *, redoes):
        self.check_is_undisturbed()
        first, latest = self._prompts[-turns], self._expected
        undone = self._request("agent/undo", turnId=first.turn_id)
        self._check_restored("undo", first.before, undone["restored"], undone["conflicts"])
        if redoes:
            redone = self._request("agent/_redo")
            skipped = [each["path"] for each in redone["skipped"]]
            self._check_restored("redo", latest, redone["restored"], skipped)
        else:
            del self._prompts[-turns:]
            self.undoable -= turns

    def check_is_undisturbed(self):
        now = self.files.read()
        assert now == self._expected, f"another chat changed {self._expected} to {now}"

    def check_what_is_stored(self):
        by_turn = {}
        for event in self._request("agent/loadSession")["events"]:
            by_turn.setdefault(event.get("turnId"), []).append(event)
        for prompt in self._prompts:
            started = Turn(by_turn[prompt.turn_id]).check_invariants().only("turnStarted")
            assert started["content"][0]["text"] == prompt.text, "a prompt was lost"

    def _check_restored(self, what, expected, restored, skipped):
        self.files.check_are_own(restored)
        assert skipped == [], f"{what} left {skipped}"
        self._expected = self.files.read()
        assert self._expected == expected, f"{what} gave {self._expected}, and not {expected}"
        self.seen.update({what: 1, f"{what}, files restored": len(restored)})

    def _count(self, turn, changed):
        seen, results = self.seen, turn.all("toolResult")
        seen.update([f"turn {turn.reason}", f"turn in mode {self.mode}"])
        seen.update(f"call {status}" for status in turn.statuses)
        seen.update(f"question of kind {question['kind']}" for question in turn.questions)
        seen["compaction"] += turn.notices.count("Compacted")
        seen["retry"] += turn.notices.count("Trying again")
        confined = [result for result in results if result.get("sandbox") == "inside"]
        seen["sandbox, commands"] += len(confined)
        seen["sandbox, writes outside refused"] += sum(
            WRITE_OUTSIDE in result["output"] for result in confined
        )
        files = [file for result in results for file in result.get("changes", ())]
        seen["file changed"] += len(files)
        seen["file put back"] += sum(file.get("isPutBack", False) for file in files)
        seen["file shared by all chats edited"] += changed.count(SHARED)
        seen["secret's line edited"] += changed.count(self.files.env)
        seen["secret's move asked about"] += sum(
            "puts the secret" in question["message"] for question in turn.questions
        )

    def _request(self, method, **params):
        return self.project.client.request(method, {"sessionId": self.id, **params})
