"""Secrets that are found in variables, and in the files that are meant to hold them."""

import json
import os
import random
import string

import pytest

from agent_ls.editor import NoBuffers
from agent_ls.masking.detection import listings
from agent_ls.masking.detection.files import SecretFiles
from agent_ls.masking.detection.globs import check_glob
from agent_ls.masking.detection.variables import find_in_variables
from agent_ls.masking.secret import Secret
from agent_ls.workspace.workspace import Workspace

RANDOM = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=32))
LINE = RANDOM + RANDOM[::-1]
PEM = "-----BEGIN {0}-----\n" + LINE + "\n-----END {0}-----\n"
ORDINARY = """
PORT=3000 DEBUG=true NODE_ENV=production DB_HOST=db1.internal.example.com REGION=eu-west-1
MODEL=claude-3-5-sonnet-20241022 MODEL2=Qwen2.5-Coder-32B-Instruct VERSION=v1.22.3-rc1
URL=https://example.com/api/v1?page=2 TOKEN_URL=https://example.com/oauth/token MAX_TOKENS=100000
KEY_FILE=certs/server SSH_AUTH_SOCK=/tmp/agent.12 PWD=/home/ann GIT_CONFIG_KEY_0=safe.directory
API_KEY=your-key-here PASSWORD=changeme PGPASSWORD=postgres TOKEN=xxx SECRET=${OTHER} PASS=abc
SECRET_KEY=/run/secrets/app PRIVATE_KEY=./id.pem USE_TOKEN=false AUTH_PROVIDER=google
CACHE_KEY=profile2024 TOKEN_STRATEGY=rotate KEYBOARD=dvorak GIT_AUTHOR_NAME=Annabel
FROM=noreply@example.com DATABASE_URL=postgres://postgres:postgres@localhost/app COLOR=#1A2B3C
OPENAI_API_KEY=sk-... JWT_SECRET=<generate> TOKEN_TTL=3600s AUTH_USER=annabel TZ=Europe/Paris
KEY=[secret:KEY:1] LANG=en_US.UTF-8 CLASS=Argon2PasswordHasher
DOCS=https://example.com/doc/redis-K7x2QzP9vW
"""


@pytest.mark.parametrize(
    ("name", "value", "secrets"),
    [
        ("DB_PASSWORD", "hunter2", None),
        ("API_KEY", "sk-test-123456", None),
        ("key", "CANARY-7731", None),
        ("PGPASSWORD", "swordfish", None),
        ("apiKey", "/" + RANDOM, None),
        ("SECRET_KEY_BASE", RANDOM, None),
        ("SECRET_KEY", "a$(k2#{9x<%p", None),
        ("PASSWORD", "пароль", None),
        ("Authorization", "Bearer abc-123-def", ["abc-123-def"]),
        ("DATABASE_URL", "postgres://app:swordfish@db/app", ["swordfish"]),
        ("REMOTE", f"https://{RANDOM}@example.com/a.git", [RANDOM]),
        ("FEED", "https://example.com/?page=2&token=hunter2", ["hunter2"]),
        ("WEBHOOK_URL", f"https://example.com/hooks/{RANDOM}", [RANDOM]),
        ("DB", "Server=db;User Id=app;Password=swordfish;", ["swordfish"]),
        ("DSN", "app:swordfish@tcp(db:3306)/app", ["swordfish"]),
        ("JAVA_OPTS", "-Xmx1g -Ddb.password=swordfish", ["swordfish"]),
        ("CREDENTIALS", '{\n"type": "account",\n"password": "swordfish"\n}', ["swordfish"]),
        ("SIGNER", PEM.format("PRIVATE KEY"), [LINE]),
        ("BUILD_ID", RANDOM, []),
    ],
)
def test_a_variable_is_secret_by_its_name_or_in_part(name, value, secrets):
    assert find_in_variables({name: value}, "from here") == [
        Secret(secret, name, "from here") for secret in ([value] if secrets is None else secrets)
    ]


@pytest.fixture
def root(tmp_path):
    return tmp_path / "project"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def scan(root, *globs, files=None, also=(), **workspace):
    files = files or SecretFiles()
    secrets, warnings = files.scan(Workspace(root, **workspace), globs or [".env*"], also)
    assert warnings == []
    return {secret.value: secret.kind for secret in secrets}


def test_ordinary_values_are_left_alone(root):
    write(root / ".env", "\n".join(ORDINARY.split()))

    assert find_in_variables(dict(line.split("=", 1) for line in ORDINARY.split()), "") == []
    assert scan(root) == {}


DOTENV = f"""# Don't share this. Secret: ask the team
export DB_PASSWORD=hunter2 # the old one
EMPTY_KEY=
# API_KEY=sk-test-123456
# For the users'
TOKEN = 'two words1'
QUOTED_SECRET="say \\"fish\\" #1"
LONG_SECRET="first-line
second-line"
ANYTHING={RANDOM}
LOGIN=Tr0ub4dor&3
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_dotenv(root, encoding, line_end):
    write(root / ".env", DOTENV.replace("\n", line_end).encode(encoding))

    assert scan(root) == {
        "hunter2": "DB_PASSWORD",
        "sk-test-123456": "API_KEY",
        "two words1": "TOKEN",
        'say \\"fish\\" #1': "QUOTED_SECRET",
        'say "fish" #1': "QUOTED_SECRET",
        "first-line\nsecond-line": "LONG_SECRET",
        RANDOM: "ANYTHING",
        "Tr0ub4dor&3": "LOGIN",
    }


@pytest.mark.parametrize(
    "text",
    [
        '{"port":5432,"db":{"user":"annabel","password":"swordfish"},"on":true}',
        json.dumps({"hosts": ["primary"], "tokens": ["swordfish"], "b": ["other"]}, indent=2),
        "db:\n  user: annabel\n  password: swordfish  # old\n",
        "db: {password: swordfish, user: annabel}\n",
        "password: |\n  swordfish\nuser: annabel\n",
        "tokens:\n  - swordfish\nhosts:\n  - primary\n",
        'environment:\n  - "DB_PASSWORD=swordfish"\n',
        '[db]\nlogin = { password = "swordfish", user = "annabel" }\n',
        "password = '''\nswordfish\n'''\n",
        "[default]\nuser = annabel\npassword = swordfish ; old\n",
        "//registry.example.com/:_authToken=swordfish\n",
        "machine example.com login annabel password swordfish\n",
        "db:5432:*:annabel:swordfish\ndb2:5432:*:annabel:swordfish\n",
        "https://annabel:swordfish@example.com\n",
        'PASSWORD="swordfish\nPORT=1\n',
        "swordfish\n",
    ],
)
def test_other_formats(root, text):
    write(root / "login", text)

    assert list(scan(root, "login")) == ["swordfish"]


@pytest.mark.parametrize("value", [RANDOM + "=", RANDOM + "==", f"a/{RANDOM}+b="])
def test_a_bare_value_is_not_taken_for_a_name(root, value):
    write(root / "token", value + "\n")

    assert scan(root, "token") == {value: "secret"}


def test_of_pem_only_a_private_key_counts(root):
    write(root / "cert.pem", PEM.format("CERTIFICATE"))
    assert scan(root, "*.pem") == {}

    write(root / "key.pem", PEM.format("PRIVATE KEY"))
    assert scan(root, "*.pem") == {LINE: "private-key"}


def test_in_an_example_only_random_values_count(root):
    write(root / ".env.example", f"PASSWORD=swordfish\nTOKEN={RANDOM}\n")

    assert scan(root) == {RANDOM: "TOKEN"}


def test_a_name_matches_at_any_depth_of_every_folder(root, tmp_path):
    write(root / ".gitignore", "api\n")
    write(root / "api/deep/.env.local", "KEY=value-1")
    write(tmp_path / "other/.env", "KEY=value-2")
    for skipped in ("node_modules/a/.env", ".git/.env", ".env/lib/.env", ".env/pyvenv.cfg"):
        write(root / skipped, "KEY=skipped-1")

    secrets, _ = SecretFiles().scan(Workspace(root, other_folders=[tmp_path / "other"]), [".env*"])

    assert [secret.value for secret in secrets] == ["value-1", "value-2"]
    assert secrets[0].source.replace("\\", "/") == "from api/deep/.env.local"


def test_globs_with_a_slash(root, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    write(root / "config/a.yml", "key: value-1")
    write(root / "config/deep/b.yml", "key: value-2")
    write(tmp_path / ".aws/credentials", "key = value-3")

    assert list(scan(root, "config/*.{yml,yaml}")) == ["value-1"]
    assert list(scan(root, "config/")) == list(scan(root, "./config/**")) == ["value-1", "value-2"]
    assert list(scan(root, "**/deep/*")) == ["value-2"]
    for glob in ("~/.aws/credentials", f"{tmp_path}/.aws/*", "../.aws/"):
        assert list(scan(root, glob)) == ["value-3"]


@pytest.mark.parametrize("glob", ["", "!.env", "{1..99999}"])
def test_a_bad_glob_is_refused(glob):
    with pytest.raises(ValueError, match="glob"):
        check_glob(glob)


def test_only_new_and_changed_files_are_reported_even_within_one_tick(root):
    files = SecretFiles()
    for number in range(20):
        write(root / ".env", f"KEY=first-{number:02}")
        write(root / f".env.{number}", f"KEY=second-{number:02}")

        assert set(scan(root, files=files)) == {f"first-{number:02}", f"second-{number:02}"}
        assert scan(root, files=files) == {}


def test_a_file_that_a_tool_read_counts_wherever_it_is(root, tmp_path):
    read = [write(tmp_path / ".env", "KEY=value-1"), write(root / "notes", "KEY=value-2")]

    assert list(scan(root, also=read)) == ["value-1"]


def test_an_unsaved_buffer_counts_beside_the_disk(root):
    class OneBuffer(NoBuffers):
        def unsaved_paths(self):
            return [root / ".env"]

        def unsaved_text(self, path):
            return "KEY=typed-1"

    write(root / ".env", "KEY=saved-1")

    assert list(scan(root, buffers=OneBuffer())) == ["saved-1", "typed-1"]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no FIFOs")
def test_only_links_to_files_are_followed_and_no_pipe_is_opened(root, tmp_path):
    root.mkdir()
    (root / ".env").symlink_to(write(tmp_path / "real", "KEY=value-1"))
    (root / "linked").symlink_to(write(tmp_path / "folder/.env", "KEY=value-2").parent)
    (root / ".env.broken").symlink_to("nowhere")
    os.mkfifo(root / ".env.pipe")

    assert list(scan(root)) == ["value-1"]


def test_each_limit_is_a_warning_once(root, monkeypatch):
    monkeypatch.setattr(listings, "MAX_FOLDERS", 2)
    write(root / ".env", "#" * 1_000_001)
    write(root / "a/b/file", "")
    files = SecretFiles()

    _, (too_large, too_many) = files.scan(Workspace(root), [".env*"])

    assert ".env" in too_large and "1 MB" in too_large
    assert "folders" in too_many
    assert files.scan(Workspace(root), [".env*"]) == ([], [])
