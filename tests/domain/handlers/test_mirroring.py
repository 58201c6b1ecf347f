import pytest

from decide.domain.errors import NotAllowed
from decide.domain.handlers.ledger import Environment
from decide.domain.handlers.mirroring import UNKNOWN, MoveWork, NoteMirrors, Recount
from decide.domain.model.actors import SERVICE
from decide.domain.model.parts import Mirror
from decide.domain.model.work_graph import Graph, Node
from decide.domain.views import history, mail
from support.world import AGENT, World

FOUND, MISSING = Mirror(state="confirmed"), Mirror(state="failed", error=UNKNOWN)


@pytest.fixture
def world():
    return World(bridged=True)


def report(world, decision, database, found, by=SERVICE, **more):
    """Reports for one of two databases that might hold the work."""
    fields = {"bead": None, "blocks": {"w": found}, "rivals": {"w": 1}} | more
    return world.do(NoteMirrors(decision_id=decision.id, database=database, **fields), by)


def test_a_block_fails_only_once_every_database_lacks_the_work(world):
    asked = world.ask(blockers=["w"])

    assert report(world, asked, "one", MISSING).bridged("w") == "owed"
    failed = report(world, asked, "two", MISSING)

    assert (failed.bridged("w"), world.events[-1].what.failed) == ("failed", ("w",))
    assert mail.of_an_event(failed, world.events[-1], AGENT.name)[0]["body"] == f"w: {UNKNOWN}"


def test_a_confirmed_block_stands_whatever_other_databases_say(world):
    asked = world.ask(blockers=["w"])
    confirmed = report(world, asked, "one", FOUND, bead="one-dec-1")

    assert report(world, asked, "two", MISSING) == confirmed
    assert history.timeline(confirmed, world.events, [])[-1]["detail"] == (
        "as one-dec-1 in bd; confirmed: w"
    )


def test_a_bead_that_was_put_back_is_news_each_time(world):
    asked = world.ask(blockers=["w"])
    report(world, asked, "one", FOUND)

    restored = report(world, asked, "one", FOUND, restored=True)

    assert "put back" in mail.of_an_event(restored, world.events[-1], "human")[0]["body"]


def test_no_caller_can_report_for_the_bridge(world):
    with pytest.raises(NotAllowed, match="Only the service itself"):
        report(world, world.ask(blockers=["w"]), "one", FOUND, by=AGENT)


def move(world, decision, gone, renamed_to=()):
    return world.do(MoveWork(decision_id=decision.id, gone=gone, renamed_to=renamed_to), SERVICE)


def test_a_block_follows_renamed_work_and_a_late_report_of_the_old_name_is_ignored(world):
    asked, other = world.ask(blockers=["w"]), world.ask("Another?", blockers=["w"])

    moved = move(world, asked, ["w"], ["new"])

    assert (moved.status, moved.blocks) == ("pending", {"new": "blocking"})
    assert (world.blockers("w"), world.blockers("new")) == ([other.id], [asked.id])
    assert "new" in history.timeline(moved, world.events, [])[-1]["detail"]
    assert move(world, asked, ["w"], ["new"]) == report(world, asked, "one", FOUND) == moved


def test_work_that_a_no_holds_stays_held_under_its_new_name(world):
    refused = world.resolve(world.ask(options=["Yes", "No"], blockers=["w"]), "No")

    assert move(world, refused, ["w"], ["new"]).blocks == {"new": "held"}
    assert (world.blockers("w"), world.blockers("new")) == ([], [refused.id])


def test_a_question_is_withdrawn_only_when_all_its_work_is_deleted(world):
    asked = world.ask(blockers=["w", "x"])

    assert move(world, asked, ["w"]).blocks == {"x": "blocking"}
    assert world.fresh(asked).status == "pending"
    assert move(world, asked, ["x"]).status == "cancelled"


def test_a_recount_follows_the_graph_and_withdraws_a_question_whose_work_is_closed(world):
    recount = Recount(decision_id=world.ask(blockers=["w"]).id)

    world.env = Environment(graph=Graph([Node(id="w"), Node(id="next", blocked_by=("w",))]))
    assert world.do(recount, SERVICE).holds_up == 2

    world.env = Environment(graph=Graph([Node(id="w", status="closed")]))
    assert world.do(recount, SERVICE).status == "cancelled"
