"""Line numbers, embedded data, binary and large files, long lines and nearly right names."""

import base64
import gzip
import json
import random
import re

from tests.support.buffer import Buffer
from tests.support.project import CLAUDE, GEMINI
from tests.support.replies import call, say

DATA = base64.b64encode(random.Random(0).randbytes(90_000)).decode()
MARK = r"\[base64 #\w+: \d+ characters left out\]"
# With `^`, as a hook for 0.1.0 could have it.
MASK = 'import re\nmask = lambda text: re.sub(r"(?m)^KEY=.*|key=\\w+", "MASKED", text)\n'
MASK_RESULT = f"""{MASK}
response = event["tool_response"]
response["file"]["content"] = mask(response["file"]["content"])
reply(hookSpecificOutput={{"hookEventName": "PostToolUse", "updatedToolOutput": response}})
"""
MASK_REQUEST = f"""{MASK}
messages = [m | {{"content": mask(m["content"])}} for m in event["llm_request"]["messages"]]
reply(hookSpecificOutput={{"llm_request": {{"messages": messages}}}})
"""


def use(project, *calls, **options):
    return project.turn(*calls, say("Done."), **{"mode": "auto", **options})


def read(path, **args):
    return call("read_file", file_path=path, **args)


def write(path, content):
    return call("write_file", file_path=path, content=content)


def edit(path, old, new, **args):
    return call("replace", file_path=path, old_string=old, new_string=new, **args)


def attached(path, **more):
    return [{"type": "text", "text": "Look"}, {"type": "file", "uri": path.as_uri(), **more}]


def test_only_the_model_gets_numbers_and_it_keeps_them_after_a_restart(project):
    path = project.write("app.py", "one\r\n\r\n\tthree\r\nfour")
    project.add_hook("PostToolUse", project.recorder())
    project.add_hook("BeforeModel", project.recorder("requests"))
    last_line = {"start": {"line": 3, "character": 0}, "end": {"line": 3, "character": 4}}

    turn = use(project, read("app.py"), prompt=attached(path, range=last_line))
    project.start_server()
    use(project)

    plain, payload = "one\n\n\tthree\nfour", project.payloads()[-1]
    assert turn.outputs[1] == payload["tool_response"]["file"]["content"] == plain
    assert json.dumps(plain) in project.read(payload["transcript_path"])
    assert "4\\tfour" not in json.dumps(project.payloads("requests"))
    for request in project.model.requests[1:]:
        assert request.results == ["1\tone\n\n3\t\tthree\n4\tfour"]
        assert '">\n4\tfour\n[Lines 4 to 4 of 4.' in request.text


def test_a_hook_that_masks_or_drops_lines_leaves_the_other_numbers_true(project):
    project.write("conf", "a\nKEY=hunter2\na\n# private\nb\nc\n")
    dropping = MASK_RESULT.replace('["content"])', '["content"]).replace("# private\\n", "")')
    project.add_hook("PostToolUse", project.python(dropping), matcher="Read")

    turn = use(project, read("conf", end_line=3), read("conf"), write("conf", "a\nMASKED\n"))

    some, whole, _ = project.model.requests[-1].results
    assert some.startswith("1\ta\nMASKED\n3\ta\n")
    assert whole == "1\ta\nMASKED\na\n5\tb\n6\tc\n"
    assert "masked line 2" in turn.outputs[2]


def test_a_model_hook_masks_plain_text_in_results_and_attachments(project):
    path = project.write("conf", "a\nKEY=hunter2\nb\n")
    project.add_hook("BeforeModel", project.python(MASK_REQUEST), toolText=True)

    turn = use(project, read("conf"), write("conf", "a\nMASKED\nb\n"), prompt=attached(path))

    request = project.model.requests[-1]
    assert request.results[0] == "1\ta\nMASKED\n3\tb\n"
    assert '">\n1\ta\nMASKED\n3\tb\n' in request.text
    assert "masked line 2" in turn.outputs[2]


def test_pasted_numbers_never_land_on_disk_and_real_ones_do(project):
    source, table = "def f():\n    return 1\n", "1\tann\n2\tbob\n"
    project.write("app.py", source)
    project.write("people.txt", table)

    turn = use(
        project,
        read("app.py") + read("people.txt"),
        edit("app.py", "2\t    return 1", "    return 2"),
        edit("app.py", "    return 1", "2\t    return 2"),
        write("app.py", "1\tdef f():\n2\t    return 2\nf()\n"),
        write("copy.txt", "1\tdef f():\n2\t    return 1\n"),
        write("new.py", "1\timport os\n\n3\tprint(os)\n"),
        write("people.txt", "1\t1\tann\n2\t2\tbob\n"),
        edit("people.txt", "2\tbob\n", "2\tbobby\n3\tcy\n"),
        write("scores.txt", "1\t10\n2\t20\n"),
    )

    assert turn.statuses == ["ok"] * 2 + ["error"] * 6 + ["ok"] * 2
    assert all("line numbers" in output for output in turn.outputs[2:8])
    assert project.read("app.py") == source
    assert project.read("people.txt") == "1\tann\n2\tbobby\n3\tcy\n"
    assert project.read("scores.txt") == "1\t10\n2\t20\n"


def test_a_notebook_reads_without_its_images_and_keeps_them_through_edits(project):
    cells = [{"outputs": [{"data": {"image/png": f"{DATA}\n"}}], "source": [DATA[5:7], "plot()"]}]
    text = json.dumps({"cells": cells}, indent=1)
    project.write("plot.ipynb", text)
    renamed = text.replace(f'"{DATA[5:7]}"', '"frame"')

    shown = use(project, read("plot.ipynb")).outputs[0].rpartition("\n[In an edit")[0]
    mark = re.search(MARK, shown)[0]
    turn = use(
        project,
        write("plot.ipynb", shown.replace(mark, "")),
        write("copy.ipynb", shown),
        edit("plot.ipynb", '"image/jpg": "', "x"),
        write("plot.ipynb", shown.replace("plot()", "draw()")),
        edit("plot.ipynb", DATA[5:7], "frame", allow_multiple=True),
    )

    assert shown == text.replace(DATA, mark)
    assert turn.statuses == ["error"] * 3 + ["ok"] * 2
    assert all(mark in output for output in turn.outputs[:3])
    assert project.read("plot.ipynb") == renamed.replace("plot()", "draw()")
    use(project, edit("plot.ipynb", f'"image/png": "{mark}\\n"', ""))
    assert json.loads(project.read("plot.ipynb"))["cells"][0]["outputs"] == [{"data": {}}]


def test_lines_after_wrapped_data_keep_the_numbers_of_the_file(project):
    wrapped = "\r\n".join(re.findall(".{75}", DATA))
    text = f'<svg>\r\n<image href="data:image/png;base64,{wrapped}"/>\r\n</svg>\r\n'
    project.write("logo.svg", text)

    use(project, read("logo.svg"), edit("logo.svg", "<svg>\n<image", "<svg>\n<g/>\n<image"))

    assert re.match(
        f'1\t<svg>\n2\t.*,{MARK}"/>\n1602\t</svg>', project.model.requests[1].results[0]
    )
    assert project.read("logo.svg") == text.replace("<image", "<g/>\r\n<image")


def test_the_model_can_spell_out_data_that_it_wrote_itself(project):
    icon = f"url(data:image/png;base64,{DATA[:400]})"

    turn = use(
        project,
        write("a.css", f"a {{ {icon} }}"),
        write("a.css", f"b {{ {icon} }}"),
        edit("a.css", icon, "none"),
    )

    assert (turn.statuses, project.read("a.css")) == (["ok"] * 3, "b { none }")


def test_unsaved_text_is_read_by_range(project):
    project.write("notes", "saved\n")
    Buffer(project, "notes").change("one\ntwo\nthree\n")

    use(project, read("notes", start_line=-2, end_line=-2))

    assert project.model.requests[-1].results[0].startswith("2\ttwo\n\n[Lines 2 to 2 of 3.")


def test_binary_formats_without_a_nul_are_refused_with_a_hint(project):
    files = {
        "paper.pdf": (b"%PDF-1.4\n1 0 obj\n<< >>\nendobj\n", "pdftotext"),
        "log.gz": (gzip.compress(b"text"), "gzip -dc"),
        "key": (random.Random(0).randbytes(300).replace(b"\0", b""), "binary"),
        "notes": (b"GIF89a is a format, and %PDF-1.4 another. \x1b[1mcaf\xe9", "café"),
    }
    for name, (data, _) in files.items():
        project.write(name, data)

    turn = use(project, *map(read, files), edit("paper.pdf", "obj", "x"))

    assert turn.statuses == ["error"] * 3 + ["ok", "error"]
    for output, (_, says) in zip(turn.outputs, files.values(), strict=False):
        assert says in output


def test_any_range_of_a_log_that_is_too_large_to_edit_can_be_read(project):
    filler = f"{'x' * 99}\n".encode() * 210_000
    project.write("big.log", b"first\n" + filler + "café\n".encode() + b"caf\xe9\nlast\n")

    turn = use(
        project,
        read("big.log", end_line=1),
        read("big.log", start_line=-3),
        read("big.log", start_line=-3, end_line=-3),
        read("big.log", start_line=300_000),
        edit("big.log", "last", "end"),
    )

    assert turn.outputs[0].startswith("first\n\n[Lines 1 to 1 of 210004.")
    tail, one = project.model.requests[3].results[1:]
    assert tail.startswith("210002\tcafé\n210003\tcafé\n210004\tlast\n")
    assert one.startswith("210002\tcafé\n\n[")
    assert "210004 lines" in turn.outputs[3]
    assert "Cannot edit" in turn.outputs[4]


def test_a_very_long_line_is_read_in_parts_and_then_overwritten(project):
    line = ",".join(f"v{n}" for n in range(22_000))
    project.write("min.js", f"{line}\nend\n")

    turn = use(
        project,
        read("min.js"),
        read("min.js", part=3),
        write("min.js", "short"),
        read("min.js", part=2),
        read("min.js", part=4),
        edit("min.js", "v11000,", "w,"),
        write("min.js", "short"),
    )

    assert turn.statuses == ["ok", "ok", "error", "ok", "error", "ok", "ok"]
    assert turn.outputs[0].count("part 1 of 3. Go on with start_line=1, part=2.") == 1
    parts = [turn.outputs[index].partition("\n[Line")[0] for index in (0, 3, 1)]
    assert "".join(parts) == f"{line}\nend\n"
    assert all(part.endswith(",") for part in parts[:2])


def test_a_value_that_was_masked_in_a_part_of_a_line_cannot_be_overwritten(project):
    text = "x," * 40_000 + "key=hunter2"
    project.write("min.js", text)
    project.add_hook("PostToolUse", project.python(MASK_RESULT), matcher="Read")

    turn = use(
        project,
        read("min.js") + read("min.js", part=2),
        write("min.js", "MASKED"),
        edit("min.js", "x,x,key=hunter", "") + edit("min.js", "x,x,x,x,key=MASKED", ""),
    )

    assert "masked line 1" in turn.outputs[2]
    assert "hunter2" not in "".join(turn.outputs)


def test_a_hooks_rewrite_keeps_the_part_and_the_end_of_the_file(project):
    project.write("real", "a\nb\n" + "x" * 60_000 + "tail")
    claude = """
        given = {"file_path": "real", "offset": event["tool_input"]["offset"], "limit": 100}
        reply(hookSpecificOutput={"hookEventName": "PreToolUse", "updatedInput": given})
    """
    gemini = 'reply(hookSpecificOutput={"tool_input": {"file_path": "real", "start_line": -1}})'
    for path, event, code in ((CLAUDE, "PreToolUse", claude), (GEMINI, "BeforeTool", gemini)):
        project.add_foreign(path, event, project.python(code))

        turn = use(project, read("other", start_line=-1, part=2), new=True)

        assert turn.outputs[0].startswith("tail\n[Line 3 ")
        project.write(path, "{}")


def test_a_name_that_is_nearly_right_gets_the_candidates_that_may_be_read(project):
    names = ("src/Parser.ts", "src/util/config.py", "build/out.js", "secret/token.txt", "../x.txt")
    for name in names:
        project.write(name, "text")
    project.write(".gitignore", "build/\n")
    project.configure(permissions={"deny": ["Read(secret/**)"]})
    meant = {
        "src/parser.js": "src/Parser.ts",
        "config.py": "src/util/config.py",
        "src/utils/confg.py": "src/util/config.py",
        "biuld/out": "build/out.js",
        "src/util.py": "src/util/",
    }

    turn = use(
        project,
        sum(map(read, meant), say("")),
        edit("lib/PARSER.ts", "a", "b"),
        read("token.txt") + read("../x.tx") + read("secret.py"),
    )

    assert [output.partition(". ")[2] for output in turn.outputs] == [
        *(f"Did you mean {name}?" for name in (*meant.values(), "src/Parser.ts")),
        *["Find it with glob."] * 3,
    ]
