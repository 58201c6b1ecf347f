"""Has tool calls approved, and holds each for as long as its client can be expected to wait.

A question outlives a hold that runs out, and the same call takes it up again. An approval is used
only for a call whose client is waiting at that moment, so nothing runs unasked later.
"""

import asyncio
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import Any

from decide.client import Approval, AsyncClient, DecideError, approvals, operations, queries
from decide.client.approvals import TimeLimit, ToolCall
from decide.client.for_models import refusal_message
from decide.client.steps import Steps, is_interruption
from decide.domain.errors import BadValue
from decide.domain.limits import DAY
from decide.domain.stored import digest

WITHDRAW = "withdraw"
"""The message with which a held call's task is cancelled when its client has cancelled it."""

_KEPT_FOR_A_REPEAT = DAY
_KEPT_AFTER_A_HANG_UP = 10.0
"""Seconds. A client whose connection broke sends its call again."""


class NotRun(Exception):
    """The call must not run now. The message is for the model."""


@dataclass(eq=False)
class _Question:
    answer: "asyncio.Task[Approval]" = field(init=False)
    id: str = ""
    expiry: asyncio.TimerHandle | None = None


class Gate:
    def __init__(self, client: AsyncClient, hold: float) -> None:
        self._client = client
        self._hold = hold
        self._unclaimed: dict[str, list[_Question]] = {}
        """The questions for which no call is waiting, by a digest of the call."""
        self._answers: set[asyncio.Task[Any]] = set()
        self._reports: set[asyncio.Task[Any]] = set()

    async def admit(self, call: ToolCall, caller: str) -> Approval:
        """Returns the call's approval, which is then used, or raises `NotRun`.

        `caller` tells apart clients that the server knows as different users.
        """
        key = digest(caller, call.tool, call.args)
        question = self._claim(key)
        if question is None or question.answer.done():  # An answer may have been reversed since.
            question = self._ask(call, question.id if question else "")
        try:
            await asyncio.wait([question.answer], timeout=self._hold)
        except asyncio.CancelledError as error:
            if WITHDRAW in error.args:
                question.answer.cancel()
            else:
                self._set_aside(key, question, _KEPT_AFTER_A_HANG_UP)
            raise
        if not question.answer.done():
            self._set_aside(key, question, _KEPT_FOR_A_REPEAT)
            raise NotRun(
                f"This call has not run yet. It waits for a person's approval ({question.id}). "
                "Repeat it with exactly the same arguments to go on waiting. It runs only then."
            )
        try:
            approval = await self._client.run(approvals.use_up(question.answer.result()))
        except DecideError as error:
            raise NotRun(
                f"This call was not run, since it could not be approved. {error}"
            ) from None
        if not approval:
            raise NotRun(refusal_message(approval))
        return approval

    def _ask(self, call: ToolCall, asked_as: str) -> _Question:
        question = _Question(id=asked_as)
        question.answer = _start(self._client.run(_answer(call, question)), self._answers)
        return question

    def _claim(self, key: str) -> _Question | None:
        if key not in self._unclaimed:
            return None
        question = self._unclaimed[key][0]
        self._remove(key, question)
        return question

    def _remove(self, key: str, question: _Question) -> None:
        if question.expiry:
            question.expiry.cancel()
        self._unclaimed[key].remove(question)
        if not self._unclaimed[key]:
            del self._unclaimed[key]

    def _set_aside(self, key: str, question: _Question, seconds: float) -> None:
        """Keeps the question for a repeat of its call, and withdraws it if none comes in time."""

        def withdraw() -> None:
            self._remove(key, question)
            question.answer.cancel()

        self._unclaimed.setdefault(key, []).append(question)
        question.expiry = asyncio.get_running_loop().call_later(seconds, withdraw)

    def report(self, approval: Approval, failure: str | None) -> None:
        """Reports the outcome in the background, so that the result is not kept waiting."""
        assert approval.decision
        steps = approvals.report_if_possible(approval.decision.id, not failure, failure or "")
        _start(self._client.run(steps), self._reports)

    async def close(self) -> None:
        """Withdraws the open questions, and waits for that and for the last reports."""
        for task in self._answers:
            task.cancel()
        await asyncio.gather(*self._answers, *self._reports, return_exceptions=True)


def _start(work: Coroutine[Any, Any, Any], tasks: set[asyncio.Task[Any]]) -> asyncio.Task[Any]:
    task = asyncio.create_task(work)
    tasks.add(task)
    task.add_done_callback(tasks.discard)
    return task


def _answer(call: ToolCall, question: _Question) -> Steps[Approval]:
    """Asks unless that is done, and waits. If the proxy is killed, the service withdraws it."""
    limit = TimeLimit(None)
    try:
        if question.id:
            asked = yield from queries.get(question.id)
        else:
            more = {"while_waiting": True}
            asked = yield from approvals.ask_with_schema_fallback(call, limit, more)
    except BadValue as error:
        return approvals.invalid(error)
    question.id = asked.id
    try:
        return (yield from approvals.wait_for_approval(asked, limit, withdraw=False))
    except BaseException as error:
        if is_interruption(error):
            yield from operations.withdraw_interrupted(asked.id)
        raise
