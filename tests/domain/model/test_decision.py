import pytest

from decide.domain.model.decision import Decision
from decide.domain.model.field_groups import Lineage
from decide.domain.model.parts import Answer, Cancellation

ANSWER = Answer(chosen=(1,), by="ana", at=1, authority="person")


def test_a_copy_takes_only_known_fields_with_their_types(world):
    decision = world.ask()

    with pytest.raises(TypeError, match="no field 'stauts'"):
        decision.but(stauts="pending")
    with pytest.raises(ValueError, match="'pending', 'resolved'"):
        decision.but(status="open")


@pytest.mark.parametrize(
    ("changes", "invariant"),
    [
        ({"requestors": ()}, "has a requestor"),
        ({"status": "resolved"}, "resolved decision has an answer"),
        ({"answer": ANSWER}, "pending decision has no answer"),
        ({"approved": True}, "pending decision has no answer"),
        ({"status": "cancelled"}, "has a cancellation"),
        ({"cancellation": Cancellation(by="ana", at=1)}, "has a cancellation"),
        ({"lineage": Lineage(superseded_by="hq-dec-abc123")}, "is superseded"),
        ({"status": "resolved", "answer": ANSWER.but(chosen=(3,))}, "among its decision's options"),
    ],
)
def test_a_decision_that_contradicts_itself_cannot_be_made(world, changes, invariant):
    decision = world.ask()

    with pytest.raises(ValueError, match=invariant):
        decision.but(**changes)
    with pytest.raises(ValueError, match=invariant):
        Decision(**dict(decision) | changes)
