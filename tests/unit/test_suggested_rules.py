"""The rules that a question offers to save."""

import pytest

from agent_ls.rules.access import Decision, Edits, Reads, Runs
from agent_ls.rules.policy import Policy
from agent_ls.rules.suggest import rules_for


@pytest.mark.parametrize(
    ("access", "rules", "not_covered"),
    [
        (Runs("ls && npm test | tail"), ["Bash(npm test)"], Runs("npm test --update")),
        (Runs("rm 'a b'"), ["Bash(rm 'a b')"], Runs("rm a b")),
        (Runs("make > log"), ["Bash(make)", "Edit(./log)"], Runs("make > sub/log")),
        (Edits("app.py"), ["Edit(./app.py)"], Edits("sub/app.py")),
        (Reads("../notes"), ["Read(/{outside}/notes)"], Reads("../notes2")),
        *(
            (Runs(line), [], None)
            for line in (
                "rm *.o",
                "rm $A",
                "A=1 make",
                "echo $(date)",
                "rm '*'",
                "echo x | sh",
                "python3 - <<E\nx\nE",
                "sh < x",
                "cd sub && rm -r src",
            )
        ),
        (Edits("*"), [], None),
        (Reads(".."), [], None),
        (Runs("rm -r src"), ["Bash(rm -r src)"], Runs("cd sub && rm -r src")),
    ],
)
def test_a_rule_is_never_broader_than_the_call(tmp_path, access, rules, not_covered):
    root = tmp_path.resolve() / "project"
    root.mkdir()

    def placed(one):
        return one if isinstance(one, Runs) else type(one)(root / one.path)

    suggested = rules_for(placed(access), Policy(root, "ask"))

    assert [rule.text for rule in suggested] == [rule.format(outside=root.parent) for rule in rules]
    if not_covered:
        assert (
            Policy(root, "ask", allow=suggested).decide(placed(not_covered)).decision
            is Decision.ASK
        )
