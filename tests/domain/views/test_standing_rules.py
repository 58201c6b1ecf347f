import shlex

import pytest

from decide.domain.views import standing_rules


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ({"prefix": "npm test"}, "Allow Bash commands that start with “npm test” in shop"),
        (
            {"args": {"command": "ls"}, "deny": True, "agent": "shop/*"},
            "Deny exactly Bash(command: ls) in shop, for shop/*",
        ),
    ],
)
def test_a_rule_is_described_in_one_sentence(world, rule, said):
    shown = standing_rules.rule_json(world.rule(**rule), world.policy.team, world.now, 0, None)

    assert standing_rules.described(shown) == said


@pytest.mark.parametrize(
    ("line", "flag"),
    [
        ("npm test 'a b'", ["--prefix", "npm test"]),
        ("a > 'b'", ["--args", '{"command": "a > \'b\'"}']),
    ],
)
def test_the_command_that_accepts_a_suggestion_survives_a_shell(world, line, flag):
    approved = world.resolve(world.command(line), "Approve")
    [scope] = approved.proposed_scopes

    suggestion = standing_rules.suggestion_json(scope, 5, [approved])

    assert shlex.split(standing_rules.command_to_accept(suggestion))[5:7] == flag
    assert [each["decision_id"] for each in suggestion["evidence"]] == [approved.id]
