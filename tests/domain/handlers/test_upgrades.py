"""The rules of the upgrade from format 1. tests/store runs them on data from that release."""

import pytest

from decide.domain.handlers import dispatch, upgrades
from decide.domain.handlers.comments import AddComment
from decide.domain.model.field_groups import Timing
from decide.domain.model.parts import Answer, Cancellation
from decide.domain.stored import FORMAT
from support.world import HUMAN, World

GATE = {"question": "Refund all customers?", "options": ["Yes", "No"]}
DROP = {"question": "Which table?", "options": ["Users", "Orders"], "kind": "destructive"}


def format_1(asked, chosen=None, **changes):
    """The decision as format 1 had it, with no mark, meanings or approval."""
    decision = World().ask(**asked).but(format=1, meanings=(), low_risk=False)
    if chosen:
        answer = Answer(chosen=(chosen,), by="human", at=1, authority="person")
        decision = decision.but(status="resolved", answer=answer)
    return upgrades.decision(decision.but(**changes))


@pytest.mark.parametrize(("window", "marked"), [(None, False), (60, True)])
def test_only_an_accepted_deadline_counts_as_the_mark(window, marked):
    assert format_1({}, timing=Timing(window=window)).low_risk is marked


def test_a_topic_gets_the_key_that_a_new_request_would_look_for():
    asked = {"topic": "colour"}

    assert format_1(asked, topic_key="old").topic_key == World().ask(**asked).topic_key


@pytest.mark.parametrize(
    ("asked", "chosen", "changes", "approved"),
    [
        ({}, 1, {}, None),
        (GATE, 1, {}, True),
        (GATE, 2, {"blocks": {"w": "released"}}, False),
        (GATE, 1, {"blocks": {"w": "held"}}, False),
        (GATE, None, {"status": "cancelled", "cancellation": Cancellation(by="ana", at=1)}, False),
        (DROP, 1, {"blocks": {"w": "released"}}, True),
        (DROP, 1, {"blocks": {"w": "released"}, "releasers": ("ana",)}, False),
    ],
)
def test_approval_is_read_from_the_answer(asked, chosen, changes, approved):
    assert format_1(asked, chosen, **changes).approved is approved


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"kind": "configuration"}, {"kind": None}),
        ({"kind": "configuration", "deadline": "1h"}, {}),
        ({"kind": "destructive"}, {}),
        ({"options": ["2", "1"], "recommend": "1"}, {"recommend": 1}),
        ({"options": ["2", "B"], "approve": ["1", "B"]}, {"approve": [1, "B"]}),
    ],
)
def test_a_queued_question_keeps_its_meaning_and_gains_no_mark(old, new):
    upgraded = upgrades.command({"action": {"verb": "ask", "question": old}})

    assert upgraded["action"]["question"] == old | new


def test_a_queued_choice_stays_a_position():
    upgraded = upgrades.command({"action": {"verb": "resolve", "reply": {"choice": "2"}}})

    assert upgraded["action"]["reply"] == {"choice": 2}


def test_a_comment_that_is_repeated_with_its_key_finds_the_receipt_that_format_1_stored():
    comment = AddComment(decision_id="hq-dec-abc123", text="Café?")

    assert dispatch.repeatable_id(HUMAN, comment, "k") == "6807ae8f4107968e0ffd20df2fb57c1d"


def test_the_fields_of_an_earlier_format_move_into_their_groups():
    old = {"format": 2, "made_rule": "rule-1", "strangers": ["zoe"], "deadline": 9.0, "topic": "t"}

    new = upgrades.decision_fields(old)

    assert {name: value for name, value in new.items() if value} == {
        "format": FORMAT,
        "made_rules": ["rule-1"],
        "assignment": {"unknown_assignees": ["zoe"]},
        "timing": {"deadline": 9.0},
        "topic": "t",
    }
