"""Client operations for asking a question: request, wait, comment and cancel.

Each is a generator that a client runs. It yields an HTTP `Call`, seconds to sleep or a blocking
function, and is sent the result.
"""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any

from decide.client import place
from decide.client.attachments import FileName, upload
from decide.client.results import Decision
from decide.client.steps import (
    Duration,
    OptionLike,
    Steps,
    as_list,
    decision_path,
    is_interruption,
    seconds,
)
from decide.client.transport import Accepted, Call, new_request_id
from decide.domain import limits
from decide.domain.errors import Cancelled, DecideError, NoAnswer, Unreachable

if TYPE_CHECKING:
    from decide.domain.views import record_parts


_LONG_POLL_SECONDS = 25.0
"""How long one call waits for an answer. Common proxies close a connection that idles longer."""
_RETRY_EVERY = 0.25
_CLEAN_UP_TIMEOUT = 3.0
_FIRST_CONTACT_TIMEOUT = 3.0
"""How long a wait looks for a service that it has never reached."""


def request(
    question: str | None = None,
    options: Sequence[OptionLike] = (),
    *,
    context: str = "",
    task: str = "",
    attach: Sequence[FileName] | FileName = (),
    attachments: Sequence[str] = (),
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
    wait: Duration = 0,
) -> Steps[Decision]:
    """Asks, and returns once the question is on record, or has waited `wait` for its answer.

    An option is `"Label"`, `"Label: Description"` or a mapping. An `action` is a tool call,
    `{"tool", "args", "schema"}`, and an `input` is the schema of a value to ask for. While no
    worker runs to record it, this waits `queue_timeout` for one, and then raises `Queued`.
    `attach` names files to send with it, and `attachments` the IDs of any already uploaded.
    """
    uploads = yield from upload([attach] if isinstance(attach, str | PathLike) else attach)
    given = {
        "context": context,
        "task": task,
        "attachments": [*attachments, *(each["id"] for each in uploads)],
        "blockers": as_list(blockers),
        "urgency": urgency,
        "labels": as_list(labels),
        "kind": kind,
        "low_risk": low_risk,
        "approve": as_list(approve),
        "multiple": multiple,
        "assignees": as_list(assignees),
        "after": as_list(after),
        "topic": topic,
        "fresh": fresh,
        "template": template,
        "variables": variables,
        "project": project,
        "project_inferred": not project,
        "session": session,
        "key": key,
        "not_by": as_list(not_by),
        "callback": callback,
        "prefixes": as_list(prefixes),
        "routine": routine,
        "while_waiting": while_waiting,
    }
    where = place.for_tool_call() if action else place.here()
    body: dict[str, Any] = {"question": question, "options": as_list(options), **where}
    body |= {"recommend": recommend, "deadline": deadline, "quorum": quorum}
    body |= {"action": action, "input": input, "metadata": metadata}
    body |= {name: value for name, value in given.items() if value}
    asking = Call(
        "POST",
        "/v1/decisions",
        body=body,
        wait=min(seconds(wait), limits.LONGEST_WAIT),
        request_id=new_request_id(),
    )
    try:
        return (yield from send_change(asking, queue_timeout))
    except BaseException as error:
        if action and not key and is_interruption(error):
            # The request may have been stored, and without a key nobody could find its answer.
            # Resend it under the same request ID to learn the decision's ID, and withdraw it.
            with contextlib.suppress(DecideError):
                asked = yield from send_change(asking._replace(wait=0, timeout=_CLEAN_UP_TIMEOUT))
                yield from withdraw_interrupted(asked.id)
        raise


def withdraw_interrupted(decision_id: str) -> Steps[None]:
    """Withdraws a question whose asker was interrupted, if it is pending and the service is up."""
    body = {"reason": "Its asker was stopped."}
    with contextlib.suppress(DecideError):
        yield Call(
            "POST", decision_path(decision_id, "cancel"), body=body, timeout=_CLEAN_UP_TIMEOUT
        )


def action(
    tool: str, args: Mapping[str, Any], schema: Mapping[str, Any] | None, editable: bool
) -> dict[str, Any]:
    """Builds a request's `action` field, which describes the tool call to approve."""
    return {"tool": tool, "args": args, "schema": schema, "editable": editable}


def send_change(call: Call, queue_timeout: Duration | None = 0) -> Steps[Decision]:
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


def unanswered_comments(record: Decision) -> list[record_parts.CommentJson]:
    """The comments that still await a reply from an agent that asked."""
    comments: list[record_parts.CommentJson] = []
    for comment in record.comments:
        if comment["by"] in record.requestors:
            comments.clear()
        else:
            comments.append(comment)
    return comments


def attached_record(error: NoAnswer | Cancelled) -> Decision:
    """The record that `wait` attaches to the errors that it raises."""
    if error.decision is None:
        raise error
    return error.decision


def held_despite_a_yes(record: Decision) -> bool:
    """Whether the person chose only approving options, but still kept the work held (--hold)."""
    meanings = {record.meanings[number - 1] for number in record.chosen if record.meanings}
    return record.approved is False and bool(record.chosen) and meanings <= {"approves"}


def stop_waiting(record: Decision, _comment: record_parts.CommentJson) -> None:
    """An `on_comment` callback that raises `NoAnswer`, so that the caller can reply."""
    comments = "\n".join(f"{each['by']}: {each['text']}" for each in unanswered_comments(record))
    raise NoAnswer(
        f"No answer yet, but a comment from {comments}\n"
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
    delivered: list[record_parts.CommentJson] = []
    started = time.monotonic()
    give_up = started + seconds(timeout)
    record: Decision | None = None
    while True:
        # The first call does not long-poll. Once it has succeeded, the address is known to be
        # right, and any later failure is retried as a restart of the service.
        poll = max(min(give_up - time.monotonic(), _LONG_POLL_SECONDS), 0) if record else 0
        try:
            seen = {"comments": len(record.comments)} if record and on_comment else None
            record = Decision.from_json(
                (yield Call("GET", decision_path(decision_id), seen, wait=poll))
            )
            decision_id = record.id
        except Unreachable:
            if record is None and time.monotonic() >= min(
                started + _FIRST_CONTACT_TIMEOUT, give_up
            ):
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
        for comment in unanswered_comments(record):
            if on_comment and comment not in delivered:
                delivered.append(comment)
                yield partial(on_comment, record, comment)
        if time.monotonic() >= give_up:
            raise NoAnswer(f"No answer yet. To go on waiting: decide wait {record.id}", record)


def cancel(decision_id: str, reason: str = "", *, release: bool | None = None) -> Steps[Decision]:
    """Withdraws a pending question. `release` says whether its work goes ahead."""
    body = {"reason": reason, "release": release}
    return (yield from send_change(Call("POST", decision_path(decision_id, "cancel"), body=body)))


def comment(decision_id: str, text: str) -> Steps[Decision]:
    """Adds a comment to the decision, before or after its answer."""
    return (
        yield from send_change(
            Call("POST", decision_path(decision_id, "comments"), body={"text": text})
        )
    )


def call(method: str, path: str, body: Any = None, *, wait: float = 0, **query: Any) -> Steps[Any]:
    """Calls any route in docs/reference/api.md. Use it for routes that have no method."""
    return (yield Call(method, path, query, body, wait))
