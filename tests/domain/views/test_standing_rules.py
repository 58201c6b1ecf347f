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
        (
            {"any_args": True, "project": None, "all_projects": True},
            "Allow every call of Bash, whatever its arguments in all projects",
        ),
        ({"path": "docs", "tool": None}, "Allow edits of “docs” in shop"),
        ({"path": "/usr", "tool": "Read"}, "Allow reading “/usr”, by Read in shop"),
    ],
)
def test_a_rule_is_described_in_one_sentence(world, rule, said):
    shown = standing_rules.rule_json(world.rule(**rule), world.env.team, world.now, 0, None)

    assert standing_rules.described(shown) == said


def test_a_suggestion_names_its_rule_and_the_approvals_behind_it(world):
    approved = world.resolve(world.command("report list"), "Approve")

    suggestion = standing_rules.suggestion_json(approved.offers[0], 5, [approved])

    assert standing_rules.calls_in(suggestion) == "Bash commands that start with “report list”"
    assert [each["decision_id"] for each in suggestion["evidence"]] == [approved.id]
