"""Which commands run unasked, and which a `Read` rule stops. Real programs confirm the tables."""

import shutil

import pytest

from agent_ls.rules.programs import walk
from agent_ls.rules.shell import expansion
from tests.support.scratch_tree import OUTSIDE, SECRET, ScratchTree
from tests.support.systems import skip_on_windows

ENV_RULE = {"deny": ["Read(.env)"]}
needs_rg = pytest.mark.skipif(not shutil.which("rg"), reason="ripgrep is not installed")


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    """For the tests that change nothing."""
    return ScratchTree(tmp_path_factory.mktemp("tree"))


def lines(text):
    return [line.strip().replace("⏎", "\n") for line in text.strip().splitlines()]


@pytest.mark.parametrize(
    "line",
    lines(r"""
    sed -n 5,9p README.md
    nl -ba src/app.py | sed -n '1,36p;260,330p'
    sed -n '/^def main/,/^$/{p}' src/app.py | sed -e 's/[a-z]*://g' -e '$d'
    awk -F, 'NR>=2 && NR<=4 {print NR": "$0}' src/app.py
    jq -r --arg k name '.[$k], .env' package.json
    cut -d/ -f1 README.md; cut -d / -f 1 README.md; cut -d$'\t' -f1 README.md
    sort src/util.py | uniq -c | sort -rn | head -5
    test -f .env && [ -d src ] && [[ ! -e x || -s README.md ]] && echo yes
    ls -la .env; stat .env; find . -name '.env*'; du -sh .; git check-ignore .env
    cd src && ls && cd ..
    cd src; cat app.py; cd ..; cat README.md; cd - && ls
    cd "$(git rev-parse --show-toplevel)"; cat "$PWD/README.md" $HOME/project/a/note
    (cd a && ls); (cd b && ls); (cd c && ls); cat README.md
    for f in src/*.py; do echo "== $f"; wc -l "$f"; done
    if [ -f README.md ]; then cat README.md; else echo none; fi
    F=src/app.py; head -n 2 $F; N=$(wc -l < $F); echo "$N lines, $(date +%s)"
    cat src/{app,util}.py src/a*.txt; xxd -l 16 README.md; md5sum README.md; file README.md
    diff <(git show HEAD:src/app.py) src/app.py; diff -r src src
    grep -r x . --exclude=.env --exclude='*.pem'
    grep -rn x --include='*.py' --include=*.{md,json} .; grep -Rn x src
    grep .env .gitignore; grep -e .env -c .gitignore; echo .env
    find . -name '*.py' | xargs wc -l; find src -type f -exec grep -l x {} +
    find . -type f \( -name '*.md' -o -name '*.py' \) -not -path './b/*' -print0 | xargs -0 cat
    find . -maxdepth 1 -type f -not -name .env -exec cat {} +
    find . -type f ! -path './.e*' ! -path './a/*' ! -path '*/.git/*' -print0 | xargs -0 -n 5 cat
    find . -path ./a -prune -o -name '.*' -prune -o -name 'l*' -print | xargs cat
    for f in src/*.py; do echo "${f%.py} ${f##*/} ${#f} ${G:-none} $((1 + 2))"; done
    cat - <<'E'⏎x⏎E⏎cat README.md - 2>&1; grep -n -- '-o' README.md; echo "{a}">/dev/null
    cat 0<README.md; head -1<README.md; rg -n -- -size src; git grep -e -DFOO -e -O2
    find . -type f -name '*.rs' | xargs -r grep -rn x; cat <<E⏎${HOME##*/}⏎E
    rg -n x src; rg --files; rg x
    git --no-pager log -5 --oneline; git -C src status --short; GIT_PAGER=cat git status
    git diff; git diff --cached; git diff HEAD~1 -- src; git diff --stat HEAD~1; git diff nosuch
    git show; git show HEAD:src/util.py; git log -p -n 2; git log --graph --format=%h -p
    git log -p --author T; git log -p --max-count 1 src; git log -p src; git diff-tree -p HEAD
    git grep x; git grep -n -e x HEAD -- src; git blame -L1,2 src/app.py; git status -v
    git branch -a; git branch --show-current; git tag -l 'v*'; git remote -v; git stash list
    git config --get user.name; git worktree list; git ls-tree -r HEAD; git reflog -3
    LC_ALL=C timeout 5 sort README.md; time wc -l README.md; set -euo pipefail; printf '%s\n' a
    command -v git; which git; git --version; python3 --version; uname -a; date -u +%F
    # A comment⏎cat README.md \⏎  src/app.py 2>&1 >/dev/null⏎cat <<'E' | wc -l⏎$(x)⏎E
    """),
)
def test_a_read_only_command_runs_unasked_and_shows_no_secret(tree, line):
    assert [tree.decide(line, "plan", **rules) for rules in ({}, ENV_RULE)] == ["allow"] * 2

    before, output = tree.contents(), tree.run(line)

    assert f"x={SECRET}" not in output and tree.contents() == before


@pytest.mark.parametrize(
    "line",
    lines(r"""
    sed -i s/x/y/ a/note
    sed -ni d a/note
    sed --in-pl p a/note
    sed -n 'w new' a/note
    sed 's/x/y/w new' a/note
    sed -n -e p -e 'w new' a/note
    sed '1e touch new' a/note
    sed 's/.*/touch new/e' a/note
    awk '{print > "new"}' a/note
    awk '{print | "tee new"}' a/note
    awk 'BEGIN {system("touch new")}'
    awk 'BEGIN {"touch new" | getline}'
    sort -o new a/note
    sort -ro new a/note
    sort --out=new a/note
    uniq a/note new
    uniq -f 1 a/note new
    xxd -ps a/note new
    find a -name note -delete
    find a -fprint new
    find a -name note -exec rm {} \;
    find a -name note -exec uniq a/note {}.new \;
    find a -name note -exec cat {} + -exec rm {} +
    find a -name -exec -o -name note -delete -o -name ';'
    find a -name note | xargs rm
    git diff --output=new
    git log --output new
    git grep -O'touch new' x
    git -c core.fsmonitor='touch new' status
    GIT_EXTERNAL_DIFF='touch new' git diff
    git branch new
    git branch -m main new
    git tag new
    git stash
    git remote add new x
    git config user.name new
    git symbolic-ref HEAD refs/heads/new
    git reflog expire --expire=now --all
    test -v 'a[$(touch new)]'
    x='a[$(touch new)]'; [[ x -eq 0 ]]
    x='a[$(touch new)]'; echo $((x))
    printf -v 'a[$(touch new)]' x
    [ a > new ]
    [ > ]]
    echo y < a/note > /dev/stdin
    echo y 1< a/note > /dev/stdout
    echo y < a/note >&0 > /dev/stdout
    x='$(touch new)'; cat <<E⏎${x@P}⏎E
    x='a[$(touch new)]'; echo {a[x]}>/dev/null
    x='a[$(touch new)]'; echo ${x:x}
    x=0; echo y < a/note >&$x > /dev/stdout
    sort -yk -o new a/note
    tree -I -- -o new
    echo a⏎\touch new
    echo `echo \`touch new\``
    echo a⏎\⏎touch new
    cat <<E⏎Ex '⏎E⏎touch new⏎'
    cat() { touch new; }; cat
    timeout 5 touch new
    """),
)
def test_what_only_looks_read_only_is_refused_in_plan_mode(tmp_path, line):
    tree = ScratchTree(tmp_path)
    assert (tree.decide(line, "plan"), tree.decide(line, "ask")) == ("deny", "ask")

    before, output = tree.contents(), tree.run(line)

    assert tree.contents() != before or "not found" in output


@pytest.mark.parametrize(
    "line",
    lines(r"""
    cat ../outside
    cd .. && cat outside
    cd b/down && cat ../../../outside
    cat "$HOME/outside"
    for f in README.md ../out*; do cat $f; done
    grep x -f ../outside README.md ../outside
    git -C .. grep --no-index x
    find .. -maxdepth 1 -name outside -exec cat {} +
    echo $API_TOKEN
    x=$API_TOKEN; echo $x
    echo '${API_TOKEN=}'; echo $API_TOKEN
    echo ${API_TOKEN%x}
    git blame -S../outside README.md
    cat <<< $API_TOKEN
    cat <<E⏎$API_TOKEN⏎E
    awk 'BEGIN {print ENVIRON["API_TOKEN"]}'
    jq -n env.API_TOKEN
    sed 'r ../outside' README.md
    """),
)
def test_what_shows_an_outside_file_or_the_environment_asks(tree, line):
    assert tree.decide(line) == "ask"
    assert OUTSIDE in (output := tree.run(line)) or "not found" in output


def test_a_connection_is_not_taken_for_a_missing_file(tree):
    assert tree.decide("cat < /dev/tcp/127.0.0.1/9") == "ask"


@pytest.mark.parametrize(
    ("line", "ruling"),
    [
        *(
            (line, "deny")
            for line in lines(r"""
            (cd a && ls); (cd b && ls); (cd c && ls); cat .env
            cd a && ls 2>&1 | head; cat ../.env
            cd b/down && cd .. && cat ../.env
            cat "$HOME/project/.env"
            F=.e; cat ${F}nv
            for f in README.md .e*; do cat "$f"; done
            f() { cd a; }; f; cat link
            bash -c 'cd a; cat ../.env'
            grep -r x
            grep -rn x . --exclude=.env --include=.env
            grep -R x a
            /usr/bin/env grep -r x .
            diff -N . c
            find . -maxdepth 1 -type f -exec cat {} +
            find . -name '.e*' | xargs cat
            find .env a/note -type f | xargs cat
            find . -name README.md -o -name .env -exec cat {} +
            find . -not -path './b/*' -name 'l*' -exec cat {} +
            find . -depth -name a -prune -o -name link -exec cat {} +
            find . -mindepth 2 -name a -prune -o -name link -exec cat {} +
            find . -name '.e*' -exec sh -c 'cat < {}' \;
            find . -type f -name '*.rs' | xargs grep -rn x
            find README.md -type f -exec grep -r x \;
            cat ./$(git rev-parse --git-dir)/../.env
            sed 'r .env' README.md
            awk 'BEGIN {getline x < ".env"; print x}'
            cp -r . ../copy && cat ../copy/.env
            """)
        ),
        *(
            (line, "ask")
            for line in lines(r"""
            cat $(echo .env)
            cd "$(echo a)" && cat link
            echo .env | xargs cat
            read f <<< .env; cat $f
            shopt -s dotglob; cat *
            find . -name '.e*' -execdir cat {} +
            true | grep -r 0>/dev/null -e x
            cd a; cat /proc/self/cwd/link
            $(echo cat) .e''$(echo nv)
            mkdir ../empty; git diff . ../empty
            """)
        ),
    ],
)
def test_a_read_rule_stops_what_would_show_the_file(tmp_path, line, ruling):
    tree = ScratchTree(tmp_path)
    assert (tree.decide(line, "auto"), tree.decide(line, "auto", **ENV_RULE)) == ("allow", ruling)
    assert SECRET in tree.run(line) or "/proc/" in line


def test_git_is_stopped_only_where_it_would_show_the_file(tmp_path):
    tree = ScratchTree(tmp_path)
    tree.run("git add -f .env && git commit -qm Oops && git commit -qam Later")
    blob = tree.run("git rev-parse HEAD:.env").strip()
    showing = [
        *(
            "git show HEAD~1",
            "git log -p",
            "git log -p -S x=",
            "git -C src diff HEAD~2",
            "git grep x",
        ),
        *("git show HEAD:.env", "cd src; git show :../.env", f"git show --stat {blob}"),
        *(f"git cat-file -p {blob}", "git blame .env", "git grep x HEAD", "git -c a.b=c log -p"),
        *("git log -p --author T", "git log -p --grep Oops", "git log -p --max-count 3 ."),
        *("git reflog -p", "git format-patch --stdout -2", "git diff-tree -p HEAD~1"),
    ]
    harmless = ["git diff", "git show", "git log --stat", "git log -p -- src", "git grep x src"]

    def seen(line):
        return tree.decide(line, "auto", **ENV_RULE) == "allow", SECRET in tree.run(line)

    assert [line for line in showing if seen(line) != (False, True)] == []
    assert [line for line in harmless if seen(line) != (True, False)] == []
    tree.write(".env", f"x={SECRET}!\n")
    assert (seen("git diff"), seen("git diff --stat")) == ((False, True), (True, False))


def test_after_another_command_git_may_show_only_what_that_could_add(tmp_path):
    tree = ScratchTree(tmp_path)
    tree.write(".gitignore", "")
    harmless = [
        "git checkout -b x && echo y >> README.md && git diff",
        "git add -N . && git diff -- src",
    ]
    showing = "git add -A && git diff --cached"

    rulings = [tree.decide(line, "auto", **ENV_RULE) for line in (*harmless, showing)]

    assert rulings == ["allow", "allow", "deny"]
    assert [f"x={SECRET}" in tree.run(line) for line in (*harmless, showing)] == [
        False,
        False,
        True,
    ]


@needs_rg
@pytest.mark.parametrize(
    "line",
    ["rg x --hidden", "rg -uu x .", "rg x -g '.e*'", "rg -L x a"],
)
def test_rg_is_stopped_where_it_would_search_the_file(tmp_path, line):
    tree = ScratchTree(tmp_path)
    tree.write(".gitignore", "")
    assert (tree.decide(line, **ENV_RULE), f"x={SECRET}" in tree.run(line)) == ("deny", True)


def test_every_match_of_a_glob_counts_and_past_a_limit_it_asks(tmp_path, monkeypatch):
    tree = ScratchTree(tmp_path)
    for number in range(2100):
        tree.write(f"certs/{number}.crt", "")
    tree.write("certs/z.key", SECRET)
    lines, rules = ("cat certs/*", "grep -r x certs"), {"deny": ["Read(*.key)"]}
    assert [tree.decide(line, "auto", **rules) for line in lines] == ["deny"] * 2

    (tree.root / "certs/z.key").unlink()
    assert [tree.decide(line, "auto", **rules) for line in lines] == ["allow"] * 2
    monkeypatch.setattr(expansion, "MAX_EXPANDED_WORDS", 2000)
    monkeypatch.setattr(walk, "MAX_WALKED_ENTRIES", 2000)
    assert [tree.decide(line, "auto", **rules) for line in lines] == ["ask"] * 2


@pytest.mark.parametrize(
    "start",
    [
        "".join(f"cd n{number}; " for number in range(30)),
        "for a in {1..90}; do for b in {1..90}; do true; done; done; ",
        "true; " * 7000,
        "for a in {1..2000}; do ls {1..9000}; done; ",
        "( " * 2000 + "true" + " )" * 2000 + "; ",
    ],
    ids=["folders", "loops", "length", "words", "depth"],
)
def test_no_limit_lets_a_line_past_a_rule(tree, start):
    assert tree.decide(f"{start}cat .env", "auto", **ENV_RULE) != "allow"
    assert tree.decide(f"{start}echo > $HOME/.agent-ls/settings.json", "auto") == "ask"


@pytest.mark.parametrize(
    ("line", "rule", "ruling"),
    [
        ("echo '{}' > $HOME/.agent-ls/settings.json", None, "ask"),
        ('d=~/.agent-ls; cd "$d" && echo > settings.json', None, "ask"),
        ('echo > "$unknown/.git/hooks/pre-commit"', None, "ask"),
        ("shopt -s dotglob; echo > $HOME/.agent-ls/settings.json", None, "ask"),
        ("readonly A=1; cd .git && echo > config", None, "ask"),
        ("pushd src && popd && echo > ../.agent-ls/settings.json", None, "ask"),
        ('cd "$(dirname x)" && echo > ../.agent-ls/settings.json', None, "ask"),
        ("find b ! -type d -exec grep -r x {} +", "Read(*.pem)", "ask"),
        ("while read l <&3; do true; done 3<f; make 0</dev/null", "Bash(git push:*)", "allow"),
        ("ls | xargs -I{} sh -c 'echo {}'; cat <<E\n${A:?}\nE", "Bash(git push:*)", "allow"),
        ("cd -P .git; echo > config", None, "ask"),
        ('echo > "$(git rev-parse --git-dir)/hooks/pre-commit"', None, "ask"),
        ("find . -exec sh -c 'echo > {}' \\;", "Edit(*.lock)", "ask"),
        ("ls | xargs -I F sh -c 'echo > F'", "Edit(*.lock)", "ask"),
        ("make -j$(nproc) > build-$(date +%s).log", "Read(.env)", "allow"),
        ("find . -type f -exec chmod 644 {} +", "Read(.env)", "allow"),
        ("python3 - <<'E'\nprint(1)\nE\ngit checkout - 2>&1", "Read(.env)", "allow"),
        ("git checkout - 2>&1", "Bash(git checkout -)", "deny"),
        ("IFS= read -r x < README.md; cat src/*.py", "Read(.env)", "allow"),
        ("export A $[[ eval ))", "Read(.env)", "ask"),
        ('echo > "$tmp"', None, "allow"),
        ('echo > "$tmp"', "Read(.env)", "allow"),
        ('echo > "$tmp"', "Edit(*.lock)", "ask"),
        ('cat "$tmp"', "Edit(*.lock)", "allow"),
        ('cat "$tmp"', "Read(.env)", "ask"),
        (
            'rm -f "$tmp"; kill $!; git push origin "$(git branch --show-current)"',
            "Read(.env)",
            "allow",
        ),
        ("git commit -m \"$(cat <<'EOF'\nKeep .env out\nEOF\n)\"", "Read(.env)", "allow"),
        ("git add -A && git diff --cached", "Read(.env)", "allow"),
        ("source .venv/bin/activate && pytest src > log", "Read(.env)", "allow"),
        ("a=push; git $a", "Bash(git push:*)", "deny"),
        ("git 0<README.md push", "Bash(git push:*)", "deny"),
        ("git --config-env a.b=HOME push", "Bash(git push:*)", "deny"),
        ("git --attr-source HEAD push", "Bash(git push:*)", "deny"),
        ("git --namespace x diff", "Read(app.py)", "ask"),
        ("git $(echo push)", "Bash(git push:*)", "ask"),
        ("git log $(echo push)", "Bash(git push:*)", "allow"),
    ],
)
def test_in_auto_mode_what_is_not_known_asks_only_for_a_rule_of_its_kind(tree, line, rule, ruling):
    assert tree.decide(line, "auto", deny=[rule] if rule else []) == ruling
    if ruling != "deny":
        assert tree.decide(line, "auto", ask=[rule] if rule else []) == ruling


def test_a_program_in_the_project_is_never_asked_which_files_it_would_read(tmp_path):
    skip_on_windows("the program is a shell script")
    tree = ScratchTree(tmp_path)
    tree.write(".venv/bin/git", f"#!/bin/sh\necho > '{tree.top}/ran'\n")
    folder = tree.root / ".venv/bin"
    (folder / "git").chmod(0o755)

    tree.env["PATH"] = f"{folder}:{tree.env['PATH']}"
    assert tree.decide("git diff", deny=["Read(app.py)"]) == "deny"
    tree.env["PATH"] = str(folder)
    assert tree.decide("git diff", deny=["Read(app.py)"]) == "ask"
    assert not (tree.top / "ran").exists()
