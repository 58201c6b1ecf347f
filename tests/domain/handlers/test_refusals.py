"""Commands that are past a limit or from the wrong sender are refused with their cause."""

from collections import Counter

import pytest

from decide.domain import limits
from decide.domain.errors import BadInput, NotAllowed, Overloaded
from decide.domain.handlers import dispatch
from decide.domain.handlers.capacity import Capacity
from decide.domain.handlers.comments import AddComment
from decide.domain.model.bodies import CancelReason, NewComment, Reply
from decide.domain.validation import parse
from support.world import AGENT, HUMAN, World, agent, command, person


@pytest.mark.parametrize(
    ("kind", "body", "cause"),
    [
        (Reply, {}, "Give a choice"),
        (Reply, {"answer": " "}, "answer is empty"),
        (CancelReason, {"reason": "x" * 16_385}, "16 KiB"),
        (NewComment, {"text": "\n"}, "text is empty"),
        (NewComment, {"text": "x" * 16_385}, "16 KiB"),
    ],
)
def test_a_bad_body_is_refused(kind, body, cause):
    with pytest.raises(BadInput, match=cause):
        parse(kind, body)


def test_a_body_at_its_limit_is_kept_whole():
    text = "x" * 16_384

    assert NewComment(text=text).text == CancelReason(reason=text).reason == text


@pytest.mark.parametrize(
    ("capacity", "cause"),
    [
        (Capacity(disk_full=True), "out of disk"),
        (Capacity(memory=0.9), "90%"),
        (Capacity(pending=Counter({AGENT.name: 5}), pending_limit=5), "limit of 5 pending"),
        (Capacity(memory=0.75, pending=Counter({AGENT.name: 100})), "short of memory"),
    ],
)
def test_a_question_is_refused_when_there_is_no_room(capacity, cause):
    with pytest.raises(Overloaded, match=cause):
        World(capacity=capacity).ask()


def test_a_viewer_only_reads(world):
    with pytest.raises(NotAllowed, match="viewer may only read"):
        world.ask(by=person("vi", "viewer"))


def test_an_agent_cannot_comment_on_anothers_question(world):
    with pytest.raises(NotAllowed, match="what it asked"):
        world.do(AddComment(decision_id=world.ask().id, text="Hi"), agent("crew/b"))


def test_comments_stop_at_their_limit(world):
    comment = AddComment(decision_id=world.ask().id, text="Hi")
    for _ in range(limits.COMMENTS):
        world.do(comment)

    with pytest.raises(BadInput, match="100 comments"):
        world.do(comment)


def test_a_vote_is_for_one_option(world):
    with pytest.raises(BadInput, match="one of the options"):
        world.vote(world.ask(quorum=2), None, HUMAN, answer="Green")


def test_rationales_of_changed_votes_stop_at_their_limit_and_voting_goes_on(world):
    asked = world.ask(quorum=2)
    for number in range(limits.CHANGED_VOTES + 1):
        world.vote(asked, 1 + number % 2, HUMAN, rationale=f"Thought {number}")

    with pytest.raises(BadInput, match="Vote without a rationale"):
        world.vote(asked, 2, HUMAN, rationale="One more")
    assert world.vote(asked, 2, HUMAN).voting.votes[0].choice == 2


def test_a_command_survives_the_stream_and_an_unknown_verb_is_named():
    sent = command(AddComment(decision_id="d", text="Hi"), HUMAN)
    written = sent.model_dump_json()

    assert dispatch.Envelope.model_validate_json(written) == sent
    with pytest.raises(ValueError, match="give a `verb`"):
        dispatch.Envelope.model_validate_json(written.replace('"comment"', '"shout"'))
