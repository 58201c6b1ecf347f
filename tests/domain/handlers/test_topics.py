"""Which requests on a topic share an answer."""

import pytest

from decide.domain import limits
from decide.domain.errors import Conflict
from decide.domain.handlers import topics
from decide.domain.model.decision import Decision
from decide.domain.views import letters
from support.world import World, agent

OTHER, YES_NO = agent("crew/b"), ["Yes", "No"]
MARKED = {"topic": "t", "low_risk": True}


@pytest.mark.parametrize("answered_first", [True, False])
@pytest.mark.parametrize(
    "other",
    [
        {"question": "Tear down the prod-eu cluster?"},
        {"question": "Restart the blue host?"},
        {"context": "This time the shared one."},
    ],
)
def test_a_gate_in_other_words_is_asked_afresh(world, other, answered_first):
    first = {"question": "Clear the local build cache?", "options": YES_NO, **MARKED}
    asked = world.ask(**first)
    if answered_first:
        world.resolve(asked, "Yes")

    second = world.ask(**first | other, by=OTHER, blockers=["w"])
    if not answered_first:
        world.resolve(asked, "Yes")

    assert (world.fresh(second).status, world.blockers("w")) == ("pending", [second.id])


def test_a_gate_in_the_same_words_takes_the_precedent_only_if_marked(world):
    world.resolve(world.ask("Ship it?", YES_NO, topic="t"), "No")

    marked = world.ask("ship  it?", YES_NO, blockers=["w"], **MARKED)

    assert (marked.answer.authority, marked.approved) == ("precedent", False)
    assert world.blockers("w") == [marked.id]
    assert world.ask("Ship it?", YES_NO, topic="t").status == "pending"


def test_a_release_against_the_answer_sets_no_precedent(world):
    world.resolve(world.ask("Ship it?", YES_NO, **MARKED), "No", release=True)
    assert world.ask("Ship it?", YES_NO, **MARKED).status == "pending"


@pytest.mark.parametrize("options", [["Red", "Blue"], YES_NO])
def test_a_precedent_is_matched_by_label_in_any_order(world, options):
    world.resolve(world.ask("Ship it?", options, **MARKED), 1)

    later = world.ask("Ship it?", options[::-1], **MARKED)

    assert (later.answer_text, later.chosen_index) == (options[0], 2)


def test_other_wordings_join_only_marked_plain_choices_and_are_shown(world):
    asked = world.ask("Which colour?", **MARKED)

    joined = world.ask("What shade?", ["Red: Warm", "Blue"], context="Logo", by=OTHER, **MARKED)
    unmarked = world.ask("What tint?", topic="t", by=agent("crew/c"))

    assert joined.id == asked.id != unmarked.id
    notice = letters.as_text(letters.particulars(joined, None, whole=True))
    assert "Also asked by crew/b: What shade?\n  Logo\n  Red: Warm" in notice
    world.resolve(asked, 1)
    assert world.fresh(unmarked).status == "pending"


def test_an_unmarked_request_that_joins_with_new_words_makes_the_person_look_again(world):
    read = world.ask(topic="t")
    joined = world.ask(topic="t", context="For the customer records", by=OTHER)

    with pytest.raises(Conflict, match="Look again"):
        world.resolve(read, 1, revision=read.events)
    assert world.resolve(read, 1, revision=joined.events).status == "resolved"


def test_one_answer_serves_1100_requests(world):
    asked = [
        world.ask(topic="t", blockers=[f"w{n}"], by=agent(f"crew/{n}")).id for n in range(1100)
    ]

    done = world.resolve(world.ask(topic="t"), 1)

    assert set(asked) == {done.id}
    assert len(world.receipt.unblocked) == 1100


def test_one_answer_serves_those_past_the_limit_or_in_another_order(world, monkeypatch):
    monkeypatch.setattr(limits, "JOINED_REQUESTS", 2)
    asked = [world.ask(topic="t", blockers=[f"w{n}"], by=agent(f"crew/{n}")) for n in range(5)]
    asked.append(world.ask(options=["Blue", "Red"], topic="t"))

    done = world.resolve(asked[2], "Red")

    assert {world.fresh(each).answer_text for each in asked} == {"Red"}
    assert len(world.receipt.unblocked) == 5
    new = world.reverse(done, "Blue")
    assert {world.fresh(each).lineage.superseded_by for each in asked[:5]} == {new.id}


@pytest.mark.parametrize(("low_risk", "authority"), [(False, None), (True, "precedent")])
def test_words_that_the_person_did_not_see_are_answered_only_if_marked(world, low_risk, authority):
    asked = world.ask(topic="t")
    unseen = world.ask(options=["Blue", "Red"], context="Logo", topic="t", low_risk=low_risk)

    world.resolve(asked, 1)

    answer = world.fresh(unseen).answer
    assert (answer and answer.authority) == authority


def test_a_reversal_reaches_a_reordered_request_in_its_own_order(world):
    first = world.resolve(world.ask("Ship it?", YES_NO, **MARKED), "Yes")
    again = {"options": ["No", "Yes"], "key": "k", "blockers": ["w"], "by": OTHER, **MARKED}
    world.ask("Ship it?", **again)

    second = world.reverse(first, "No")
    now = world.ask("Ship it?", **again)
    assert (now.answer_text, now.chosen_index, world.blockers("w")) == ("No", 1, [now.id])

    world.reverse(second, "Yes")
    assert (world.ask("Ship it?", **again).chosen_index, world.blockers("w")) == (2, [])


def test_reversing_an_answer_by_precedent_leaves_the_topics_answer_alone():
    world, topic = World(), {"topic": "colour", "low_risk": True}
    world.resolve(world.ask(**topic), "Red")
    copied = world.ask(by=agent("crew/b"), **topic)

    world.reverse(copied, "Blue")

    assert world.ask(by=agent("crew/c"), **topic).answer_text == "Red"


def test_a_question_that_a_pattern_made_destructive_shares_no_answer():
    asked = World().ask(topic="colour", low_risk=True)

    assert topics.one_answer_fits(asked, asked)
    assert not topics.one_answer_fits(asked, asked.but(kind="destructive"))
    assert not topics.one_answer_fits(asked, World().ask(options=["Red", "Green"], low_risk=True))


def test_the_reversal_of_a_reordered_copy_is_started_so_that_it_can_hold_work_in_beads(world):
    gate = {"question": "Use tabs?", "topic": "tabs", "low_risk": True}
    first = world.resolve(world.ask(**gate, options=["Yes", "No"]), "Yes")
    copy = world.ask(**gate, options=["No", "Yes"], blockers=["w"], by=agent("crew/b"))

    world.reverse(first, "No")

    reversal = world.records[Decision, world.fresh(copy).lineage.superseded_by]
    assert (reversal.work("held"), reversal.timing.opening_event) == (["w"], 1)
