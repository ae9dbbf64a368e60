"""The variables that point a confined command at the proxy and at the sandbox's own caches."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from agent_ls.util import files
from agent_ls.util.system import folder_named_by

# A shared cache would carry a command's files into the user's other projects.
_CACHES = {
    "XDG_CACHE_HOME": "xdg",
    "PIP_CACHE_DIR": "pip",
    "UV_CACHE_DIR": "uv",
    "npm_config_cache": "npm",
    "YARN_GLOBAL_FOLDER": "yarn",
    "BUN_INSTALL_CACHE_DIR": "bun",
    "DENO_DIR": "deno",
    "CARGO_HOME": "cargo",
    "GOCACHE": "go-build",
    "GOMODCACHE": "go",
    "GRADLE_USER_HOME": "gradle",
    "NUGET_PACKAGES": "nuget",
    "COMPOSER_CACHE_DIR": "composer",
}
# What commands still need from the user's own folders: by variable, its default and the entries.
_LINKED = {
    "XDG_CACHE_HOME": ("~/.cache", ("ms-playwright", "Cypress")),
    "CARGO_HOME": ("~/.cargo", ("config.toml", "bin")),
}
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy")
_FIXED = {
    "no_proxy": "localhost,127.0.0.1,::1,0.0.0.0",
    "NO_PROXY": "localhost,127.0.0.1,::1,0.0.0.0",
    "NODE_USE_ENV_PROXY": "1",
    # A look for a newer version would raise a question about a host that the work does not need.
    "npm_config_update_notifier": "false",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    # The cache is on another mount, and uv warns when it cannot link from there.
    "UV_LINK_MODE": "copy",
}


def prepare_cache(cache: Path, env: Mapping[str, str]) -> None:
    """Makes the cache's folder, with links to the downloads and settings that the user has."""
    files.make_private_folder(cache)
    os.utime(cache)
    for variable, (default, names) in _LINKED.items():
        own, private = folder_named_by(variable, env, default), _CACHES[variable]
        for name in (name for name in names if os.path.exists(own / name)):
            with contextlib.suppress(OSError):
                (cache / private).mkdir(exist_ok=True)
                # A command may have made the folder a link, to have us write elsewhere.
                folder = os.open(cache / private, os.O_DIRECTORY | os.O_NOFOLLOW)
                try:
                    os.symlink(own / name, name, dir_fd=folder)
                finally:
                    os.close(folder)


def confined_variables(
    env: Mapping[str, str], root: Path, cache: Path, proxy_port: int
) -> dict[str, str]:
    """Returns a confined command's variables, given those of an ordinary one."""
    address = f"http://127.0.0.1:{proxy_port}"
    own = {variable: str(cache / name) for variable, name in _CACHES.items()} | _FIXED
    own |= {name: address for lower in _PROXY_VARIABLES for name in (lower, lower.upper())}
    # These win over a proxy in .npmrc, which the sandbox cannot reach.
    own |= {"npm_config_proxy": address, "npm_config_https_proxy": address}
    if os.path.exists(root / "pnpm-lock.yaml"):  # npm warns of this setting.
        own["npm_config_store_dir"] = str(cache / "pnpm")
    # npm reads its variables in any case.
    replaced = {name.lower() for name in own}
    return {name: value for name, value in env.items() if name.lower() not in replaced} | own


def git_variables(env: Mapping[str, str], config: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Returns the variables that give Git these settings, after those that `env` gives it."""
    variables = {}
    first = int(count) if (count := env.get("GIT_CONFIG_COUNT", "")).isdecimal() else 0
    for index, (key, value) in enumerate(config, first):
        variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        variables["GIT_CONFIG_COUNT"] = str(index + 1)
    return variables
