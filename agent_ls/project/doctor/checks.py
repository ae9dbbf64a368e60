"""Checks a project's set-up, and says how to fix it. It runs nothing that is not trusted."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator
from dataclasses import replace

from agent_ls.instructions.nested_setups import tracked_setups
from agent_ls.instructions.report import report_instructions
from agent_ls.project.doctor.model_checks import model_checks
from agent_ls.project.doctor.policy_checks import policy_checks
from agent_ls.project.project import Project
from agent_ls.protocol.private import Check
from agent_ls.settings.hooks.switches import hooks_on
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.settings.merged import Settings
from agent_ls.settings.other_agents.imports import unused_sandboxes
from agent_ls.settings.other_agents.unapplied import as_lines, never_run, unapplied_in
from agent_ls.settings.paths import Paths
from agent_ls.settings.sections.telemetry import merge_telemetry
from agent_ls.settings.watch import Watch
from agent_ls.telemetry.exporter import ExportError, check_collector
from agent_ls.trust.questions import HOW_TO_TRUST, unreviewed_warning
from agent_ls.util.text import counted
from agent_ls.workbench.checking.checks import hook_files, problems_in

_MCP_SECONDS = 30


async def examine(
    project: Project, *, is_live: bool = False, model: str | None = None
) -> AsyncIterator[Check]:
    """Yields each finding as soon as it is known. The model and the MCP servers take longest.

    Only `is_live` spends tokens. `model` is checked in place of the one in the settings.
    """
    paths, keys = project.paths, project.keys
    loaded, is_trusted = await project.load_with_trust()
    settings = loaded.settings(is_trusted=is_trusted is True)
    catalog = project.catalog(settings)
    servers = project.mcp_pool.start_early(settings.mcp_servers, keys.env_for_children(settings))

    for check in await asyncio.to_thread(list, _local_checks(paths, loaded, settings, is_trusted)):
        yield check
    for check in await _sandbox(project, loaded, is_trusted=is_trusted is True):
        yield check
    for check in await _telemetry(loaded):
        yield check
    chosen = replace(settings, model=model or settings.model)
    async for check in model_checks(catalog, chosen, paths, is_live=is_live):
        yield check.model_copy(update={"message": keys.redact(check.message)})
    await servers.until_ready(_MCP_SECONDS)
    for problem in servers.problems:
        status = "warning" if problem in servers.needs else "error"
        yield Check(topic="MCP", status=status, message=keys.redact(problem))
    for ready in (c for c in servers.connections if not c.problem):
        message = f"{ready.server.name} has {counted(len(ready.tools), 'tool')}."
        yield Check(topic="MCP", status="ok", message=message)


def _local_checks(
    paths: Paths, loaded: LoadedSettings, settings: Settings, is_trusted: bool | None
) -> Iterator[Check]:
    """Yields the checks that need only the disk. They are slow, so iterate on a thread."""
    whole = loaded.settings(is_trusted=True)
    yield from (Check(topic="settings", status="error", message=m) for m in loaded.errors)
    # `_hooks` has these, each with its line.
    located = (layer for layer in loaded.layers if not (layer.is_front_matter or layer.top))
    of_files = {warning for layer in located for warning in layer.warnings}
    yield from (
        Check(topic="settings", status="warning", message=m)
        for m in whole.warnings
        if m not in of_files
    )
    files = [str(layer.file.path) for layer in loaded.layers if not layer.is_front_matter]
    files = list(filter(os.path.isfile, files))
    if not whole.errors:
        message = f"Read {', '.join(dict.fromkeys(files))}." if files else "There are no files."
        yield Check(topic="settings", status="ok", message=message)
    yield from policy_checks(loaded, settings, is_trusted=is_trusted is True)
    if not is_trusted:
        what = "This project is not trusted, so its hooks, servers and settings are not in use."
        yield Check(topic="trust", status="warning", message=f"{what} {HOW_TO_TRUST}")
    elif warning := unreviewed_warning(loaded):
        yield Check(topic="trust", status="warning", message=warning)
    yield from _hooks(paths, settings)
    if (secrets := settings.secrets).mask:
        patterns = "".join(f", the pattern {name}" for name, _ in secrets.patterns)
        what = f"{', '.join(secrets.files)}, the environment{patterns} and well-known tokens"
        yield Check(topic="secrets", status="ok", message=f"Masking is on, for {what}.")
    report = report_instructions(paths, settings)
    yield from (Check(topic="instructions", status="warning", message=m) for m in report.warnings)
    yield Check(topic="instructions", status="ok", message=report.summary(paths.root))
    skills = sum(template.is_skill for template in settings.templates)
    counts = {
        "command": len(settings.templates) - skills,
        "skill": skills,
        "sub-agent": len(settings.agents),
        **({"plugin": len(settings.plugins)} if settings.plugins else {}),
    }
    message = ", ".join(counted(count, what) for what, count in counts.items())
    yield Check(topic="commands", status="ok", message=f"{message}.")
    yield from _machine(paths)
    unapplied = [*unapplied_in(loaded, settings), *report.unapplied, *tracked_setups(paths)]
    lines = as_lines(unapplied, paths.root)
    lines += never_run(hooks_on(loaded.layers, loaded.layers))
    for line in sorted(lines, key=lambda line: not line.is_protection):
        topic = "not in force" if line.is_protection else "not used"
        yield Check(topic=topic, status="warning", message=line.text)


def _hooks(paths: Paths, settings: Settings) -> Iterator[Check]:
    for problem in problems_in(hook_files(paths, Watch())):
        if problem["severity"] != "hint":
            message = "{file}:{line}: {message}".format(**problem)
            yield Check(topic="settings", status=problem["severity"], message=message)
    yield Check(
        topic="hooks", status="ok", message=f"{counted(len(settings.hooks), 'hook')} in use."
    )


def _machine(paths: Paths) -> Iterator[Check]:
    folder = next(path for path in (paths.home, *paths.home.parents) if path.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        message = f"Chats cannot be stored in {paths.home}. Set AGENT_LS_HOME to another folder."
        yield Check(topic="storage", status="error", message=message)


async def _sandbox(project: Project, loaded: LoadedSettings, *, is_trusted: bool) -> list[Check]:
    """Runs the self-test. A failure is an error only if the settings rely on the sandbox."""
    applied = (await project.trust.read_record(loaded)).applied_sandboxes
    settings = loaded.settings(is_trusted=is_trusted, applied=applied)
    project.sandbox_support.forget_problem()
    problem = await asyncio.to_thread(project.sandbox_support.find_problem)
    is_on = settings.sandbox.is_on(settings.mode)
    if problem:
        check = Check(topic="sandbox", status="error" if is_on else "warning", message=problem)
    else:
        use = "It is on." if is_on else "Choose the mode sandbox to use it."
        check = Check(topic="sandbox", status="ok", message=f"Its self-test passed. {use}")
    unused = unused_sandboxes(loaded.layers, applied)
    return [check, *(Check(topic="sandbox", status="warning", message=m) for m in unused)]


async def _telemetry(loaded: LoadedSettings) -> list[Check]:
    """Tries the collector, if there is one, with a request that holds no spans."""
    if not (telemetry := merge_telemetry(loaded.layers)):
        return [Check(topic="telemetry", status="ok", message="It is off, so no traces are sent.")]
    what = "with" if telemetry.include_content else "without"
    state = f"It is on, for {telemetry.shown_url}, {what} prompts, arguments and output"
    checks = [
        Check(topic="telemetry", status="ok", message=f"{state}, as {telemetry.source} says.")
    ]
    try:
        await check_collector(telemetry)
    except ExportError as error:
        checks.append(Check(topic="telemetry", status="error", message=str(error)))
    return checks
