import pytest

from decide.delivery import recipients
from decide.domain.errors import BadInput, Conflict, NotAllowed
from decide.domain.handlers.assignees import Assign
from decide.domain.handlers.cancellations import Cancel
from decide.domain.handlers.deadlines import Expire
from decide.domain.handlers.releases import Release
from decide.domain.handlers.votes import BreakTie
from decide.domain.model.actors import SERVICE
from decide.domain.model.bodies import Reply
from decide.domain.model.team import Project
from decide.settings.model import Settings
from support.world import AGENT, World, agent, person

ANA, BEN, CAI, ADMIN = person("ana"), person("ben"), person("cai"), person("root", "admin")


@pytest.fixture
def world():
    people = frozenset(("ana", "ben", "cai"))
    return World(
        people=people, groups={"leads": ["ana", "ben"]}, projects={"shop": Project(["leads"])}
    )


def risky(world, **fields):
    terms = {"kind": "destructive", "approve": [1], "blockers": ["w"], "quorum": 2}
    return world.ask(project="shop", **terms | fields)


def test_two_people_must_agree_and_one_cannot_count_twice_or_resolve(world):
    asked = risky(world)
    world.vote(asked, 2, ANA)
    world.vote(asked, 1, ANA, rationale="Backed up")
    world.vote(asked, 1, ANA, rationale="Backed up")

    for attempt in (lambda: world.resolve(asked, 1, BEN), lambda: world.vote(asked, 1, CAI)):
        with pytest.raises(NotAllowed):
            attempt()
    with pytest.raises(NotAllowed):
        world.vote(asked, 1, BEN, authority="link")
    assert world.blockers("w") == [asked.id]
    assert world.vote(asked, 1, BEN).answer.rationale == "ana: Backed up"
    assert world.blockers("w") == []


def test_cancelling_and_releasing_is_no_way_round_a_quorum(world):
    asked = risky(world)
    world.do(Cancel(decision_id=asked.id), AGENT)

    for _ in range(2):
        world.do(Release(decision_id=asked.id), ANA)
    assert world.blockers("w") == [asked.id]
    world.do(Release(decision_id=asked.id), BEN)
    assert world.blockers("w") == []


def test_a_deadlock_is_reported_and_never_broken_into_destruction(world):
    asked = risky(world)

    def break_tie(by, **reply):
        return world.do(BreakTie(decision_id=asked.id, reply=Reply(**reply)), by)

    world.vote(asked, 1, ANA)
    with pytest.raises(Conflict):
        break_tie(ADMIN, choice=2)
    assert world.vote(asked, 2, BEN).voting.deadlocked
    for by, reply in ((ANA, {"choice": 2}), (ADMIN, {"choice": 1}), (ADMIN, {"answer": "Go"})):
        with pytest.raises(NotAllowed):
            break_tie(by, **reply)

    assert break_tie(ADMIN, choice=2).answer.by == "root"
    assert (world.events[-1].what.tie_broken, world.blockers("w")) == (True, [asked.id])


@pytest.mark.parametrize(("choice", "status"), [(1, "resolved"), (2, "pending")])
def test_a_deadline_never_overrides_a_vote_against_the_default(world, choice, status):
    asked = world.ask(project="shop", quorum=2, recommend=1, low_risk=True, deadline="1s")
    world.vote(asked, choice, ANA)
    assert world.do(Expire(decision_id=asked.id, reached=True), SERVICE).status == status


def test_only_an_assignee_or_admin_hands_a_question_over(world):
    asked, panel = world.ask(assignees=["ana"]), risky(world)

    with pytest.raises(NotAllowed):
        world.do(Assign(decision_id=asked.id, assignees=("cai",)), CAI)
    world.do(Assign(decision_id=asked.id, assignees=("cai",)), ANA)
    world.vote(panel, 1, ANA)
    swapped = world.do(Assign(decision_id=panel.id, assignees=("cai",)), ANA)

    assert world.resolve(asked, 1, CAI).answer.by == "cai"
    assert (swapped.assignment.assignees, swapped.voting.votes) == (("ben", "cai"), ())
    with pytest.raises(BadInput, match="quorum of 3"):
        risky(world, quorum=3)


def test_one_of_a_panel_cannot_drop_those_who_disagree(world):
    asked = world.ask(project="shop", quorum=2, recommend=1, low_risk=True, deadline="1h")
    world.vote(asked, 2, BEN)

    with pytest.raises(NotAllowed):
        world.do(Assign(decision_id=asked.id, assignees=("ana", "cai")), ANA)
    assert (
        world.do(Assign(decision_id=asked.id, assignees=("ana", "cai")), ADMIN).timing.deadline
        is None
    )


def test_a_vote_to_hold_keeps_the_work_held(world):
    asked = risky(world)
    world.vote(asked, 1, ANA, release=False)
    assert world.vote(asked, 1, BEN).work("held") == ["w"]


def test_those_who_must_act_are_told(world):
    def told(decision):
        return recipients.of_event(Settings(), world.fresh(decision), world.events[-1])

    assert "mail:human" in told(risky(world, assignees=["anna"], quorum=1))
    held = world.do(Cancel(decision_id=risky(world).id), ADMIN)
    assert told(world.do(Release(decision_id=held.id), ANA)) == ["mail:ben"]
    world.ask(topic="t")
    assert "mail:human" in told(world.ask(topic="t", urgency="high", by=agent("crew/b")))


@pytest.mark.parametrize(("second", "approved"), [(True, True), (None, False)])
def test_releasing_work_against_the_winning_option_takes_every_voter(second, approved):
    world = World()
    asked = world.ask("Refund?", ["Yes", "No"], blockers=["w"], quorum=2)

    world.vote(asked, "No", person("ana"), release=True)
    settled = world.vote(asked, "No", person("ben"), release=second)

    assert (settled.approved, world.blockers("w") == []) == (approved, approved)


def test_a_question_awaits_a_voter_until_they_vote_and_an_admin_only_after_a_tie(world):
    asked = world.ask(quorum=2, assignees=["ana", "ben"])
    voted = world.vote(asked, 1, ANA)

    assert [voted.awaits(each) for each in (ANA, BEN, ADMIN, AGENT)] == [False, True, False, False]
    assert voted.answerable_by(ANA)

    tied = world.vote(asked, 2, BEN)

    assert [tied.awaits(each) for each in (ANA, BEN, ADMIN, CAI)] == [True, True, True, False]
