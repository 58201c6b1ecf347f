"""A lost person, an erased text or a wrong clock lifts no denial, and revives no approval."""

import pytest

from decide.client.approvals import why_it_may_not_run
from decide.domain.errors import Conflict, NotAllowed
from decide.domain.handlers import deadlines, redaction
from decide.domain.handlers.redaction import Redact
from decide.domain.handlers.rule_making import ExpireRule, RevokeRule
from decide.domain.model.actors import SERVICE
from decide.domain.model.decision import Decision
from decide.domain.model.deliveries import Delivery
from decide.domain.model.parts import Answer
from decide.domain.model.people import Person
from decide.domain.model.team import Project, Team
from decide.domain.tool_calls.rules import Rule
from decide.domain.views.record import decision_json
from support.world import World, person

ANA, BEN, ADMIN = person("ana"), person("ben"), person("root", "admin")
SECRET = "hunter2-correct-horse-battery"


@pytest.mark.parametrize("project", [Project(), Project(members=["ana", "ben"], agents=["*"])])
def test_a_denial_outlives_its_maker_until_an_admin_revokes_it(project):
    world = World(people=["ana", "ben"], projects={"shop": project})
    world.rule(BEN, prefix="npm")
    denial = world.rule(ANA, prefix="npm publish", deny=True)

    world.put(Person(name="ana", removed=True, generation=1))
    assert world.command("npm publish").answer.rules == (denial.id,)

    world.put(Person(name="ana", generation=1))
    with pytest.raises(NotAllowed, match="only an admin or its maker"):
        world.do(RevokeRule(rule_id=denial.id), person("ana", generation=1))
    world.do(RevokeRule(rule_id=denial.id), ADMIN)
    assert world.command("npm publish").approved is True


@pytest.mark.parametrize("text", [None, "publish"])
def test_a_denial_outlives_the_redaction_of_its_source(world, text):
    world.rule(prefix="npm")
    asked = world.command("npm publish", fresh=True)
    source = world.resolve(asked, "Reject", always={"prefix": "npm publish"})

    world.do(Redact(decision_id=source.id, text=text), ADMIN)

    assert "publish" not in world.records[Rule, source.made_rules[0]].stored()
    assert world.command("npm publish").approved is False
    world.do(RevokeRule(rule_id=source.made_rules[0]), ADMIN)
    assert world.command("npm publish").approved is True


@pytest.mark.parametrize("by", [BEN, person("ana", unattended=True)])
def test_a_colleague_or_a_script_that_reverses_a_rejection_does_not_end_its_denial(world, by):
    source = world.resolve(world.command("npm publish"), "Reject", by=ANA, always=True)

    world.reverse(source, answer="Not now", by=by)

    assert world.command("npm publish").approved is False


@pytest.mark.parametrize("noticed_by", ["a call", "the scheduler"])
def test_an_expired_rule_stays_expired_when_the_clock_goes_back(world, noticed_by):
    allowing = world.rule(prefix="npm test", duration="1h")
    world.rule(prefix="npm publish", duration="1h", deny=True)

    world.now += 7200
    if noticed_by == "a call":
        world.command("npm test && npm publish")
    seen_at = world.now
    world.now -= 7200
    if noticed_by == "the scheduler":
        world.do(ExpireRule(rule_id=allowing.id, seen_at=seen_at), SERVICE)
        world.do(ExpireRule(rule_id="rule-absent", seen_at=seen_at), SERVICE)

    assert world.command("npm test").status == "pending"
    assert world.command("npm publish").approved is False


@pytest.mark.parametrize("start", range(170, 201, 5))
def test_no_start_of_a_secret_stays_where_a_command_was_cut_short(world, start):
    command = f"{'x' * (start - 1)} {SECRET} --more"
    asked = world.command(command)
    worded = world.command(command, question=f"Run {command[:199]}…")
    follower = world.ask(after=[asked.id])

    for each in (asked, worded):
        assert redaction.contains(each, SECRET)
        world.do(Redact(decision_id=each.id, text=SECRET), ADMIN)

    assert [SECRET[:4] in world.fresh(e).stored() for e in (asked, worded, follower)] == [False] * 3
    assert world.fresh(asked).has_only_a_call
    assert not redaction.contains(world.fresh(asked), SECRET)


def test_a_decision_whose_text_is_withheld_keeps_its_state(world):
    asked = world.command(SECRET, context=SECRET, labels=[SECRET], blockers=["w"])

    withheld = world.resolve(asked, "Reject", rationale=SECRET).with_text_withheld()

    assert SECRET not in withheld.stored()
    assert (withheld.approved, withheld.blocks) == (False, {"w": "held"})


def test_the_store_copies_who_sees_a_project_and_only_the_settings_own_word_opens_it():
    settings = {"groups": {"HR": ["ana"]}, "projects": {"pay": Project(members=["hr", "cai"])}}
    stored = Team(**settings).privacy_to_store()

    kept, lost = Team(private_projects=stored, **settings), Team(private_projects=stored)
    opened = Team(private_projects=stored, projects={"pay": Project()})

    assert (kept.privacy_to_store(), kept.missing_projects) == ({}, [])
    assert (lost.privacy_to_store(), lost.missing_projects) == ({}, ["pay"])
    assert [lost.visibility(each).sees_project("Pay") for each in (ANA, BEN)] == [True, False]
    assert opened.privacy_to_store() == {"pay": None}
    assert opened.visibility(BEN).sees_project("pay")


def test_people_get_their_time_again_once_told_that_a_press_may_be_lost(world):
    asked = world.ask(recommend=1, low_risk=True, deadline="10s")
    about = {"decision_id": asked.id, "number": 1, "event": "requested", "owed_at": 0, "at": 0}
    notice = Delivery(**about, channel="telegram", to="human", state="sent")

    def fires_at(told_at):
        return deadlines.chance_to_answer(asked, {1}, [notice], told_at).ends_at

    assert (notice.asked_in("telegram"), notice.asked_in("slack")) == (True, False)
    assert fires_at(1) == asked.timing.deadline
    assert fires_at(asked.timing.deadline + 500) == asked.timing.deadline + 510


def test_the_key_of_a_call_that_a_deadline_once_approved_gives_no_approval(world):
    asked = world.action({"amount": 5}, key="k")
    by_default = Answer(chosen=(1,), by="auto", at=world.now, authority="auto")
    stored = asked.but(status="resolved", answer=by_default, approved=True)
    world.records[Decision, asked.id] = stored

    assert why_it_may_not_run(decision_json(stored)) == "A deadline approved it, and no person."
    with pytest.raises(Conflict, match="which a deadline approved"):
        world.action({"amount": 5}, key="k")


def test_a_redaction_cleans_a_revoked_rule_and_spares_one_without_the_secret(world):
    source = world.resolve(world.command(f"login {SECRET}"), 1, always=True)
    world.do(RevokeRule(rule_id=source.made_rules[0]), ADMIN)
    unrelated = world.resolve(world.command(f"make {SECRET}"), 1, always={"prefix": "make"})

    for each in (source, unrelated):
        world.do(Redact(decision_id=each.id, text=SECRET), ADMIN)

    assert SECRET not in world.records[Rule, source.made_rules[0]].stored()
    assert [world.command(e).approved for e in (f"login {SECRET}", "make")] == [None, True]
