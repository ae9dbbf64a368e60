"""Whose `telemetry` values hold."""

import itertools
import json

import pytest

from agent_ls.dialects.files import SourceFile
from agent_ls.settings.parsing import read_own
from agent_ls.settings.sections.telemetry import merge_telemetry, telemetry_warnings
from agent_ls.settings.watch import Watch

SCOPES = ("user", "project", "system")


@pytest.fixture
def read(tmp_path):
    def read(**sections):
        for scope, section in sections.items():
            (tmp_path / scope).write_text(json.dumps({"telemetry": section}))
        return [read_own(SourceFile(scope, tmp_path / scope), Watch()) for scope in sections]

    return read


def sections_of(scope):
    endpoints = [{}, {"otlpEndpoint": f"http://{scope}.invalid"}]
    contents = [{}, {"includeContent": True}, {"includeContent": False}]
    return [endpoint | content for endpoint in endpoints for content in contents]


def test_in_every_combination_content_goes_only_where_its_own_file_sends_it(read):
    for chosen in itertools.product(*map(sections_of, SCOPES)):
        files = dict(zip(SCOPES, chosen, strict=True))
        layers = read(**files)
        merged, warnings = merge_telemetry(layers), "\n".join(telemetry_warnings(layers))

        owner = next((s for s in ("system", "user") if "otlpEndpoint" in files[s]), None)
        assert (merged and merged.endpoint) == (owner and files[owner]["otlpEndpoint"])
        has_content = bool(merged and merged.include_content)
        is_allowed = files["system"].get("includeContent") is not False
        assert has_content == bool(owner and files[owner].get("includeContent") and is_allowed)
        for layer, section in zip(layers, chosen, strict=True):
            scope = layer.file.scope
            is_ignored = (
                (scope == "project" and section)
                or ("otlpEndpoint" in section and scope != owner)
                or section.get("includeContent", has_content) != has_content
            )
            assert (f"{layer.file.path}: " in warnings) == bool(is_ignored), files


@pytest.mark.parametrize(
    "address",
    [
        "localhost:4318",
        "http://",
        "http://a:port",
        "http://[::1",
        "http://${HOST}",
        "http://a\xa0",
        1,
    ],
)
def test_a_bad_address_of_the_administrators_stops_no_turn_and_frees_no_user(read, address):
    layers = read(user={"otlpEndpoint": "http://user.invalid"}, system={"otlpEndpoint": address})

    assert merge_telemetry(layers) is None
    assert (layers[1].errors, layers[1].power_errors) == ([], [])
    assert "telemetry.otlpEndpoint" in layers[1].warnings[0]


@pytest.mark.parametrize("end", ["", "/", "/v1/traces", "/v1/traces/", " "])
def test_the_address_may_have_the_path_for_traces(read, end):
    merged = merge_telemetry(read(user={"otlpEndpoint": f"https://host.invalid/otlp{end}"}))

    assert merged.url == "https://host.invalid/otlp/v1/traces"


def test_a_projects_values_ask_for_no_trust(read):
    (layer,) = read(project={"otlpEndpoint": "http://project.invalid"})

    assert layer.powers == {}
