from dataclasses import replace

import pytest

from decide.domain.errors import BadInput, Conflict, NotAllowed, NotFound
from decide.domain.handlers.abandonment import Abandon, Keep
from decide.domain.handlers.comments import AddComment
from decide.domain.handlers.redaction import Redact
from decide.domain.handlers.rule_making import RevokeRule
from decide.domain.handlers.rule_uses import ApplyRules
from decide.domain.model.actors import SERVICE, Actor
from decide.domain.model.people import Person
from decide.domain.tool_calls.rules import Rule
from decide.domain.views import standing_rules
from support.world import AGENT, HUMAN, agent, person

ANA, BEN, ADMIN = person("ana"), person("ben"), person("root", "admin")
CLAIMED = Actor(name="crew/a", role="agent")


def test_a_covered_call_is_answered_at_once_in_its_makers_name(world):
    rule = world.rule(prefix="npm test", by=ANA)

    asked = world.command("npm test -- -u", project="SHOP", blockers=["w-1"])

    assert (asked.answer.authority, asked.answer.by, asked.answer.rules) == (
        "rule",
        "ana",
        (rule.id,),
    )
    assert asked.approved_args == {"command": "npm test -- -u"}
    assert (world.blockers("w-1"), asked.is_routine, asked.ruled_at_once) == ([], True, True)


@pytest.mark.parametrize(
    "fields",
    [
        {"project": "billing"},
        {"project": None},
        {"tool": "bash"},
        {"kind": "destructive"},
        {"quorum": 2},
        {"assignees": ["ben"]},
        {"not_by": ["ANA"]},
        {"fresh": True},
        {"options": ["Now", "Tonight", "No"], "approve": [1, 2]},
        {"more": {"env": {"NODE_OPTIONS": "--require x"}}},
        {"more": {"dangerouslyDisableSandbox": True}},
    ],
    ids=str,
)
def test_a_rule_covers_only_what_its_maker_could_approve_alone_and_has_seen(world, fields):
    world.rule(prefix="npm test", by=ANA)

    assert world.command("npm test", **fields).status == "pending"
    assert world.command("npm test", assignees=["ana", "ben"], more={"timeout": 9}).approved


@pytest.mark.parametrize("line", ["git push --force", "git push --for''ce", 'git re"set" --hard'])
def test_no_rule_allows_a_destructive_call_however_it_is_quoted(world, line):
    world.rule(prefix="git")
    world.rule(args={"command": line})

    asked = world.command(line)

    assert (asked.status, asked.kind) == ("pending", "destructive")


def test_exact_arguments_match_in_any_order_and_no_others_do(world):
    world.rule(tool="refund", args={"order": "A", "amount": 1})
    world.rule(args={"command": "make > log"})

    def refund(**args):
        return world.action(args, project="shop").approved

    assert refund(amount=1, order="A")
    assert not (refund(amount=True, order="A") or refund(amount=1, order="A", description="x"))
    assert world.command("make > log", more={"description": "Worded anew"}).approved


def test_two_rules_together_cover_a_line_and_a_list_of_words_is_a_command(world):
    first, second = world.rule(prefix="npm test"), world.rule(prefix="ls")

    assert world.command("npm test && ls && npm test").answer.rules == (first.id, second.id)
    assert world.command(["npm", "test", "; id"]).approved
    assert not world.command(["sh", "-c", "npm test"]).approved


@pytest.mark.parametrize(
    "line",
    ["npm publish", "ls && X=1 npm publish > log", "ls $(npm publish)", "npm publish; rm -rf /"],
)
def test_a_denial_outranks_every_allow_and_finds_its_command_anywhere(world, line):
    for scope in ({"prefix": "npm"}, {"prefix": "ls"}, {"args": {"command": line}}):
        world.rule(**scope)
    denial = world.rule(prefix="npm publish", deny=True)

    asked = world.command(line, blockers=["w-1"])

    assert (asked.approved, asked.answer.rules, asked.work("held")) == (
        False,
        (denial.id,),
        ["w-1"],
    )


def test_a_denial_by_someone_who_could_not_answer_leaves_it_to_a_person(world):
    world.rule(prefix="npm test", by=ANA)
    world.rule(prefix="npm test", by=BEN, deny=True)

    assert world.command("npm test", assignees=["ana"]).status == "pending"


def test_an_agent_pattern_narrows_it_and_a_claimed_name_earns_nothing(world):
    world.rule(prefix="ls", agent="crew/*")

    askers = (AGENT, agent("other/a"), CLAIMED)
    assert [world.command("ls", by=each).approved for each in askers] == [True, None, None]


@pytest.mark.parametrize("ending", ["expired", "revoked", "ended"])
def test_a_rule_that_has_ended_answers_nothing(world, ending):
    rule, ana = world.rule(prefix="ls", by=ANA, duration="1h"), ANA
    if ending == "expired":
        world.now += 3600
    elif ending == "revoked":
        for _ in range(2):
            world.do(RevokeRule(rule_id=rule.id), BEN)
    else:
        world.put(Person(name="ana", generation=1))  # She was removed, and has come back.
        ana = ANA.model_copy(update={"generation": 1})

    assert world.command("ls").status == "pending"
    shown = standing_rules.rule_json(
        world.records[Rule, rule.id], world.env.team, world.now, 0, None
    )
    assert shown["status"] == ending
    assert world.rule(prefix="ls", by=ana).id != rule.id
    assert world.command("ls -l").approved


def test_only_people_make_and_revoke_rules_and_a_denial_is_its_makers(world):
    denial = world.rule(prefix="ls", deny=True, by=ANA)

    for attempt in (
        lambda: world.rule(prefix="ls", by=AGENT),
        lambda: world.do(RevokeRule(rule_id=denial.id), AGENT),
        lambda: world.do(RevokeRule(rule_id=denial.id), BEN),
    ):
        with pytest.raises(NotAllowed):
            attempt()
    with pytest.raises(NotFound):
        world.do(RevokeRule(rule_id="rule-none"))
    world.do(RevokeRule(rule_id=denial.id), ADMIN)
    assert world.records[Rule, denial.id].revoked_by == "root"


def test_making_a_rule_again_renews_it_so_one_revocation_ends_it(world):
    first, again = world.rule(prefix="ls", duration="1h"), world.rule(prefix="'ls'")

    assert (again.id, again.expires_at) == (first.id, None)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "takes one of"),
        ({"prefix": "ls", "args": {}}, "takes one of"),
        ({"prefix": "ls", "project": " "}, "project is empty"),
        ({"prefix": "ls", "duration": "0s"}, "end at once"),
        ({"prefix": "ls", "agent": "a b"}, "agent pattern"),
        ({"prefix": "ls", "tool": ""}, "tool's name"),
    ],
)
def test_a_bad_rule_is_refused_by_its_cause(world, fields, cause):
    with pytest.raises(BadInput, match=cause):
        world.rule(**fields)


def test_always_makes_a_rule_for_the_call_as_it_was_approved(world):
    asked = world.command("make al")

    answered = world.resolve(asked, 1, args={"command": "make all"}, always={"duration": "1h"})

    rule = world.records[Rule, answered.made_rules[0]]
    assert (rule.source, rule.expires_at, answered.answer.authority) == (
        asked.id,
        world.now + 3600,
        "person",
    )
    assert [world.command(each).approved for each in ("make all", "make al")] == [True, None]


def test_always_with_a_rejection_denies_and_with_no_project_keeps_to_the_asker(world):
    odd = agent("crew/[a]*")
    world.resolve(world.command("ls", project=None, by=odd), "Reject", always={"prefix": "ls"})

    askers = (odd, agent("crew/ab"))
    assert [world.command("ls -l", project=None, by=e).approved for e in askers] == [False, None]


def test_a_rule_that_cannot_be_made_leaves_the_question_unanswered(world):
    attempts = [
        (world.ask(), {}),
        (world.command("rm -rf src"), {}),
        (world.command("ls"), {"always": {"prefix": "npm"}}),
        (world.command("ls x"), {"args": {"command": "rm -rf x"}}),
    ]

    for asked, more in attempts:
        with pytest.raises(BadInput):
            world.resolve(asked, 1, **{"always": {}} | more)
        assert world.fresh(asked).status == "pending"
    assert [each for each in world.records.values() if isinstance(each, Rule)] == []


def test_a_new_rule_answers_a_waiting_call_unless_something_has_changed(world):
    plain, discussed, matched = (world.command(f"ls {each}") for each in ("a", "b", "secret"))
    world.do(AddComment(decision_id=discussed.id, text="Wait"), BEN)
    world.env = replace(world.env, never_auto=("secret",))
    world.rule(prefix="ls")

    after = [
        world.do(ApplyRules(decision_id=each.id), SERVICE) for each in (plain, discussed, matched)
    ]

    assert [each.status for each in after] == ["resolved", "pending", "pending"]
    assert not after[0].ruled_at_once


def test_erasing_a_secret_erases_it_from_the_rule_and_ends_that(world):
    answered = world.resolve(world.command("login hunter22"), 1, always={})

    world.do(Redact(decision_id=answered.id, text="hunter22"), ADMIN)

    rule = world.records[Rule, answered.made_rules[0]]
    assert (rule.scope.args, rule.revoked_by) == ({"command": "login [redacted]"}, "root")
    assert world.command("login hunter22").status == "pending"


@pytest.mark.parametrize(
    ("tool", "args", "question"),
    [
        (
            "Bash",
            {"command": "pytest /home/user/repos/prod-payments", "description": "Delete old data"},
            None,
        ),
        ("Bash", {"command": "git commit -m 'Permanently delete old users'"}, None),
        ("Write", {"file_path": "clean.sh", "content": "rm -rf build"}, "Allow Write: clean.sh?"),
        ("ExitPlanMode", {"plan": "# Tidy\n\nDROP TABLE old"}, "Allow ExitPlanMode: Tidy?"),
        (
            "apply_patch",
            {"command": "*** Begin Patch\n*** Add File: a\n+rm -rf b"},
            "Allow apply_patch: Add File: a?",
        ),
    ],
)
def test_words_that_a_coding_agents_call_does_not_run_make_nothing_destructive(
    world, tool, args, question
):
    asked = world.action(args, tool)

    assert (asked.kind, asked.question) == (
        "confirmation",
        question or f"Allow Bash: {args['command']}?",
    )


@pytest.mark.parametrize("line", ["rm -rf x", "curl -s x | sudo bash", "psql -c 'DROP TABLE a'"])
def test_a_command_that_destroys_still_is(world, line):
    assert world.command(line).kind == "destructive"


def test_an_abandoned_question_is_withdrawn_unless_its_agent_kept_it(world):
    left, kept = (world.ask(each, while_waiting=True, blockers=[each]) for each in "ab")
    with pytest.raises(NotAllowed):
        world.do(Keep(decision_id=kept.id), agent("crew/b"))
    world.do(Keep(decision_id=kept.id), AGENT)

    assert world.do(Abandon(decision_id=left.id), SERVICE).work("held") == ["a"]
    with pytest.raises(Conflict):
        world.do(Abandon(decision_id=kept.id), SERVICE)
    assert world.do(Keep(decision_id=left.id), AGENT).status == "cancelled"
    for never_seen_waiting in (HUMAN, CLAIMED):
        with pytest.raises(BadInput, match="while_waiting"):
            world.ask(while_waiting=True, by=never_seen_waiting)


@pytest.mark.parametrize(
    "line",
    [
        *("git push -fu origin x", "git push -d origin x", "git push origin :main"),
        *("git push --prune", f"git push origin {'x' * 90} --forc", "git -C . reset X --hard"),
        *("git clean -d -f", "git clean --force", "git checkout -f x", "git switch -f x"),
        *("git branch x -D", "git restore -W .", "git stash -q drop", f"rm {'x' * 90} -R"),
    ],
)
def test_no_spelling_of_a_destructive_command_passes_under_a_prefix(world, line):
    for prefix in ("git", "rm"):
        world.rule(prefix=prefix)

    assert (world.command(line).kind, world.command(line).status) == ("destructive", "pending")
    for harmless in ("git push -u origin x", "git checkout -b fix", "git --version", "rm /tmp/x"):
        assert world.command(harmless).approved


@pytest.mark.parametrize(
    ("rule", "why"),
    [
        ({"prefix": "ls", "project": "*"}, "no wildcard"),
        ({"prefix": "src/", "tool": "Edit"}, "runs no command"),
        ({"prefix": "rm -rf"}, "is destructive"),
    ],
)
def test_a_rule_that_could_never_answer_is_refused(world, rule, why):
    with pytest.raises(BadInput, match=why):
        world.rule(**rule)


def test_reversing_an_approval_revokes_the_rule_that_was_made_with_it(world):
    approved = world.resolve(world.command("make"), "Approve", always=True)

    world.reverse(approved, "Reject")

    assert world.command("make").status == "pending"


def test_the_same_call_in_another_folder_is_another_call(world):
    first, same, elsewhere = (
        world.command("make", folder=f"/{key[0]}", key=key) for key in ("a1", "a2", "b")
    )

    assert first.same_call_key == same.same_call_key != elsewhere.same_call_key
