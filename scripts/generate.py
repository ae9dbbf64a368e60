"""Writes the protocol's JSON Schema, TypeScript types and reference page from its models,
and the settings' JSON Schema from theirs.

With --check it writes nothing, and exits 1 if one of them is stale.
"""

import json
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from agent_ls.protocol.base import VERSION, WireModel

# Before the models are defined. Reading their source would slow every start of the product.
WireModel.model_config["use_attribute_docstrings"] = True

# ruff: noqa: E402
from agent_ls.dialects.registry import ALL_EVENTS
from agent_ls.models.providers import BUILT_IN
from agent_ls.protocol import hook_pages, hooks, language, mcp, methods, new_hooks, private
from agent_ls.protocol.events import Event
from agent_ls.protocol.methods import EVENT, Method
from agent_ls.settings.schema.file import SettingsFile
from agent_ls.settings.schema.hooks import HookEntry, HookGroup
from agent_ls.settings.schema.mcp import McpEntry

ROOT = Path(__file__).resolve().parent.parent
EXTENSION = ROOT / "editor-client/vscode"
BANNER = "Generated from agent_ls/protocol by scripts/generate.py. Do not edit."
PUBLIC, PRIVATE = (
    [value for module in modules for value in vars(module).values() if isinstance(value, Method)]
    for modules in ([methods], [private, hooks, new_hooks, hook_pages, mcp, language])
)
INTRODUCTION = f"""\
<!-- {BANNER} -->

# Protocol

This page is for writing an editor client. `agent-ls serve` speaks LSP on stdio, and adds the
methods and events below. To use them, send these capabilities in `initialize`:

```json
{{ "capabilities": {{ "experimental": {{ "agentLs": {{ "version": {VERSION} }} }} }} }}
```

The server answers under the same key, with its own `version` and its `features`. `features` has
an object for each of `prompt`, `cancel`, `approve`, `sessions`, `undo`, `steer`, `models`,
`commands` and `setMode`. A client that does not send the capability gets [plain LSP](plain-lsp.md).

Then send [`agent/prompt`](#promptparams) to start a turn, and draw the [events](#events) that
arrive until `turnEnded`. [protocol.schema.json](../protocol.schema.json) describes the same
messages as JSON Schema.

## Rules for all messages

- Both sides ignore fields and event types that they do not know.
- Any enum can gain values. The enum's row below says how to read a value that you do not know.
- A field with no value is left out. It is never null.
- Bad params, an unknown type of prompt block and an unknown `sessionId` get the JSON-RPC error
  -32602.
- A message may be at most 64 MB.
- Methods named `agent/_NAME` are private, and can change in any release.

## Unsaved buffers

The server asks for the whole text in each `didChange`, but also accepts ranges. It treats a buffer
as unsaved in two cases:

- From a `didChange` until the next `didSave`, unless the buffer's text equals the file.
- If the text in `didOpen` differs from the file in more than its encoding or line endings.

There is one exception. If the agent has just overwritten a file, and the editor then reports the
file's old text, the buffer does not count as unsaved.

When the agent edits an unsaved buffer, the server sends the edit as `workspace/applyEdit`, and then
writes the file.
"""

Schema = dict[str, Any]


class AsOnTheWire(GenerateJsonSchema):
    """Leaves nulls out, and requires the fields that always have a value."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def field_is_required(self, field: Any, total: bool) -> bool:
        return field["schema"].get("default", ...) is not None

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schema_of(chosen: Iterable[Method], *others: type[WireModel]) -> Schema:
    types = {m.__name__: m for method in chosen for m in (method.params, method.result) if m}
    types |= {model.__name__: model for model in others}
    adapters: dict[str, TypeAdapter[Any]] = {"Event": TypeAdapter(Event)}
    adapters |= {name: TypeAdapter(model) for name, model in types.items()}
    roots, schema = TypeAdapter.json_schemas(
        [(name, "validation", adapter) for name, adapter in adapters.items()],
        schema_generator=AsOnTheWire,
    )
    definitions = schema["$defs"]
    definitions["Event"] = roots["Event", "validation"]
    definitions["AgentEvent"] = {"allOf": [reference("Envelope"), reference("Event")]}
    return {
        "$schema": GenerateJsonSchema.schema_dialect,
        "$comment": BANNER,
        "title": "Message",
        "anyOf": [reference(name) for name in ("AgentEvent", *types) if name != "Envelope"],
        "$defs": definitions,
    }


def reference(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def typescript() -> str:
    tool = EXTENSION / "node_modules/json-schema-to-typescript/dist/src/cli.js"
    private_fields = private.PrivateEventFields, private.PrivateBlockFields
    return subprocess.run(
        ["node", tool, "--additionalProperties=false", f"--bannerComment=// {BANNER}"],
        input=json.dumps(schema_of([*PUBLIC, *PRIVATE], *private_fields)),
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
    ).stdout


def type_name(field: Schema) -> str:
    if "$ref" in field:
        name = field["$ref"].rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if "oneOf" in field:
        return " or ".join(map(type_name, field["oneOf"]))
    if values := field.get("enum") or ("const" in field and [field["const"]]):
        return ", ".join(f"`{value}`" for value in values)
    return f"list of {type_name(field['items'])}" if "items" in field else field["type"]


def described(schema: Schema) -> str:
    return " ".join(schema.get("description", "").split())


def section(heading: str, model: Schema) -> str:
    rows = [
        f"| `{name}{'' if name in model.get('required', ()) else '?'}` "
        f"| {type_name(field)} | {described(field)} |\n"
        for name, field in model["properties"].items()
    ]
    table = "\n| Field | Type | Meaning |\n|---|---|---|\n" + "".join(rows) if rows else ""
    return f"### {heading}\n\n{described(model)}\n{table}"


def method_row(method: Method) -> str:
    params = type_name(reference(method.params.__name__))
    params += " and one of the [events](#events)" if method is EVENT else ""
    result = type_name(reference(method.result.__name__)) if method.result else ""
    return f"| `{method.name}` | {method.kind} | {params} | {result} |\n"


def reference_page() -> str:
    models = schema_of(PUBLIC)["$defs"]
    del models["AgentEvent"]
    union = models.pop("Event")["oneOf"]
    events = [models.pop(member["$ref"].rpartition("/")[2]) for member in union]
    table = "| Method | Kind | Params | Result |\n|---|---|---|---|\n"
    return "\n".join(
        [
            INTRODUCTION,
            "## Methods\n",
            table + "".join(map(method_row, PUBLIC)),
            "## Events\n",
            *(section(f"`{e['properties'].pop('type')['const']}`", e) for e in events),
            "## Types\n",
            *(section(name, model) for name, model in models.items()),
        ]
    )


def settings_schema() -> Schema:
    models = [(model, "validation") for model in (SettingsFile, HookGroup, HookEntry, McpEntry)]
    definitions = models_json_schema(models)[1]["$defs"]  # pyright: ignore[reportArgumentType]
    for definition in definitions.values():
        definition["additionalProperties"] = False
    definitions["HookGroup"]["properties"]["hooks"]["items"] = reference("HookEntry")
    top = definitions.pop("SettingsFile")
    top["properties"]["$schema"] = {"type": "string"}
    top["properties"]["mcpServers"]["additionalProperties"] = reference("McpEntry")
    # An address can be left out, but null is no address.
    del definitions["Provider"]["properties"]["baseUrl"]["default"]
    # So that an editor offers their names.
    top["properties"]["providers"]["properties"] = dict.fromkeys(BUILT_IN, reference("Provider"))
    top["properties"]["hooks"] |= {
        "propertyNames": {"enum": sorted(ALL_EVENTS)},
        "additionalProperties": {"type": "array", "items": reference("HookGroup")},
    }
    banner = BANNER.replace("protocol", "settings")
    return {
        "$schema": GenerateJsonSchema.schema_dialect,
        "$comment": banner,
        **top,
        "$defs": definitions,
    }


def main() -> None:
    outputs = {
        ROOT / "docs/protocol.schema.json": json.dumps(schema_of(PUBLIC), indent=2) + "\n",
        ROOT / "docs/settings.schema.json": json.dumps(settings_schema(), indent=2) + "\n",
        ROOT / "docs/reference/protocol.md": reference_page(),
        EXTENSION / "src/protocol.ts": typescript(),
    }
    for path, text in outputs.items():
        if "--check" not in sys.argv:
            path.write_bytes(text.encode())
        elif not path.exists() or path.read_bytes() != text.encode():
            sys.exit(
                f"{path.relative_to(ROOT)} is stale. Run: .venv/bin/python scripts/generate.py"
            )


if __name__ == "__main__":
    main()
