"""The files that one chat changes, and what they must hold.

Each chat has files of its own, and one line of a file that all of them edit. So the soak can tell
whose every change is, however the chats interleave.
"""

import hashlib
import json
import re

from tests.support.changes import edit, name_of
from tests.support.replies import call, shell

SHARED = "shared.txt"
# Denies every change to a chat's guarded file.
EDIT_GUARD = """! grep -Eq '"file_path": ?"[^"]*guarded' || exit 2"""


class ChatFiles:
    """Makes one chat's calls that change files, and checks the disk against their results."""

    def __init__(self, project, number):
        self.project, self._label = project, f"chat {number}:"
        self.log, self.guarded = f"log{number}.txt", f"guarded{number}.txt"
        self.env, self.folder = f".env.chat{number}", f"folder{number}"
        self.note = f"{self.folder}/note{number}.txt"
        self.secret = f"k-{hashlib.sha256(self.env.encode()).hexdigest()[:24]}"
        self._key = f"CHAT{number}_API_KEY"
        # By each call's mark: the file that it changes, and a function from its text to the next.
        self._effects = {}
        project.write(self.log, "top\n")
        project.write(self.guarded, "top\n")
        project.write(self.env, f"{self._key}={self.secret}\n")
        # Undo merges only changes that are not on neighbouring lines.
        with (project.root / SHARED).open("a", newline="") as shared:
            shared.write(f"{self._label}\nafter {number}\nlast of {number}\n")

    def read(self):
        """The text of each of the chat's files, or None. Of the shared one, it is the own line."""
        names = (self.log, self.guarded, self.env, self.note)
        texts = {
            name: self.project.read(name) if self.project.has(name) else None for name in names
        }
        return texts | {SHARED: re.search(f"{self._label}.*", self.project.read(SHARED))[0]}

    def append(self, mark):
        self._effects[mark] = self.log, lambda text: f"{text}{mark}\n"
        return shell(f"echo {mark} >> {self.log}")

    def append_to_guarded(self, mark):
        """A command with one change that the guard objects to, and one that must stay."""
        self._effects[mark] = self.log, lambda text: f"{text}{mark}\n"
        return shell(f"echo {mark} >> {self.guarded}; echo {mark} >> {self.log}")

    def make_note(self, mark):
        self._effects[mark] = self.note, lambda _: f"{mark}\n"
        return shell(f"mkdir -p {self.folder}; echo {mark} > {self.note}")

    def write_note(self, mark):
        self._effects[mark] = self.note, lambda _: f"{mark}\n"
        return call("write_file", file_path=self.note, content=f"{mark}\n")

    def remove_note(self, mark):
        self._effects[mark] = self.note, lambda _: None
        return shell(f"rm -f {self.note}; echo {mark}")

    def edit_log(self, mark):
        return self._edit(mark, self.log, "top\n", f"{mark}\n")

    def edit_shared(self, mark):
        return self._edit(mark, SHARED, self._label, f" {mark}")

    def edit_env(self, mark, request):
        """An edit of the secret's line by its placeholder, or a read if the model has none."""
        if not (placeholder := self.placeholder_in(request)):
            return call("read_file", file_path=self.env)
        self._effects[mark] = self.env, lambda text: text.replace("\n", f"\n# {mark}\n", 1)
        line = f"{self._key}={placeholder}\n"
        return edit(self.env, line, f"{line}# {mark}\n")

    def placeholder_in(self, request):
        found = re.search(rf"\[secret:{self._key}:\d+\]", request.text)
        return found and found[0]

    def check_turn(self, turn, before):
        """Holds the files against the turn's results. Returns the files that its calls changed."""
        possible, changed = {name: {text} for name, text in before.items()}, []
        statuses = {result["callId"]: result["status"] for result in turn.all("toolResult")}
        for event in turn.all("toolCall"):
            if not (mark := re.search(r"mark-\d+-\d+", json.dumps(event))):
                continue
            name, effect = self._effects.pop(mark[0])
            done = set(map(effect, possible[name]))
            was_stopped = turn.reason == "cancelled" and event is turn.all("toolCall")[-1]
            if statuses[event["callId"]] == "ok":
                possible[name] = done
                changed.append(name)
            elif was_stopped:
                # It was stopped at any point, also between opening a new note and writing it.
                possible[name] |= done | ({""} if name == self.note else set())
            # An objected change may stay only if the user stopped the turn, and was warned.
            if was_stopped and any(each["severity"] == "warning" for each in turn.all("notice")):
                possible[self.guarded].add(f"{before[self.guarded]}{mark[0]}\n")
        for name, text in self.read().items():
            assert text in possible[name], f"{name} has {text!r}, and not one of {possible[name]}"
        self._check_listed(turn)
        return changed

    def check_are_own(self, paths):
        others = {name_of(self.project, path) for path in paths} - set(self.read())
        assert not others, f"{self._label} it took {others} for its own"

    def _check_listed(self, turn):
        """Each call lists only files that it names, so no command may list the shared one."""
        arguments = {each["callId"]: json.dumps(each["args"]) for each in turn.all("toolCall")}
        for result in turn.all("toolResult"):
            for file in result.get("changes", ()):
                own = arguments[result["callId"]]
                assert name_of(self.project, file["uri"]) in own, f"{own} took {file} for its own"

    def _edit(self, mark, name, old, added):
        self._effects[mark] = name, lambda text: text.replace(old, old + added)
        return edit(name, old, old + added)
