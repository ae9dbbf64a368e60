"""What a session tells the user about its settings, where no answer is needed."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from agent_ls.channel import save_choice
from agent_ls.instructions.report import report_instructions
from agent_ls.session.channel import TurnChannel
from agent_ls.settings.hooks.guard_scripts import missing_scripts
from agent_ls.settings.hooks.last_guards import KnownGuard
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.settings.merged import Settings
from agent_ls.settings.other_agents import imports
from agent_ls.settings.other_agents.unapplied import as_lines, never_run, unapplied_in
from agent_ls.settings.paths import Paths
from agent_ls.settings.protections import Protection, without, without_guards
from agent_ls.trust.project_trust import ProjectTrust
from agent_ls.trust.questions import HOW_TO_TRUST, lost_names, unreviewed_warning
from agent_ls.util.paths import show
from agent_ls.util.system import is_same_file
from agent_ls.workspace.workspace import Workspace

_MAX_UNAPPLIED_LINES = 12
_ALWAYS_LISTED = "`agent-ls doctor` lists all of them at any time."


async def announce_imports(
    channel: TurnChannel,
    loaded: LoadedSettings,
    settings: Settings,
    trust: ProjectTrust,
    *,
    is_trusted: bool,
) -> None:
    """Names each of another agent's files that is in use, once for the project."""
    layers = loaded.in_force(is_trusted=is_trusted)
    lines = imports.imported(layers, settings.hooks)
    announced = (await trust.read_record(loaded)).announced_imports if lines else []
    if new := [path for path in lines if path not in announced]:
        sentences = filter(None, [*(lines[path] for path in new), imports.overlap(layers)])
        channel.notice_once("info", "\n".join(sentences))
        await save_choice(channel, lambda: trust.save_announced(new))


async def announce_unapplied(
    channel: TurnChannel,
    paths: Paths,
    loaded: LoadedSettings,
    settings: Settings,
    trust: ProjectTrust,
) -> None:
    """Lists what other agents' set-ups hold and we do not apply, once for the project."""
    report = await asyncio.to_thread(report_instructions, paths, settings)
    items = [*unapplied_in(loaded, settings), *report.unapplied]
    announced = {*(await trust.read_record(loaded)).announced_imports} if items else ()
    new = {key: item for item in items if (key := f"{item.path}: {item.what}") not in announced}
    lines = as_lines(new.values(), paths.root)
    if protections := [f"- {line.text}" for line in lines if line.is_protection]:
        lead = "These protections from other agents' set-ups are not in force here:"
        channel.notice_once("warning", "\n".join([lead, *protections, _ALWAYS_LISTED]))
    if others := [f"- {line.text}" for line in lines if not line.is_protection]:
        lead = "These parts of other agents' set-ups are not used here:"
        shown = others[:_MAX_UNAPPLIED_LINES]
        rest = f"There are {len(others) - len(shown)} more. " if others != shown else ""
        channel.notice_once("info", "\n".join([lead, *shown, rest + _ALWAYS_LISTED]))
    if new:
        await save_choice(channel, lambda: trust.save_announced(list(new)))


def report_warnings(channel: TurnChannel, settings: Settings) -> None:
    for warning in settings.warnings:
        channel.notice_once("warning", warning)
    for hook, path in missing_scripts(settings):
        problem = f"The guard {hook.display_name} may not be in force: there is no script {path}."
        channel.notice_once("warning", problem)
    for line in never_run(settings.hooks):
        channel.notice_once("warning" if line.is_protection else "info", line.text)


def report_vanished(channel: TurnChannel, guards: Sequence[KnownGuard], root: Path) -> None:
    for name, source in dict.fromkeys((guard.display_name, guard.source) for guard in guards):
        where = show(root, Path(source))
        channel.notice("warning", f"The guard {name} from {where} is gone since the last turn.")


def report_unticked(channel: TurnChannel, lost: Sequence[Protection], unticked: set[str]) -> None:
    """Names those of the lost guards that a switch in another window has turned off."""
    if off := without(lost, without_guards(lost, unticked)):
        channel.notice(
            "warning", f"Turned off in the Hooks view since the last turn: {lost_names(off)}."
        )


def report_unreviewed(channel: TurnChannel, loaded: LoadedSettings) -> None:
    if warning := unreviewed_warning(loaded):
        channel.notice_once("warning", warning)


def report_untrusted(channel: TurnChannel, *, is_by_flag: bool) -> None:
    """`is_by_flag` means --no-trust, which wins over any trust that the user could give."""
    message = (
        "This project is not trusted, so its hooks and settings are not in use, "
        "except for deny and ask rules and other restrictions."
    )
    channel.notice("warning", message if is_by_flag else f"{message} {HOW_TO_TRUST}")


def report_folders(channel: TurnChannel, loaded: LoadedSettings, workspace: Workspace) -> None:
    """Warns of settings in the other folders, which are not read, and of working in home."""
    root = workspace.root
    files = [layer.file.path for layer in loaded.project_layers if not layer.is_front_matter]
    for folder in workspace.other_folders:
        for path in (
            folder / file.relative_to(root) for file in files if file.is_relative_to(root)
        ):
            if path.exists():
                channel.notice_once(
                    "warning", f"Hooks and rules come from {root} alone, so {path} is not in use."
                )
    if is_same_file(root, Path.home()):
        channel.notice_once(
            "warning",
            "The project is your home folder, so the agent reads all of it without asking. "
            "Start in a project's own folder instead.",
        )
