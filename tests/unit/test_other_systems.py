"""What the rules make of paths and programs on Windows and macOS, on a simulated disk."""

import os
import sys
import unicodedata
from pathlib import Path
from types import SimpleNamespace

import pytest
from pyfakefs.fake_filesystem import OSType

from agent_ls.rules import rule
from agent_ls.rules.access import Calls, Edits, Reads, Runs
from agent_ls.rules.policy import Policy
from agent_ls.rules.shell.syntax import syntax_tree
from agent_ls.settings.keys import ProviderKeys
from agent_ls.util import paths, system, windows_paths

CACHED = (system.shell, system.git_bash_folder, rule._split_pattern, rule._path_test)
KEY = "C:/Users/ann/.ssh/key"
# The simulated disk knows no streams, so it has these as files.
STREAMS = (f"{KEY}:stream", "C:/Users/ann/.ssh::$INDEX_ALLOCATION/key")


@pytest.fixture
def simulate(request, monkeypatch):
    """Returns a function that makes the system this one, with these files on its disk."""
    # The simulated disk has no Python packages, so these load first.
    syntax_tree("")
    for name in ("pathspec", "wcmatch.glob", "wcmatch.fnmatch", "bracex"):
        __import__(name)
    disk = request.getfixturevalue("fs")

    def simulate(kind, *files):
        disk.os = kind
        flags = {"IS_WINDOWS": kind is OSType.WINDOWS, "IS_MACOS": kind is OSType.MACOS}
        modules = [module for name, module in sys.modules.items() if name.startswith("agent_ls.")]
        for name, value in (flags | {"PATHS_IGNORE_CASE": True}).items():
            for module in (module for module in modules if name in vars(module)):
                monkeypatch.setattr(module, name, value)
        for file in files:
            disk.create_file(file)
        clear_caches()

    yield simulate
    clear_caches()


def clear_caches():
    for function in (*CACHED, rule._gitignore_spec):
        function.cache_clear()


@pytest.fixture
def windows(simulate, monkeypatch):
    git = ("C:/Git/cmd/git.exe", "C:/Git/bin/bash.exe", "C:/Git/etc/profile")
    files = (KEY, "C:/work/.env", "C:/work/src/app.py", "D:/data/.env")
    simulate(OSType.WINDOWS, *git, *files, *STREAMS)
    monkeypatch.setenv("PATH", "C:\\Git\\cmd")
    monkeypatch.setattr(windows_paths.tempfile, "gettempdir", lambda: "C:\\Temp")
    # The simulation's would turn every path's slashes into backslashes.
    monkeypatch.setattr(os.path, "expanduser", str)
    monkeypatch.setattr("wcmatch.util._PLATFORM", "windows")


@pytest.fixture
def macos(simulate):
    simulate(OSType.MACOS, "/work/Größe/a", "/Users/ann/.ssh/key")


def decide(kind, subject, mode="auto", root="C:/work", **rules):
    root = Path(root if system.IS_WINDOWS else "/work")
    if kind is Calls:
        access = Calls("files", "read", words=(subject,), folders=("",))
    else:
        access = Runs(subject) if kind is Runs else kind(paths.resolve(root, subject))
    parsed = {name: [rule.parse_rule(text)] for name, text in rules.items()}
    return Policy(root, mode, **parsed).decide(access).decision.name.lower()


@pytest.mark.parametrize(
    "path",
    [
        "/c/Users/ann/.ssh/key",
        "/C/users/ANN/.SSH/key",
        "/cygdrive/c/Users/ann/.ssh/key",
        "/proc/cygdrive/c/Users/ann/.ssh/key",
        "/Users/ann/.ssh/key",
        "/tmp/../Users/ann/.ssh/key",
        r"c:\Users/ann\.ssh/key",
        r"..\Users\ann\.ssh\key",
        r"\\?\C:\Users\ann\.ssh\key",
        "//./c:/Users/ann/.ssh/key",
        r"\\localhost\c$\Users\ann\.ssh\key",
        r"\\?\UNC\127.0.0.1\C$\Users\ann\.ssh\key",
        "C:/Users/ann/.ssh./key. .",
        "C:/Users/ann/.ssh/key::$DATA",
        *STREAMS,
    ],
)
def test_no_spelling_of_a_path_passes_a_deny_rule(windows, path):
    deny = "Read(//c/Users/ann/.ssh/key)"
    lines = (f"cat '{path}'", f"wc < '{path}'", f"echo > '{path}'", f"tool --file='{path}'")
    calls = [(Reads, path), (Edits, path), (Calls, path), *((Runs, line) for line in lines)]

    assert [decide(*call, deny=deny) for call in calls] == ["deny"] * len(calls)
    assert decide(Reads, path, deny="Read(//c/Users/bob/**)") == "allow"


@pytest.mark.parametrize(
    "line",
    [
        "cd /c/Users/ann && cat .ssh/key",
        "cat /c/Users/*/.ssh/k*",
        "grep -r x /c/Users",
        "find /c/Users -type f -exec cat {} +",
        "make -C /c/Users/ann -f .ssh/key",
        "git -C /c/Users/ann blame .ssh/key",
    ],
)
def test_a_command_is_followed_through_git_bashs_paths(windows, line):
    assert decide(Runs, line, deny="Read(//c/Users/ann/.ssh/**)") == "deny"


@pytest.mark.parametrize(
    ("pattern", "covered", "other"),
    [
        ("//c/**", KEY, "D:/data/.env"),
        ("//d/**/.env", "D:/data/.env", ".env"),
        ("//**/.env", "D:/data/.env", KEY),
        ("//*/data/**", "D:/data/.env", "C:/work/data/a"),
        ("//cygdrive/d/data/**", "D:/data/.env", "C:/data/.env"),
        ("//D:/data/**", "D:/data/.env", "C:/data/.env"),
        ("//Users/ann/**", KEY, "D:/Users/ann/a"),
        ("//tmp/**", "C:/Temp/a", "C:/tmp/a"),
        ("C:/Users/**", KEY, "Users/a"),
        (r"D:\data\*", "D:/data/.env", "C:/data/.env"),
        (r"\\?\D:\data\*", "D:/data/.env", "C:/data/.env"),
        ("/c/work/src/**", "src/app.py", ".env"),
        ("/c/Users/**", "c/Users/a", KEY),
        ("./.env", "C:./.env", "C:/.env"),
        ("/etc/**", "etc/a", "/etc/profile"),
        (r"src\*.py", "SRC/App.py", "app.py"),
    ],
)
def test_a_rule_covers_the_path_however_the_rule_spells_it(windows, pattern, covered, other):
    assert decide(Reads, covered, deny=f"Read({pattern})") == "deny"
    assert decide(Reads, other, deny=f"Read({pattern})") == "allow"


@pytest.mark.parametrize(
    "path", [r"\\my-pc\Users\ann\.ssh\key", r"\\?\Volume{1}\Users\ann\.ssh\key", "/proc/self/fd/3"]
)
def test_a_path_that_may_lead_anywhere_asks_if_there_is_a_rule(windows, path):
    for call in ((Reads, path), (Edits, path), (Calls, path), (Runs, f"cat '{path}'")):
        assert decide(*call, deny="Read(//c/Users/**)") == "ask"
        assert decide(*call) == "allow"


def test_a_project_on_a_share_is_judged_as_any_other(windows):
    on_share = {"root": "//server/share/work", "deny": "Read(./secret/**)"}

    assert decide(Reads, "app.py", "ask", **on_share) == "allow"
    assert decide(Reads, r"\\?\UNC\server\share\work\secret\a", **on_share) == "deny"


@pytest.mark.parametrize(
    ("line", "decision"),
    [
        ("cat /c/work/src/app.py 2>/dev/null", "allow"),
        ("cd /c/work/src && diff app.py <(echo)", "allow"),
        ("cat /c/Users/ann/.ssh/key", "ask"),
        ("cat /etc/profile", "ask"),
        ("cat /proc/self/environ", "ask"),
        ("cat < /dev/tcp/example.invalid/80", "ask"),
        ("echo > /c/work/.git./config", "ask"),
    ],
)
def test_only_reading_inside_the_project_needs_no_question(windows, line, decision):
    assert decide(Runs, line, "edit") == decision


@pytest.mark.parametrize(
    "line", ["RM -r src", "rm.EXE -r src", r"'C:\Git\usr\bin\rm.exe' -r src", "ENV Rm -r src"]
)
def test_no_spelling_of_a_program_passes_a_deny_rule(windows, line):
    assert decide(Runs, line, deny="Bash(rm -r:*)") == "deny"
    assert decide(Runs, line, deny="Bash(rm -R:*)") == "allow"


def test_a_program_in_the_project_is_not_taken_for_one_on_the_path(windows):
    Path("C:/work/git.exe").touch()
    os.chdir("C:/work")

    assert system.which("git", ".;;C:\\Git\\cmd") == "C:\\Git\\cmd\\git.exe"


def test_macos_ignores_case_the_unicode_form_and_the_data_volume(macos):
    decomposed = unicodedata.normalize("NFD", "GRÖßE")
    in_volume = "/System/Volumes/Data/Users/ann/.ssh/key"

    assert decide(Reads, f"{decomposed}/a", deny="Read(Größe/**)") == "deny"
    assert decide(Reads, "Größe/a", deny=f"Read({decomposed})") == "deny"
    assert decide(Reads, in_volume, deny="Read(//Users/ann/.ssh/**)") == "deny"
    assert decide(Reads, "/.vol/1/2", deny="Read(.env)") == "ask"
    assert decide(Runs, "/usr/local/bin/RSCRIPT a.R", deny="Bash(Rscript:*)") == "deny"


@pytest.mark.parametrize(
    ("kind", "own", "expected"),
    [
        (OSType.WINDOWS, {}, "utf-8:surrogateescape"),
        (OSType.WINDOWS, {"PYTHONIOENCODING": "cp1252"}, "cp1252"),
        (OSType.MACOS, {}, None),
    ],
)
def test_a_python_command_prints_utf_8_on_windows(simulate, kind, own, expected):
    simulate(kind)

    env = ProviderKeys(own).env_for_children(SimpleNamespace(providers={}, pass_env=[]))

    assert env.get("PYTHONIOENCODING") == expected
