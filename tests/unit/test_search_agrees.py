"""Compares the search with ripgrep, and its ignore files with Git, on seeded random trees."""

import json
import os
import random
import re
import shlex
import shutil
import subprocess

import pytest

from agent_ls.dialects.searches import codex_options, from_codex
from agent_ls.rules.policy import Policy
from agent_ls.tools.base import Output
from agent_ls.tools.builtin.searching import search
from agent_ls.workspace.search import lines, sieve
from agent_ls.workspace.search.pattern import Pattern
from agent_ls.workspace.search.program import answer
from agent_ls.workspace.search.query import Query, Record
from agent_ls.workspace.workspace import Workspace

WORDS = ["foo", "Foo", "bar", "foobar", "é", "É", "日本", "12", "(", ".", " ", " ", "\t", "_"]
PIECES = [
    *WORDS[:8],
    r"\w+",
    r"\d",
    r"\b",
    ".",
    ".*",
    "^",
    "$",
    "[^o]",
    r"\s",
    r"\(",
    "o|é",
    r"\pL",
]
NAMES = ["a", "b", "ab", "a.log", "b.c", "é", "a b", "[a]", "!a", "#a", "a-", "a "]
GLOBS = [
    *("a", "b", "ab", "*", "*", "**", "?", "a*", "*.log", "*.[ch]", "[!a]", "[a-c]*", "é", "a b"),
    *(r"\[a]", r"\!a", r"\#a", "#a", "[[:alpha:]]", "[b-a]", "[]a]", "a[-]", "a\\ ", "a  "),
]


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path))


def files(query):
    return {record.name: record.detail for record in answer(query) if record.kind == "file"}


def by_ripgrep(query):
    options = ["--json", "--no-config", "--no-ignore", "--crlf", f"-B{query.before}"]
    options += [
        f"-A{query.after}",
        "-i" if query.ignore_case else "-s",
        f"--regexp={query.pattern}",
    ]
    done = subprocess.run(["rg", *options, "."], capture_output=True)
    assert done.returncode in (0, 1), done.stderr
    found = {}
    for message in map(json.loads, done.stdout.splitlines()):
        if message["type"] in ("match", "context"):
            data = message["data"]
            line = data["line_number"], message["type"] == "match", data["lines"]["text"].rstrip()
            found.setdefault(data["path"]["text"][2:], []).append(line)
    return found


@pytest.mark.skipif(not shutil.which("rg"), reason="ripgrep is not installed")
def test_lines_names_and_counts_are_ripgreps(tmp_path, monkeypatch):
    # So that lines, their context and characters lie across blocks.
    monkeypatch.setattr(lines, "BLOCK_BYTES", 37)
    rng = random.Random(1)
    for number in range(12):
        rows = ["".join(rng.choices(WORDS, k=rng.randrange(6))) for _ in range(rng.randrange(30))]
        text = "".join(row + ("\r\n" if number % 2 else "\n") for row in rows)
        encoding = ("utf-8", "utf-8-sig", "utf-16")[number % 3]
        (tmp_path / f"{number}.txt").write_bytes(text.encode(encoding))

    for _ in range(100):
        pattern = "".join(rng.choices(PIECES, k=rng.randint(1, 3)))
        common = pattern, rng.random() < 0.3
        query = Query(*common, "lines", before=rng.randrange(3), after=rng.randrange(3))
        expected = by_ripgrep(query)
        counts = {name: sum(line[1] for line in found) for name, found in expected.items()}

        assert files(query) == expected, query
        assert files(Query(*common, "counts")) == counts, query
        assert files(Query(*common, "names")).keys() == counts.keys(), query


def test_workers_change_no_result(tmp_path, monkeypatch):
    rng = random.Random(2)
    for number in range(60):
        content = rng.choice([b"caf\xe9", "café".encode("utf-16"), b"tea", b"\0", "café".encode()])
        (tmp_path / str(number)).write_bytes(content)
    query = Query("CAFÉ", True, "lines")
    alone = list(answer(query))

    monkeypatch.setattr(sieve, "BATCH_FILES", 3)

    assert list(answer(query)) == alone
    assert {record.kind for record in alone} == {"file", "binary"}


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such names")
def test_the_files_are_those_that_git_does_not_ignore(tmp_path):
    rng = random.Random(3)
    subprocess.run(["git", "init", "-q"], check=True)
    folders = ["", "a/", "a/b/", "b/", "b/a/", "b/a/ab/"]
    for folder in reversed(folders):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        # Git's wildcards match a byte and not a character, so `?` tells them apart on `é`.
        for name in set(NAMES) - {"é"}:
            (tmp_path / folder / name).touch()

    def line():
        path = "/".join(rng.choices(GLOBS, k=rng.choice([1, 1, 2, 3])))
        return rng.choice(["", "", "!", "/", "!/"]) + path + rng.choice(["", "", "/"]) + "\n"

    for _ in range(200):
        texts = {
            name: "".join(line() for _ in range(rng.randrange(5)))
            for name in (".gitignore", "b/.gitignore", ".git/info/exclude")
        }
        for name, text in texts.items():
            (tmp_path / name).write_text(text, "utf-8")
        listed = subprocess.check_output(["git", "ls-files", "-zo", "--exclude-standard"])

        assert list(files(Query())) == listed.decode().split("\0")[:-1], texts


def test_a_worktree_has_its_repositorys_excludes(tmp_path, monkeypatch):
    git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for words in ("init -q", "commit -qm First --allow-empty", "worktree add -q other"):
        subprocess.run([*git, *words.split()], check=True)
    (tmp_path / ".git/info/exclude").write_text("notes")
    (tmp_path / "other/notes").touch()
    monkeypatch.chdir(tmp_path / "other")

    assert list(answer(Query())) == [Record("ignored", "notes")]


async def test_a_search_that_runs_out_of_time_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "TIMEOUT_SECONDS", 0)
    running = search.Search(Workspace(tmp_path), Policy(tmp_path, "auto"), "Grep")

    output = await running.run([(tmp_path, Query("x"))], lambda files, _: Output(str(list(files))))

    assert output.text == "[]\n[The search was stopped after 0 s. Narrow dir_path or the pattern.]"


def test_a_long_line_is_cut_around_the_match():
    rng = random.Random(4)
    for _ in range(200):
        left, right = ("".join(rng.choices(["xneedle", "é ", "needles "], k=k)) for k in (90, 90))
        line = f"{left[: rng.randrange(500)]} needle {right[: rng.randrange(500)]}x".lstrip()
        shown = Pattern(r"\bneedle\b", ignore_case=False).excerpt(line, is_match=True)
        before, text, after = re.fullmatch(
            r"(?:\[(\d+) .*?\])?(.*?)(?:\[(\d+) .*\])?", shown
        ).groups()

        assert re.search(r"(^| )needle ", text) and len(text) <= 400
        assert line[int(before or 0) : len(line) - int(after or 0)] == text


def test_a_file_that_cannot_be_searched_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 100_000)
    (tmp_path / "dump").write_text("x" * 200_000)

    assert list(answer(Query("y"))) == [Record("long", "dump")]
    assert list(answer(Query("y", file="gone"))) == [Record("unreadable", "gone")]


def test_codexs_command_converts_back():
    args = {"pattern": "-it's", "dir_path": "a b", "include_pattern": "*.py", "context": 2}
    args |= {"before": 0, "count": True, "no_ignore": True, "ignore_case": True}
    command = shlex.join(["rg", "-n", *codex_options(args), args["pattern"], args["dir_path"]])

    assert from_codex("grep_search", args, command) == args
    assert from_codex("glob", args, "rg --files -g '*.c' src")["pattern"] == "*.c"


@pytest.mark.parametrize(
    "command",
    ["rg x .|head", "rg -g a -g b x .", "rg -l x", "rg -w x .", "rg $X .", "rg 'x .", "rg -C x ."],
)
def test_a_command_that_means_more_than_we_can_say_does_not_convert(command):
    assert from_codex("grep_search", {"pattern": "x"}, command) is None
