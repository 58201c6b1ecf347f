"""What the history and the mail say of each thing that happens."""

import pytest

from decide.domain.handlers.assignees import Assign
from decide.domain.handlers.cancellations import Cancel
from decide.domain.handlers.comments import AddComment
from decide.domain.handlers.deadlines import Expire
from decide.domain.handlers.releases import Release
from decide.domain.handlers.reminders import Remind
from decide.domain.model import events
from decide.domain.model.actors import SERVICE
from decide.domain.model.deliveries import Delivery
from decide.domain.views import history, letters, mail
from support.world import AGENT, agent, person

ANA, BEN = person("ana"), person("ben")
PANEL = {"assignees": ["ana", "ben"], "quorum": 2}
TIMED = {"recommend": 1, "low_risk": True, "deadline": "1s"}


def events_of(world, decision):
    return {each.name: each for each in world.events if each.decision_id == decision.id}


def details(world, decision):
    rows = history.timeline(world.fresh(decision), events_of(world, decision).values(), [])
    return {row["type"]: row["detail"] for row in rows}


def mailed(world, decision, event):
    found = events_of(world, decision)[event]
    return mail.of_an_event(world.fresh(decision), found, "human")[0]["body"]


def test_a_question_that_is_handed_over_discussed_cancelled_and_released(world):
    asked = world.ask(blockers=["w"], **TIMED)
    world.do(Remind(decision_id=asked.id, reminder=1, stand_ins=()), SERVICE)
    world.do(Assign(decision_id=asked.id, assignees=["ana"]))
    world.do(AddComment(decision_id=asked.id, text="Why now?"), ANA)
    world.do(Cancel(decision_id=asked.id, reason="Too early"), ANA)
    world.do(Release(decision_id=asked.id), ANA)

    assert details(world, asked) == {
        "requested": "Which?",
        "reminded": "reminder 1",
        "assigned": "to: ana",
        "commented": "Why now?",
        "deadline_lapsed": "the deadline is lifted: a person commented",
        "cancelled": "Too early; held: w",
        "released": "unblocked: w",
    }
    assert mailed(world, asked, "commented").startswith("ana: Why now?")


def test_a_deadline_says_what_it_will_choose_and_what_it_chose(world):
    asked = world.ask(blockers=["w"], **TIMED)
    assert "when Red is chosen automatically" in mailed(world, asked, "requested")

    world.do(Expire(decision_id=asked.id, reached=False), SERVICE)

    said = details(world, asked)["resolved"]
    assert said.startswith("[auto] Which? -> Red")
    assert said.endswith("nobody was reached, except through the built-in mailbox; unblocked: w")


def test_a_deadlock_names_the_votes_and_a_release_asks_the_others(world):
    asked = world.ask("Refund?", ["Yes", "No"], blockers=["w"], **PANEL)
    world.vote(asked, "Yes", ANA)
    world.vote(asked, "No", BEN)
    assert "ana: Yes\nben: No" in mailed(world, asked, "deadlocked")

    world.vote(asked, "No", ANA)
    world.do(Release(decision_id=asked.id), ANA)

    assert mailed(world, asked, "release_asked").startswith("ana asked to release w.")
    assert {
        "deadlocked": "the quorum can no longer be reached",
        "resolved": "No; not approved; the quorum was reached; held: w",
        "release_asked": "it takes a quorum to release the work",
    }.items() <= details(world, asked).items()


def test_a_reversal_is_told_to_the_old_decision_and_to_its_followers(world):
    first = world.ask("Which database?", blockers=["w"])
    waiting, answered = (world.ask(each, after=[first.id]) for each in ("Driver?", "Pool?"))
    world.resolve(first, 1)
    answered = world.resolve(answered, 1)

    new = world.reverse(first, 2)

    assert details(world, first)["superseded"] == f"by {new.id}"
    assert details(world, waiting) == {
        "requested": "Driver?",
        "opened": "",
        "premise_reversed": new.id,
    }
    assert "Read the question again" in mailed(world, waiting, "premise_reversed")
    assert mailed(world, answered, "premise_reversed").endswith("(since reversed to: Blue)")


def test_a_claimed_name_and_a_matched_pattern_are_noted(world):
    asked = world.ask("Force-push to main?", by=agent(credential=None))

    said = details(world, asked)["requested"]

    assert "name is a claim; stored as destructive: it mentions" in said


def test_a_join_of_format_1_still_tells_of_the_deadline_that_it_lifted(world):
    asked = world.ask()
    joined = events.Event(events.Joined(deadline_lifted=True), asked.id, 2, 0, "crew/b", format=1)

    assert "deadline is lifted" in history.timeline(asked, [joined], [])[0]["detail"]


def test_a_whole_notice_has_each_wording_and_description(world):
    asked = {"options": ["Red: Warm", "Blue"], "topic": "colour", "low_risk": True}
    world.ask("Which colour?", **asked, context="For the logo")
    joined = world.ask("What colour?", **asked, by=agent("crew/b"), context="For the door")

    text = letters.as_text(letters.particulars(joined, None, whole=True))

    assert all(each in text for each in ("For the logo", "What colour?", "For the door", "Warm"))


@pytest.mark.parametrize(
    ("fields", "kind", "detail"),
    [
        ({"state": "sent"}, "notified", ""),
        ({"held": True}, "notice_owed", ": held for quiet hours"),
        ({"state": "failed", "error": "timed out"}, "notice_failed", ": timed out"),
    ],
)
def test_a_delivery_says_how_it_stands(world, fields, kind, detail):
    asked = world.ask()
    about = {"decision_id": asked.id, "number": 1, "event": "requested", "owed_at": 0, "at": 0}

    [row] = history.timeline(asked, [], [Delivery(**about, channel="email", to="ana", **fields)])

    assert (row["type"], row["detail"]) == (kind, f"email:ana (requested){detail}")


def test_a_repeated_request_is_told_how_its_question_stands(world):
    pending, answered = world.ask("One?"), world.resolve(world.ask("Two?"), 1)
    cancelled = world.do(Cancel(decision_id=world.ask("Three?").id, reason=""))

    told = [mail.of_a_repeat(each, 0, AGENT.name, "k") for each in (pending, answered, cancelled)]

    assert [each["event"] for each in told] == ["requested", "resolved", "cancelled"]
