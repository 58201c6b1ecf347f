import pytest

from decide.domain.errors import BadInput, NotAllowed
from decide.domain.handlers.reports import Report
from decide.domain.model.bodies import Reply
from support.world import AGENT, agent, asking


def report(world, choice=None, by=AGENT, **fields):
    reply = Reply(choice=choice) if choice else None
    return world.do(Report(question=asking(**fields).question, reply=reply), by)


def test_a_report_cannot_block_work(world):
    with pytest.raises(NotAllowed, match="blocks nothing"):
        report(world, 1, blockers=["w"])


def test_a_reported_default_needs_a_recommendation(world):
    with pytest.raises(BadInput, match="recommend the default"):
        report(world, low_risk=True)


def test_a_report_settles_the_question_with_its_key_once(world):
    asked = world.ask(key="k")

    first, second = report(world, 1, key="k"), report(world, 2, key="k")

    assert (first.id, first.answer.authority) == (asked.id, "reported")
    assert (second, world.receipt.replayed) == (first, True)


@pytest.mark.parametrize(
    ("fields", "by", "cause"),
    [
        ({"blockers": ["w"]}, AGENT, "waits for a person"),
        ({}, agent(credential="another"), "waits for a person"),
        ({}, agent("crew/b"), "Only crew/a may report"),
    ],
)
def test_only_its_asker_reports_an_answer_and_only_where_no_work_waits(world, fields, by, cause):
    with pytest.raises(NotAllowed, match=cause):
        world.resolve(world.ask(**fields), 1, by, authority="reported")
