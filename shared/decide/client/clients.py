"""`Client` and `AsyncClient`, which expose the same operations as sync and async methods.

An operation is a generator of steps: HTTP calls, seconds to sleep and blocking functions. Each
client's `run` performs those steps, and sends their results back into the generator.
"""

import time
from collections.abc import Awaitable, Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from decide.client import (
    answers,
    approvals,
    attachments,
    decide_call,
    queries,
    rules,
    sessions,
    transport,
)
from decide.client import operations as ops
from decide.client.identity import Identity
from decide.client.steps import Step, Steps
from decide.client.transport import Call
from decide.domain.errors import DecideError

P = ParamSpec("P")
T = TypeVar("T")


def _sync_method(operation: Callable[P, Steps[T]]) -> Callable[Concatenate["Client", P], T]:
    @wraps(operation, assigned=("__name__", "__doc__"))
    def method(client: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return client.run(operation(*args, **kwargs))

    del method.__wrapped__  # Otherwise `inspect.signature` would omit the client parameter.
    return method


def _async_method(
    operation: Callable[P, Steps[T]],
) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    @wraps(operation, assigned=("__name__", "__doc__"))
    async def method(client: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await client.run(operation(*args, **kwargs))

    del method.__wrapped__
    return method


class Client:
    """Talks to the service at `url`, or the one that the environment or data folder names.

    It never loads a person's stored credential. Threads may share a client.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        actor: str | None = None,
        identity: Identity | None = None,
    ) -> None:
        self.transport = transport.Blocking(identity or Identity(url, token, actor))

    def run(self, steps: Steps[T]) -> T:
        try:
            step = next(steps)
            while True:
                try:
                    reply = self._take(step)
                except BaseException as error:
                    step = steps.throw(error)
                else:
                    step = steps.send(reply)
        except StopIteration as finished:
            result: T = finished.value
            return result

    def _take(self, step: Step) -> Any:
        if isinstance(step, Call):
            return self.transport.send(step)
        if callable(step):
            return step()
        time.sleep(step)
        return None

    def close(self) -> None:
        self.transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    request = _sync_method(ops.request)
    approve = _sync_method(approvals.approve)
    use = _sync_method(approvals.use)
    report_outcome = _sync_method(approvals.report_outcome)
    get = _sync_method(queries.get)
    wait = _sync_method(ops.wait)
    resolve = _sync_method(answers.resolve)
    resolve_many = _sync_method(answers.resolve_many)
    vote = _sync_method(answers.vote)
    assign = _sync_method(answers.assign)
    reverse = _sync_method(answers.reverse)
    cancel = _sync_method(ops.cancel)
    release = _sync_method(answers.release)
    comment = _sync_method(ops.comment)
    list = _sync_method(queries.list_decisions)
    history = _sync_method(queries.history)
    export = _sync_method(queries.export)
    blocked = _sync_method(queries.blocked)
    ready = _sync_method(queries.ready)
    mail = _sync_method(queries.mail)
    add_rule = _sync_method(rules.add_rule)
    list_rules = _sync_method(rules.list_rules)
    get_rule = _sync_method(rules.get_rule)
    revoke_rule = _sync_method(rules.revoke_rule)
    suggest_rules = _sync_method(rules.suggest_rules)
    accept_suggestion = _sync_method(rules.accept_suggestion)
    dismiss_suggestion = _sync_method(rules.dismiss_suggestion)
    test_call = _sync_method(rules.test_call)
    test_rule = _sync_method(rules.test_rule)
    test_settings = _sync_method(rules.test_settings)
    list_policies = _sync_method(rules.list_policies)
    list_sessions = _sync_method(sessions.list_sessions)
    get_session = _sync_method(sessions.get_session)
    timeline = _sync_method(sessions.timeline)
    tell = _sync_method(sessions.tell)
    stop = _sync_method(sessions.stop)
    report_session = _sync_method(sessions.report_session)
    upload = _sync_method(attachments.upload)
    download = _sync_method(attachments.download)
    call = _sync_method(ops.call)
    decide = _sync_method(decide_call.decide)


class AsyncClient:
    """`Client`, with every method a coroutine."""

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        actor: str | None = None,
        identity: Identity | None = None,
    ) -> None:
        self.transport = transport.Awaitable(identity or Identity(url, token, actor))

    async def run(self, steps: Steps[T]) -> T:
        return await self._drive(steps, None)

    async def _drive(self, steps: Steps[T], cancellation: BaseException | None) -> T:
        """Runs the steps. Given a `cancellation`, throws it into them and runs their clean-up."""
        import asyncio

        try:
            step = steps.throw(cancellation) if cancellation else next(steps)
            while True:
                try:
                    reply = await self._take(step)
                except DecideError as error:
                    step = steps.throw(error)
                except asyncio.CancelledError as error:
                    if cancellation:
                        raise
                    # Run the clean-up in a separate task, or anyio would cancel it as well.
                    return await asyncio.shield(self._drive(steps, error))
                else:
                    step = steps.send(reply)
        except StopIteration as finished:
            result: T = finished.value
            return result

    async def _take(self, step: Step) -> Any:
        import asyncio

        if isinstance(step, Call):
            return await self.transport.send(step)
        if not callable(step):
            return await asyncio.sleep(step)
        result = await asyncio.to_thread(step)
        return await result if isinstance(result, Awaitable) else result

    async def close(self) -> None:
        await self.transport.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    request = _async_method(ops.request)
    approve = _async_method(approvals.approve)
    use = _async_method(approvals.use)
    report_outcome = _async_method(approvals.report_outcome)
    get = _async_method(queries.get)
    wait = _async_method(ops.wait)
    resolve = _async_method(answers.resolve)
    resolve_many = _async_method(answers.resolve_many)
    vote = _async_method(answers.vote)
    assign = _async_method(answers.assign)
    reverse = _async_method(answers.reverse)
    cancel = _async_method(ops.cancel)
    release = _async_method(answers.release)
    comment = _async_method(ops.comment)
    list = _async_method(queries.list_decisions)
    history = _async_method(queries.history)
    export = _async_method(queries.export)
    blocked = _async_method(queries.blocked)
    ready = _async_method(queries.ready)
    mail = _async_method(queries.mail)
    add_rule = _async_method(rules.add_rule)
    list_rules = _async_method(rules.list_rules)
    get_rule = _async_method(rules.get_rule)
    revoke_rule = _async_method(rules.revoke_rule)
    suggest_rules = _async_method(rules.suggest_rules)
    accept_suggestion = _async_method(rules.accept_suggestion)
    dismiss_suggestion = _async_method(rules.dismiss_suggestion)
    test_call = _async_method(rules.test_call)
    test_rule = _async_method(rules.test_rule)
    test_settings = _async_method(rules.test_settings)
    list_policies = _async_method(rules.list_policies)
    list_sessions = _async_method(sessions.list_sessions)
    get_session = _async_method(sessions.get_session)
    timeline = _async_method(sessions.timeline)
    tell = _async_method(sessions.tell)
    stop = _async_method(sessions.stop)
    report_session = _async_method(sessions.report_session)
    upload = _async_method(attachments.upload)
    download = _async_method(attachments.download)
    call = _async_method(ops.call)
    decide = _async_method(decide_call.decide)


def _sync_function(operation: Callable[P, Steps[T]]) -> Callable[P, T]:
    @wraps(operation)
    def function(*args: P.args, **kwargs: P.kwargs) -> T:
        with Client() as client:
            return client.run(operation(*args, **kwargs))

    return function


def _async_function(operation: Callable[P, Steps[T]]) -> Callable[P, Coroutine[Any, Any, T]]:
    @wraps(operation)
    async def function(*args: P.args, **kwargs: P.kwargs) -> T:
        async with AsyncClient() as client:
            return await client.run(operation(*args, **kwargs))

    return function


decide = _sync_function(decide_call.decide)
decide_async = _async_function(decide_call.decide)
