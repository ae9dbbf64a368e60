"""How the limits of the command line merge with those of the files."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from agent_ls.dialects.files import SourceFile
from agent_ls.settings.flags import Flags
from agent_ls.settings.layer import Layer
from agent_ls.settings.merged import merge_limits
from agent_ls.settings.schema.file import SettingsFile

STEPS = st.none() | st.sampled_from([1, 2, 500, 900])
COST = st.none() | st.sampled_from([0.01, 1.0, 20.0])
LIMITS = st.fixed_dictionaries({"steps": STEPS, "cost_usd": COST})


def layer(scope, limits):
    written = {"steps": limits["steps"], "costUsd": limits["cost_usd"]}
    values = {"limits": {key: value for key, value in written.items() if value}}
    return Layer(SourceFile(scope, Path(scope)), values=SettingsFile.model_validate(values))


@given(user=LIMITS, administrator=LIMITS, flagged=LIMITS)
def test_a_flag_sets_its_limit_or_is_named_as_over_the_administrators(user, administrator, flagged):
    layers = [layer("user", user), layer("system", administrator)]
    of_files = merge_limits(layers, "")
    flags = Flags(max_steps=flagged["steps"], max_cost=flagged["cost_usd"])

    kept, warnings = flags.within(layers, is_managed=False)

    for name, flag in (("steps", "--max-steps"), ("cost_usd", "--max-cost")):
        wanted, most = flagged[name], administrator[name]
        is_over = bool(wanted and most and wanted > most)
        expected = most if is_over else wanted or getattr(of_files, name)
        assert getattr(kept.over(of_files), name) == expected
        assert any(warning.startswith(flag) for warning in warnings) == is_over
