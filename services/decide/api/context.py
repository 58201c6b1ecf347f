"""What a route needs: the service's parts, and who is calling."""

import asyncio
import time
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import unquote

from fastapi import Depends, Request, Response
from fastapi.security import HTTPBearer
from pydantic_core import to_json

from decide.api.callers import Callers
from decide.api.watcher import Watcher
from decide.domain import json_values
from decide.domain.errors import NotAllowed, Unauthenticated
from decide.domain.handlers import dispatch
from decide.domain.handlers.requests import Ask
from decide.domain.model.actors import Actor
from decide.domain.model.commands import Change, Command, Outcome
from decide.domain.model.decision import Decision
from decide.domain.model.kinds import Authority
from decide.domain.model.question import Question
from decide.domain.model.team import Team, Visibility
from decide.domain.text import folded
from decide.domain.views.schemas import Page
from decide.runtime import tracing
from decide.settings.model import Settings
from decide.store.access import credentials
from decide.store.access.credentials import Credential
from decide.store.decisions import short_ids
from decide.store.notices.waiters import Waiters
from decide.store.queues.gateway import Gateway, outcome_json
from decide.store.server.client import Redis
from decide.store.work.graph import GraphCache
from decide.use_cases import submitting

_ROWS_AT_ONCE = 10
_PATHS_READ_EXACTLY = ("/v1/decisions", "/v1/reports", "/v1/rules")
"""Routes whose bodies hold free-form JSON (arguments, values), which must parse without loss."""


@dataclass(frozen=True)
class Service:
    """The parts that one API process shares between its requests."""

    redis: Redis
    callers: Callers
    gateway: Gateway
    watcher: Watcher
    waiters: Waiters
    graph: GraphCache
    public_url: str | None


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


@dataclass
class ApiCall:
    """One request, and who sent it."""

    service: Service
    request: Request
    credential: Credential
    actor: Actor
    gone: bool = False
    """Whether the caller has hung up, and so will not read the reply."""

    @property
    def redis(self) -> Redis:
        return self.service.redis

    @property
    def settings(self) -> Settings:
        return self.service.callers.roster_cache.as_last_read()

    @property
    def team(self) -> Team:
        return self.settings.team

    @property
    def visibility(self) -> Visibility:
        return self.team.visibility(self.actor)

    async def find(self, decision_id: str) -> Decision:
        """The decision that an ID or part of one names, if the caller may see it."""
        return await short_ids.find(self.redis, self.visibility, decision_id)

    async def renew(self) -> None:
        """Refuses a caller whose access has ended during a long call, and notes a new role."""
        await self.service.callers.must_still_be_valid(self.credential)
        if self.actor.role != "agent":
            channel = self.actor.channel or "api"
            self.actor = credentials.identify(self.team, self.credential, None, None, channel)
        elif self.actor.owner:
            self.team.must_not_have_lapsed(self.actor.owner, time.time())

    @property
    def idempotency_key(self) -> str | None:
        """The key under which a repeat of this request changes nothing."""
        headers = self.request.headers
        return headers.get("idempotency-key") or headers.get("decide-request-id")

    async def submit(self, command: Command) -> Outcome:
        """Submits a command as this caller, under the idempotency key in the headers."""
        gateway = self.service.gateway
        headers = self.request.headers
        request_id = headers.get("decide-request-id")
        # An `Ask` carries its own key, which never expires and which its handler checks.
        if isinstance(command, Ask):
            with tracing.asking(headers.get("traceparent")) as traceparent:
                return await gateway.submit(
                    self.actor, command, request_id, brief=True, traceparent=traceparent
                )
        if key := headers.get("idempotency-key"):
            return await submitting.submit(gateway, self.actor, command, key)
        return await submitting.submit(gateway, self.actor, command, request_id, brief=True)

    async def change(self, kind: type[Change], decision_id: str, **fields: Any) -> Response:
        """Acts on the decision that an ID or part of one names, and replies with its record."""
        self.must_have_the_role(kind)
        command = kind(
            decision_id=await short_ids.full_id(self.redis, self.visibility, decision_id), **fields
        )
        # A person's own answer skips the extra read, and is checked by the worker alone.
        if fields.get("authority") != "person" and dispatch.has_decision_check(command):
            decision = await self.find(command.decision_id)
            dispatch.must_pass_decision_check(self.actor, command, decision)
        return reply(outcome_json(await self.submit(command)))

    def in_its_project(self, question: Question) -> Question:
        """The question in the project that the caller's token is bound to, if it is bound."""
        own = self.credential.project
        if own is None:
            return question
        is_named = question.project and not question.project_inferred
        if is_named and folded(question.project or "") != folded(own):
            raise NotAllowed(
                f"The token {self.credential.name!r} asks only in the project {own}. "
                "Leave the project out."
            )
        return question.model_copy(update={"project": own})

    def must_have_the_role(self, kind: type[Command]) -> None:
        """Applies the command's own rule on roles, before any other work is done for the call."""
        dispatch.must_have_the_role(self.actor, kind)

    @property
    def authority(self) -> Authority:
        return "person" if self.actor.is_person else "agent"


async def authenticated(request: Request) -> ApiCall:
    service = service_of(request)
    headers = {name: value.decode("latin-1") for name, value in request.scope["headers"]}
    scheme, _, token = headers.get(b"authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Unauthenticated("Send a token: `Authorization: Bearer TOKEN`.")
    address = unquote(headers.get(b"decide-actor", ""))
    fallback = unquote(headers.get(b"decide-runtime", ""))
    credential, actor = await service.callers.identify(token.strip(), address, fallback)
    if b"decide-unattended" in headers:
        actor = actor.but(unattended=True)
    if request.method == "POST" and request.scope["path"].startswith(_PATHS_READ_EXACTLY):
        json_values.must_read_exactly(await request.body(), "The body")
    return ApiCall(service, request, credential, actor)


class _Bearer(HTTPBearer):
    async def __call__(self, request: Request) -> Any:  # type: ignore[override]
        return await authenticated(request)


Caller = Annotated[ApiCall, Depends(_Bearer(scheme_name="token"))]


def reply(content: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """A JSON response, without the second validation that FastAPI gives a returned value."""
    return Response(to_json(content), status, headers, "application/json")


async def reply_with_page(page: Page[Any]) -> Response:
    """Like `reply`, but other callers are served between its rows, which can be large."""
    rows = []
    for number, row in enumerate(page["items"], 1):
        rows.append(to_json(row))
        if number % _ROWS_AT_ONCE == 0:
            await asyncio.sleep(0)
    start, _, end = to_json({**page, "items": []}).partition(b"[]")
    return Response(b"%b[%b]%b" % (start, b",".join(rows), end), media_type="application/json")
