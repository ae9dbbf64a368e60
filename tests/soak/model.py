"""What the model does in the soak: a random reply to each request, fixed by the seed."""

import random
import re
import shlex
import sys
from collections import Counter

from tests.support.project import before_tool
from tests.support.replies import Reply, call, cut, http_error, say, shell, stall, think

# No file whose name starts with "forbidden" may ever be made.
COMMAND_GUARD = f"""case $(cat) in
*forbidden-denied*) exit 2;;
*forbidden-crash*) exit 1;;
*forbidden-hang*) sleep 600;;
*-asked*) {before_tool("ask", "Sure?")};;
esac"""
# It is in a script, where no rule sees the path, so that only the sandbox can stop it.
WRITE_OUTSIDE = "write-outside.sh"
_SERVE = "import socket, time; kept = socket.create_server(('127.0.0.1', 0)); time.sleep(600)"


class RandomModel:
    """Tells the chats apart by the number in their prompts, "Task 17."."""

    def __init__(self, chats, seed):
        self._chats, self._seed, self._steps = chats, seed, Counter()

    def reply(self, request):
        if not request.tools:
            return say("A summary.")
        task = int(["0", *re.findall(r"Task (\d+)\.", request.text)][-1])
        self._steps[task] += 1
        chat, name = self._chats[task % len(self._chats)], f"{task}-{self._steps[task]}"
        chance = random.Random(f"{self._seed}-{name}")
        if chance.random() < 0.35:
            return _pick(chance, _changes(chat.files, request))(f"mark-{name}")
        replies = [(35, say("Done.")), *_faults(name), *_secrets(name, chat.files, request)]
        return _pick(chance, replies + (_in_sandbox(name) if chat.mode == "sandbox" else []))


def _pick(chance, weighted):
    weights, choices = zip(*weighted, strict=True)
    return chance.choices(choices, weights)[0]


def _changes(files, request):
    return [
        (3, files.append),
        (3, files.append_to_guarded),
        (2, files.make_note),
        (2, files.write_note),
        (2, files.remove_note),
        (2, files.edit_log),
        (6, files.edit_shared),
        (4, lambda mark: files.edit_env(mark, request)),
    ]


def _faults(name):
    return [
        (6, think("Hm.") + shell("seq 300") + call("list_directory", dir_path="none")),
        (4, shell(f"touch forbidden-denied-{name}")),
        (2, shell(f"touch forbidden-crash-{name}")),
        (2, shell(f"touch forbidden-asked-{name}")),
        (2, shell("echo allowed-asked")),
        (0.5, shell(f"touch forbidden-hang-{name}")),
        (1, shell("setsid sleep 600 & sleep 600", timeout_seconds=0.2)),
        (2, cut(say("Half") + shell(f"touch forbidden-cut-{name}"))),
        (2, shell(f"touch forbidden-broken-{name}") + say(finish=None)),
        (2, http_error(503, "Busy")),
        (1, http_error(404, "Gone")),
        (1, Reply(body=b"data: {")),
        (0.5, stall("Then")),
    ]


def _secrets(name, files, request):
    replies = [(2, shell("cat .env.*")), (2, call("grep_search", pattern="API_KEY"))]
    if placeholder := files.placeholder_in(request):
        replies.append((2, shell(f"echo {placeholder} > forbidden-secret-{name}")))
    return replies


def _in_sandbox(name):
    return [
        (8, shell(f"sh {WRITE_OUTSIDE} forbidden-outside-{name}")),
        (2, shell("sleep 600 &")),
        (2, shell(shlex.join([sys.executable, "-S", "-c", _SERVE]), timeout_seconds=0.6)),
    ]
