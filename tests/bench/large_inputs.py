"""Large inputs, at a size that occurs in real work and at ten times that."""

import sys

import psutil

from tests.bench.stalls import HEADER, measure_turn, measuring, row
from tests.support.buffer import Buffer
from tests.support.loopback import QuietHandler, serve_on_loopback


def large_inputs():
    yield HEADER
    yield row("A missed `replace` in an 18 MB file", _missed_replace)
    yield row("A `replace` of one line in an 18 MB file", _one_replace)
    yield row("A replace-all in a 20,000-line lock file", _replace_all)
    yield row("The same with a hook before and after it", _hooked_replace_all)
    yield row("Undoing it after you edited another line", _undo)
    yield row("Ten lines of a 27 MB log", _read_range)
    yield row("`grep_search` in 10,000 files", _search)
    yield row("A command line of 12 KB, with 590 commands", _command_line)
    yield row("A command that prints 2 MB", _command_output)
    yield row("A reply of 100 KB in 20,000 pieces", _stream)
    yield row("A prompt of 100 KB", _prompt)
    yield row("A web page of 400 KB", _page)
    yield row("A hook that prints 1 MB", _hook_output)
    yield row("A settings file of 100 KB", _settings)
    yield row("Ten keys in an open file of 1 MB", _typing)
    if sys.platform == "linux":
        yield row("200 guards, with a limit of 256 open files", _guards)


def _lock_file(lines):
    entry = '  "package{0}": {{\n    "version": "1.{1}.0",\n    "integrity": "sha1-{0:040}",\n'
    end = '    "dev": true\n  },\n'
    return "".join(entry.format(number, number % 7) + end for number in range(lines // 5))


def _replace(old, new, **options):
    return "replace", {"file_path": "lock.json", "old_string": old, "new_string": new, **options}


def _write_18_mb(project, scale):
    project.write("lock.json", _lock_file(690_000) * scale)


def _missed_replace(project, scale):
    _write_18_mb(project, scale)
    old = '  "package77777": {\n    "version": "2.0.0",\n    "integrity": "sha1-'
    measured = measure_turn(project, _replace(old, "new"))
    measured.is_refused = "nearest text" not in measured.turn.outputs[0]
    return measured


def _one_replace(project, scale):
    _write_18_mb(project, scale)
    return measure_turn(project, _replace('"package77777"', '"renamed"'))


def _replace_all(project, scale):
    project.write("lock.json", _lock_file(20_000 * scale))
    return measure_turn(project, _replace('"dev": true', '"dev": false', allow_multiple=True))


def _hooked_replace_all(project, scale):
    for event in ("PreToolUse", "PostToolUse"):
        project.add_hook(event, "cat > /dev/null")
    return _replace_all(project, scale)


def _undo(project, scale):
    turn_id = _replace_all(project, scale).turn.only("turnEnded")["turnId"]
    project.write("lock.json", project.read("lock.json").replace('"package77"', '"mine"'))
    params = {"sessionId": project.session_id, "turnId": turn_id}
    with measuring(project) as measured:
        measured.is_refused = bool(project.client.request("agent/undo", params)["conflicts"])
    return measured


def _read_range(project, scale):
    project.write(
        "app.log", b"12:00:00 INFO GET /api/items answered 200 in 12 ms\n" * 530_000 * scale
    )
    lines = {"start_line": 500_000 * scale, "end_line": 500_000 * scale + 9}
    return measure_turn(project, ("read_file", {"file_path": "app.log", **lines}))


def _search(project, scale):
    for number in range(10_000 * scale):
        project.write(f"src/part{number // 100}/file{number}.py", f"value = {number}\n")
    return measure_turn(project, ("grep_search", {"pattern": "value = 77$"}))


def _command_line(project, scale):
    return measure_turn(project, "true one two three; " * 590 * scale)


def _command_output(project, scale):
    return measure_turn(project, f"yes 'compiling a file' | head -c {2_000_000 * scale}")


def _stream(project, scale):
    return measure_turn(project, lambda send: [send("word ") for _ in range(20_000 * scale)])


def _prompt(project, scale):
    return measure_turn(project, prompt="Explain this line.\n" * 5300 * scale)


def _page(project, scale):
    section = '<h2>Title</h2><p>Some <a href="/page">linked</a> text. ' + "More words. " * 12
    page = (f"{section}</p>\n" * 2000 * scale).encode()

    class Handler(QuietHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(page)

    project.configure(permissions={"allow": ["WebFetch(domain:127.0.0.1)"]})
    with serve_on_loopback(Handler) as site:
        return measure_turn(project, ("web_fetch", {"url": f"http://127.0.0.1:{site.server_port}"}))


def _hook_output(project, scale):
    project.add_hook("PostToolUse", f"""yes '{{"level": "info"}}' | head -c {1_000_000 * scale}""")
    measured = measure_turn(project, "true")
    measured.is_refused = measured.turn.only("hookRun")["outcome"] == "failed"
    return measured


def _settings(project, scale):
    measure_turn(project)
    project.configure(
        permissions={"allow": [f"Bash(make target{n}:*)" for n in range(3600 * scale)]}
    )
    return measure_turn(project, "true")


def _typing(project, scale):
    text = _lock_file(38_000 * scale)
    project.write("lock.json", text)
    measure_turn(project)
    buffer = Buffer(project, "lock.json")
    with measuring(project) as measured:
        for count in range(10):
            buffer.change("a" * count + text)
            project.client.request("agent/listSessions")
    return measured


def _guards(project, scale):
    guards = [{"command": f"sleep 0.1 # {number}"} for number in range(200 * scale)]
    project.configure(hooks={"PreToolUse": [{"hooks": guards}]})
    psutil.Process(project.client.process.pid).rlimit(psutil.RLIMIT_NOFILE, (256, 256))
    measured = measure_turn(project, "true")
    assert [run["outcome"] for run in measured.turn.all("hookRun")] == ["ok"] * len(guards)
    return measured
