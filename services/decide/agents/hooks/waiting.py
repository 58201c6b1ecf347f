"""Asks a prompt's questions, and waits for as long as that prompt is there."""

import contextlib
import select
import sys
import time
from collections.abc import Callable, Iterable

from decide.agents.hooks.session import TIMEOUT, Json, Session, sendable
from decide.client import Conflict, DecideError, Decision, Unreachable
from decide.client.operations import change, unanswered
from decide.client.steps import about
from decide.client.transport import Call
from decide.domain import limits
from decide.domain.model.names import AUTO

LOOK_EVERY = 1.0
_RETRY_EVERY = 0.25


class PromptGone(Exception):
    """Nothing that the hook could print would be of use any more. Its text says why."""


def must_have_a_listener() -> None:
    """A runtime that is killed leaves its hooks running, with their output closed."""
    output = select.poll()
    output.register(sys.stdout, select.POLLHUP | select.POLLERR)
    if output.poll(0):
        raise PromptGone("Its agent has exited.")


def past_any_withdrawn(send: Callable[[Json], Decision], body: Json) -> Decision:
    """Sends a request. If its key leads to a question that was withdrawn, it takes a further key.

    Each key follows from the one before, so a hook that fires again finds the same decision.
    """
    while True:
        record = send(body)
        if "key" not in body or record.cancelled_by not in (AUTO, record.requested_by):
            return record
        body = with_next_key(body, record)


def with_next_key(body: Json, earlier: Decision) -> Json:
    return body | {"key": f"{body['key']}:{earlier.id}"[-limits.NAME_CHARS :]}


def answers(
    session: Session, bodies: list[Json], check_the_prompt: Callable[[], None] = lambda: None
) -> list[Decision]:
    """The records once all are settled, a person has commented on one, or the time is up.

    If the prompt goes first, its questions are withdrawn. The service does that too, a few seconds
    after a hook that could not.
    """
    records: list[Decision] = []
    try:
        for body in bodies:
            records.append(_ask(session, body))
        while _worth_waiting_for(records) and session.time_left:
            must_have_a_listener()
            check_the_prompt()
            try:
                _look_again(session, bodies, records)
            except Unreachable:
                time.sleep(_RETRY_EVERY)
    except BaseException as error:
        why = str(error) if isinstance(error, PromptGone) else "Its prompt was closed."
        withdraw(session, records, why)
        raise
    return records


def _ask(session: Session, body: Json) -> Decision:
    def send(fields: Json) -> Decision:
        return session.client.run(change(Call("POST", "/v1/decisions", body=fields)))

    return past_any_withdrawn(send, sendable(body | {"while_waiting": True}))


def _worth_waiting_for(records: list[Decision]) -> bool:
    pending = [each for each in records if each.status == "pending"]
    return bool(pending) and not any(map(unanswered, pending))


def _look_again(session: Session, bodies: list[Json], records: list[Decision]) -> None:
    """Waits a moment for each pending question, which also shows that it is still wanted."""
    if not session.person_is_away():
        raise PromptGone("Away was switched off, so it is asked at the agent's own prompt.")
    pending = [at for at, each in enumerate(records) if each.status == "pending"]
    for at in pending:
        seconds = max(min(LOOK_EVERY, session.time_left) / len(pending), 0.01)
        call = Call("GET", about(records[at].id), wait=seconds, timeout=TIMEOUT)
        record = Decision.from_json(session.client.transport.send(call))
        if record.cancelled_by == AUTO:  # This machine slept, or lost its network.
            record = _ask(session, bodies[at])
        records[at] = record


def _changed(session: Session, record: Decision, verb: str, body: Json) -> Decision:
    """The record after a change, or as an answer that got in first has left it."""
    if record.status != "pending":
        return record
    with contextlib.suppress(DecideError):
        try:
            call = Call("POST", about(record.id, verb), body=body, timeout=TIMEOUT)
            return session.client.run(change(call))
        except Conflict:
            return session.client.get(record.id)
    return record


def withdraw(session: Session, records: Iterable[Decision], why: str) -> list[Decision]:
    return [_changed(session, each, "cancel", {"reason": why}) for each in records]


def keep(session: Session, records: Iterable[Decision]) -> list[Decision]:
    """Leaves the pending questions open after the hook, for an agent that is told of them."""
    return [_changed(session, each, "keep", {}) for each in records]
