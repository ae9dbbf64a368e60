"""What the user is shown and asked before trusting a project."""

import json
import shlex
from collections.abc import Iterator

from agent_ls.protocol.questions import Option, Question
from agent_ls.settings import snapshot
from agent_ls.settings.load import LoadedSettings, hooks_to_trust
from agent_ls.trust.record import Review

HOW_TO_TRUST = 'Run `agent-ls trust`, or in VS Code "agent-ls: Review Project Trust".'


def trust_question(
    loaded: LoadedSettings, earlier: Review | None, options: list[Option]
) -> Question:
    changed = "This project's hooks or settings changed. Trust them?"
    return Question(
        kind="trust",
        title=changed if earlier else "Trust this project's hooks and settings?",
        message=summary(loaded, earlier),
        diff=changes(loaded, earlier),
        options=options,
    )


def summary(loaded: LoadedSettings, earlier: Review | None) -> str:
    """Returns what trust would put in force, a line for each hook, server, setting and agent."""
    if earlier and (changed := snapshot.changed_names(earlier.snapshot, loaded.snapshot)):
        lead = f"Changed since your last review: {', '.join(changed)}"
    else:
        lead = "Hooks and MCP servers run on your machine with your rights, outside any sandbox."
    return "\n".join([lead, *_powers(loaded)])


def changes(loaded: LoadedSettings, earlier: Review | None) -> str:
    """Returns a diff of what has changed since the earlier review. With none, all is new."""
    return snapshot.diff(earlier.snapshot if earlier else {}, loaded.snapshot)


def _powers(loaded: LoadedSettings) -> Iterator[str]:
    for layer in loaded.project_layers:
        for hook in hooks_to_trust([layer], loaded.layers):
            when = f"{hook.event} ({hook.matcher})" if hook.matcher else hook.event
            yield f"Hook {hook.name}, on {when}: {hook.problem or hook.action}"
        for key, value in layer.powers.items():
            if key == "mcpServers":
                yield from (
                    f"MCP server {s.name}: {s.url or shlex.join(s.argv)}"
                    for s in layer.servers
                    if not s.is_off
                )
            elif key != "hooks":
                yield f"Setting {key}: {json.dumps(value, ensure_ascii=False)}"
    for agent in loaded.project_agents.agents:
        yield f"Agent {agent.name}" + (f", on the model {agent.model}" if agent.model else "")
