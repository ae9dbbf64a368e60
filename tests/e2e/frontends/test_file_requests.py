"""What the sidebar asks about files: which names are links, and which files are ignored."""

import pytest

from tests.support.changes import commit_all, git, name_of
from tests.support.replies import call, say


def resolve(project, *names):
    files = project.client.request("agent/_resolveFiles", {"names": names})["files"]
    return {file["name"]: [name_of(project, uri) for uri in file["uris"]] for file in files}


def ignored(project, *names):
    def is_ignored(name):
        uri = (project.root / name).as_uri()
        return project.client.request("agent/_isIgnored", {"uri": uri})["isIgnored"]

    return set(filter(is_ignored, names))


def test_a_name_stands_for_the_file_at_that_path_or_else_for_those_that_end_in_it(project):
    files = ("Makefile", "lib/Makefile", ".env", "my docs/größe 1.md", "a/x/util.py", "b/util.py")
    for name in (*files, "build/out.js"):
        project.write(name, "")
    project.write(".gitignore", ".env\nbuild/\n")
    absolute = str(project.root / "b/util.py")
    expected = {
        "Makefile": ["Makefile"],
        "./.env": [".env"],
        "build/out.js": ["build/out.js"],
        "größe 1.md": ["my docs/größe 1.md"],
        "util.py": ["b/util.py", "a/x/util.py"],
        "x/util.py": ["a/x/util.py"],
        absolute: ["b/util.py"],
    }

    assert resolve(project, *expected) == expected


def test_other_names_stand_for_nothing(project):
    project.write("src/lib/util.py", "")
    outside = project.write("../outside.txt", "").resolve()
    (project.root / "link.txt").symlink_to(outside)
    folders = ("src", "lib", "lib/", "src/lib/", ".", "/", "")
    near = ("Node.js", "til.py", "ib/util.py", "./util.py", "/lib/util.py", "src/lib/util.py/")
    odd = ("a\0b", "\ud800", "x" * 5000)

    assert resolve(project, *folders, *near, *odd, "../outside.txt", str(outside), "link.txt") == {}


def test_a_file_that_the_agent_has_just_made_or_someone_has_deleted_is_seen_at_once(project):
    old = project.write("src/old.py", "")
    project.turn(say("Ready."))
    assert resolve(project, "new.py", "old.py") == {"old.py": ["src/old.py"]}

    project.turn(call("write_file", file_path="src/new.py", content=""), say("Ok."), mode="edit")
    assert resolve(project, "new.py") == {"new.py": ["src/new.py"]}

    old.unlink()
    assert resolve(project, "old.py") == {}


@pytest.mark.parametrize("has_repository", [True, False])
def test_every_kind_of_ignore_file_and_a_deny_rule_count(project, has_repository):
    if has_repository:
        git(project, "init", "-q")
    project.write(".gitignore", ".env*\n!.env.example\nbuild/\n")
    project.write("build/.gitignore", "!out.js\n")
    project.write("src/.gitignore", "/local.py\n")
    project.write(".ignore", "notes/\n")
    project.write("src/.rgignore", "*.dump\n")
    project.write("../home/.config/git/ignore", "*.mine\n")
    project.configure(permissions={"deny": ["Read(*.pem)"]})
    covered = {".env", "src/.env", "build/out.js", "src/local.py", "notes/a/b.md", "src/a.dump"}
    covered |= {"a.mine", "src/key.pem"}
    others = {".env.example", "src/app.py", "src/deep/local.py", "a.dump", ":odd [name]*"}
    for name in covered | others:
        project.write(name, "")
    (project.root / "link").symlink_to(".env")

    assert ignored(project, *covered, *others, "link") == covered | {"link"}


def test_a_tracked_file_is_not_ignored_unless_a_rule_denies_it(project):
    for name in ("kept.log", "kept.dump", "kept.pem"):
        project.write(name, "")
    commit_all(project)
    project.write(".git/info/exclude", "*.log\n")
    project.write(".ignore", "*.dump\n")
    project.configure("project", permissions={"deny": ["Read(*.pem)"]})

    assert ignored(project, "kept.log", "kept.dump", "kept.pem", "new.log", ".git/config") == {
        "kept.pem",
        "new.log",
        ".git/config",
    }


def test_a_file_counts_as_ignored_in_doubt(project):
    assert ignored(project, "app.py", "a\0b") == {"a\0b"}
    assert project.client.request("agent/_isIgnored", {"uri": "git:/app.py"})["isIgnored"]

    project.write(project.files["user"], '{"permissions": {"deny": ["Read(app.py)"')

    assert ignored(project, "app.py") == {"app.py"}
