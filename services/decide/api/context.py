"""What a route needs: the service's parts, and who is calling."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import unquote

from fastapi import Depends, Request, Response
from fastapi.security import HTTPBearer
from pydantic_core import to_json

from decide.api.callers import Callers
from decide.api.gateway import Gateway, outcome_json
from decide.api.watcher import Watcher
from decide.domain.errors import Unauthenticated
from decide.domain.model.actors import Actor
from decide.domain.model.commands import Action, Outcome
from decide.domain.model.kinds import Authority
from decide.settings.live import LiveSettings
from decide.store.access.credentials import Credential
from decide.store.decisions import queries
from decide.store.notices.waiters import Attendance
from decide.store.server.connection import Redis
from decide.store.work.graph import GraphCache


@dataclass(frozen=True)
class Service:
    redis: Redis
    callers: Callers
    gateway: Gateway
    watcher: Watcher
    attendance: Attendance
    graph: GraphCache
    settings: LiveSettings
    public_url: str | None


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


@dataclass
class Call:
    service: Service
    request: Request
    credential: Credential
    actor: Actor
    gone: bool = False
    """Whether the caller has hung up, and so will not read the reply."""

    @property
    def redis(self) -> Redis:
        return self.service.redis

    async def submit(self, action: Action) -> Outcome:
        headers = self.request.headers
        # A question's own key lasts for ever, and the rules deal with it.
        key = None if action.verb == "ask" else headers.get("idempotency-key")
        key = key or headers.get("decide-request-id")
        return await self.service.gateway.submit(self.actor, action, key)

    async def change(
        self, kind: Callable[..., Action], decision_id: str, **fields: Any
    ) -> Response:
        """Acts on the decision that an ID or part of one names, and replies with its record."""
        action = kind(decision_id=await queries.full_id(self.redis, decision_id), **fields)
        return reply(outcome_json(await self.submit(action)))

    @property
    def authority(self) -> Authority:
        return "person" if self.actor.is_person else "agent"


async def authenticated(request: Request) -> Call:
    service = service_of(request)
    headers = {name: value.decode("latin-1") for name, value in request.scope["headers"]}
    scheme, _, token = headers.get(b"authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Unauthenticated("Send a token: `Authorization: Bearer TOKEN`.")
    address, fallback = (unquote(headers.get(n, "")) for n in (b"decide-actor", b"decide-runtime"))
    credential, actor = await service.callers.identify(token.strip(), address, fallback)
    return Call(service, request, credential, actor)


class _Bearer(HTTPBearer):
    async def __call__(self, request: Request) -> Any:  # type: ignore[override]
        return await authenticated(request)


Caller = Annotated[Call, Depends(_Bearer(scheme_name="token"))]


def reply(content: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """JSON, without the second validation that FastAPI gives a returned value."""
    return Response(to_json(content), status, headers, "application/json")
