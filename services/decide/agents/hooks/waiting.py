"""Sends a hook's questions to the service, and waits while the agent's prompt is still open."""

import contextlib
import select
import sys
import time
from collections.abc import Callable, Iterable
from typing import TypeVar

from decide.agents.hooks.hook_run import TIMEOUT, HookRun, Json, make_encodable
from decide.client import Conflict, DecideError, Decision, Unreachable, last_away
from decide.client.operations import send_change, unanswered_comments
from decide.client.steps import decision_path
from decide.client.transport import Call
from decide.domain import limits
from decide.domain.model.names import AUTO

T = TypeVar("T")

POLL_INTERVAL = 1.0
_RETRY_EVERY = 0.25


class PromptGone(Exception):
    """The agent no longer waits for this hook's output. The message says why."""


def raise_if_agent_exited() -> None:
    """Raises `PromptGone` if nothing reads stdout, as after the agent's runtime was killed."""
    output = select.poll()
    output.register(sys.stdout, select.POLLHUP | select.POLLERR)
    if output.poll(0):
        raise PromptGone("Its agent has exited.")


def once_the_service_is_up(
    hook: HookRun, look: Callable[[], T], check_the_prompt: Callable[[], None] = lambda: None
) -> T:
    """Runs `look`. While the service is down and the person was last away, it keeps trying."""
    while True:
        try:
            return look()
        except Unreachable:
            if not (hook.time_left and last_away.was_on()):
                raise
        raise_if_agent_exited()
        check_the_prompt()
        time.sleep(min(POLL_INTERVAL, hook.time_left))


def send_skipping_withdrawn(send: Callable[[Json], Decision], body: Json) -> Decision:
    """Sends a request, and retries with a new idempotency key if it matched a withdrawn question.

    Each key is derived from the one before, so a hook that fires again finds the same decision.
    """
    while True:
        record = send(body)
        if "key" not in body or record.cancelled_by not in (AUTO, record.requested_by):
            return record
        body = with_next_key(body, record)


def with_next_key(body: Json, earlier: Decision) -> Json:
    return body | {"key": f"{body['key']}:{earlier.id}"[-limits.NAME_CHARS :]}


def ask_and_wait(
    hook: HookRun,
    bodies: list[Json],
    check_the_prompt: Callable[[], None] = lambda: None,
    on_waiting: Callable[[Decision], None] = lambda _: None,
) -> list[Decision]:
    """Asks, and returns the records once all are settled, one has a comment, or time is up.

    If the prompt closes first, the questions are withdrawn. If the hook is killed, the service
    withdraws them a few seconds later.
    """
    records: list[Decision] = []
    try:
        for body in bodies:
            records.append(_ask(hook, body))
        if _worth_waiting_for(records):
            on_waiting(records[0])
        while _worth_waiting_for(records) and hook.time_left:
            raise_if_agent_exited()
            check_the_prompt()
            try:
                _poll_pending(hook, bodies, records)
            except Unreachable:
                time.sleep(_RETRY_EVERY)
    except BaseException as error:
        why = str(error) if isinstance(error, PromptGone) else "Its prompt was closed."
        withdraw(hook, records, why)
        raise
    return records


def _ask(hook: HookRun, body: Json) -> Decision:
    def send(fields: Json) -> Decision:
        return hook.client.run(send_change(Call("POST", "/v1/decisions", body=fields)))

    return send_skipping_withdrawn(send, make_encodable(body | {"while_waiting": True}))


def _worth_waiting_for(records: list[Decision]) -> bool:
    pending = [each for each in records if each.status == "pending"]
    return bool(pending) and not any(map(unanswered_comments, pending))


def _poll_pending(hook: HookRun, bodies: list[Json], records: list[Decision]) -> None:
    """Long-polls each pending question, and updates `records` in place.

    Polling also keeps the questions open: the service withdraws those that nobody waits for.
    """
    if not (any(each.policy for each in records) or hook.person_is_away()):
        raise PromptGone("Away was switched off, so it is asked at the agent's own prompt.")
    pending = [index for index, each in enumerate(records) if each.status == "pending"]
    for index in pending:
        seconds = max(min(POLL_INTERVAL, hook.time_left) / len(pending), 0.01)
        call = Call("GET", decision_path(records[index].id), wait=seconds, timeout=TIMEOUT)
        record = Decision.from_json(hook.client.transport.send(call))
        if record.cancelled_by == AUTO:  # This machine slept, or lost its network.
            record = _ask(hook, bodies[index])
        records[index] = record


def _post_if_pending(hook: HookRun, record: Decision, action: str, body: Json) -> Decision:
    """Posts `cancel` or `keep` for a pending question, and returns the latest known record."""
    if record.status != "pending":
        return record
    with contextlib.suppress(DecideError):
        try:
            call = Call("POST", decision_path(record.id, action), body=body, timeout=TIMEOUT)
            return hook.client.run(send_change(call))
        except Conflict:
            return hook.client.get(record.id)
    return record


def withdraw(hook: HookRun, records: Iterable[Decision], why: str) -> list[Decision]:
    return [_post_if_pending(hook, each, "cancel", {"reason": why}) for each in records]


def keep_open(hook: HookRun, records: Iterable[Decision]) -> list[Decision]:
    """Leaves the pending questions open after the hook, for an agent that is told of them."""
    return [_post_if_pending(hook, each, "keep", {}) for each in records]
