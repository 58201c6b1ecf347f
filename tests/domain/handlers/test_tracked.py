import pytest

from decide.domain.errors import BadInput, Conflict
from decide.domain.handlers.tracked import Mark, Save
from decide.domain.model.bodies import TrackedBatch
from decide.domain.model.decision import Decision
from decide.domain.views import checkpoints, history
from decide.domain.views.record import decision_json
from support.world import AGENT, World

CHAIN = [
    {"id": "a", "content": "Use MySQL", "state": "SUPERSEDED", "superseded_by": "b"},
    {"id": "b", "content": "Use SQLite", "supersedes": "a", "superseded_by": "c"},
    {"id": "c", "content": "Use Postgres", "supersedes": "b", "message_index": 7},
]


@pytest.fixture
def world():
    made = World()
    save(made, CHAIN)
    return made


def save(world, rows):
    world.do(Save(batch=TrackedBatch(decisions=rows, source="chat.md", project="shop")), AGENT)


def stored(world):
    found = (each for each in world.records.values() if isinstance(each, Decision))
    return {each.question.removeprefix("Use "): each for each in found}


def states(world):
    names = {each.id: name for name, each in stored(world).items()}
    return {
        name: (e.status, names.get(e.lineage.superseded_by)) for name, e in stored(world).items()
    }


def mark(world, name, state):
    world.do(Mark(decision_id=stored(world)[name].id, state=state))


def test_saving_links_each_to_what_it_replaced_and_saving_again_changes_nothing(world):
    before = stored(world)

    save(world, CHAIN)

    assert stored(world) == before
    assert states(world) == {
        "MySQL": ("superseded", "SQLite"),
        "SQLite": ("superseded", "Postgres"),
        "Postgres": ("resolved", None),
    }


def test_one_that_the_conversation_dropped_is_superseded_unless_a_person_marked_it(world):
    dropped = [CHAIN[2] | {"state": "SUPERSEDED"}]
    save(world, dropped)
    assert states(world)["Postgres"] == ("superseded", None)

    mark(world, "Postgres", "current")
    save(world, dropped)

    assert states(world)["Postgres"] == ("resolved", None)


@pytest.mark.parametrize(
    ("name", "state", "expected"),
    [
        ("Postgres", "superseded", {"Postgres": ("superseded", None)}),
        ("SQLite", "current", {"SQLite": ("resolved", None), "Postgres": ("resolved", None)}),
        ("Postgres", "not-a-decision", {"SQLite": ("resolved", None)}),
        ("SQLite", "not-a-decision", {"MySQL": ("superseded", "Postgres")}),
        ("MySQL", "not-a-decision", {"MySQL": ("cancelled", None)}),
    ],
)
def test_a_mark_mends_the_chain_around_it(world, name, state, expected):
    mark(world, name, state)

    assert expected.items() <= states(world).items()


def test_tracked_and_asked_decisions_do_not_mix(world):
    tracked, asked = stored(world)["Postgres"], world.ask()

    with pytest.raises(Conflict, match="decide reverse"):
        world.do(Mark(decision_id=asked.id, state="current"))
    with pytest.raises(Conflict, match="decide mark"):
        world.reverse(tracked, answer="Use Redis")
    with pytest.raises(BadInput, match="nothing can wait for it"):
        world.ask(after=[tracked.id])


def test_a_tracked_decision_shows_where_it_came_from(world):
    mark(world, "Postgres", "superseded")
    decision = stored(world)["Postgres"]
    own = [each for each in world.events if each.decision_id == decision.id]

    record, rows = decision_json(decision), history.timeline(decision, own, [])

    assert (record.title, record.source["name"]) == ("Use Postgres [TRACKED]", "chat.md")
    assert "decision:tracked" in record.labels
    assert [row["detail"] for row in rows] == ["from chat.md, message 7", "superseded"]
    assert checkpoints.as_markdown([checkpoints.entry(record)], verbose=True)[-1] == (
        "- ~~Use Postgres~~"
    )


GUESS = {"id": "g", "content": "Use tabs", "quote": "tabs, I think", "certain": False}


def test_a_guess_supersedes_nothing_whatever_its_row_says(world):
    save(world, [GUESS | {"supersedes": "c"}])

    assert stored(world)["tabs"].is_a_guess
    assert states(world)["Postgres"] == ("resolved", None)


@pytest.mark.parametrize(
    ("state", "is_a_guess"), [("current", False), ("superseded", False), ("not-a-decision", True)]
)
def test_a_person_confirms_a_guess_by_saying_that_it_was_decided(world, state, is_a_guess):
    save(world, [GUESS])

    mark(world, "tabs", state)
    save(world, [GUESS | {"certain": not is_a_guess}])

    assert stored(world)["tabs"].is_a_guess == is_a_guess


def test_a_models_find_takes_the_place_of_a_guess_at_the_same_sentence(world):
    save(world, [GUESS])
    guess = stored(world)["tabs"]

    save(world, [GUESS | {"content": "Use tabs in Makefiles", "certain": True}])

    found = stored(world)["tabs in Makefiles"]
    assert (found.id, found.is_a_guess) == (guess.id, False)


def test_a_correction_keeps_the_first_wording_and_outlasts_another_save(world):
    name = stored(world)["Postgres"].id

    with pytest.raises(BadInput, match="wording is empty"):
        world.do(Mark(decision_id=name, state="current", content=" "))
    world.do(Mark(decision_id=name, state="current", content="Use Postgres 16"))
    world.do(Mark(decision_id=name, state="current", content="Use Postgres 17", rationale="JSON"))
    save(world, CHAIN)

    record = decision_json(stored(world)["Postgres 17"])
    assert (record.answer, record.rationale) == ("Use Postgres 17", "JSON")
    assert record.source["found_as"] == "Use Postgres"


def test_a_rewind_withdraws_a_decision_until_it_is_said_again(world):
    def take_back(name):
        batch = TrackedBatch(decisions=[], source="chat.md", project="shop", taken_back=[name])
        world.do(Save(batch=batch), AGENT)

    take_back("c")
    withdrawn = stored(world)["Postgres"]
    assert states(world)["SQLite"] == ("resolved", None)
    assert withdrawn.status == "cancelled"
    assert history.timeline(withdrawn, world.events[-1:], [])[0]["detail"] == (
        "taken back by a rewind"
    )

    save(world, CHAIN)
    assert states(world)["SQLite"] == ("superseded", "Postgres")

    mark(world, "Postgres", "current")
    take_back("c")
    assert states(world)["Postgres"] == ("resolved", None)


def test_credentials_are_masked_in_what_is_saved(world):
    said = "Use password=hunter22"

    save(world, [{"id": "s", "content": said, "quote": said, "rationale": said}])

    assert "hunter22" not in stored(world)["password=[masked]"].model_dump_json()


def test_guesses_are_listed_apart_and_only_while_they_stand():
    row = {"state": "CURRENT", "rationale": None, "superseded_by": None, "message_index": 3}
    found = [row | GUESS, row | GUESS | {"id": "h", "state": "SUPERSEDED"}]

    assert checkpoints.with_guesses(found, verbose=False, ids=True) == [
        *("## Decisions", "*None*", ""),
        *("## Possibly decided", '- Message 3: "tabs, I think" (g)'),
    ]


def test_a_later_reading_links_two_that_were_saved_apart_but_makes_no_circle(world):
    save(world, [{"id": "d", "content": "Use Redis"}])

    save(world, [{"id": "d", "content": "Use Redis", "supersedes": "c"}])
    save(world, [CHAIN[0] | {"supersedes": "d"}])

    assert states(world)["Postgres"] == ("superseded", "Redis")
    assert states(world)["Redis"] == ("resolved", None)


def test_what_a_conversation_marked_as_superseded_stands_again_once_that_is_taken_back(world):
    save(world, [CHAIN[2] | {"state": "SUPERSEDED"}])

    save(world, CHAIN)

    assert states(world)["Postgres"] == ("resolved", None)
    assert states(world)["SQLite"] == ("superseded", "Postgres")
