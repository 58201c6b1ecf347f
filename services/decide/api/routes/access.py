"""Routes for tokens and identity."""

from typing import Annotated

from fastapi import APIRouter, Response

from decide.api.context import ApiCall, Caller, reply
from decide.domain.model.names import Role
from decide.domain.validation import AnyCase, Input
from decide.domain.views.schemas import IdentityJson, TokenJson
from decide.store.access import credentials, grants, people, sign_ins
from decide.use_cases import offboarding

router = APIRouter(prefix="/v1", tags=["access"])


class NewToken(Input):
    name: str
    role: Annotated[Role, AnyCase]
    pattern: str | None = None
    project: str | None = None
    add: bool = False


class Invitation(Input):
    name: str
    role: Annotated[Role, AnyCase] | None = None


@router.get("/whoami", response_model=IdentityJson)
async def whoami(call: Caller) -> Response:
    """Who the service takes the caller to be."""
    return reply({"name": call.actor.name, "role": call.actor.role, "token": call.credential.name})


@router.post("/tokens", status_code=201, response_model=TokenJson)
async def create_token(call: Caller, new: NewToken) -> Response:
    """Makes a token. This is the only time that it is shown."""
    call.actor.must_be_admin("create tokens")
    if new.role != "agent":
        await people.must_not_be_an_agents_address(call.redis, call.team, new.name)
    token = await grants.create(call.redis, by=call.actor.name, **dict(new))
    call.service.callers.forget()
    return reply(token, 201)


@router.get("/tokens", response_model=list[TokenJson])
async def list_tokens(call: Caller) -> Response:
    """The name and role of each credential. The tokens themselves are not stored."""
    call.actor.must_be_admin("list tokens")
    return reply(await credentials.listed(call.redis))


@router.delete("/tokens/{name:path}", response_model=list[TokenJson])
async def revoke_token(call: Caller, name: str, keep_newest: bool = False) -> Response:
    """Revokes every credential of a name, at once. A person's links, votes and rules end too."""
    call.actor.must_be_admin("revoke tokens")
    by = call.actor.name
    contacts = call.team.contacts
    revoked = await grants.revoke(
        call.redis, name, by=by, contacts=contacts, keep_newest=keep_newest
    )
    call.service.callers.forget()
    if not keep_newest and (person := call.team.person(name)):
        await offboarding.hand_on(call.redis, call.service.gateway, person.name, to=None, by=by)
    return reply(revoked)


@router.post("/login", status_code=201, response_model=TokenJson)
async def login(call: Caller) -> Response:
    """Gives a person a token for the agents on their machine. It is revoked with their own."""
    call.actor.must_be_person("log in")
    return reply(await grants.for_own_agents(call.redis, call.credential), 201)


@router.post("/sign-ins", status_code=201, response_model=dict[str, str | None])
async def sign_in_link(call: Caller) -> Response:
    """A link that signs the caller's browser in, once."""
    return _link(call, await sign_ins.link(call.redis, call.credential))


@router.post("/invitations", status_code=201, response_model=dict[str, str | None])
async def invite(call: Caller, new: Invitation) -> Response:
    """A link that starts a colleague's lasting sign-in, once."""
    call.actor.must_be_admin("invite people")
    known = call.team.person(new.name)
    role = new.role or (known.role if known and not known.removed else "human")
    path = await sign_ins.invitation(call.redis, call.settings, new.name, role, call.actor.name)
    call.service.callers.forget()
    return _link(call, path)


def _link(call: ApiCall, path: str) -> Response:
    base = call.service.public_url
    url = base + path if base else base
    return reply({"path": path, "url": url}, 201)
