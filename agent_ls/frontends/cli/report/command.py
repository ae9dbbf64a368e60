"""Makes the report, and prints it as tables or as JSON."""

import argparse
import gc
import json
import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic.alias_generators import to_camel

from agent_ls.frontends.cli import console
from agent_ls.frontends.cli.report.tables import MAX_ROWS, as_text
from agent_ls.project.question_advice import QuestionAdvisor
from agent_ls.settings.paths import Paths
from agent_ls.store.report.summary import MAX_QUESTIONS, summarize


def report(options: argparse.Namespace) -> int:
    """Returns the exit code, which is 0 even if a log is damaged."""
    # By default, the garbage collector would scan each chat's events several times as it is read.
    gc.set_threshold(20_000)
    paths, advisor = Paths.of(Path.cwd(), os.environ), QuestionAdvisor(os.environ)
    made = summarize(
        paths,
        options.since,
        advisor.advise,
        is_of_all_folders=options.all_folders,
        max_questions=MAX_QUESTIONS if options.json else MAX_ROWS,
    )
    if options.json:
        text = json.dumps(asdict(made, dict_factory=_in_camel_case), indent=2) + "\n"
    else:
        text = as_text(made)
    console.write(sys.stdout, text)
    return 0


def _in_camel_case(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {to_camel(name): value for name, value in fields}
