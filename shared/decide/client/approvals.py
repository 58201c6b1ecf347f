"""Client operations that ask for approval of tool calls and wait for the outcome.

A call counts as approved only if a person approved it, or a standing rule that a person made.
"""

import contextlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from decide.client import operations as ops
from decide.client.results import Approval, Decision
from decide.client.steps import Duration, Steps, is_interruption, seconds
from decide.domain.errors import BadSchema, BadValue, Cancelled, Conflict, NoAnswer, Queued
from decide.domain.times import epoch

_NO_ANSWER = "Nobody answered in time."


class TimeLimit:
    """How long a caller waits for approval, counted from when this object is created."""

    def __init__(self, timeout: Duration | None) -> None:
        self._seconds = seconds(timeout)
        self._started_at = time.time()
        self._deadline = time.monotonic() + self._seconds

    @property
    def remaining(self) -> float:
        return self._deadline - time.monotonic()

    def passed_before_answer(self, record: Decision) -> bool:
        """Whether the answer came after the limit, as it can while this process is suspended."""
        # Prefer `created_at`, which is from the same clock as `resolved_at`. A reversal is an
        # exception: its record was created long after the wait began.
        start = self._started_at
        if not record.reverses:
            start = max(start, epoch(record.created_at))
        return record.resolved_at is not None and epoch(record.resolved_at) > start + self._seconds


def approve(
    tool: str,
    args: Mapping[str, Any],
    schema: Mapping[str, Any] | None = None,
    *,
    editable: bool = True,
    timeout: Duration | None = None,
    key: str | None = None,
    **more: Any,
) -> Steps[Approval]:
    """Waits for a person to approve a call. Run the tool with the result's `args`, not your own.

    A rejection, a cancellation and the timeout give a result that is not approved. With no service
    this raises `Unreachable`. At the timeout or an interruption the question is withdrawn, unless
    it has a `key`: then the same call picks it up again. `more` is as for `request`.
    """
    limit = TimeLimit(timeout)
    asked = yield from _ask(ToolCall(tool, args, schema, editable, key), limit, more)
    try:
        return (yield from _wait_for_approval(asked.id, limit, withdraw=not key))
    except BaseException as error:
        yield from _withdraw_if_interrupted(error, [asked])
        raise


@dataclass(frozen=True)
class ToolCall:
    """A call that a model wants to make."""

    tool: str
    args: Mapping[str, Any]
    schema: Mapping[str, Any] | None = None
    editable: bool = True
    key: str | None = None
    context: str = ""


def approve_all(
    calls: Sequence[ToolCall], timeout: Duration | None, more: Mapping[str, Any]
) -> Steps[list[Approval]]:
    """Asks about all the calls of a model's turn at once, and waits for every answer.

    Arguments that do not fit their schema are refused without troubling a person, so that the
    model can try again.
    """
    limit = TimeLimit(timeout)
    asked: list[Decision | BadValue] = []
    try:
        for call in calls:
            try:
                asked.append((yield from _ask_with_schema_fallback(call, limit, more)))
            except BadValue as error:
                asked.append(error)
        # The first pass waits for every answer.
        yield from _wait_for_approvals(asked, limit)
        # The second rereads them, since an early answer may have been reversed during the wait.
        return (yield from _wait_for_approvals(asked, limit))
    except BaseException as error:
        records = [each for each in asked if not isinstance(each, BadValue)]
        yield from _withdraw_if_interrupted(error, records)
        raise


def _withdraw_if_interrupted(error: BaseException, asked: Sequence[Decision]) -> Steps[None]:
    """After an interruption, withdraws the pending questions that have no idempotency key.

    Without a key, a restarted caller could not find their answers.
    """
    if is_interruption(error):
        for record in asked:
            if record.status == "pending" and not record.key:
                yield from ops.withdraw_interrupted(record.id)


def _wait_for_approvals(
    asked: Sequence[Decision | BadValue], limit: TimeLimit
) -> Steps[list[Approval]]:
    outcomes = []
    for each in asked:
        if isinstance(each, BadValue):
            outcomes.append(Approval(False, None, f"The arguments are not valid. {each}", None))
        else:
            outcomes.append((yield from _wait_for_approval(each.id, limit, withdraw=True)))
    return outcomes


def _ask_with_schema_fallback(
    call: ToolCall, limit: TimeLimit, more: Mapping[str, Any]
) -> Steps[Decision]:
    """Asks, and retries without the schema if the service rejects it.

    An agent framework generated the schema, so the caller cannot correct it.
    """
    try:
        return (yield from _ask(call, limit, more))
    except BadSchema:
        return (yield from _ask(replace(call, schema=None), limit, more))


def _ask(call: ToolCall, limit: TimeLimit, more: Mapping[str, Any]) -> Steps[Decision]:
    fields = {"context": call.context, **more}
    return (
        yield from ops.request(
            action=ops.action(call.tool, call.args, call.schema, call.editable),
            key=call.key,
            queue_timeout=limit.remaining,
            **fields,
        )
    )


def answer_or_withdraw(decision_id: str, limit: TimeLimit) -> Steps[Decision]:
    """Waits for the answered record. At the timeout, cancels the question and raises `NoAnswer`."""
    try:
        return (yield from ops.wait(decision_id, limit.remaining))
    except NoAnswer as error:
        pending = ops.attached_record(error)
    try:
        with contextlib.suppress(Queued):
            pending = yield from ops.cancel(pending.id, _NO_ANSWER)
    except Conflict:  # An answer got in first.
        return (yield from ops.wait(pending.id))
    raise NoAnswer(f"Nobody answered in time, so {pending.id} is withdrawn.", pending)


def _wait_for_approval(decision_id: str, limit: TimeLimit, *, withdraw: bool) -> Steps[Approval]:
    try:
        if withdraw:
            record = yield from answer_or_withdraw(decision_id, limit)
        else:
            record = yield from ops.wait(decision_id, limit.remaining)
    except NoAnswer as error:
        return Approval(False, None, _NO_ANSWER, error.decision)
    except Cancelled as error:
        why = ops.attached_record(error).cancel_reason or "The question was cancelled."
        return Approval(False, None, why, error.decision)
    if why_not := why_it_may_not_run(record):
        return Approval(False, None, why_not, record)
    if limit.passed_before_answer(record):
        return Approval(False, None, _NO_ANSWER, record)
    return Approval(True, record.args, record.rationale or "", record)


def why_it_may_not_run(record: Decision) -> str | None:
    """Why an answered action must not be run, or None if it may be run with the record's `args`."""
    if not record.approved:
        said = "\n".join(filter(None, (record.free_text, record.rationale)))
        if record.authority == "auto":
            return "Nobody answered before its deadline."
        if record.rule:
            return f"{record.resolved_by} has a standing rule that denies it ({record.rule})."
        return said or f"{record.resolved_by} rejected it."
    if record.args is None:
        return "Text was erased from its arguments after they were approved."
    # Old releases (storage format 2) let a deadline approve a call, and their records may remain.
    if record.authority == "auto":
        return "A deadline approved it, and no person."
    return None
