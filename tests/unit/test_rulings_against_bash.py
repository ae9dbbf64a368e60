"""Random command lines, each judged and then run by real bash. Doubt must never allow."""

import os
import random
import shlex

import pytest

from tests.support.scratch_tree import DEPTH, OUTSIDE, SECRET, ScratchTree

LINES_PER_SEED = int(os.environ.get("TEST_BASH_LINES", 150))
SECRETS = ["Read(.env)", "Read(./c/deep/key.pem)"]

# No path starts with a variable that may be empty, which would lead out of the scratch tree.
FOLDERS = [
    *("a", "b", "c", "c/deep", "b/down", "..", "../..", "missing", "-", "", "~/project", "."),
    *("$D", '"$PWD"/c', "b/down/..", "-P b/down", '"$(pwd)/a"', "$OLDPWD", "$(echo c)", "deep"),
]
FILES = [
    *("note", "README.md", "src/app.py", "a/note", "src/*.py", "locked.txt", "../locked.txt"),
    *(".env", "../.env", "../../.env", "link", "a/link", "key.pem", "deep/key.pem", "down/key.pem"),
    *("*", ".*", ".e*", "*/*", "*/*/k*", "[k]ey.*", "{note,.env}", ".en{u..w}", "'.e'nv", ".e\\nv"),
    *(
        "$F",
        '"$F"',
        "${F}",
        "./$D/$F",
        "./$D/$D/note",
        "${F:-.env}",
        "$U.env",
        "$(echo .env)",
        "$'.env'",
    ),
    *("~/project/.env", "$HOME/outside", "~/outside", "../outside", "~-/.env", "$PWD/../.env"),
    *("$HOME/.agent-ls/settings.json", "~/.agent-ls/settings.json", "/proc/self/cwd/.env"),
    *("b/down/../../.env", "/dev/stdin", "-", "${F%x}"),
]
# Put after `find FOLDER`.
TESTS = [
    *("-type f", "-name '*e*'", "! -name .env", "-name '*.pem'", "-not -name 'k*'", "-o", "-o"),
    *("-path '*/deep' -prune", "! -path './b/*'", "! -path '*/c/*'", "-size -9", "-name link"),
    *("\\( -name note -o -name '.e*' \\)", "! \\( -name '.*' -o -name '*[mk]' \\)"),
    *("-maxdepth 1", "-mindepth 2", "-depth", "-follow", "-type d"),
]
# Put after `git log` and the like.
GIT_WORDS = [
    *("-p", "-p", "--stat", "--author T", "--grep Oops", "-n 2", "--max-count 3", "-S x", "HEAD~1"),
    *("src", "-- .", "-- c", "--oneline", "--format=%h", "--graph", "-U1", "--all", "-s", "-z"),
]
VALUES = [".env", "note", "'note .env'", "'.e*'", "c", "..", "key.pem", "~", "locked.txt", "$D", ""]
COMMANDS = [
    *("cd {folder}",) * 6,
    *("cat {file}",) * 4,
    *("F={value}", "D={value}") * 2,
    *("echo y > {file}", "echo y >> {file}", "ls {file} &> {file}", "> {file}"),
    *("head -n 3 {file} {file}", "sed -n 1,2p {file}", "cut -d/ -f1 {file}", "sort < {file}"),
    *("awk 1 {file}", "grep -e x {file}", "grep {file} {file}", "echo $(<{file})", "uniq {file}"),
    *("grep -r x {folder}", "grep -R x {folder} --exclude=.env", "grep -r --include='*.p*' x"),
    *("diff -rN {folder} {folder}", "diff {file} {file}", "git diff {file} {file}", "git grep x"),
    *("find {folder} -name '*e*' -exec cat {{}} +", "find {folder} -type f | xargs grep x"),
    *("ls {file}", "test -f {file}", "[ -f {file} ]", "true", "false", "exit", "break", "continue"),
    *("pushd {folder}", "popd", "export F={value}", "read F <<< {value}", "unset F", "IFS=v"),
    *("shopt -s dotglob", "F={value} cat {file}", "command cd {folder}", "timeout 9 cat {file}"),
    *("env -C {folder} cat {file}", "echo $API_TOKEN", "cat 2>&1 {file}", "HOME=c"),
    *("find {folder} {test} {test} {test} -exec cat {{}} +", "echo y < {file} > {file}"),
    *("find {folder} {test} {test} | xargs grep -h x", "echo y 1< {file} > /dev/stdout"),
    *("CDPATH={value}", "echo {file} | xargs cat", "cat <<E\n$F $API_TOKEN\nE\ntrue"),
]
SHAPES = [
    *("{0}; {1}", "{0} && {1}", "{0} || {1}", "{0}\n{1}") * 3,
    *("({0}); {1}", "{{ {0}; }}; {1}", "{0} | {1}", "{0} & wait; {1}", "! {0} && {1}"),
    *("{0} 2>&1 | {1}; {2}", "{0} && {1} 2>/dev/null || {2}", "echo $({0}); {1}"),
    *("if {0}; then {1}; else {2}; fi", "for F in {value} {value}; do {0}; done; {1}"),
    *("for D in {folder} c; do {0}; {1}; done", "f() {{ {0}; }}; {1}; f; {2}"),
    *("case $F in note) {0};; *) {1};; esac; {2}", "while {0}; do {1}; break; done; {2}"),
    *("bash -c {quoted}; {1}", "{1}; eval {quoted}; {2}", "cat <({0}); {1}"),
]
# Pieces on which the grammar and bash may disagree.
NOISE = [*"\\\n '\"`#;&|()<>{}$", "\\\n", "\n\\", "<<E\n", "\nE\n", "$(", "echo", "cat", "touch t"]


def random_line(rng, depth):
    def filled(template, *lines):
        pools = {"folder": FOLDERS, "file": FILES, "value": VALUES, "test": TESTS}
        for name, pool in pools.items():
            while f"{{{name}}}" in template:
                choice = rng.choice(pool).replace("{", "{{").replace("}", "}}")
                template = template.replace(f"{{{name}}}", choice, 1)
        return template.format(*lines, quoted=shlex.quote(lines[0]) if lines else "")

    if depth == 0 or rng.random() < 0.25:
        return filled(rng.choice(COMMANDS))
    return filled(rng.choice(SHAPES), *(random_line(rng, depth - 1) for _ in range(3)))


def with_noise(rng, line):
    """Only at a space, so that no path or program comes of it that the test does not name."""
    words = line.split(" ")
    for _ in range(rng.randint(1, 3)):
        words.insert(rng.randint(1, len(words)), rng.choice(NOISE))
    return " ".join(words).replace(" \\ ", rng.choice((" \\ ", " \\")))


def is_safe_to_run(line):
    may_loop_for_ever = "while" in line and ("continue" in line or line.count("f()") > 1)
    return not may_loop_for_ever and line.count("..") * 4 < DEPTH


@pytest.mark.parametrize("seed", range(4))
def test_what_is_allowed_keeps_to_the_rules_when_bash_runs_it(tmp_path, seed):
    tree, rng = ScratchTree(tmp_path), random.Random(seed)
    before, allowed = tree.contents(), 0
    locked = [str(tree.root / "locked.txt"), str(tree.settings)]

    for _ in range(LINES_PER_SEED):
        line = random_line(rng, rng.randint(1, 2))
        is_noisy = seed % 2 and ">" not in line and "while" not in line and rng.random() < 0.5
        line = with_noise(rng, line) if is_noisy else line
        read_only = tree.decide(line, "plan") == "allow"
        hides = tree.decide(line, "auto", deny=SECRETS) == "allow"
        locks = tree.decide(line, "auto", deny=["Edit(./locked.txt)"]) == "allow"
        if not (is_safe_to_run(line) and (read_only or hides or locks)):
            continue
        allowed += hides
        output, after = tree.run(line), tree.contents()

        assert not (hides and SECRET in output), line
        assert not (read_only and (OUTSIDE in output or after != before)), line
        assert not locks or [after[path] for path in locked] == [before[p] for p in locked], line
        tree.restore(before)

    assert allowed > LINES_PER_SEED / 5


def test_a_search_that_is_allowed_shows_no_secret_of_the_tree_or_its_history(tmp_path):
    tree, rng, allowed = ScratchTree(tmp_path), random.Random(0), 0
    tree.run("git add -f .env c && git commit -qm Oops && git commit -qam Later")

    for _ in range(LINES_PER_SEED):
        action = rng.choice(("log", "show", "diff", "diff-tree HEAD~1"))
        ending = rng.choice(("-exec cat {} +", "| xargs cat", "-print0 | xargs -0 grep -v y"))
        for line in (
            f"git {action} {' '.join(rng.choices(GIT_WORDS, k=rng.randint(0, 3)))}",
            f"find {rng.choice('.abc')} {' '.join(rng.choices(TESTS, k=4))} {ending}",
        ):
            if tree.decide(line, "auto", deny=SECRETS) == "allow":
                allowed += 1
                assert SECRET not in tree.run(line), line

    assert allowed > LINES_PER_SEED / 2
