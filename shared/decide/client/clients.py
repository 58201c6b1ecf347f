"""The blocking and the asynchronous client: the same operations, driven two ways."""

import time
from collections.abc import Awaitable, Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from decide.client import answers, approvals, decide_call, queries, rules, transport
from decide.client import operations as ops
from decide.client.identity import Identity
from decide.client.steps import Step, Steps
from decide.client.transport import Call
from decide.domain.errors import DecideError

P = ParamSpec("P")
T = TypeVar("T")


def _blocking(operation: Callable[P, Steps[T]]) -> Callable[Concatenate["Client", P], T]:
    @wraps(operation, assigned=("__name__", "__doc__"))
    def method(client: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return client.run(operation(*args, **kwargs))

    del method.__wrapped__  # Its signature lacks the client.
    return method


def _awaitable(
    operation: Callable[P, Steps[T]],
) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    @wraps(operation, assigned=("__name__", "__doc__"))
    async def method(client: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await client.run(operation(*args, **kwargs))

    del method.__wrapped__
    return method


class Client:
    """Talks to the service at `url`, or the one that the environment or data folder names.

    It never loads a person's stored credential. Threads may share one.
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

    request = _blocking(ops.request)
    approve = _blocking(approvals.approve)
    get = _blocking(queries.get)
    wait = _blocking(ops.wait)
    resolve = _blocking(answers.resolve)
    resolve_many = _blocking(answers.resolve_many)
    vote = _blocking(answers.vote)
    assign = _blocking(answers.assign)
    reverse = _blocking(answers.reverse)
    cancel = _blocking(ops.cancel)
    release = _blocking(answers.release)
    comment = _blocking(ops.comment)
    list = _blocking(queries.list_decisions)
    history = _blocking(queries.history)
    blocked = _blocking(queries.blocked)
    ready = _blocking(queries.ready)
    mail = _blocking(queries.mail)
    add_rule = _blocking(rules.add_rule)
    list_rules = _blocking(rules.list_rules)
    get_rule = _blocking(rules.get_rule)
    revoke_rule = _blocking(rules.revoke_rule)
    suggest_rules = _blocking(rules.suggest_rules)
    accept_suggestion = _blocking(rules.accept_suggestion)
    dismiss_suggestion = _blocking(rules.dismiss_suggestion)
    test_call = _blocking(rules.test_call)
    test_rule = _blocking(rules.test_rule)
    call = _blocking(ops.call)
    decide = _blocking(decide_call.decide)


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
                    # Its clean-up gets a task of its own, since anyio would cancel it again.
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

    request = _awaitable(ops.request)
    approve = _awaitable(approvals.approve)
    get = _awaitable(queries.get)
    wait = _awaitable(ops.wait)
    resolve = _awaitable(answers.resolve)
    resolve_many = _awaitable(answers.resolve_many)
    vote = _awaitable(answers.vote)
    assign = _awaitable(answers.assign)
    reverse = _awaitable(answers.reverse)
    cancel = _awaitable(ops.cancel)
    release = _awaitable(answers.release)
    comment = _awaitable(ops.comment)
    list = _awaitable(queries.list_decisions)
    history = _awaitable(queries.history)
    blocked = _awaitable(queries.blocked)
    ready = _awaitable(queries.ready)
    mail = _awaitable(queries.mail)
    add_rule = _awaitable(rules.add_rule)
    list_rules = _awaitable(rules.list_rules)
    get_rule = _awaitable(rules.get_rule)
    revoke_rule = _awaitable(rules.revoke_rule)
    suggest_rules = _awaitable(rules.suggest_rules)
    accept_suggestion = _awaitable(rules.accept_suggestion)
    dismiss_suggestion = _awaitable(rules.dismiss_suggestion)
    test_call = _awaitable(rules.test_call)
    test_rule = _awaitable(rules.test_rule)
    call = _awaitable(ops.call)
    decide = _awaitable(decide_call.decide)


def _on_its_own(operation: Callable[P, Steps[T]]) -> Callable[P, T]:
    @wraps(operation)
    def function(*args: P.args, **kwargs: P.kwargs) -> T:
        with Client() as client:
            return client.run(operation(*args, **kwargs))

    return function


def _on_its_own_async(operation: Callable[P, Steps[T]]) -> Callable[P, Coroutine[Any, Any, T]]:
    @wraps(operation)
    async def function(*args: P.args, **kwargs: P.kwargs) -> T:
        async with AsyncClient() as client:
            return await client.run(operation(*args, **kwargs))

    return function


decide = _on_its_own(decide_call.decide)
decide_async = _on_its_own_async(decide_call.decide)
