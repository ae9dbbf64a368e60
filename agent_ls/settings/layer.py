"""What one settings file sets, whether it is ours or another agent's."""

from dataclasses import dataclass, field
from pathlib import Path

from agent_ls.dialects.files import ImportedSettings, Importer, SourceFile, Unapplied
from agent_ls.hooks.hook import Hook
from agent_ls.rules.rule import Rule
from agent_ls.settings.findings import Finding
from agent_ls.settings.schema.file import SettingsFile
from agent_ls.tools.mcp.server import McpServer
from agent_ls.util.jsonc import Json


@dataclass
class Layer:
    """What one file sets, and what is wrong with it. It lasts until the settings are read again."""

    file: SourceFile
    # None for our own files.
    importer: Importer | None = None
    # It is our own system file, the only one that can set limits.
    is_administrators: bool = False
    # A plugin that our own settings name. Its agent's off switches do not reach it.
    is_named_by_us: bool = False
    # It holds nothing but MCP servers.
    is_mcp_file: bool = False
    # Version 0.1.0 did not read it, so neither its faults nor its lack of trust may stop a run.
    is_later: bool = False
    # It is the front matter of a command, skill or sub-agent, and holds only while that is in use.
    is_front_matter: bool = False
    # The repository's top, if the file is from there and not from the project's own root.
    top: Path | None = None
    # Trust covers all of the file but its `sandbox` key.
    has_unreviewed_sandbox: bool = False
    # The whole of another agent's file, as it was parsed.
    content: Json = field(default_factory=dict)
    imported: ImportedSettings = field(default_factory=ImportedSettings)
    values: SettingsFile = field(default_factory=SettingsFile)
    hooks: list[Hook] = field(default_factory=list)
    allow: list[Rule] = field(default_factory=list)
    ask: list[Rule] = field(default_factory=list)
    deny: list[Rule] = field(default_factory=list)
    # The rules in `commandChanges.allow`.
    kept_commands: list[Rule] = field(default_factory=list)
    servers: list[McpServer] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    # More folders that the agent may work in.
    folders: list[Path] = field(default_factory=list)
    # For front matter with allow rules, what else in its file decides how they are used.
    prompt: Json = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    unapplied: list[Unapplied] = field(default_factory=list)

    @property
    def errors(self) -> list[str]:
        """The messages about what could not be read, and may hide a guard or a restriction."""
        return self._messages("always")

    @property
    def power_errors(self) -> list[str]:
        """The messages about bad values that matter only if the file is trusted."""
        return self._messages("if in force")

    @property
    def warnings(self) -> list[str]:
        return self._messages(None)

    @property
    def powers(self) -> Json:
        """Everything in the file that does more than restrict, and so needs trust in a project."""
        powers = self.values.model_dump(by_alias=True, exclude_unset=True)
        powers["permissions"] = (
            {"allow": [rule.text for rule in self.allow]} if self.allow else None
        )
        powers["hooks"] = self.values.hooks if self.hooks else None
        powers["env"] = self.env
        # Another agent's sandbox settings have a question of their own.
        is_left_out = self.importer or self.has_unreviewed_sandbox
        powers["sandbox"] = None if is_left_out else self.values.sandbox.powers()
        powers["secrets"] = powers["telemetry"] = None
        powers["prompt"] = self.prompt
        powers["additionalDirectories"] = list(map(str, self.folders))
        return {key: value for key, value in powers.items() if value}

    def _messages(self, stops: str | None) -> list[str]:
        return [
            f"{self.file.path}: {finding.message}"
            for finding in self.findings
            if finding.severity != "hint" and stops == (None if self.is_later else finding.stops)
        ]
