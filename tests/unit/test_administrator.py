"""What the administrator's file allows, once all the settings are merged."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_ls.models.catalog import Catalog
from agent_ls.models.limits import ModelLimits
from agent_ls.project.policy_checks import policy_checks
from agent_ls.protocol.base import MODES, is_stricter
from agent_ls.settings.load import load_settings
from agent_ls.settings.mode_limits import ModeLimits
from agent_ls.settings.paths import Paths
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
        # Version 0.1.0 ran with these, and they demand nothing.
        ({"sandbox": {"excludedCommands": "docker"}, "secrets": False, "effort": 1}, False),
        ({"allowedModes": None, "allowedTools": 1, "allowedDomains": []}, False),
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


def test_a_users_sandbox_spares_no_question_unless_that_mode_is_allowed(load):
    def runs_unasked(*modes):
        loaded = load({"allowedModes": modes}, {"sandbox": {"enabled": True}})
        return loaded.settings(is_trusted=True).sandbox.allows_unasked("ask")

    assert (runs_unasked("ask"), runs_unasked("ask", "sandbox")) == (False, True)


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

    checks = policy_checks(loaded, loaded.settings(is_trusted=True))

    writable, model, server = (check.message for check in checks if check.status == "warning")
    assert "Let only administrators write" in writable
    assert model.startswith("company/* allows nothing")
    assert server.startswith("The name docs allows nothing")
