"""What is shown before a reversal, a cover or a change of role is what then happens."""

import contextlib

import pytest

from decide.domain.errors import BadInput, Conflict, Unauthenticated
from decide.domain.handlers import covers, rule_making, stranded
from decide.domain.handlers.arrivals import Arrive
from decide.domain.handlers.assignees import Assign
from decide.domain.handlers.covers import TellCover
from decide.domain.handlers.departures import Depart
from decide.domain.handlers.tracked import Mark, Save
from decide.domain.model import reach
from decide.domain.model.actors import SERVICE
from decide.domain.model.bodies import TrackedBatch
from decide.domain.model.decision import Decision
from decide.domain.model.people import Cover, Person
from decide.domain.model.team import Project, Team
from decide.domain.stored import digest
from decide.domain.views import as_json, history
from support.world import AGENT, World, agent, person

ANA, BEN = person("ana"), person("ben")


@pytest.fixture
def world():
    return World(("ana", "ben", "cy"), projects={"vault": Project(members=["ana", "keyholders"])})


def test_the_impact_of_a_reversal_is_exactly_what_it_then_touches(world):
    def on_the_topic(name, options=("Red", "Blue")):
        fields = {"topic": "colour", "low_risk": True, "blockers": [f"{name}-work"]}
        return world.ask(options=options, by=agent(f"crew/{name}"), **fields)

    def load(ids):
        return [world.records[Decision, name] for name in ids]

    old = world.resolve(on_the_topic("first"), "Red")
    copies = [on_the_topic("copy"), on_the_topic("reordered", ("Blue", "Red"))]
    followers = [world.ask(f"After {e.id}?", after=[e.id], blockers=[f"{e.id}-w"]) for e in copies]
    further = world.ask("And then?", after=[followers[0].id])
    touched = reach.of_reversal(world.fresh(old), load)
    shown = as_json.impact_json(
        touched, reach.followers_of(touched.followers, load), lambda _: True
    )
    before = {name: each for (kind, name), each in world.records.items() if kind is Decision}

    world.reverse(old, answer="Neither")

    changed = {name for name, each in before.items() if world.fresh(each) != each}
    assert {each["decision_id"] for each in shown["decisions"]} == changed - {old.id}
    assert changed == {each.id for each in (old, *copies, *followers)}
    assert all(world.blockers(work) for work in shown["work"]) and len(shown["work"]) == 3
    assert shown["further_work"] == [f"{each.id}-w" for each in copies]
    assert [each["decision_id"] for each in shown["further_decisions"]] == [further.id]


def test_a_cover_is_told_only_of_what_waits_for_the_absent_person_and_is_theirs_to_see(world):
    waiting = world.ask(assignees=["ana"])
    others = [
        world.ask("Private?", assignees=["ana"], project="vault"),
        world.ask("Theirs already?", assignees=["ana", "ben"]),
        world.vote(world.ask("Voted?", assignees=["ana", "cy"], quorum=2), 1, ANA),
        world.ask("Anyone's?"),
    ]
    world.put(Person(name="ana", cover=Cover(by="ben", until=world.now + 999)))

    for each in (waiting, *others):
        world.do(TellCover(decision_id=each.id, absent="ana", by="ana"), SERVICE)

    assert [world.fresh(each) for each in others] == others
    assert covers.passes_to(world.env.team, waiting, "ana", "ben")
    assert world.fresh(waiting).assignment.assignees == ("ana",)
    [told] = history.timeline(waiting, world.events[-1:], [])
    assert told["detail"] == "to: ben; as cover for ana"
    assert world.env.team.projects_closed_to("ben", open_to="ana") == ["vault"]


def test_leaving_a_group_strands_its_private_questions_and_its_policys_calls(world):
    world.put(Person(name="ben", groups=("keyholders",)))
    world.put(Person(name="cy", groups=("keyholders",)))
    world.set_policies({"name": "pay", "tool": "pay", "then": "ask", "assignees": ["keyholders"]})
    vote = world.ask("Vote?", assignees=["ana", "ben"], quorum=2, project="vault")
    questions = {
        "private": world.ask(assignees=["ben"], project="vault"),
        "vote": world.vote(vote, 1, BEN),
        "policy": world.action({}, "pay"),
        "public": world.ask("Public?", assignees=["ben"]),
        "another's": world.ask("Ana's?", assignees=["ana"], project="vault"),
    }
    before = world.env.team
    world.put(Person(name="ben"))

    found = [
        name
        for name, each in questions.items()
        if stranded.by_a_change(before, world.env.team, "ben", each, world.now)
    ]

    assert found == ["private", "vote", "policy"]
    handed_on = world.do(Depart(decision_id=vote.id, name="ben", to="cy", by="human"), SERVICE)
    assert (handed_on.assignment.assignees, handed_on.voting.votes) == (("ana", "cy"), ())
    assert before.group_names == ["keyholders"]


def test_a_hand_over_to_a_colleagues_address_is_refused(world):
    world.put(Person(name="ben", email="Ben@example.com"))

    with pytest.raises(BadInput, match="Did you mean ben"):
        world.do(Assign(decision_id=world.ask().id, assignees=("ben@example.com",)))


def test_offers_are_accepted_with_an_edit_only_if_they_were_read_for_it(world):
    asked = world.command("mytool check")
    edit = {"command": "othertool check"}
    [offer] = rule_making.offers_for(asked, edit, None)

    with pytest.raises(BadInput, match="as it was asked"):
        world.resolve(asked, 1, args=edit, always={"offers": [1]})
    world.resolve(asked, 1, args=edit, always={"offers": [1], "for_edit": True})

    assert offer.written_prefix == "othertool check"
    assert world.command("othertool check -v").answer.authority == "rule"
    assert rule_making.offers_for(asked, {"command": "cat .env"}, None) == []


@pytest.mark.parametrize("first", ["current", "not-a-decision"])
def test_a_correction_that_has_not_seen_someone_elses_is_a_conflict(world, first):
    row = {"id": "1", "content": "Use Rust"}
    world.do(Save(batch=TrackedBatch(decisions=[row], source="chat.txt", project="p")), AGENT)
    [seen] = [each for (kind, _), each in world.records.items() if kind is Decision]
    marked = world.do(Mark(decision_id=seen.id, state=first, revision=seen.events), ANA)

    with pytest.raises(Conflict, match="ana has marked it"):
        world.do(Mark(decision_id=seen.id, state="superseded", revision=seen.events), BEN)

    again = world.do(Mark(decision_id=seen.id, state="superseded", revision=marked.events), BEN)
    assert again.marked_by == "ben"


@pytest.mark.parametrize(
    ("record", "has_sso", "lapses"),
    [
        (Person(name="ana"), False, False),
        (Person(name="ana"), True, True),
        (Person(name="ana", sso_until=2000), True, False),
        (Person(name="ana", sso_until=500), False, True),
        (Person(name="ana", role="viewer", email="ana@example.com"), True, True),
        (Person(name="prometheus", role="viewer"), True, False),
        (Person(name="human", sso_until=500), True, False),
    ],
)
def test_access_lapses_without_a_recent_single_sign_on(record, has_sso, lapses):
    team = Team(people={record.key: record}, has_sso=has_sso)

    with pytest.raises(Unauthenticated) if lapses else contextlib.nullcontext():
        team.must_not_have_lapsed(record.name, now=1000)


def test_what_was_erased_is_neither_asked_nor_tracked_again(world):
    batch = TrackedBatch(decisions=[{"id": "1", "content": "Use Rust"}], source="chat.txt")
    world.do(Save(batch=batch), AGENT)
    world.resolve(world.ask(key="k"), 1)
    world.records = {ref: each for ref, each in world.records.items() if ref[0] is not Decision}

    world.do(Save(batch=batch), AGENT)
    with pytest.raises(Conflict, match="has been erased"):
        world.ask(key="k")

    assert not [each for each in world.records.values() if isinstance(each, Decision)]


def test_a_waiting_call_goes_to_those_who_join_its_policys_group():
    world = World(("ana", "ben", "cy"), groups={"finance": []})
    terms = {"then": "ask", "assignees": ["finance"]}
    world.set_policies({"name": "pay", "tool": "pay", **terms})
    call = world.action({}, "pay")
    question = world.ask(assignees=["cy"])
    for name in ("ana", "ben"):
        world.put(Person(name=name, groups=("finance",)))

    for name in ("ana", "ben", "ben", "cy"):
        for each in (call, question):
            world.do(Arrive(decision_id=each.id, name=name, by="human"), SERVICE)

    assert world.fresh(call).assignment.assignees == ("ana", "ben")
    assert world.fresh(question) == question
    assert world.resolve(call, 1, by=BEN).status == "resolved"


def test_single_sign_on_knows_a_person_by_hashes_that_outlast_their_address():
    ana = Person(name="ana", email="Ana@example.com", sso_subject="s")
    removed = Person(name="ana", sso_subject="s", former_email=ana.email_hash)

    assert ana.identity_hashes == removed.identity_hashes == ("s", digest("ana@example.com"))
    assert Person(name="ben").identity_hashes == ()
