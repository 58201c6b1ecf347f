"""The notices as their recipients read them."""

from zoneinfo import ZoneInfo

import pytest

from decide.delivery.pacing import Notice
from decide.domain.model.deliveries import Delivery
from decide.notifier import messages
from decide.notifier.channels import Outlet
from decide.notifier.links import Reader
from support.refunds import REFUND
from support.world import World, person

READER = Reader("https://decide.example.com", ZoneInfo("Asia/Tokyo"))
SMS, CHAT = ("sms", "json://127.0.0.1"), ("push", "ntfy://127.0.0.1/topic")


def notice(decision, event="requested"):
    about = {"decision_id": decision.id, "number": 1, "channel": "any", "to": "human"}
    return Notice(Delivery(**about, event=event, owed_at=decision.created_at, at=0), decision)


def composed(channel, *decisions, **more):
    return messages.compose(list(map(notice, decisions)), Outlet(*channel).style, READER, **more)


def test_an_sms_for_an_input_lists_no_options(world):
    asked = world.input({"type": "string"})

    assert composed(SMS, asked).body == f"Which version? https://decide.example.com/d/{asked.id}"


def test_an_sms_says_what_its_deadline_will_choose_however_long_the_question(world):
    asked = world.ask("Long " * 300, recommend=2, low_risk=True, deadline="2h")

    body = composed(SMS, asked).body

    assert (len(body) <= 160, "... Blue is chosen 19:00 JST. https://" in body) == (True, True)


def test_the_question_stands_once_above_its_link_with_local_times_and_no_markdown(world):
    context = "## Plan\n\nUse **this** in `@types/node`:\n\n1. One\n2. Two"
    asked = world.ask("Which colour?", context=context, recommend=1, low_risk=True, deadline="2h")

    message = composed(CHAT, asked)

    assert message.title == "Decision needed"
    assert message.body.startswith(f"Which colour?\n\nSign in to answer: {message.link}\n\n")
    assert "Context:\n  Plan\n\n  Use this in @types/node:\n\n  1. One\n  2. Two\n" in message.body
    assert "Deadline: Fri 15 Jan 19:00 JST, when Red is chosen" in message.body


def test_a_notice_of_an_action_shows_the_call_and_leads_to_sign_in(world):
    message = composed(CHAT, world.action(REFUND))

    assert "Call: refund\n  order: A-17\n  amount: 5000" in message.body
    assert ("Sign in to answer" in message.body, message.ntfy_actions) == (True, "")


def test_a_digest_names_requestors_marks_what_is_destructive_and_says_what_else_is_open(world):
    earlier, calm, grave = (
        world.ask("First?"),
        world.ask("Calm?"),
        world.ask("Go?", kind="destructive"),
    )

    body = composed(CHAT, calm, grave, also_open=[earlier]).body

    assert "[DESTRUCTIVE] Go? (from crew/a)" in body
    assert body.endswith("Still open from before: 1 question\n\nFirst? (from crew/a)")


@pytest.mark.parametrize("terms", [{"assignees": ["ana"]}, {"quorum": 2}])
def test_a_proposed_reversal_says_what_stands_who_wants_to_change_it_and_why(terms):
    world, ana, ben = World(people=["ana", "ben"]), person("ana"), person("ben")
    asked = world.ask(**terms)
    if asked.quorum:
        world.vote(asked, 1, ben)
        world.vote(asked, 1, ana)
    else:
        world.resolve(asked, 1, ana)

    message = composed(CHAT, world.reverse(asked, 2, ben, rationale="It clashes"))

    said = "The answer that stands: Red (by ana)\nben wants to change it to Blue.\nWhy: It clashes"
    assert (message.title, said in message.body) == ("Reversal proposed", True)
    assert "Recommended" not in message.body
