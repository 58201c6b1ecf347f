"""Client operations that ask for approval of tool calls and wait for the outcome.

A call counts as approved only if a person approved it, or a rule or policy that a person made. An
approval is for one run, so it is used up before it is returned.
"""

import contextlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from decide.client import operations as ops
from decide.client.results import Approval, Decision
from decide.client.steps import Duration, Steps, decision_path, is_interruption, seconds
from decide.client.transport import Call, new_request_id
from decide.domain import limits
from decide.domain.errors import (
    BadSchema,
    BadValue,
    Cancelled,
    Conflict,
    DecideError,
    NoAnswer,
    Queued,
)
from decide.domain.text import well_formed
from decide.domain.times import epoch, to_the_second

_NO_ANSWER = "Nobody answered in time."
_USE_TIMEOUT = 30.0
"""Seconds for which a use waits for a worker, as during a restart."""
_REPORT_TIMEOUT = 3.0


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

    Then say how that went with `report_outcome`. A rejection, a cancellation, the timeout and an
    approval that was already used give a result that is not approved. With no service
    this raises `Unreachable`. At the timeout or an interruption the question is withdrawn, unless
    it has a `key`: then the same call picks it up again. `more` is as for `request`.
    """
    limit = TimeLimit(timeout)
    asked = yield from _ask(ToolCall(tool, args, schema, editable, key), limit, more)
    try:
        return (yield from use_up((yield from wait_for_approval(asked, limit, withdraw=not key))))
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
    description: str = ""
    """What the tool's maker says that it does."""
    read_only: bool | None = None
    """Whether its maker says that it changes nothing."""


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
                asked.append((yield from ask_with_schema_fallback(call, limit, more)))
            except BadValue as error:
                asked.append(error)
        # The first pass waits for every answer.
        yield from _wait_for_approvals(asked, limit)
        # The second rereads them, since an early answer may have been reversed during the wait.
        used = []
        for approval in (yield from _wait_for_approvals(asked, limit)):
            used.append((yield from use_up(approval)))
        return used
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
            outcomes.append(invalid(each))
        else:
            outcomes.append((yield from wait_for_approval(each, limit, withdraw=True)))
    return outcomes


def invalid(error: BadValue) -> Approval:
    return Approval(False, None, f"The arguments are not valid. {error}", None)


def ask_with_schema_fallback(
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
    claims = {"description": call.description, "read_only": call.read_only}
    action = ops.action(call.tool, call.args, call.schema, call.editable)
    action |= {name: value for name, value in claims.items() if value not in ("", None)}
    return (
        yield from ops.request(
            action=action,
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


def wait_for_approval(asked: Decision, limit: TimeLimit, *, withdraw: bool) -> Steps[Approval]:
    """Waits for the answer, and leaves an approval unused. `withdraw` cancels at the timeout."""
    try:
        if asked.status == "resolved" and not asked.replayed:
            record = asked  # A rule or a policy has answered at once.
        elif withdraw:
            record = yield from answer_or_withdraw(asked.id, limit)
        else:
            record = yield from ops.wait(asked.id, limit.remaining)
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


def use(decision_id: str) -> Steps[Decision]:
    """Uses an approval, just before its call runs. `approve` does this for you.

    Raises `Conflict` if it was used already, has lapsed or no longer stands.
    """
    call = Call("POST", decision_path(decision_id, "use"), request_id=new_request_id())
    return (yield from ops.send_change(call, _USE_TIMEOUT))


def use_up(approval: Approval) -> Steps[Approval]:
    """Uses an approval. If that is refused, the result is not approved, and says why."""
    if not (approval and approval.decision):
        return approval
    try:
        record = yield from use(approval.decision.id)
    except Conflict as error:
        return Approval(False, None, str(error), error.decision or approval.decision)
    return replace(approval, args=record.args, decision=record)


def report_outcome(decision_id: str, ok: bool, summary: str = "") -> Steps[Decision]:
    """Says what came of running an approved call. A long summary is cut."""
    body = {"ok": ok, "summary": well_formed(summary)[: limits.QUESTION_CHARS]}
    call = Call("POST", decision_path(decision_id, "outcome"), body=body, timeout=_REPORT_TIMEOUT)
    return (yield from ops.send_change(call))


def report_if_possible(decision_id: str, ok: bool, summary: str = "") -> Steps[None]:
    """Reports an outcome, and never fails: the tool has run, and its result must not be lost."""
    with contextlib.suppress(DecideError):
        yield from report_outcome(decision_id, ok, summary)


def why_it_may_not_run(record: Decision) -> str | None:
    """Why an answered action must not be run, or None if it may be run with the record's `args`."""
    if not record.approved:
        said = "\n".join(filter(None, (record.free_text, record.rationale)))
        if record.authority == "auto":
            return "Nobody answered before its deadline."
        if record.authority == "policy":
            why = ", since its conditions cannot be evaluated for these arguments"
            return (
                f"The policy “{record.policy}” denies it{why if record.policy_is_fallback else ''}."
            )
        if record.rule:
            return f"{record.resolved_by} has a standing rule that denies it ({record.rule})."
        return said or f"{record.resolved_by} rejected it."
    if record.args is None:
        return "Text was erased from its arguments after they were approved."
    # Old releases (storage format 2) let a deadline approve a call, and their records may remain.
    if record.authority == "auto":
        return "A deadline approved it, and no person."
    if record.used_at:
        return f"Its approval was already used at {to_the_second(record.used_at)}."
    if record.valid_until and epoch(record.valid_until) < time.time():
        return f"Its approval lapsed at {to_the_second(record.valid_until)}."
    return None
