"""Finding the scripts that a hook's command runs."""

from pathlib import Path

import pytest

from agent_ls.dialects.registry import DIALECTS
from agent_ls.hooks.actions import Command
from agent_ls.hooks.hook import Hook
from agent_ls.settings.hooks.scripts import scripts_of
from agent_ls.settings.watch import Watch


@pytest.mark.parametrize(
    "command",
    [
        "./bin/guard.py data.py",
        "python3 -u bin/guard.py data.py",
        "python3 -X utf8 bin/guard.py",
        "python3 -m bin.guard",
        'FOO=1 "${CLAUDE_PROJECT_DIR:-.}/bin/guard.py" >> data.py',
        '"$(git rev-parse --show-toplevel)/bin/guard.py"',
        "uv run --script bin/guard.py data.py",
        'sh "$GEMINI_CWD/bin/guard.py"',
        "${SH:-sh} bin/guard.py",
        "uv run --with x pytest data.py; timeout 60 true data.py; env A=b bin/guard.py",
        "npx tsx bin/guard.py",
        "cd bin && python3 guard.py",
        "jq . | bash -c 'timeout 5 ./bin/guard.py'",
        "cat data.py; python3 -m pytest data.py; . bin/guard.py",
    ],
)
def test_the_script_of_a_command_is_found_and_its_data_is_not(tmp_path, command):
    (tmp_path / "bin").mkdir()
    for name in ("bin/guard.py", "data.py"):
        (tmp_path / name).touch()
    hook = Hook("id", "name", "Stop", DIALECTS[0], Path(), "project", action=Command(command))

    named = scripts_of([hook], tmp_path, Watch()).named

    assert {path for path in named if path.exists()} == {tmp_path / "bin/guard.py"}
