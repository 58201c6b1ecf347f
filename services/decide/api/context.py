"""What a route needs: the service's parts, and who is calling."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import unquote

from fastapi import Depends, Request, Response
from fastapi.security import HTTPBearer
from pydantic_core import to_json

from decide.api.gateway import Gateway, outcome_json
from decide.api.watching import Watcher
from decide.domain.actors import Actor
from decide.domain.commands import Action, Outcome
from decide.domain.errors import Unauthenticated
from decide.domain.kinds import Authority
from decide.settings.live import LiveSettings
from decide.store import credentials, queries
from decide.store.attention import Attendance
from decide.store.connection import Redis
from decide.store.credentials import Credential
from decide.store.work_graph import GraphCache


@dataclass(frozen=True)
class Service:
    redis: Redis
    gateway: Gateway
    watcher: Watcher
    attendance: Attendance
    graph: GraphCache
    settings: LiveSettings
    public_url: str | None


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


@dataclass(frozen=True)
class Call:
    service: Service
    request: Request
    credential: Credential
    actor: Actor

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


class _Bearer(HTTPBearer):
    async def __call__(self, request: Request) -> Any:  # type: ignore[override]
        service, headers = service_of(request), request.headers
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not token.strip():
            raise Unauthenticated("Send a token: `Authorization: Bearer TOKEN`.")
        credential = await credentials.look_up(service.redis, token.strip())
        address, fallback = (unquote(headers.get(f"decide-{n}", "")) for n in ("actor", "runtime"))
        actor = await credentials.identify(service.redis, credential, address, fallback)
        return Call(service, request, credential, actor)


Caller = Annotated[Call, Depends(_Bearer(scheme_name="token"))]


def reply(content: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """JSON, without the second validation that FastAPI gives a returned value."""
    return Response(to_json(content), status, headers, "application/json")
