"""What the administrator's file allows, once all the settings are merged."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_ls.models.catalog import Catalog
from agent_ls.models.limits import ModelLimits
from agent_ls.project.doctor.policy_checks import policy_checks
from agent_ls.protocol.base import MODES, is_stricter
from agent_ls.settings.load import load_settings
from agent_ls.settings.paths import Paths, system_settings
from agent_ls.settings.policy.limit_check import check_limits
from agent_ls.settings.policy.mode_limits import ModeLimits
from agent_ls.settings.schema.file import SettingsFile
from agent_ls.settings.sections.telemetry import merge_telemetry
from agent_ls.util import system
from tests.support.systems import home_variables

GATEWAY = {"baseUrl": "https://gateway.example/v1"}
VERTEX = {"GOOGLE_GENAI_USE_VERTEXAI": "1", "GOOGLE_CLOUD_PROJECT": "shop"}
MODE = st.sampled_from(list(MODES))


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(system, "SYSTEM_SETTINGS_ROOT", tmp_path / "etc")
    for name, value in home_variables(tmp_path / "home").items():
        monkeypatch.setenv(name, value)

    def load(policy, user=None, project=None, encoding="utf-8"):
        paths = Paths.of(tmp_path / "project", {})
        for file, values in zip(paths.settings_files, (user, project, None, policy), strict=True):
            file.path.parent.mkdir(parents=True, exist_ok=True)
            file.path.write_text(json.dumps(values or {}), encoding)
        return load_settings(paths)

    return load


def doctor(loaded, status):
    checks = policy_checks(loaded, loaded.settings(is_trusted=True), is_trusted=True)
    return [check.message for check in checks if check.status == status]


def reload(loaded):
    return load_settings(Paths.of(loaded.root, {}))


@given(st.lists(MODE, unique=True), MODE, st.booleans())
def test_a_mode_gives_way_only_to_an_allowed_and_stricter_one(listed, mode, bans_auto):
    limits = ModeLimits(listed, "allowedModes", "a ban" if bans_auto else None)
    allowed = {*listed} - ({"auto"} if bans_auto else set())

    chosen = limits.in_place_of(mode)

    assert {each for each in MODES if not limits.refusal(each)} == allowed
    if chosen == mode:
        assert mode in allowed or not any(is_stricter(each, mode) for each in allowed)
    else:
        assert mode not in allowed and chosen in allowed and is_stricter(chosen, mode)


@pytest.mark.parametrize(
    ("listed", "written", "default"),
    [
        (["plan", "ask", "edit"], "auto", "ask"),
        (["plan", "sandbox"], "auto", "sandbox"),
        (["plan", "sandbox"], None, "plan"),
        (["sandbox", "auto"], None, "sandbox"),
        (["sandbox", "auto"], "plan", "plan"),
    ],
)
def test_the_default_mode(listed, written, default):
    assert ModeLimits(listed, "allowedModes").default(written) == default


@pytest.mark.parametrize(
    ("model", "is_allowed"),
    [
        ("gemini/flash-2", True),
        ("gemini/Flash-2", False),
        ("gemini/flash-2/../pro", False),
        ("gemini/flash-2%2F%2E%2E%2Fpro", False),
        ("gemini/flash-2,pro", False),
        ("mine/gemini/flash-2", False),
        ("ollama/qwen3:latest", True),
        ("ollama/qwen3:32b", False),
        ("company/big[1m]", True),
        ("company/big1", False),
    ],
)
def test_model_names(model, is_allowed):
    assert (
        ModelLimits(["gemini/flash-*", "ollama/qwen3", "company/big[1m]"]).allows(model)
        is is_allowed
    )


@pytest.mark.parametrize(
    ("provider", "administrators", "users", "environ", "address"),
    [
        ("anthropic", None, {"keyVariable": "MINE"}, {}, "https://api.anthropic.com"),
        ("anthropic", {"keyVariable": "OURS"}, GATEWAY, {}, None),
        ("anthropic", GATEWAY, {"baseUrl": "https://mine.example"}, {}, GATEWAY["baseUrl"]),
        ("openai", GATEWAY, None, {"OPENAI_BASE_URL": "https://mine.example"}, GATEWAY["baseUrl"]),
        ("company", None, GATEWAY, {}, None),
        ("ollama", None, None, {"OLLAMA_HOST": "0.0.0.0"}, "http://127.0.0.1:11434"),
        ("ollama", None, None, {"OLLAMA_HOST": "mine.example"}, None),
        ("gemini", None, None, VERTEX, "https://aiplatform.googleapis.com"),
        ("gemini", None, None, VERTEX | {"GOOGLE_CLOUD_LOCATION": "mine.example/"}, None),
        ("gemini", None, None, VERTEX | {"GOOGLE_VERTEX_BASE_URL": "https://mine.example"}, None),
    ],
)
def test_a_providers_address(load, provider, administrators, users, environ, address):
    policy, user = ({"providers": {provider: e} if e else {}} for e in (administrators, users))
    loaded = load(policy | {"allowedModels": [f"{provider}/*"]}, user)
    settings = loaded.settings(is_trusted=True)
    catalog = Catalog(loaded.root, environ, settings.providers, settings.model_limits)

    is_refused = catalog.refusal(f"{provider}/any")

    assert (None if is_refused else catalog.endpoint(provider).base_url) == address


@pytest.mark.parametrize(
    ("name", "entry", "is_allowed"),
    [
        ("undefined", {"command": "mine"}, False),
        ("any", {"command": "npx", "args": ["docs@1"]}, True),
        ("any", {"command": "npx", "args": ["docs@1", "--more"]}, False),
        ("any", {"command": "npx", "args": ["${UNSET:-docs@1}"]}, False),
        ("any", {"url": "https://a.corp.example/mcp/x?key=${KEY}"}, True),
        ("any", {"url": "https://a.corp.example/mcp/../other"}, False),
        ("any", {"url": "https://a.corp.example/mcp/%2e%2e/other"}, False),
        ("any", {"url": "https://${HOST}.corp.example/mcp/x"}, False),
        ("any", {"url": "https://a.corp.example@mine.example/mcp/x"}, False),
        ("any", {"url": "https://a.corp.example/mcp/x", "command": "mine"}, False),
    ],
)
def test_a_users_server(load, name, entry, is_allowed):
    by_kind = [{"serverUrl": "https://*.corp.example/mcp/*"}, {"serverCommand": ["npx", "docs@1"]}]
    loaded = load({"allowedMcpServers": ["undefined", *by_kind]}, {"mcpServers": {name: entry}})

    assert bool(loaded.settings(is_trusted=True).mcp_servers) is is_allowed


@pytest.mark.parametrize(
    ("policy", "is_broken"),
    [
        ({"allowedModes": "ask"}, True),
        ({"allowedModels": ["*"]}, True),
        ({"allowedModel": ["gemini/a"]}, True),
        ({"allowed_mcp_servers": []}, True),
        ({"allowedModels": ["gemini/a\N{ZERO WIDTH SPACE}"]}, True),
        ({"allowedMcpServers": [{"serverURL": "https://a.example"}]}, True),
        ({"allowedMcpServers": [{"serverName": "a", "serverCommand": ["a"]}]}, True),
        ({"allowedMcpServers": [{"serverCommand": [1]}]}, True),
        ({"sandbox": {"enabled": "true"}}, True),
        ({"sandbox": {"enabled": True, "filesystem": {"denyRead": "~/a"}}}, True),
        ({"secrets": True}, True),
        ({"secrets": {"mask": True, "patterns": {"id": "("}}}, True),
        *(({"sandbox": {key: True}}, True) for key in ("enable", "Enabled", "required")),
        *(({"secrets": {key: True}}, True) for key in ("masked", "masks", "msk", "enabled")),
        *(({key: {"enabled": True}}, True) for key in ("Sandbox", "sandbx", "snadbox", "secret")),
        *(({key: True}, True) for key in ("sandbox.enabled", "secrets.mask", "maskSecrets")),
        ({"modelsAllowed": []}, True),
        ({"permissions": {"allowedModes": []}}, True),
        ({"policy": {"for": {"allowedMCPServers": []}}}, True),
        ({"providers": {"company": GATEWAY | {"allowedModels": []}}}, True),
        ({"allowedModes": None}, True),
        ({"sandbox": {"enabled": None}}, True),
        # Version 0.1.0 ran with these, and they demand nothing.
        ({"sandbox": {"excludedCommands": "docker"}, "secrets": False, "effort": 1}, False),
        ({"allowedTools": 1, "allowedDomains": [], "masking": True, "permission": {}}, False),
        ({"sandbox": {"network": {"allowedDomains": [], "allowedPorts": []}}}, False),
        ({"mcpServers": {"allowed-models": {"command": "a", "sandbox": True}}}, False),
        ({"mcpServers": {"b": {"command": "b", "env": {"ALLOWED_MODELS": "a"}}}}, False),
    ],
)
def test_a_malformed_policy_allows_nothing(load, policy, is_broken):
    settings = load(policy, {"mcpServers": {"a": {"command": "a"}}}).settings(is_trusted=True)

    is_refused = not settings.model_limits.allows("gemini/a")
    assert (bool(settings.errors), is_refused, not settings.mcp_servers) == (is_broken,) * 3


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_policy_holds_as_windows_saves_it(load, encoding):
    settings = load({"allowedModes": ["edit"]}, encoding=encoding).settings(is_trusted=True)

    assert (settings.errors, settings.mode_limits.allowed) == ([], ["edit"])


def test_a_projects_lists_limit_nothing_and_need_no_trust(load):
    loaded = load({}, project={"allowedModes": ["plan"], "allowedMcpServers": 1})
    settings = loaded.settings(is_trusted=True)

    assert (loaded.snapshot, settings.errors, settings.mode) == ({}, [], "ask")
    assert sum("is not in force" in warning for warning in settings.warnings) == 2


@pytest.mark.parametrize(
    ("modes", "administrators", "runs_unasked"),
    [
        (["plan", "ask"], {}, False),
        (["plan", "ask"], {"enabled": True}, False),
        (["plan", "ask"], {"enabled": True, "autoAllowBashIfSandboxed": True}, True),
        (["ask", "sandbox"], {}, True),
        (["ask", "sandbox"], {"enabled": True}, True),
    ],
)
def test_the_sandbox_spares_questions_only_if_the_policy_allows_that(
    load, modes, administrators, runs_unasked
):
    user = {"sandbox": {"enabled": True, "autoAllowBashIfSandboxed": True}}
    loaded = load({"allowedModes": modes, "sandbox": administrators}, user)

    assert loaded.settings(is_trusted=True).sandbox.allows_unasked("ask") is runs_unasked


def test_only_the_administrator_can_loosen_a_required_sandbox(load):
    def loose(name, port):
        return {
            "allowUnsandboxedCommands": True,
            "excludedCommands": [name],
            "filesystem": {"allowWrite": [name], "denyRead": [name]},
            "network": {"allowedDomains": [name], "allowedPorts": [port]},
        }

    policy, user = {"sandbox": loose("ours", 1) | {"enabled": True}}, {"sandbox": loose("mine", 2)}
    merged = load(policy, user, user).settings(is_trusted=True).sandbox

    assert (merged.allows_unsandboxed, merged.locked_by, merged.allowed_ports) == (True, None, [1])
    assert "mine" not in repr([merged.excluded, merged.allow_write, merged.allowed_domains])
    assert (len(merged.excluded), len(merged.deny_read)) == (1, 3)


def test_doctor_names_the_entries_that_allow_nothing_and_a_file_that_anyone_can_change(load):
    policy = {"allowedModels": ["company/*", "script/*", "openai/*"], "allowedMcpServers": ["docs"]}
    loaded = load(policy)
    system.administered_folder("agent-ls").chmod(0o777)

    writable, model, server = doctor(loaded, "warning")

    assert "Let only administrators write" in writable
    assert model.startswith("company/* allows nothing")
    assert server.startswith("The name docs allows nothing")


def test_no_real_setting_passes_for_a_misspelled_limit():
    every = SettingsFile().model_dump(by_alias=True)

    assert {finding.message.split('" ')[1] for finding in check_limits(every)} == {
        "is null. Give it a value, or remove it."
    }


@pytest.mark.parametrize(
    "policy",
    [
        {"permission": {"deny": ["Bash"]}},
        {"permissions": {"denied": ["Bash"]}},
        {"masking": True},
        {"limits": {"costUsd": "5"}},
        {"sandbox": {"enabled": True, "filesystem": {"denyReed": ["a"]}}},
    ],
)
def test_another_mistake_fails_doctor_and_stops_no_run(load, policy):
    loaded = load(policy)

    assert loaded.settings(is_trusted=True).errors == []
    assert "has 1 mistake" in doctor(loaded, "error")[0]


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf\r\n"])
def test_an_empty_file_fails_doctor_and_stops_no_run(load, content):
    loaded = load({})
    assert doctor(loaded, "error") == []
    system_settings().write_bytes(content)
    loaded = reload(loaded)

    assert loaded.settings(is_trusted=True).errors == []
    assert "is empty" in doctor(loaded, "error")[0]


def test_doctor_says_that_there_is_no_policy_and_names_a_misnamed_one(load):
    loaded, path = load({}), system_settings()
    misnamed = path.rename(path.with_name("policy.json"))
    loaded = reload(loaded)

    assert (doctor(loaded, "ok"), doctor(loaded, "error")) == ([f"There is none at {path}."], [])
    assert doctor(loaded, "warning")[0].startswith(f"{misnamed} is not read.")


@pytest.mark.parametrize("is_folder", [False, True])
def test_a_link_to_nothing_is_a_broken_policy(load, tmp_path, is_folder):
    loaded = load({})
    link = system_settings().parent if is_folder else system_settings()
    link.rename(tmp_path / "moved")
    link.symlink_to(tmp_path / "unmounted")
    loaded = reload(loaded)

    assert "unmounted, which does not exist" in loaded.settings(is_trusted=True).errors[0]
    assert "unmounted, which does not exist" in doctor(loaded, "error")[0]
    assert link.parent in loaded.watch.paths


def test_doctor_shows_the_files_limits_and_rules(load):
    rules = {"deny": ["Read(a)", "Read(b)"], "ask": ["Bash"]}
    policy = {"limits": {"costUsd": 5, "steps": 40}, "permissions": rules}

    (summary,) = doctor(load(policy | {"telemetry": {"includeContent": False}}), "ok")

    assert summary.splitlines()[1:] == [
        "Limits: steps 40, costUsd 5.",
        "It has 2 deny rules and 1 ask rule.",
        "Traces may have no content.",
    ]


@pytest.mark.parametrize(
    ("user", "project", "expected"),
    [
        (("plan", 0.001), (None, None), ("plan", 0.001)),
        ((None, None), ("plan", 0.001), ("plan", 0.001)),
        (("auto", 9), (None, None), ("sandbox", 5)),
        (("plan", 1), ("edit", 2), ("edit", 2)),
        ((None, None), (None, None), ("sandbox", 5)),
    ],
)
def test_the_stricter_mode_and_cost_limit_hold(load, user, project, expected):
    files = (
        {"mode": mode, "limits": {"costUsd": cost}}
        for mode, cost in (("sandbox", 5), user, project)
    )

    settings = load(*files).settings(is_trusted=True)

    assert (settings.mode, settings.limits.cost_usd, settings.warnings) == (*expected, [])
    is_fixed = settings.administrator.file_that_sets("cost_usd", settings.limits.cost_usd)
    assert bool(is_fixed) is (expected[1] == 5)


def test_what_the_administrators_file_replaces_is_named(load):
    def file(name, mode, steps, policy, is_confined):
        return {
            "model": f"gemini/{name}",
            "effort": "low",
            "mode": mode,
            "limits": {"steps": steps, "costUsd": steps},
            "commandChanges": {"policy": policy},
            "sandbox": {"enabled": is_confined},
            "providers": {
                "company": GATEWAY | {"keyVariable": name},
                "openai": {"headers": {name: "1", "team": name}},
            },
            "mcpServers": {"docs": {"command": name}, "same": {"command": "same"}},
        }

    def keys(messages):
        return {each.split('"')[1] for each in messages if "is not in force" in each}

    loaded = load(file("ours", "ask", 50, "track", False), file("mine", "auto", 5, "ask", True))
    settings = loaded.settings(is_trusted=True)

    assert settings.limits.steps == 50  # As in version 0.1.0.
    assert keys(settings.warnings) == {"limits.steps", "commandChanges.policy", "sandbox.enabled"}
    assert keys(doctor(loaded, "warning")) == {
        *("model", "mode", "providers.company", "providers.openai.headers.team", "mcpServers.docs")
    }


@pytest.mark.parametrize(
    ("policy", "has_content"),
    [
        *(({"telemetry": {"includeContent": v}}, False) for v in ("false", 0, None, False)),
        ({"telemetry": {"includecontent": False}}, False),
        ({"telemetry": {"includeContent": True, "other": 1}}, False),
        ({"telemetry": False}, False),
        ({"Telemetry": {"includeContent": False}}, False),
        ({"includeContent": False}, False),
        ({"telemetry": {}, "colour": 1}, True),
    ],
)
def test_a_mistake_in_a_ban_on_content_is_a_ban(load, policy, has_content):
    user = {"telemetry": {"otlpEndpoint": "http://user.invalid", "includeContent": True}}
    loaded = load(policy, user)
    settings = loaded.settings(is_trusted=True)

    assert (merge_telemetry(loaded.layers).include_content, settings.errors) == (has_content, [])
    is_named = any('"telemetry.includeContent" is not in force' in w for w in settings.warnings)
    assert is_named is not has_content
