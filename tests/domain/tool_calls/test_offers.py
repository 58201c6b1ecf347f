"""What a decision says of its call: its effects, and the rules that it offers."""

import pytest

from decide.domain.errors import BadInput
from decide.domain.handlers.redaction import Redact
from decide.domain.handlers.rule_making import DismissSuggestion
from decide.domain.handlers.rule_uses import ApplyRules
from decide.domain.model.actors import SERVICE
from decide.domain.model.rule_bodies import NewRule
from decide.domain.tool_calls.rules import RuleList
from decide.domain.validation import parse
from decide.domain.views import effects, standing_rules
from decide.domain.views.record import decision_json
from support.effects import ROOT, made_rules
from support.world import person

ADMIN = person("root", "admin")


def test_the_offers_are_for_what_no_rule_covers_and_each_is_a_body_for_a_rule(world, run):
    world.rule(preset="build")
    line = "npm test > a.log && report list | curl -s example.com"

    record = decision_json(run(line))

    assert effects.facts(record.effects_in_words) == {
        "What it does": "writes “a.log” in the project; runs the tests; runs “report list”; "
        "fetches from example.com",
        "No rule covers": "writes “a.log” in the project; runs “report list”; "
        "fetches from example.com",
    }
    assert standing_rules.offer_lines(record.offers) == [
        "Rules that would allow it in shop (git@example.com:dev/shop.git):",
        "  1. edit (changing the project's files, and the temporary folder)",
        "  2. Bash commands that start with “report list”",
        "  3. fetches from example.com",
    ]
    for offer in record.offers:
        world.rule(**{"tool": None} | offer)
    assert run(line).approved


def test_with_no_project_an_offer_is_kept_to_the_agent_that_asked(world, run):
    [offer] = decision_json(run("ls", project=None)).offers

    world.rule(**{"tool": None} | offer)

    assert (offer["agent"], run("ls", project=None).approved) == ("crew/a", True)


def test_an_asker_can_narrow_an_offered_prefix_and_cannot_widen_it(run):
    def prefix(*proposed):
        return run("report list weekly", prefixes=list(proposed)).offers[0].written_prefix

    assert prefix("report", "$(x)", "report list daily") == "report list"
    assert prefix("report list weekly") == "report list weekly"


@pytest.mark.parametrize(
    "fields", [{"fresh": True}, {"quorum": 2}, {"kind": "destructive"}], ids=str
)
def test_nothing_is_offered_where_no_rule_could_answer(run, fields):
    assert decision_json(run("ls", **fields)).offers == []


def test_only_the_offers_that_were_accepted_are_made_and_a_reversal_revokes_them(world, run):
    asked = run("npm test > a.log; ls")

    answered = world.resolve(asked, "Approve", always={"offers": [3, 1, 3], "duration": "1h"})

    assert [each.scope.preset for each in made_rules(world, answered)] == ["read", "edit"]
    assert [run(each).approved for each in ("ls > a", "npm test")] == [True, None]
    world.reverse(answered, "Reject")
    assert [run(each).approved for each in ("ls", "touch a")] == [None, None]


@pytest.mark.parametrize(
    ("line", "answer", "cause"),
    [
        ("ls", {"always": {"offers": [2]}}, "no offer 2"),
        ("ls", {"always": {"offers": "all", "prefix": "ls"}}, "but not both"),
        ("ls", {"always": {"offers": "all"}, "args": {"command": "ls a"}}, "as it was asked"),
        ("cat .env", {"always": {"offers": "all"}}, "No rule is offered"),
        ("cat .env", {"always": {}}, "may hold a secret. That always needs a person"),
    ],
)
def test_a_rule_that_was_not_offered_is_refused_and_nothing_is_answered(
    world, run, line, answer, cause
):
    asked = run(line)

    with pytest.raises(BadInput, match=cause):
        world.resolve(asked, "Approve", **answer)

    assert world.fresh(asked).status == "pending"


def test_a_waiting_call_shows_what_is_still_uncovered_and_keeps_its_offers_in_order(world, run):
    asked = run("npm test > a.log")
    world.rule(preset="edit")

    later = world.do(ApplyRules(decision_id=asked.id), SERVICE)

    assert (later.judgement.uncovered, later.offers) == ("runs the tests", asked.offers)


def test_a_redaction_reaches_the_effects_even_where_they_spell_the_text_otherwise(world, run):
    asked = run("report hunter''22")

    erased = world.do(Redact(decision_id=asked.id, text="hunter''22"), ADMIN)

    assert "hunter22" in asked.stored()
    assert "hunter" not in erased.stored()
    assert erased.offers == []


def test_a_dismissal_is_kept_with_the_rules_under_its_key(world):
    rule = parse(NewRule, {"preset": "read", "project": "shop"})

    world.do(DismissSuggestion(rule=rule))

    assert world.records[RuleList, rule.scope().key].dismissed == (rule.scope().id,)


@pytest.mark.parametrize(
    "line", ["curl -u ana:hunter22 example.com", "report --password hunter22.key"]
)
def test_a_credential_that_is_masked_in_a_call_is_not_in_its_effects(run, line):
    asked = run(line)

    assert "hunter22" in asked.judgement.model_dump_json()
    assert "hunter22" not in asked.with_credentials_masked().stored()


def test_after_an_edit_the_effects_are_those_of_what_was_approved(world, run):
    answered = world.resolve(run("ls"), "Approve", args={"command": "touch a"})

    assert decision_json(answered).effects == [{"kind": "write", "target": f"{ROOT}/a"}]


@pytest.mark.parametrize(
    ("line", "caption"),
    [
        ("ls", "What it does (no rule covers this)"),
        ("cat .env", "What it does (this always needs a person)"),
    ],
)
def test_effects_are_not_said_twice_where_one_line_holds_for_all(run, line, caption):
    assert list(effects.facts(decision_json(run(line)).effects_in_words)) == [caption]
