import pytest

from decide.domain.errors import BadInput, Conflict, NotAllowed, NotFound
from decide.domain.handlers.cancellations import Cancel
from decide.domain.model.decision import Decision
from support.world import AGENT, agent, person

ANA, BEN, OTHER = person("ana"), person("ben"), agent("crew/b")


def test_a_follower_waits_with_its_clocks_stopped_and_then_shows_the_answers(world):
    first, second = world.ask("One?"), world.ask("Two?")
    follower = world.ask(
        "Three?", after=[first.id, second.id], recommend=1, low_risk=True, deadline="1h"
    )
    world.resolve(first, 2)

    with pytest.raises(Conflict, match=second.id):
        world.resolve(follower, 1)
    assert (world.fresh(follower).timing.deadline, world.fresh(follower).is_open) == (None, False)
    world.resolve(second, 1)

    opened = world.fresh(follower)
    assert [(each.status, each.answer) for each in opened.after] == [
        ("resolved", "Blue"),
        ("resolved", "Red"),
    ]
    assert (opened.is_open, opened.timing.deadline) == (True, world.now + 3600)


def test_no_cycle_can_form_since_a_predecessor_must_exist_and_edges_are_never_added(world):
    with pytest.raises(NotFound):
        world.ask(after=["hq-dec-future"])
    first = world.ask(topic="t", low_risk=True, key="k")
    second = world.ask("Two?", after=[first.id])

    with pytest.raises(Conflict):
        world.ask(topic="t", low_risk=True, key="k", after=[second.id])
    assert world.ask(topic="t", low_risk=True, after=[second.id], by=OTHER).id != first.id
    assert world.fresh(first).after == ()


def test_a_topic_is_asked_once_and_then_answered_by_precedent(world):
    asked = world.ask(topic="db", low_risk=True, blockers=["a"])
    assert (
        world.ask("Other words?", topic="DB", low_risk=True, blockers=["b"], by=OTHER).id
        == asked.id
    )
    with pytest.raises(NotAllowed, match="joined"):
        world.do(Cancel(decision_id=asked.id), AGENT)
    world.resolve(asked, 2)
    assert world.receipt.unblocked == ("a", "b")

    later = world.ask(topic="db", low_risk=True, blockers=["c"])

    assert (later.answer_text, later.answer.authority, later.precedent) == (
        "Blue",
        "precedent",
        asked.id,
    )
    assert world.blockers("c") == []
    world.resolve(world.ask(topic="db", low_risk=True, fresh=True), 1)
    assert world.ask(topic="db", low_risk=True).answer_text == "Red"


@pytest.mark.parametrize(
    "other",
    [
        {"options": ["Red", "Green"]},
        {"project": "elsewhere"},
        {"kind": "confirmation", "low_risk": True},
        {"question": "Drop the table?"},
        {"quorum": 2},
        {"topic": None},
    ],
)
def test_anything_else_is_a_new_question(world, other):
    asked = world.ask(topic="t", low_risk=True)
    other = {"topic": "t", "low_risk": True} | other
    assert world.ask(**other, by=OTHER).id != asked.id
    world.resolve(asked, 1)
    assert world.ask(**other, by=agent("crew/c")).status == "pending"


def test_an_agents_answer_sets_no_precedent(world):
    world.resolve(
        world.ask(topic="t", low_risk=True, assignees=["mayor"]), 1, agent("mayor", "own")
    )
    assert world.ask(topic="t", low_risk=True, assignees=["mayor"]).status == "pending"


def test_a_reversal_takes_over_replays_precedents_and_followers(world):
    first = world.resolve(world.ask(topic="t", low_risk=True, key="k", blockers=["a"]), 1)
    copy = world.ask(topic="t", low_risk=True, blockers=["b"], by=OTHER)
    follower = world.ask("Next?", after=[copy.id])
    with pytest.raises(BadInput, match="already the answer"):
        world.reverse(first, 1)

    second = world.reverse(first, 2)
    third = world.reverse(second, answer="Neither")

    assert (
        world.fresh(first).lineage.superseded_by
        == world.fresh(copy).lineage.superseded_by
        == second.id
    )
    assert (third.lineage.supersedes, list(third.blocks)) == (second.id, ["a", "b"])
    assert {each.name for each in third.requestors} == {"human", "crew/a", "crew/b"}
    assert world.ask(topic="t", low_risk=True, key="k", blockers=["a"]).id == third.id
    assert (
        world.ask(topic="t", low_risk=True).answer_text
        == world.fresh(follower).after[0].answer
        == "Neither"
    )
    with pytest.raises(Conflict, match=third.id):
        world.reverse(first, 2)


def test_a_reversal_needs_the_same_people_and_holds_work_that_is_no_longer_approved(world):
    terms = {"kind": "destructive", "approve": [1], "assignees": ["ana", "ben"], "quorum": 2}
    asked = world.ask(blockers=["w"], **terms)
    world.vote(asked, 1, ANA)
    world.vote(asked, 1, BEN)

    outsiders = world.reverse(asked, 2, rationale="Too risky")
    assert (outsiders.status, outsiders.voting.votes, world.fresh(asked).status) == (
        "pending",
        (),
        "resolved",
    )
    with pytest.raises(Conflict, match="already open"):
        world.reverse(asked, 2, ANA)
    world.do(Cancel(decision_id=outsiders.id))
    new = world.vote(world.reverse(asked, 2, ANA), 2, BEN)

    assert (new.kind, world.fresh(asked).status) == ("destructive", "superseded")
    assert world.blockers("w") == [new.id]
    world.vote(world.reverse(new, 1, BEN), 1, ANA)
    assert world.blockers("w") == []


def test_a_reversal_that_kept_the_old_answer_cannot_stand_in_for_it(world):
    asked = world.resolve(world.ask(assignees=["ana", "crew/a"]), 1, ANA)
    attempt = world.reverse(asked, 2)
    with pytest.raises(NotAllowed):
        world.resolve(attempt, 2, AGENT)
    world.resolve(attempt, 1, ANA)

    with pytest.raises(Conflict, match=asked.id):
        world.reverse(attempt, 2, ANA)


def test_a_precedent_that_held_its_work_holds_the_next(world):
    world.resolve(world.ask(topic="t", low_risk=True, blockers=["a"]), 1, release=False)
    assert world.ask(topic="t", low_risk=True, blockers=["b"]).work("held") == ["b"]


def test_after_a_cancelled_predecessor_a_person_decides(world):
    first = world.ask("One?")
    follower = world.ask("Two?", after=[first.id], recommend=1, low_risk=True, deadline="1s")

    world.do(Cancel(decision_id=first.id))

    opened = world.fresh(follower)
    assert (opened.is_open, opened.after[0].status, opened.timing.deadline) == (
        True,
        "cancelled",
        None,
    )


def test_one_who_joins_keeps_its_context_and_is_not_bound_by_anothers_default(world):
    world.ask(topic="t", recommend=1, low_risk=True, deadline="1h")
    assert world.ask(topic="t", recommend=1, low_risk=True, deadline="2h", by=OTHER).timing.deadline

    shared = world.ask(topic="t", recommend=2, context="It would corrupt", by=agent("crew/c"))

    assert (shared.timing.deadline, shared.wordings[0].context) == (None, "It would corrupt")


def test_a_missing_follower_does_not_stop_an_answer_or_its_reversal(world):
    first = world.ask("First?")
    lost, kept = (world.ask(each, after=[first.id]) for each in ("Lost?", "Kept?"))
    world.records[Decision, lost.id] = None

    world.resolve(first, "Red")
    world.reverse(first, "Blue")

    assert [each.answer for each in world.fresh(kept).after] == ["Blue"]


def test_a_follower_keeps_its_summary_of_a_missing_predecessor(world):
    lost, other = world.resolve(world.ask("Lost?"), "Red"), world.ask("Other?")
    follower = world.ask("And then?", after=[lost.id, other.id])
    world.records[Decision, lost.id] = None

    world.resolve(other, "Blue")

    assert [each.answer for each in world.fresh(follower).after] == ["Red", "Blue"]


def test_a_missing_decision_neither_joins_nor_answers_nor_repeats_a_request(world):
    asked = {"topic": "colour", "low_risk": True}
    pending = world.ask(**asked)
    world.records[Decision, pending.id] = None
    answered = world.resolve(world.ask(**asked), "Red")
    world.records[Decision, answered.id] = None

    assert world.ask(**asked).status == "pending"
