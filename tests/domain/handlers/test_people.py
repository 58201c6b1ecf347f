"""What the rules make of people's records: departures, cover, and private projects."""

from dataclasses import replace

import pytest

from decide.delivery import recipients
from decide.domain.errors import BadInput, DecideError, NotAllowed, NotFound, Unauthenticated
from decide.domain.handlers import stranded
from decide.domain.handlers.assignees import Assign
from decide.domain.handlers.cancellations import Cancel
from decide.domain.handlers.comments import AddComment
from decide.domain.handlers.departures import Depart
from decide.domain.model.actors import SERVICE
from decide.domain.model.people import Cover, Person, Roster
from decide.domain.model.team import Project
from decide.domain.validation import parse
from decide.settings.model import Settings
from support.world import World, agent, person, resolving

ANA, BEN, CAI, ADMIN = person("ana"), person("ben"), person("cai"), person("human", "admin")
INSIDER = agent("payroll/bot")


@pytest.fixture
def world():
    projects = {"payroll": Project(members=["ana", "ben"], agents=["payroll/*"])}
    return World(people=("ana", "ben", "cai"), groups={"leads": ["ana", "ben"]}, projects=projects)


def remove(world, name):
    world.put(Person(name=name, removed=True, generation=1))


def cover(world, name, by, seconds=100):
    world.put(Person(name=name, cover=Cover(by=by, until=world.now + seconds)))


def hand_on(world, decision, name, to):
    return world.do(Depart(decision_id=decision.id, name=name, to=to, by="human"), SERVICE)


def why_stranded(world, decision, agents=()):
    return stranded.why(world.env.team, world.fresh(decision), agents, world.now)


@pytest.mark.parametrize("comes_back", [False, True])
def test_a_revoked_persons_vote_completes_no_quorum(world, comes_back):
    asked = world.ask(kind="destructive", assignees=["ana", "ben", "cai"], quorum=2)
    world.vote(asked, 1, ANA)
    world.put(Person(name="ana", removed=not comes_back, generation=1))

    voted = world.vote(asked, 1, BEN)

    assert (voted.status, [each.by for each in voted.voting.earlier_votes]) == ("pending", ["ana"])
    with pytest.raises(Unauthenticated):
        world.vote(asked, 1, ANA)


@pytest.mark.parametrize(
    ("terms", "to", "assignees"),
    [
        ({}, "cai", ("ben", "cai")),
        ({}, "ben", ("ben",)),
        ({"quorum": 2}, "ben", ("ben", "human")),
        ({"not_by": ["cai"]}, "cai", ("ben", "human")),
        ({"project": "payroll"}, "cai", ("ben", "human")),
    ],
)
def test_a_seat_goes_to_the_named_person_only_if_they_could_fill_it(world, terms, to, assignees):
    asked = world.ask(assignees=["leads"], **terms)
    remove(world, "ana")

    assert hand_on(world, asked, "ana", to).assignment.assignees == assignees
    assert hand_on(world, asked, "ana", to).assignment.assignees == assignees


def test_held_work_and_reversals_do_not_wait_for_someone_who_has_left(world):
    asked = world.ask(options=["Yes", "No"], assignees=["ana"], blockers=["w"])
    refused = world.resolve(asked, "No", ANA)
    other = world.resolve(world.ask("Other?", assignees=["ana"]), 1, ANA)
    remove(world, "ana")

    assert hand_on(world, refused, "ana", "ben").assignment.assignees == ("ben",)
    assert world.reverse(other, 2, ADMIN).status == "resolved"


def test_nothing_is_assigned_to_someone_who_cannot_answer(world):
    remove(world, "ana")
    world.put(Person(name="vic", role="viewer"))

    assert world.ask(assignees=["leads"]).assignment.assignees == ("ben",)
    assert world.ask(assignees=["leads"], quorum=2).assignment.assignees == ("ben", "human")
    asked = world.ask(assignees=["Ana"])
    assert asked.assignment.assignees == ("human",)
    remove(world, "ben")
    refusals = {"ana": "no longer has", "vic": "viewer", "cia": "mean cai", "leads": "Nobody in"}
    for name, why in refusals.items():
        with pytest.raises(BadInput, match=why):
            world.do(Assign(decision_id=asked.id, assignees=(name,)), ADMIN)


def test_a_question_is_stranded_when_too_few_could_answer_it(world):
    one, vote = world.ask(assignees=["ana"]), world.ask(assignees=["leads"], quorum=2)
    by_agent = world.ask(assignees=["crew/b"])
    barred = world.ask(not_by=["human", "ben", "cai"], kind="confirmation")
    assert [why_stranded(world, each) for each in (one, vote, barred)] == [None] * 3

    remove(world, "ana")

    assert "assigned to ana" in why_stranded(world, one)
    assert "only 1 can be cast" in why_stranded(world, vote)
    assert "nobody who may approve" in why_stranded(world, barred)
    assert why_stranded(world, by_agent, ["crew/b"]) is None
    assert why_stranded(world, by_agent)


def test_a_cover_answers_for_the_person_until_the_date(world):
    first, second = (world.ask(each, assignees=["ana"]) for each in ("First?", "Second?"))
    cover(world, "ana", "cai")
    cover(world, "cai", "ben")

    with pytest.raises(NotAllowed):
        world.resolve(first, 1, BEN)
    assert world.resolve(first, 1, CAI).answer.on_behalf_of == "ana"
    world.now += 100
    with pytest.raises(NotAllowed):
        world.resolve(second, 1, CAI)


@pytest.mark.parametrize("voter", [BEN, CAI], ids=["on the panel", "covering for both"])
def test_one_person_never_fills_two_seats(world, voter):
    asked = world.ask(assignees=["leads"], quorum=2)
    cover(world, "ana", voter.name)
    cover(world, "ben", "cai")

    votes = [world.vote(asked, 1, voter) for _ in range(2)][-1].voting.votes

    assert (len(votes), world.fresh(asked).status) == (1, "pending")


def test_a_person_and_their_cover_share_one_seat(world):
    asked = world.ask(assignees=["leads"], quorum=2)
    cover(world, "ana", "cai")
    world.vote(asked, 1, CAI)

    assert [each.by for each in world.vote(asked, 1, ANA).voting.votes] == ["ana"]
    with pytest.raises(NotAllowed):
        world.vote(asked, 1, CAI)
    assert world.vote(asked, 1, BEN).decided_by == ["ana", "ben"]


def test_cover_opens_no_private_project(world):
    asked = world.ask(project="payroll", assignees=["ana"])
    cover(world, "ana", "cai")

    with pytest.raises(NotFound):
        world.resolve(asked, 1, CAI)


def test_a_rule_for_all_projects_holds_in_a_private_one_only_if_a_member_made_it(world):
    def is_approved_after_a_rule_by(maker):
        world.rule(by=maker, preset="read", project=None, all_projects=True)
        return world.command("ls", project="payroll", by=INSIDER).approved

    assert [is_approved_after_a_rule_by(each) for each in (CAI, ANA)] == [None, True]
    assert world.command("ls", project="payroll").status == "pending"


def test_an_outsider_shares_in_nothing_that_a_private_project_decided(world):
    terms = {"project": "payroll", "topic": "band", "low_risk": True}
    earlier = world.resolve(world.ask(by=INSIDER, **terms), 1, ANA)
    world.rule(by=ANA, project="payroll", prefix="ls")

    assert world.ask(by=agent("payroll/other"), **terms).precedent == earlier.id
    assert world.ask(**terms).status == "pending"
    assert world.command("ls", project="payroll").status == "pending"
    assert world.command("ls", project="payroll", by=INSIDER).approved
    with pytest.raises(NotFound):
        world.ask(after=[earlier.id])
    with pytest.raises(BadInput, match="private project"):
        world.ask(after=[earlier.id], by=INSIDER, project="shop")
    with pytest.raises(NotAllowed):
        world.rule(by=CAI, project="payroll", prefix="ls")


def test_a_ladder_may_name_a_channel_that_starts_like_log(world):
    settings = parse(Settings, {"reminder_ladder": [["logistics:ben", "log"]]})

    assert recipients.stand_ins(settings.with_people(Roster()), world.ask(), 1) == ("ben",)


def test_an_outsider_who_asked_may_talk_and_withdraw_but_decides_nothing(world):
    asked = world.ask(options=["Yes", "No"], project="payroll", blockers=["w"], by=CAI)
    deciding = (
        resolving(asked.id, "Yes"),
        Assign(decision_id=asked.id, assignees=("ana",)),
        Cancel(decision_id=asked.id, release=True),
    )

    for command in deciding:
        with pytest.raises(NotAllowed, match="Only a member"):
            world.do(command, CAI)
    world.do(AddComment(decision_id=asked.id, text="Any news?"), CAI)
    assert world.do(Cancel(decision_id=asked.id), CAI).work("held") == ["w"]


def test_a_token_that_takes_the_askers_address_learns_no_id_from_its_key(world):
    asked = world.ask(project="payroll", key="k", by=INSIDER)
    borrowed = INSIDER.model_copy(update={"owner": "cai", "credential": "of cai's login"})

    for question in ("Which?", "Another?"):
        with pytest.raises(DecideError) as refused:
            world.ask(question, project="payroll", key="k", by=borrowed)
        assert asked.id not in str(refused.value)


def test_a_viewers_token_gains_no_project_when_its_person_becomes_an_admin(world):
    world.put(Person(name="cai", role="admin"))

    assert world.env.team.visibility(person("cai", "viewer")).hidden == {"payroll"}


def test_the_vote_of_a_persons_own_agent_ends_with_their_access(world):
    asked = world.ask(assignees=["review/bot", "ben"], quorum=2)
    hers = agent("review/bot", "of ana's login").model_copy(update={"owner": "ana"})
    world.vote(asked, 1, hers, authority="agent")
    remove(world, "ana")

    assert world.vote(asked, 1, BEN).status == "pending"


def test_the_overseer_stands_in_for_an_emptied_group_and_for_a_demoted_default():
    world = World(projects={"shop": Project(assignees=["vic"])})
    world.put(Person(name="vic", role="viewer"))
    world.put(Person(name="ana", removed=True, former_groups=("ops",)))

    assert world.ask(project="shop").assignment.assignees == ("human",)
    assert world.ask(assignees=["ops"]).assignment.assignees == ("human",)


def test_a_private_projects_notices_take_its_own_route_and_reach_the_assignee(world):
    shared = {"url": "json://127.0.0.1/all", "private": False}
    written = {
        "contacts": {
            "room": {"chat": "json://127.0.0.1/room"},
            "ana": {"chat": shared, "email": "mailto://127.0.0.1?to=ana@example.com"},
        },
        "projects": {"payroll": {"members": ["ana"], "notify_on_request": ["chat:room"]}},
    }
    asked = world.ask(project="payroll", assignees=["ana"])

    told = recipients.of_event(parse(Settings, written), asked, world.events[-1])

    assert set(told) == {"chat:room", "mail:ana", "email:ana", "mail:crew/a"}


def test_a_premise_is_hidden_at_its_next_change_once_its_project_is_private():
    world = World(people=("ana",))
    earlier = world.ask("Which band?", project="payroll")
    follower = world.ask(after=[earlier.id])
    team = replace(world.env.team, projects={"payroll": Project(members=["ana"])})
    world.env = replace(world.env, team=team)

    world.resolve(earlier, 1, ANA)

    [premise] = world.fresh(follower).after
    assert (premise.question, premise.answer) == ("(private)", None)


def test_only_those_to_whom_such_calls_are_put_make_a_rule_from_an_answer(world):
    asked = world.command("make", assignees=["ana"])
    cover(world, "ana", "cai")

    with pytest.raises(NotAllowed, match="to whom such calls are put"):
        world.resolve(asked, "Approve", CAI, always=True)
