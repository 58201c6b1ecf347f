"""A call that is asked again after a person has rejected it."""

import pytest

from decide.domain.handlers.sessions import Instruct
from decide.domain.views.record import decision_json
from support.world import agent


def reject(world, why, **fields):
    return world.resolve(world.command("make deploy", **fields), "Reject", rationale=why)


def test_the_second_shows_the_first_rejection_and_the_third_is_rejected_at_once(world):
    first = reject(world, "Not today")
    second = reject(world, "", more={"description": "In other words"})

    third = world.command("make deploy")

    assert [each.id for each in second.rejections] == [first.id]
    assert (third.approved, third.answer.rationale) == (False, "Not today")
    assert (third.answer.by_person, len(decision_json(third)["rejections"])) == (False, 2)


def test_a_destructive_call_is_rejected_at_once_too(world):
    for _ in range(2):
        world.resolve(world.command("rm -rf /data"), "Reject")

    assert world.command("rm -rf /data").approved is False


@pytest.mark.parametrize(
    "other", [{"by": agent("crew/b")}, {"session": "new"}, {"folder": "/b"}, {"project": "blog"}]
)
def test_another_asker_or_place_starts_afresh(world, other):
    reject(world, "No")
    reject(world, "No")

    again = world.command("make deploy", **other)

    assert (again.status, again.rejections) == ("pending", ())


def test_after_ten_minutes_a_person_is_asked_again_and_an_approval_clears_the_count(world):
    reject(world, "No")
    reject(world, "No")
    world.now += 599
    world.command("make deploy")

    later = world.command("make deploy")
    world.resolve(later, "Approve")

    assert (later.status, len(later.rejections)) == ("pending", 2)
    assert world.command("make deploy").rejections == ()


def test_a_rule_that_is_made_afterwards_allows_it(world):
    reject(world, "No")
    reject(world, "No")

    world.rule(prefix="make deploy")

    assert world.command("make deploy").approved


def test_after_an_instruction_a_person_is_asked_again(world):
    reject(world, "No", session="s1")
    rejected = reject(world, "No", session="s1")

    world.do(Instruct(key=rejected.session_key, text="Now you may"))

    assert world.command("make deploy", session="s1").status == "pending"
