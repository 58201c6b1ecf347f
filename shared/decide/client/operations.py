"""The operations of those who ask: requesting, waiting, commenting and cancelling."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from decide.client import place
from decide.client.results import Decision
from decide.client.steps import Duration, OptionLike, Steps, about, is_interruption, many, seconds
from decide.client.transport import Accepted, Call, new_request_id
from decide.domain.errors import Cancelled, DecideError, NoAnswer, Unreachable

if TYPE_CHECKING:
    from decide.domain.views import record_parts


_ONE_POLL = 25.0
"""How long one call waits for an answer. Common proxies close a connection that idles longer."""
_RETRY_EVERY = 0.25
_CLEAN_UP_TIMEOUT = 3.0
_FIRST_CONTACT = 3.0
"""How long a wait looks for a service that it has never reached."""


def request(
    question: str | None = None,
    options: Sequence[OptionLike] = (),
    *,
    context: str = "",
    recommend: int | str | None = None,
    blockers: Sequence[str] = (),
    urgency: str | None = None,
    labels: Sequence[str] = (),
    kind: str | None = None,
    low_risk: bool = False,
    approve: Sequence[int | str] | int | str = (),
    multiple: bool = False,
    deadline: Duration | None = None,
    assignees: Sequence[str] = (),
    quorum: int | None = None,
    after: Sequence[str] = (),
    topic: str | None = None,
    fresh: bool = False,
    template: str | None = None,
    variables: Mapping[str, str] | None = None,
    project: str | None = None,
    session: str | None = None,
    key: str | None = None,
    action: Mapping[str, Any] | None = None,
    input: Mapping[str, Any] | None = None,
    not_by: Sequence[str] = (),
    callback: str | None = None,
    metadata: Mapping[str, Any] | None = None,
    prefixes: Sequence[str] = (),
    routine: bool = False,
    while_waiting: bool = False,
    queue_timeout: Duration | None = 0,
) -> Steps[Decision]:
    """Asks, and returns once the question is on record.

    An option is `"Label"`, `"Label: Description"` or a mapping. An `action` is a tool call,
    `{"tool", "args", "schema"}`, and an `input` is the schema of a value to ask for. While no
    worker runs to record it, this waits `queue_timeout` for one, and then raises `Queued`.
    """
    given = {
        "context": context,
        "blockers": many(blockers),
        "urgency": urgency,
        "labels": many(labels),
        "kind": kind,
        "low_risk": low_risk,
        "approve": many(approve),
        "multiple": multiple,
        "assignees": many(assignees),
        "after": many(after),
        "topic": topic,
        "fresh": fresh,
        "template": template,
        "variables": variables,
        "project": project,
        "session": session,
        "key": key,
        "not_by": many(not_by),
        "callback": callback,
        "prefixes": many(prefixes),
        "routine": routine,
        "while_waiting": while_waiting,
    }
    where = place.of_a_call() if action else place.here()
    body: dict[str, Any] = {"question": question, "options": many(options), **where}
    body |= {"recommend": recommend, "deadline": deadline, "quorum": quorum}
    body |= {"action": action, "input": input, "metadata": metadata}
    body |= {name: value for name, value in given.items() if value}
    asking = Call("POST", "/v1/decisions", body=body, request_id=new_request_id())
    try:
        return (yield from change(asking, queue_timeout))
    except BaseException as error:
        if action and not key and is_interruption(error):
            # The call may be on record, and nobody would ever look for its answer.
            with contextlib.suppress(DecideError):
                asked = yield from change(asking._replace(timeout=_CLEAN_UP_TIMEOUT))
                yield from withdraw_interrupted(asked.id)
        raise


def withdraw_interrupted(decision_id: str) -> Steps[None]:
    """Withdraws a question whose asker was interrupted, if it is pending and the service is up."""
    body = {"reason": "Its asker was stopped."}
    with contextlib.suppress(DecideError):
        yield Call("POST", about(decision_id, "cancel"), body=body, timeout=_CLEAN_UP_TIMEOUT)


def action(
    tool: str, args: Mapping[str, Any], schema: Mapping[str, Any] | None, editable: bool
) -> dict[str, Any]:
    """A request's `action`."""
    return {"tool": tool, "args": args, "schema": schema, "editable": editable}


def change(call: Call, queue_timeout: Duration | None = 0) -> Steps[Decision]:
    """Sends a change. If the service only queued it, polls for its outcome until the timeout."""
    give_up = time.monotonic() + seconds(queue_timeout)
    queued: Accepted | None = None
    while True:
        try:
            return Decision.from_json((yield call))
        except Accepted as accepted:
            queued = accepted
            call = Call("GET", f"/v1/commands/{accepted.command}")
        except Unreachable:
            if queued is None:
                raise
        if time.monotonic() >= give_up:
            raise queued
        yield _RETRY_EVERY


def unanswered(record: Decision) -> list[record_parts.CommentJson]:
    """The comments that still await a reply from an agent that asked."""
    comments: list[record_parts.CommentJson] = []
    for comment in record.comments:
        if comment["by"] in record.requestors:
            comments.clear()
        else:
            comments.append(comment)
    return comments


def record_in(error: NoAnswer | Cancelled) -> Decision:
    """The record that `wait` attaches to the errors that it raises."""
    if error.decision is None:
        raise error
    return error.decision


def held_despite_a_yes(record: Decision) -> bool:
    """Whether the person chose an option that reads as a go-ahead, and still said to hold."""
    meanings = {record.meanings[number - 1] for number in record.chosen if record.meanings}
    return record.approved is False and bool(record.chosen) and meanings <= {"approves"}


def stop_waiting(record: Decision, _comment: record_parts.CommentJson) -> None:
    """An `on_comment` that ends the wait, for a caller that reads nothing until it returns."""
    said = "\n".join(f"{each['by']}: {each['text']}" for each in unanswered(record))
    raise NoAnswer(
        f"No answer yet, but a comment from {said}\n"
        f'Reply with: decide comment {record.id} "..." Then: decide wait {record.id}',
        record,
    )


def wait(
    decision_id: str,
    timeout: Duration | None = None,
    on_comment: Callable[[Decision, record_parts.CommentJson], object] | None = None,
) -> Steps[Decision]:
    """The record once it is answered, through any restart of the service.

    A refusal is an answer: its `approved` is False. Raises `Cancelled`, or `NoAnswer` at the
    timeout; both carry the record as `decision`. `on_comment` is called with each comment that
    awaits a reply.
    """
    heard: list[record_parts.CommentJson] = []
    started = time.monotonic()
    give_up = started + seconds(timeout)
    record: Decision | None = None
    while True:
        # The first call returns at once, which tells a wrong address from a restart.
        poll = max(min(give_up - time.monotonic(), _ONE_POLL), 0) if record else 0
        try:
            seen = {"comments": len(record.comments)} if record and on_comment else None
            record = Decision.from_json((yield Call("GET", about(decision_id), seen, wait=poll)))
            decision_id = record.id
        except Unreachable:
            if record is None and time.monotonic() >= min(started + _FIRST_CONTACT, give_up):
                raise
            yield _RETRY_EVERY
        if record is None:
            continue
        if record.status == "cancelled":
            why = f": {record.cancel_reason}" if record.cancel_reason else "."
            raise Cancelled(f"{record.id} was cancelled by {record.cancelled_by}{why}", record)
        if record.superseded_by:
            decision_id = record.superseded_by
            continue
        if record.status != "pending":
            return record
        for comment in unanswered(record):
            if on_comment and comment not in heard:
                heard.append(comment)
                yield partial(on_comment, record, comment)
        if time.monotonic() >= give_up:
            raise NoAnswer(f"No answer yet. To go on waiting: decide wait {record.id}", record)


def cancel(decision_id: str, reason: str = "", *, release: bool | None = None) -> Steps[Decision]:
    """Withdraws a pending question. `release` says whether its work goes ahead."""
    body = {"reason": reason, "release": release}
    return (yield from change(Call("POST", about(decision_id, "cancel"), body=body)))


def comment(decision_id: str, text: str) -> Steps[Decision]:
    """Says something to the other side, before or after the answer."""
    return (yield from change(Call("POST", about(decision_id, "comments"), body={"text": text})))


def call(method: str, path: str, body: Any = None, *, wait: float = 0, **query: Any) -> Steps[Any]:
    """Any route of docs/reference/api.md, for what has no method of its own."""
    return (yield Call(method, path, query, body, wait))
