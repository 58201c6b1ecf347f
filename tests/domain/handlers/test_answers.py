from typing import get_args

import pytest

from decide.domain.errors import BadInput, Conflict, NotAllowed
from decide.domain.handlers import deadlines, safety
from decide.domain.handlers.cancellations import Cancel
from decide.domain.handlers.releases import Release
from decide.domain.handlers.reports import Report
from decide.domain.model.bodies import Reply
from decide.domain.model.deliveries import Delivery
from decide.domain.model.kinds import Authority
from support.world import AGENT, agent, asking, person


def test_work_is_ready_only_after_its_last_decision(world):
    first, second = (world.ask(text, blockers=["w"]) for text in ("One?", "Two?"))

    world.resolve(first, 1)
    assert (world.blockers("w"), world.receipt.unblocked) == ([second.id], ())

    world.resolve(second, 2)
    assert (world.blockers("w"), world.receipt.unblocked) == ([], ("w",))


@pytest.mark.parametrize("kind", ["destructive", "confirmation"])
@pytest.mark.parametrize("ending", [{"choice": 2}, {"answer": "Yes"}, "cancel"])
def test_anything_but_approval_keeps_the_work_held_until_a_person_releases_it(world, kind, ending):
    asked = world.ask(kind=kind, approve=[1], blockers=["w"])

    if ending == "cancel":
        world.do(Cancel(decision_id=asked.id), AGENT)
    else:
        world.resolve(asked, **ending)

    assert world.blockers("w") == [asked.id]
    with pytest.raises(NotAllowed):
        world.do(Release(decision_id=asked.id), AGENT)
    world.do(Release(decision_id=asked.id))
    assert world.blockers("w") == []


def test_approval_releases_the_work(world):
    world.resolve(world.ask(kind="destructive", approve=["red"], blockers=["w"]), "RED")
    assert world.blockers("w") == []


def test_the_loser_is_told_who_won_and_what_was_chosen(world):
    asked = world.ask()
    world.resolve(asked, 2, person("ana"))

    with pytest.raises(Conflict, match="answered by ana: Blue"):
        world.resolve(asked, 1)
    assert world.fresh(asked).chosen_index == 2


def test_a_key_gives_the_same_decision_before_and_after_the_answer(world):
    asked = world.ask(key="k")
    assert world.ask(key="k").id == asked.id
    world.resolve(asked, 1)

    assert world.ask(key="k").answer_text == "Red"
    assert [event.name for event in world.events] == ["requested", "resolved"]
    with pytest.raises(Conflict, match="belongs to another question"):
        world.ask("Another?", key="k")
    assert world.ask(key="k", by=agent("crew/b")).id != asked.id


def test_without_a_key_yesterdays_yes_does_not_answer_todays_question(world):
    asked = world.ask()
    assert world.ask().id == asked.id
    world.resolve(asked, 1)

    assert world.ask().status == "pending"


def test_an_agent_answers_only_what_is_assigned_to_it_and_not_asked_with_its_credential(world):
    open_to_people, assigned = world.ask(), world.ask(assignees=["mayor"])

    for decision, by in ((open_to_people, agent("mayor", "own")), (assigned, agent("mayor"))):
        with pytest.raises(NotAllowed):
            world.resolve(decision, 1, by)
    with pytest.raises(NotAllowed, match="assigned to mayor"):
        world.resolve(assigned, 1)
    assert world.resolve(assigned, 1, agent("mayor", "own")).answer.authority == "agent"


def test_an_agent_cancels_only_its_own_question(world):
    with pytest.raises(NotAllowed):
        world.do(Cancel(decision_id=world.ask().id), agent("crew/b"))


@pytest.mark.parametrize("low_risk", [True, False])
def test_only_a_person_may_answer_a_destructive_question(world, low_risk):
    asked = world.ask(kind="destructive", low_risk=low_risk)
    assert [e for e in get_args(Authority) if not safety.why_a_person(asked, e)] == ["person"]


def test_an_informational_notice_is_answered_at_once(world):
    noted = world.ask("Deleted the old files.", ["OK"], kind="informational")
    assert (noted.kind, noted.answer_text, noted.answer.by) == ("informational", "OK", "auto")
    assert world.ask("rm -rf /srv", ["OK"], kind="informational", blockers=["w"]).is_open


@pytest.mark.parametrize("choice", [0, 3, -1, "Maybe", "", [1, 2]])
def test_a_choice_that_is_no_option_changes_nothing(world, choice):
    asked = world.ask()
    with pytest.raises(BadInput):
        world.resolve(asked, choice)
    assert world.fresh(asked) == asked


def test_a_report_cannot_answer_a_destructive_request_in_advance(world):
    request = asking(kind="destructive", key="k")
    world.do(Report(question=request.question, reply=Reply(choice=1)), AGENT)
    with pytest.raises(Conflict, match="belongs to a report"):
        world.do(request, AGENT)


def test_an_agents_own_receipt_reaches_nobody(world):
    asked = world.ask(recommend=1, low_risk=True, deadline="1s")
    about = {"decision_id": asked.id, "number": 1, "event": "requested", "owed_at": 0, "at": 0}
    receipt = Delivery(**about, channel="gt", to=AGENT.name, state="sent")
    untried = Delivery(**about, channel="email", to="human")

    assert deadlines.chance_to_answer(asked, {1}, [receipt, untried]) == (None, False)
