"""Secrets that are found in any text, by their shapes or by the user's patterns."""

import base64
import json
import random
import re
import string
import subprocess
import sys
import textwrap
import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_ls.masking.detection import gitleaks, patterns
from agent_ls.masking.detection.patterns import PatternTooSlow, check_pattern, find_patterns
from agent_ls.masking.detection.shapes import find_shapes
from agent_ls.masking.secret import Secret

EMAIL = r"[\w.+-]+@[\w-]+(\.[\w-]+)+"


def made_up(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


def found(text):
    return {secret.value: secret.kind for secret in find_shapes(text)}


TOKENS = {
    "github-pat": "ghp_" + made_up(36),
    "gitlab-pat": "glpat-" + made_up(26),
    "aws-access-token": "AKIA" + made_up(16, string.ascii_uppercase + "234567"),
    "stripe-access-token": "sk_live_" + made_up(24),
    "anthropic-api-key": f"sk-ant-api03-{made_up(93)}AA",
    "openai-api-key": f"sk-proj-{made_up(74)}T3BlbkFJ{made_up(74)}",
    "gcp-api-key": "AIza" + made_up(35),
    "npm-access-token": "npm_" + made_up(36),
    "jwt": f"eyJ{made_up(30)}.eyJ{made_up(3000)}.{made_up(43)}",
}


def test_every_rule_compiles():
    rules = gitleaks.rules()

    assert len(rules) > 200
    for rule in rules:
        assert rule.pattern.pattern and rule.allowed and rule.keywords
        # A newer file of rules must not bring what `Rule` would misread.
        assert all(target in ("secret", "match") for target, _ in rule.allowed)
        assert "{0,50}?" not in rule.pattern.pattern and "[\\r\\n]{1,2}" not in rule.pattern.pattern


def test_importing_loads_no_heavy_library():
    code = (
        "import sys; from agent_ls.masking.detection import files, patterns, shapes, variables;"
        "print(*{'regex', 'wcmatch', 'secretscreen'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


@pytest.mark.parametrize("kind", TOKENS)
def test_a_token_is_found_whole_whatever_surrounds_it(kind):
    token = TOKENS[kind]
    frames = ["{}", "Use {}.", "Use {}. Then", "{}, and", "f({})", "?t={}&a=1", "<b>{}</b>"]
    frames += ['"{}"', "İß {}\r\n", "x " * 9_999 + "{}", "API_KEY={}", "请用{}。", '"a\\n{}\\n"']

    for frame in frames:
        assert found(frame.format(token)) == {token: kind}, frame[-20:]


def test_a_flag_in_the_middle_of_a_rule_holds_only_from_there():
    assert found("LTAI" + made_up(20)) and not found("ltai" + made_up(20))


@pytest.mark.parametrize(
    ("frame", "value"),
    [
        ("aws_secret_access_key = {}", f"/{made_up(20)}+{made_up(18)}"),
        ("DB_PASSWORD={}\n", made_up(16)),
        ("DB_PASSWORD={}\n", f"{made_up(7)}!#{made_up(8)}"),
        ('{{"clientSecret": "{}"}}', made_up(32, "0123456789abcdef")),
        ('{{\\"token\\":\\"{}\\"}}', made_up(20)),
        ("> Authorization: Bearer {}", made_up(30)),
        ("https://example.com/?access_token={}&page=2", made_up(30)),
        ("curl -s \\\n  -u admin:{} https://example.com", made_up(12)),
        ("postgres://app:{}@db:5432/app", "swordfish"),
        ("redis://:{}@cache", "hunter2"),
        ("amqp://app:{}@queue/", "ab@cd#ef1"),
    ],
)
def test_a_value_is_found_by_what_stands_before_it(frame, value):
    assert list(found(frame.format(value))) == [value]


def test_a_password_in_a_url_is_also_given_decoded():
    assert list(found("mysql://app:big%40fish@db")) == ["big%40fish", "big@fish"]


@pytest.mark.parametrize(
    "text",
    [
        "https://user:pass@host postgres://postgres:postgres@db amqp://shop:shop@queue",
        "postgres://app:${DB_PASSWORD}@db redis://:$PASSWORD@cache x://a:<password>@b",
        "f'https://{user}:{password}@{host}' http://localhost:3000?to=ann@example.com",
        "postgres://app:[secret:url-password:1]@db TOKEN=[not-secret:github-pat:12]",
        "password = hashedPassword2; token: getUserIdByKey, secret = sha256HexDigest",
        "private_key: ed25519.Ed25519PrivateKey\npeer_key: x25519.X25519PublicKey",
        "const apiKey = process.env.S3_API_KEY_V2; key = base64UrlEncode(x)",
        '"Client secret": "x", "secret": "Client-Geheimnis"',
        f'ProtonPass = "{uuid.UUID(made_up(32, "0123456789abcdef"))}"',
        "linkedin_url = linkedinProfile1;",
        "API_KEY=api_team_" + "x" * 16,
        "curl -u admin:admin https://example.com",
        "AKIA" + "IOSFODNN7EXAMPLE ghp_" + "x" * 36,
        f"commit {made_up(40, '0123456789abcdef')} integrity: sha512-{made_up(86)}==",
        f'"key": "{made_up(32, "0123456789abcdef")}", public_key = "{made_up(40)}"',
    ],
)
def test_ordinary_text_has_no_finds(text):
    assert found(text) == {}


BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))
KEY_FORMS = {
    "plain": "\n".join,
    "crlf": "\r\n".join,
    "spaces": " ".join,
    "indented": lambda lines: "key: |\n" + "".join(f"    {line}\n" for line in lines) + "a: b",
    "json": lambda lines: json.dumps({"pem": "\n".join(lines) + "\n", "next": "field"}),
    "json twice": lambda lines: json.dumps(json.dumps({"pem": "\r\n".join(lines)})),
    "grep": lambda lines: "\n".join(f"a/id.pem:{n}:{line}" for n, line in enumerate(lines)),
    "context": lambda lines: "\n".join(f"a/id.pem-{n}-{line}" for n, line in enumerate(lines)),
    "numbered": lambda lines: "\n".join(f"{n + 10:6}\t{line}" for n, line in enumerate(lines)),
    "added": lambda lines: "@@ -0,0 +1,9 @@\n" + "\n".join(f"+{line}" for line in lines),
    "removed": lambda lines: "\n".join(f"-{line}" for line in lines),
    "code": lambda lines: " +\n".join(f'  "{line}\\n"' for line in lines) + ";",
}


@pytest.mark.parametrize("form", KEY_FORMS)
def test_a_private_key_gives_its_bare_lines(form):
    write = KEY_FORMS[form]
    for size in range(190, 260):
        data = base64.b64encode(random.Random(size).randbytes(size)).decode()
        body = textwrap.wrap(data, 70 if size % 2 else 64)

        for lines in ([BEGIN, *body, END], [BEGIN, *body[:3]], [*body[1:], END]):
            bare = "\n".join(line for line in lines if line in body)
            assert found(write(lines)) == {bare: "private-key"}, write(lines)


def test_headers_and_the_text_around_a_cut_key_are_left_alone():
    lines = [made_up(64), made_up(66)[2:]]
    headers = ["Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,0A1B", ""]
    text = "\n".join([BEGIN, *headers, lines[0], "[20 lines cut]", lines[1], END, "Done"])

    assert list(found(text)) == lines
    assert list(found(f"{BEGIN}\n{lines[0]}\nDone\n")) == lines[:1]


def test_code_that_mentions_the_markers_has_no_key():
    text = f'if text.startswith("{BEGIN}"):\n    digest = "{made_up(64)}"\n    return "{END}"\n'

    assert found(text) == found(f"{BEGIN}\n...\n{END}") == {}


def values(text, pattern):
    return [secret.value for secret in find_patterns(text, [("mine", pattern)])]


def test_a_pattern_gives_its_match_or_its_group():
    assert find_patterns("to ann@example.com.", [("email", EMAIL)]) == [
        Secret("ann@example.com", "email", "found by your pattern")
    ]
    assert values("pin 1234\r\npin 99\r\nspin 5", r"^pin (?P<secret>.+)$") == ["1234", "99"]
    assert values("pin [secret:pin:1]\npin 7", r"pin (?P<secret>\S+)") == ["7"]
    assert values("a b", r"a(?P<secret>x)?") == []


@given(st.text("ab.@- ", max_size=30), st.sampled_from([EMAIL, r"\b[a.]+@b", r"[ab]+@|b\."]))
def test_skipping_failed_runs_changes_no_match(text, pattern):
    assert values(text, pattern) == list(dict.fromkeys(m[0] for m in re.finditer(pattern, text)))


def test_the_usual_pattern_for_addresses_gets_through_a_long_run():
    text = made_up(500_000, "0123456789abcdef") + " ann@example.com"

    assert values(text, EMAIL) == ["ann@example.com"]


@pytest.mark.parametrize(("pattern", "reason"), [("(a", "not a valid"), ("a*", "empty text")])
def test_a_bad_pattern_is_refused_with_the_reason(pattern, reason):
    with pytest.raises(ValueError, match=reason):
        check_pattern(pattern)


def test_a_slow_pattern_is_named(monkeypatch):
    monkeypatch.setattr(patterns, "TIME_LIMIT_SECONDS", 0.01)

    with pytest.raises(PatternTooSlow, match='"mine"'):
        values("a" * 200 + "!", r"(a|aa)+$")
