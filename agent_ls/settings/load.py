"""Reads all the settings files, definitions and hook scripts."""

from collections.abc import Mapping
from pathlib import Path

from agent_ls.settings.coverage import Coverage
from agent_ls.settings.definitions.locations import locations
from agent_ls.settings.definitions.reading import read_definitions
from agent_ls.settings.hooks.project_switches import read_switches
from agent_ls.settings.hooks.scripts import digests_of, scripts_of
from agent_ls.settings.hooks.switches import hooks_on
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.settings.merged import STOP_CAP
from agent_ls.settings.other_agents.unread_files import unread_files
from agent_ls.settings.paths import Paths, needs_trust
from agent_ls.settings.repository import read_repository
from agent_ls.settings.sources import Sources
from agent_ls.settings.watch import Watch
from agent_ls.util.system import is_within


def load_settings(paths: Paths, texts: Mapping[Path, str] | None = None) -> LoadedSettings:
    """Reads every settings file, agent definition and hook script. Call it in a thread.

    `texts` take the place of what these settings files or agent definitions hold on disk.
    """
    watch, root = Watch(texts), paths.root
    sources = Sources(paths, watch, Watch(texts))
    sources.read_files()
    repository = read_repository(sources)
    top = repository.top if repository and repository.is_used else None
    places = locations(paths, sources.plugins, top)
    definitions = read_definitions(places, sources.layers, watch, sources.turn_watch)
    layers = [*sources.layers, *definitions.layers]
    switches = read_switches(paths, layers, watch)
    layers = switches.applied_to(layers)
    of_user = [layer for layer in layers if not needs_trust(layer.file.scope)]
    coverage = Coverage(root, layers, definitions.agents, watch)
    project_scripts = coverage.scripts
    other_hooks = hooks_on(of_user, of_user)
    other_scripts = scripts_of(other_hooks, root, watch)
    other_guards = [hook for hook in other_hooks if hook.is_guard]
    hook_code = [p for s in (project_scripts, other_scripts) for p in (*s.named, *s.folders)]
    is_home = paths.own_folder == paths.home
    return LoadedSettings(
        root=root,
        layers=layers,
        switches=switches,
        definitions=definitions,
        plugins=sources.plugins,
        repository=repository,
        unapplied=[
            *sources.unapplied,
            *definitions.unapplied,
            *unread_files(paths, sources.turn_watch),
        ],
        protected=[
            paths.home,
            paths.own_folder,
            *sources.indexes,
            *(layer.file.path for layer in layers if layer.hooks or not layer.is_front_matter),
            *hook_code,
            *definitions.users_files_in(root, places),
        ],
        hook_code=hook_code,
        guard_scripts=digests_of(scripts_of(other_guards, root, watch).named),
        hook_scripts=project_scripts.by_hook | other_scripts.by_hook,
        snapshot=coverage.snapshot,
        earlier_snapshot=coverage.earlier_part().snapshot,
        hook_folders=sorted(project_scripts.folders),
        watch=watch,
        turn_watch=sources.turn_watch,
        errors=sources.errors,
        inherited_cap=paths.environ.get(STOP_CAP, ""),
        warnings=[
            *dict.fromkeys([*sources.warnings, *definitions.warnings]),
            *(
                f"A hook of yours runs {path}, which belongs to this project and is not under "
                "trust."
                for path in sorted(other_scripts.by_relative_path)
                if path.is_file() and is_within(path, root) and not is_home
            ),
        ],
    )
