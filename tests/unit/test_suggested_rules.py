"""The rules that a question offers to add."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_ls.rules.access import Decision, Edits, Reads, Runs
from agent_ls.rules.policy import Policy
from agent_ls.rules.rule import parse_rule
from agent_ls.rules.suggestions.suggest import suggest


@pytest.fixture
def root(tmp_path):
    root = tmp_path.resolve() / "project"
    for name in ("check.py", "manage.py", "scripts/test", "scripts/deploy", ".venv/bin/python"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (root / "package.json").write_text('{"scripts": {"check": "tsc"}}')
    return root


def texts(rules):
    return [rule.text for rule in rules]


@pytest.mark.parametrize(
    ("access", "rules", "not_covered"),
    [
        (Runs("ls && npm test | tail"), ["Bash(npm test)"], Runs("npm test --update")),
        (Runs("rm 'a b'"), ["Bash(rm 'a b')"], Runs("rm a b")),
        (Runs("rm 'app/[id]'"), ["Bash(rm 'app/[id]')"], Runs("rm app/[id]")),
        (Runs("rm '$a'"), ["Bash(rm '$a')"], Runs("rm $a")),
        (Runs("A=1 make"), ["Bash(A=1 make)"], Runs("A=2 make")),
        (Runs("make > log"), ["Bash(make)", "Edit(./log)"], Runs("make > sub/log")),
        (Edits("app.py"), ["Edit(./app.py)"], Edits("sub/app.py")),
        (Edits("app/[id]/page.tsx"), ["Edit(./app/[[]id]/page.tsx)"], Edits("app/i/page.tsx")),
        (Reads("../notes"), ["Read(/{outside}/notes)"], Reads("../notes2")),
        *(
            (Runs(line), [], None)
            for line in (
                *("rm *.o", "rm $A", "rm '*'", "echo x | sh", "python3 - <<E\nx\nE", "sh < x"),
                *("cd sub && rm -r src", "rm -r '~'"),
            )
        ),
        (Reads(".."), [], None),
        (Runs("rm -r src"), ["Bash(rm -r src)"], Runs("cd sub && rm -r src")),
    ],
)
def test_an_exact_rule_is_never_broader_than_the_call(root, access, rules, not_covered):
    def placed(one):
        return one if isinstance(one, Runs) else type(one)(root / one.path)

    suggested = suggest(placed(access), Policy(root, "ask")).exact

    assert texts(suggested) == [rule.format(outside=root.parent) for rule in rules]
    if not_covered:
        assert (
            Policy(root, "ask", allow=suggested).decide(placed(not_covered)).decision
            is Decision.ASK
        )


_NAME = st.text("a[]*?!#\\(){}$`'\" \n\t^-é", min_size=1, max_size=4)
_PATH = st.lists(_NAME, min_size=1, max_size=3).map("/".join)


@given(_PATH, _PATH)
def test_any_path_can_be_granted_and_no_other_with_it(tmp_path_factory, name, other):
    root = tmp_path_factory.getbasetemp().resolve()

    (rule,) = suggest(Edits(root / name), Policy(root, "ask")).exact

    stored = Policy(root, "ask", allow=[parse_rule(rule.text)])
    assert stored.decide(Edits(root / name)).decision is Decision.ALLOW
    is_allowed = stored.decide(Edits(root / other)).decision is Decision.ALLOW
    assert is_allowed == f"{other}/".startswith(f"{name}/")


@pytest.mark.parametrize(
    ("line", "prefixes"),
    [
        ("python3 -m unittest tests.test_cart -v", ["python3 -m unittest"]),
        ("cd scripts && timeout 60 pytest -x 2>&1 | tail -5", ["pytest"]),
        ("PYTHONPATH=src uv run pytest tests/*.py", ["PYTHONPATH=src uv run pytest"]),
        ("npm run build && npx tsc --noEmit", ["npm run build", "npx tsc"]),
        (".venv/bin/python -m pytest", [".venv/bin/python -m pytest"]),
        ("cargo test cart; yarn run check -q", ["cargo test", "yarn run check"]),
        ("python check.py --all; ./scripts/test a", ["python check.py", "./scripts/test"]),
        ("python manage.py test shop", ["python manage.py test"]),
        ("git add a && git commit -m 'A b'", ["git add", "git commit"]),
    ],
)
def test_a_prefix_names_what_the_command_does(root, line, prefixes):
    similar = suggest(Runs(line), Policy(root, "ask")).similar

    assert texts(similar) == [f"Bash({prefix}:*)" for prefix in prefixes]


def test_a_part_with_no_prefix_gets_its_exact_rule(root):
    similar = suggest(Runs("rm out.txt && pytest -x"), Policy(root, "ask")).similar

    assert texts(similar) == ["Bash(rm out.txt)", "Bash(pytest:*)"]


@pytest.mark.parametrize(
    "line",
    [
        *("python", "python -c 'x'", "python -", "python -m pip install x", "python missing.py"),
        *("sh -c 'pytest'", "bash", "sudo pytest", "env pytest", "xargs pytest", "rm -r a"),
        *("git push", "git -c a=b commit", "git checkout .", "npm install x", "npm exec x"),
        *("npx some-package", "uv run python -c x", "uv run sh", "node -e x", "make", "make -f x"),
        *("npm run deploy", "./scripts/deploy", ".venv/bin/python -c x", "/bin/sh -c x"),
        *("make lint", "just test", "mvn test", "./gradlew build", "yarn run bash", "bun run sh"),
        *("PATH=. pytest", "python manage.py shell", "docker run x", "curl x", "sed -i s/a/b/ c"),
    ],
)
def test_no_prefix_is_a_blank_cheque(root, line):
    assert suggest(Runs(line), Policy(root, "ask")).similar == []


@pytest.mark.parametrize(
    ("access", "mode", "is_offered"),
    [
        (Edits("app.py"), "ask", True),
        (Runs("echo x > app.py"), "ask", True),
        (Edits("../app.py"), "ask", False),
        (Edits("../app.py"), "edit", False),
        (Runs("make > log"), "ask", False),
    ],
)
def test_all_edits_are_offered_where_that_would_allow_the_call(root, access, mode, is_offered):
    access = access if isinstance(access, Runs) else Edits(root / access.path)

    assert suggest(access, Policy(root, mode)).is_allowed_in_edit_mode == is_offered
