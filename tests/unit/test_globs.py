"""Matching file names against a glob."""

import pytest

from agent_ls.workspace.search.globs import name_filter


@pytest.mark.parametrize(
    ("glob", "matches"),
    [
        ("src/*", ["src/a.py"]),
        ("src/**", ["src/a.py", "src/deep/b.ts"]),
        ("*.{py,ts}", ["src/a.py", "src/deep/b.ts"]),
        ("*.py, *.{ts,js}", ["src/a.py", "src/deep/b.ts"]),
        ("deep/", ["src/deep/b.ts"]),
        ("*a" * 50 + "b", []),
        ("./src/[a-c].py", ["src/a.py"]),
        ("**/[!a].*", ["src/deep/b.ts"]),
        ("app/[user-id]/*.tsx", ["app/[user-id]/page.tsx"]),
    ],
)
def test_globs_work_as_in_a_shell(glob, matches):
    names = ["src/a.py", "src/deep/b.ts", "app/[user-id]/page.tsx"]
    assert list(filter(name_filter(glob)[0], names)) == matches
