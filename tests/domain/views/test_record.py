"""The record says what a person meant, and what they knew."""

import pytest
from pydantic import TypeAdapter

from decide.domain.errors import BadInput, Conflict
from decide.domain.model import options
from decide.domain.views import checkpoints, history
from decide.domain.views.record import decision_json
from support.world import person

ANA, BEN = person("ana"), person("ben")
PANEL = {"assignees": ["ana", "ben"], "quorum": 2}


def test_a_number_that_is_a_label_and_another_position_is_refused_with_a_way_to_say_each():
    with pytest.raises(BadInput, match=r"ambiguous.*label:3.*position:3.*'5'"):
        options.position("3", ["2", "3", "5"])


@pytest.mark.parametrize(
    ("choice", "position"), [("label:3", 2), ("position:3", 3), (3, 3), ("5", 3), ("1", 1)]
)
def test_a_number_that_can_mean_only_one_option_is_taken(choice, position):
    assert options.position(choice, ["2", "3", "5"]) == position


def test_after_an_outvoted_reversal_and_a_winning_one_only_the_last_answer_stands(world):
    def vote(decision, label):
        world.vote(decision, label, ANA)
        return world.vote(decision, label, BEN)

    first = vote(world.ask("Drop the table?", ["Drop", "Keep"], **PANEL), "Drop")
    outvoted = vote(world.reverse(first, "Keep", ANA), "Drop")
    winner = world.vote(world.reverse(first, "Keep", ANA), "Keep", BEN)

    records = [decision_json(world.fresh(each)) for each in (first, outvoted, winner)]
    assert [each["status"] for each in records] == ["superseded", "superseded", "resolved"]
    assert [each["answer"] for each in records if checkpoints.decided_something(each)] == [
        "Drop",
        "Keep",
    ]


def test_an_answered_question_keeps_its_premise_marked_as_since_reversed(world):
    database = world.resolve(world.ask("Which database?", ["PostgreSQL", "MySQL"]), 1)
    driver = world.resolve(world.ask("Which driver?", after=[database.id]), 1)

    world.reverse(database, "MySQL")

    [premise] = decision_json(world.fresh(driver))["predecessors"]
    assert (premise["id"], premise["answer"]) == (database.id, "PostgreSQL")
    assert (premise["status"], premise["reversed_to"]) == ("superseded", "MySQL")


def test_an_answer_or_vote_under_an_outdated_premise_is_asked_to_look_again(world):
    database = world.resolve(world.ask("Which database?", ["PostgreSQL", "MySQL"]), 1)
    driver = world.vote(world.ask("Which driver?", after=[database.id], **PANEL), 1, ANA)

    world.reverse(database, "MySQL")

    with pytest.raises(Conflict, match=r"→ MySQL\. Look again"):
        world.vote(driver, 1, BEN, revision=driver.events)
    again = world.vote(driver, 1, BEN, revision=world.fresh(driver).events)
    assert (again.status, [each.by for each in again.voting.votes]) == ("pending", ["ben"])


def test_a_changed_vote_keeps_its_earlier_rationale_in_the_history(world):
    asked = world.ask(**PANEL)
    world.vote(asked, 1, ANA, rationale="Warmer")
    decision = world.vote(asked, 2, ANA, rationale="Calmer")

    rows = history.timeline(decision, world.events, [])

    assert [row["detail"] for row in rows[1:]] == ["Red; Warmer", "Blue; Calmer"]


def test_the_apis_schema_of_the_record_has_every_key_that_is_sent(world):
    record = decision_json(world.ask())

    assert TypeAdapter(type(record)).json_schema()["required"] == list(record)
