"""When a deadline or a precedent may stand in for a person."""

from dataclasses import replace

import pytest

from decide.delivery import recipients
from decide.domain.errors import BadInput, Conflict, NotAllowed
from decide.domain.handlers import deadlines, reminders
from decide.domain.handlers.comments import AddComment
from decide.domain.handlers.deadlines import Expire
from decide.domain.handlers.reports import Report
from decide.domain.model import never_auto
from decide.domain.model.actors import SERVICE
from decide.domain.model.deliveries import Delivery
from decide.domain.views import mail
from decide.settings.model import Settings
from support.world import AGENT, agent, asking

TIMED = {"recommend": 1, "deadline": "1s", "low_risk": True}
YES_NO = ["Yes", "No"]


def expire(world, decision):
    return world.do(Expire(decision_id=decision.id, reached=True), SERVICE)


def test_a_deadline_with_no_mark_is_refused_and_the_refusal_says_when_the_mark_is_honest(world):
    with pytest.raises(BadInput, match=r"cheap to undo.*--low-risk.*wait for a person"):
        world.ask(recommend=1, deadline="2s")


@pytest.mark.parametrize(
    "mark",
    [{"low_risk": True}, {"kind": "configuration"}, {"kind": "confirmation", "low_risk": True}],
)
def test_a_marked_question_takes_its_default(world, mark):
    asked = world.ask(recommend=1, deadline="1s", **mark)
    assert expire(world, asked).answer.authority == "auto"


def test_an_agent_cannot_report_a_default_for_an_unmarked_question(world):
    with pytest.raises(NotAllowed, match="did not mark"):
        world.do(Report(question=asking(recommend=1).question, reply=None), AGENT)


def test_the_same_request_without_its_mark_lifts_the_deadline(world):
    asked = world.ask(recommend=1, deadline="1h", kind="configuration")
    again = world.ask(recommend=1)
    assert (again.id, again.timing.deadline, again.low_risk) == (asked.id, None, False)


@pytest.mark.parametrize(
    ("question", "context"),
    [
        ("Delete all customers who have not paid?", ""),
        ("The old dumps take 9 TB. Can I delete them?", ""),
        ("Run the command below?", "```sh\nrm -rf /srv/media\n```"),
        ("Carry on?", "Next step: git push --force"),
        ("Carry on?", "This cannot be undone."),
        ("Tear down the prod-eu cluster?", ""),
        ("OK to run `rm -r -f build/`?", ""),
        ("DROP TABLE users", ""),
        ("Overwrite prod DB with the staging dump?", ""),
        ("Should the backups be deleted?", ""),
        ("Run kubectl delete namespace shop?", ""),
        ("Text all 9,000 customers about the outage?", ""),
        ("Pay the $12,000 invoice?", ""),
        ("Turn off 2FA for the support team?", ""),
        ("Supprimer les anciennes sauvegardes ?", ""),
        ("ｒｍ -rf /", ""),
        ("force\u200b-push", ""),
    ],
)
def test_a_wrong_mark_is_caught(world, question, context):
    with pytest.raises(BadInput, match="destructive"):
        world.ask(question, YES_NO, context=context, **TIMED)


@pytest.mark.parametrize(
    "question",
    [
        "Remove trailing whitespace in these files?",
        "Clear the local build cache?",
        "Delete the unused import?",
        "Use a dropdown or a table?",
        "Which auth approach?",
        "Push or pull?",
        "Mention all users in the README?",
    ],
)
def test_ordinary_wording_is_left_alone(world, question):
    assert world.ask(question, YES_NO, **TIMED).kind == "configuration"


def test_an_operators_pattern_that_would_hang_counts_as_a_match():
    pattern = r"(\w+\s?)+prod"
    assert never_auto.match(["word " * 390 + "! prod"], [], [pattern]) == pattern
    assert never_auto.match(["Which colour?"], [], [pattern]) is None


def a_person_comments(world):
    asked = world.ask(**TIMED)
    return world.do(AddComment(decision_id=asked.id, text="Wait, don't"))


def the_operator_adds_a_pattern(world):
    asked = world.ask(context="On the blue host", **TIMED)
    world.env = replace(world.env, never_auto=("blue host",))
    return expire(world, asked)


def its_gate_is_refused(world):
    gate = world.ask("Ship it?", YES_NO)
    asked = world.ask(after=[gate.id], **TIMED)
    world.resolve(gate, "No")
    return asked


def its_gate_was_refused(world):
    return world.ask(after=[world.resolve(world.ask("Ship it?", YES_NO), "No").id], **TIMED)


def its_premise_has_own_words(world):
    return world.ask(after=[world.resolve(world.ask("Which one?"), answer="Stop").id], **TIMED)


def its_premise_is_reversed(world):
    first = world.resolve(world.ask("Which one?"), 1)
    asked = world.ask(after=[first.id], **TIMED)
    world.reverse(first, 2)
    return asked


def an_agent_joins_without_the_default(world):
    world.ask(topic="t", **TIMED)
    return world.ask(topic="t", by=agent("crew/b"))


@pytest.mark.parametrize(
    ("story", "reason"),
    [
        (a_person_comments, "a person commented"),
        (the_operator_adds_a_pattern, "it mentions blue host"),
        (its_gate_is_refused, "was refused"),
        (its_gate_was_refused, "was refused"),
        (its_premise_has_own_words, "own words"),
        (its_premise_is_reversed, "reversed"),
        (an_agent_joins_without_the_default, "did not accept its default"),
    ],
)
def test_a_deadline_is_lifted_and_both_sides_are_told(world, story, reason):
    decision = world.fresh(story(world))

    [event] = [each for each in world.events if each.name == "deadline_lapsed"]
    assert {"mail:human", "mail:crew/a"} <= set(recipients.of_event(Settings(), decision, event))
    assert reason in mail.of_an_event(decision, event, "human")[0]["body"]
    with pytest.raises(Conflict):
        expire(world, decision)
    assert world.fresh(decision).is_open


def test_an_agents_comment_leaves_the_deadline(world):
    asked = world.ask(**TIMED)
    world.do(AddComment(decision_id=asked.id, text="Still here"), AGENT)
    assert expire(world, asked).status == "resolved"


def test_a_deadline_may_be_a_time_but_not_one_that_has_passed(world):
    timed = {"recommend": 1, "low_risk": True}

    assert world.ask(**timed, deadline="2030-01-01T00:00Z").timing.deadline == 1_893_456_000
    with pytest.raises(BadInput, match="already passed"):
        world.ask("Another?", **timed, deadline="2020-01-01T00:00Z")
    with pytest.raises(BadInput, match="answered at once"):
        world.ask("A notice", kind="informational", deadline="1h")


@pytest.mark.parametrize(
    ("delivery", "fires_after", "reached"),
    [
        ({"state": "sent", "at": -5}, 0, True),
        ({"state": "sent", "at": 100}, 110, True),
        ({"attempts": 1, "first_failed_at": 100}, 110, False),
        ({"held": True}, 0, False),
    ],
)
def test_a_late_notice_still_leaves_time_to_answer(world, delivery, fires_after, reached):
    asked = world.ask(recommend=1, low_risk=True, deadline="10s")
    asked = asked.but(timing=asked.timing.but(deadline=0.0))
    about = {"decision_id": asked.id, "number": 1, "event": "requested", "owed_at": -10, "at": -10}
    notice = Delivery(**about | delivery, channel="email", to="human")

    assert deadlines.chance_to_answer(asked, set(), [notice]) == (None, False)
    assert deadlines.chance_to_answer(asked, {1}, [notice]) == (fires_after, reached)


def test_each_reminder_waits_twice_as_long_as_the_last():
    assert [reminders.gap(60, sent) for sent in range(3)] == [60, 120, 240]
