"""Lists the places where masking looks for secrets."""

from agent_ls.masking.scanner import Sources
from agent_ls.settings.keys import ProviderKeys
from agent_ls.settings.merged import Settings


def secret_sources(settings: Settings, keys: ProviderKeys) -> Sources | None:
    """Returns where to look for secrets, or None if masking is off."""
    if not settings.secrets.mask:
        return None
    variables = [("from the environment", dict(keys.environ)), ("from the settings", settings.env)]
    variables += [
        (f"from the MCP server {server.name}", dict((*server.env, *server.headers)))
        for server in settings.mcp_servers
    ]
    variables += [
        (f"from the provider {name}", {"baseUrl": provider.base_url or "", **provider.headers})
        for name, provider in settings.providers.items()
    ]
    secrets = settings.secrets
    return Sources(secrets.files, secrets.patterns, secrets.ignore, variables, keys.secrets)
