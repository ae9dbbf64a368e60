"""What the user is shown before trusting a project, in the editor and in the terminal."""

import json
import shlex
from collections.abc import Iterator

from agent_ls.settings import snapshot
from agent_ls.settings.load import Found, hooks_to_trust
from agent_ls.settings.trust import Review


def summary(found: Found, earlier: Review | None) -> str:
    if earlier and (changed := snapshot.changed_names(earlier.snapshot, found.snapshot)):
        lead = f"Changed since your last review: {', '.join(changed)}"
    else:
        lead = "Hooks and MCP servers run on your machine with your rights, outside any sandbox."
    return "\n".join([lead, *_powers(found)])


def changes(found: Found, earlier: Review | None) -> str:
    """Since the earlier review, as a diff. With none, all is new."""
    return snapshot.diff(earlier.snapshot if earlier else {}, found.snapshot)


def _powers(found: Found) -> Iterator[str]:
    for layer in found.project_layers:
        for hook in hooks_to_trust([layer], found.layers):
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
    for agent in found.project_agents.agents:
        yield f"Agent {agent.name}" + (f", on the model {agent.model}" if agent.model else "")
