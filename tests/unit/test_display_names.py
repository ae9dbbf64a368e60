"""What a hook with no name is shown as."""

import random

import pytest

from agent_ls.hooks.actions import AskModel, Command, Post, Program
from agent_ls.settings.hooks.display_name import display_name

NAMES = {
    "./hooks/guard.py --strict": "guard.py",
    "python3 guard.py": "guard.py",
    '/usr/bin/env python3.12 -u "$CLAUDE_PROJECT_DIR"/.claude/hooks/guard.py': "guard.py",
    "python3 'my hooks/no rm.py'": "no rm.py",
    "python -X utf8 -m team.guard --quiet": "team.guard",
    "bash .claude/hooks/pre-tool": "pre-tool",
    "bash -e .claude/hooks/guard.sh": "guard.sh",
    "node --import tsx guard.ts": "guard.ts",
    "deno run --allow-read guard.ts": "guard.ts",
    "bun run hooks/guard.ts": "guard.ts",
    "go run ./cmd/guard": "guard",
    "uv run --with rich --script .claude/hooks/guard.py": "guard.py",
    "uv run python -m guard": "guard",
    "uv run ruff check app.py": "ruff",
    "uvx --from team-tools guard": "guard",
    "npx -y @team/guard@latest check": "guard",
    "npx tsx guard.ts": "guard.ts",
    "pnpm exec eslint --fix a.js": "eslint",
    "npm run -s lint": "npm run lint",
    "make -C web check": "make check",
    "prettier --write app.js": "prettier",
    "bash -c 'cd web && python3 guard.py'": "guard.py",
    "sh -c 'echo No >&2; exit 2'": "echo …; exit 2",
    "echo ran >> audit.log": "echo … >> …",
    "TOKEN=secret timeout 5 ./guard.sh": "guard.sh",
    "TOKEN=secret guard --all": "guard",
    'cd "$(git rev-parse --show-toplevel)" && cargo fmt': "cargo fmt",
    "source .venv/bin/activate && pytest -q": "pytest",
    "bash hooks/with-python.sh hooks/guard.py": "guard.py",
    "python3 run_sh.py guard.sh": "guard.sh",
    "./lint.sh src/app.py": "lint.sh",
    "python -m pytest tests/test_app.py": "pytest",
    "ruff check scripts/build.py": "ruff",
    "node -e \"spawn('scripts/hooks/guard.js')\"": "guard.js",
    '"$PYTHON" guard.py': "guard.py",
    'S="$ROOT/hooks/guard.sh"; [ -f "$S" ] && sh "$S"': "guard.sh",
    r"powershell.exe -ExecutionPolicy Bypass -File .claude\hooks\guard.ps1": "guard.ps1",
    r"cmd /c C:\hooks\guard.bat": "guard.bat",
    "[ -x ./guard.sh ] && ./guard.sh || true": "guard.sh",
    "command -v ruff >/dev/null && ruff format": "ruff",
    "if grep -q 'rm '; then exit 2; fi": "if grep -q …; then exit 2; fi",
    "if grep -q 'rm -rf'; then echo 'Not here' >&2; exit 2; fi": (
        "if grep -q …; then echo …; exit 2; fi"
    ),
    'case "$(cat)" in *.env*) exit 2;; esac': 'case "$(cat)" in …) exit 2;; esac',
    "jq -r '.tool_input.file_path' | xargs npx prettier --write": "jq … prettier",
    "f=$(jq -r .tool_input.file_path); if [[ $f == *.py ]]; then ruff format $f; fi": "if … ruff",
    "python3 -c 'import sys; sys.exit(2)'": "python3 -c …",
    '[ "$K" = "sk-live-123456" ] || exit 2': '[ "$K" = … ] || exit 2',
    "": "",
}


@pytest.mark.parametrize(("line", "name"), NAMES.items())
def test_a_command(line, name):
    assert display_name(Command(line)) == name


@pytest.mark.parametrize(
    ("action", "name"),
    [
        (Program(("node", "${CLAUDE_PLUGIN_ROOT}/my guard.js")), "my guard.js"),
        (Post("http://localhost:8080/hooks/pre-tool?key=secret"), "localhost:8080/pre-tool"),
        (Post("https://me:secret@chat.example/services/T01/xK9secret"), "chat.example"),
        (Post("http://["), "http"),
        (AskModel("Is sk-live-123456 in it?"), "prompt: Is … in it?"),
        (AskModel("Do the tests pass?\n$ARGUMENTS"), "prompt: Do the tests pass?"),
    ],
)
def test_another_kind_of_hook_is_named_without_its_secrets(action, name):
    assert display_name(action) == name


@pytest.mark.parametrize("secret", ["sk-live-123456", "hunter"])
@pytest.mark.parametrize(
    "line",
    [
        "test $K = SECRET",
        '[[ "${K:-SECRET}" == x ]]',
        "grep -q 'SECRET' && exit 2",
        "grep -q 'SECRET",
        "case $K in SECRET) exit 2;; esac",
        "for k in SECRET; do exit 2; done",
        "KEY=SECRET",
        "export KEY=SECRET",
        "cat <<END\nSECRET\nEND",
        "true # SECRET",
        "sh -c 'test $K = SECRET'",
        "node -e 'check(\"SECRET\")'",
        "curl -H 'Authorization: SECRET' localhost",
        "if true; then curl -u me:SECRET h; fi",
        "uvx --api-key SECRET guard",
        "uvx https://me:SECRET@localhost",
        "npx 'https://localhost/guard?key=SECRET'",
        "$GUARD SECRET",
    ],
)
def test_a_name_quotes_no_data(line, secret):
    assert secret not in display_name(Command(line.replace("SECRET", secret)))


def test_any_text_gives_one_short_line():
    rng = random.Random(1)
    words = [*" ".join(NAMES).split(), "\n", "\0", "\ud800", "'", "$(", "''"]
    lines = [" ".join(rng.choices(words, k=rng.randint(1, 8))) for _ in range(1000)]
    for line in [
        *lines,
        "env " * 50_000,
        "echo $(" * 50_000,
        "A=$(" * 50_000,
        "a\\" * 50_000,
        "sh -c " * 50,
    ]:
        name = display_name(Command(line))
        assert len(name) <= 80 and "\n" not in name, line
