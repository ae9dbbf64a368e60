"""An edit changes only the text that it names."""

import asyncio
import codecs

from hypothesis import given
from hypothesis import strategies as st

from agent_ls.masking.masks import Masks
from agent_ls.store.journal import UndoJournal
from agent_ls.store.log import SessionLog
from agent_ls.tools.builtin.editing.file_writer import FileWriter
from agent_ls.tools.builtin.editing.replace import Replace
from agent_ls.tools.builtin.editing.text_edit import replace_text
from agent_ls.workspace.changes.tracker import ChangeTracker
from agent_ls.workspace.git.repositories import Repositories
from agent_ls.workspace.read_tracker import ReadTracker
from agent_ls.workspace.workspace import Workspace


@given(
    *[st.text("ab \t\r\n\f\x85é", max_size=12)] * 2,
    st.text("xy\\1 ", max_size=6),
    st.sampled_from(
        [
            ("utf-8", b""),
            ("utf-8", codecs.BOM_UTF8),
            ("latin-1", b""),
            ("utf-16-be", codecs.BOM_UTF16_BE),
        ]
    ),
)
def test_an_edit_leaves_every_other_byte_alone(tmp_path_factory, before, after, new, saved_as):
    encoding, mark = saved_as
    folder = tmp_path_factory.mktemp("edit")
    (folder / "a").write_bytes(mark + f"{before}OLD{after}".encode(encoding))
    log = SessionLog(folder, "id", folder)
    log.create("Edit")
    workspace, read_tracker = Workspace(folder), ReadTracker()
    tracker = ChangeTracker(folder / "snapshot", Repositories(folder, {}), workspace.buffers)
    writer = FileWriter(workspace, read_tracker, UndoJournal(log, tracker))
    tool = Replace(workspace, writer, read_tracker, Masks())

    async def run():
        args = tool.validate({"file_path": "a", "old_string": "OLD", "new_string": new})
        await (await tool.prepare(args, None)).run()

    asyncio.run(run())

    assert (folder / "a").read_bytes() == mark + f"{before}{new}{after}".encode(encoding)


@given(
    st.lists(st.tuples(st.sampled_from(["", "  "]), st.sampled_from(["\n", "\r\n"])), min_size=1),
    st.data(),
)
def test_the_context_lines_of_an_edit_keep_their_spaces_and_endings(tails, data):
    lines = [f"line {number}.{space}{ending}" for number, (space, ending) in enumerate(tails)]
    changed = data.draw(st.integers(0, len(lines) - 1))
    old = "".join(f"line {number}.\n" for number in range(len(lines)))

    text, _ = replace_text("".join(lines), old, old.replace(f"line {changed}.", "new"), False, bool)

    assert text == "".join([*lines[:changed], f"new{tails[changed][1]}", *lines[changed + 1 :]])
