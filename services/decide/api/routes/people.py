"""Routes for people: adding, changing and removing them, their cover, and the log of access."""

import time
from typing import Annotated

from fastapi import APIRouter, Query, Response

from decide.api import staff
from decide.api.context import Caller, reply
from decide.domain import times
from decide.domain.model.bodies import Name, PersonFields
from decide.domain.model.names import OWNER
from decide.domain.model.people import Cover
from decide.domain.validation import Input
from decide.domain.views.schemas import (
    AccessChangeJson,
    InvitedJson,
    Page,
    PersonJson,
    RemovedJson,
)
from decide.store.access import access_log
from decide.store.decisions.queries import Paging

router = APIRouter(prefix="/v1", tags=["people"])


class NewCover(Input):
    by: Name
    until: Name
    """A last day, a time with its zone, or a duration from now."""


@router.get("/people", response_model=list[PersonJson])
async def list_people(call: Caller) -> Response:
    """Everyone who has or had access, and the contacts in the settings."""
    call.actor.must_be_admin("list people")
    return reply([staff.person_json(call.settings, person) for person in call.team.everyone()])


@router.put("/people/{name:path}/cover", response_model=PersonJson)
async def set_cover(call: Caller, name: str, cover: NewCover) -> Response:
    """Has a colleague get a person's questions too, and answer them, until a time."""
    until = times.until(cover.until, time.time())
    person, _ = await staff.set_cover(call, name, Cover(by=cover.by, until=until))
    return reply(staff.person_json(call.settings, person))


@router.delete("/people/{name:path}/cover", response_model=PersonJson)
async def end_cover(call: Caller, name: str) -> Response:
    """Ends a person's cover now."""
    person, _ = await staff.set_cover(call, name, None)
    return reply(staff.person_json(call.settings, person))


@router.put("/people/{name:path}", response_model=InvitedJson)
async def put_person(call: Caller, name: str, given: PersonFields) -> Response:
    """Adds and invites a person, or changes them. Anyone may set their own address and hours."""
    return reply(await staff.put(call, name, given))


@router.delete("/people/{name:path}", response_model=RemovedJson)
async def remove_person(call: Caller, name: str, to: str = OWNER) -> Response:
    """Ends all of a person's access for good, and hands their open questions to `to`."""
    return reply(await staff.remove(call, name, to))


@router.delete("/private-projects/{name:path}", response_model=dict[str, str])
async def open_project(call: Caller, name: str) -> Response:
    """Opens to everyone a private project that the settings no longer name."""
    return reply({"project": await staff.open_project(call, name)})


@router.get("/access-log", response_model=Page[AccessChangeJson])
async def show_access_log(call: Caller, paging: Annotated[Paging, Query()]) -> Response:
    """The changes of people, tokens, membership and rules, newest first."""
    call.actor.must_be_admin("read the log of access")
    return reply(await access_log.page(call.redis, paging.limit, paging.cursor))
