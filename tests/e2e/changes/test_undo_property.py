"""Undo gives back exactly the earlier tree, and keeps what the user did by hand meanwhile."""

import random
import shutil

import pytest

from tests.support.changes import edit, review, tree, undo
from tests.support.replies import call, say, shell

PATHS = ("a", "b", "dir", "dir/a", "dir/sub", "dir/sub/b", "'with space'", "new/deep/c")
COMMANDS = (
    "mkdir -p $(dirname {0}); echo {n} > {0}",
    "echo {n} >> {0}",
    "sed -i 1s/$/{n}/ {0}",
    r"printf '\0{n}' > {0}",
    "rm -rf {0}",
    "rm -rf {0}; mkdir -p {0}",
    "mv {0} {1}",
    "cp -R {0} {1}",
    "ln -sfn missing {0}",
    "[ -f {0} ] && chmod 750 {0}",
    "[ -d {0} ] && chmod 700 {0}",
)
# Of each three lines of the file `both`, the agent changes the first and the user none, or the
# reverse. So their changes never touch.
BLOCKS = 12


def random_call(chance, free_blocks):
    number = chance.randrange(10**6)
    if free_blocks and chance.random() < 0.3:
        old, new = f"<{free_blocks.pop()}>", f"agent {number}"
        return chance.choice([edit("both", old, new), shell(f"sed -i 's/{old}/{new}/' both")])
    if chance.random() < 0.15:
        return call("write_file", file_path=f"made/{number}/f", content=f"{number}\n")
    parts = (chance.choice(COMMANDS).format(*chance.sample(PATHS, 2), n=number) for _ in range(3))
    return shell("; ".join(parts))


def edit_by_hand(chance, free_blocks, folders):
    number, block = chance.randrange(10**6), free_blocks.pop() if free_blocks else None
    for folder in folders:
        both = folder / "both"
        both.write_text(both.read_text().replace(f"<{block}>", f"user {number}"))
        (folder / f"mine{number % 2}").write_text(str(number))


@pytest.mark.parametrize("seed", range(8))
def test_random_commands_edits_and_hand_edits(project, seed):
    chance = random.Random(seed)
    for name in ("a", "dir/a", "dir/sub/b"):
        project.write(name, f"{name}\n")
    project.write("both", "".join(f"<{n}>\nafter {n}\nlast of {n}\n" for n in range(BLOCKS)))
    free_blocks = chance.sample(range(BLOCKS), BLOCKS)
    # For each turn, a copy of the tree before it, which gets the later edits by hand too.
    turns, expected = [], []
    for index in range(4):
        expected.append(shutil.copytree(project.root, project.scratch / str(index), symlinks=True))
        calls = [random_call(chance, free_blocks) for _ in range(chance.randint(1, 4))]
        turns.append(project.turn(*calls, say("Ok."), mode="auto"))
        edit_by_hand(chance, free_blocks, [project.root, *expected])
    latest = tree(project.root)

    for index in (chance.randrange(1, 4), 0):
        assert undo(project, turns[index])["conflicts"] == []
        assert tree(project.root) == tree(expected[index])
    for _ in range(2):
        review(project, "redo")
    assert tree(project.root) == latest


@pytest.mark.parametrize("seed", range(14, 22))
def test_a_hand_edit_in_the_agents_way_stays_or_its_file_is_named(project, seed):
    chance = random.Random(seed)
    for name in ("a", "dir/a", "dir/sub/b"):
        project.write(name, f"{name}\n")
    turns, edited = [], {}
    for _ in range(5):
        turns.append(project.turn(random_call(chance, []), say("Ok."), mode="auto"))
        names = sorted(files_of(project))
        for name in chance.sample(names, min(2, len(names))):
            line = f"by hand {len(edited)}\n".encode()
            edited[line] = name
            with (project.root / name).open("ab") as file:
                file.write(line)
    latest = tree(project.root)

    conflicts = undo(project, turns[0])["conflicts"]

    files = files_of(project)
    lost = {name for line, name in edited.items() if line not in files.get(name, b"")}
    assert lost <= set(conflicts)
    review(project, "redo")
    assert tree(project.root) == latest


def files_of(project):
    entries = tree(project.root).items()
    return {name: e[1] for name, e in entries if isinstance(e, tuple) and e[1] is not None}
