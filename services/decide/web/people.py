"""The People page for admins, and each person's page: contact details, devices and cover.

A person's cover is a colleague who gets their questions during an absence.
"""

import time
from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from fastapi import Response

from decide.api import chat_accounts, staff
from decide.api.context import ApiCall
from decide.domain import times
from decide.domain.errors import BadInput, Conflict, NotFound, Unreachable
from decide.domain.model.bodies import PersonFields
from decide.domain.model.chat_accounts import PLATFORMS
from decide.domain.model.names import OWNER
from decide.domain.model.people import Cover, Person, QuietHours
from decide.domain.validation import parse
from decide.store.access import access_log, people, sign_ins
from decide.web import forms
from decide.web.pages import page_router, redirect
from decide.web.sessions import Visitor, full_page

router = page_router()

_CHANGES_SHOWN = 50

Fields = dict[str, str]


@cache
def _time_zones() -> list[str]:
    return sorted(available_timezones())


def _colleagues(call: ApiCall, person: Person) -> list[str]:
    """The others who could cover for a person, or take over their questions."""
    return [e.name for e in call.team.everyone() if e.may_answer and e.name != person.name]


async def _render_people_page(call: ApiCall, status: int = 200, **shown: Any) -> Response:
    call.actor.must_be_admin("see the People page")
    cursor = call.request.query_params.get("cursor")
    return await full_page(
        call,
        "people.html",
        status,
        people=[staff.person_json(call.settings, each) for each in call.team.everyone()],
        log=await access_log.page(call.redis, _CHANGES_SHOWN, cursor),
        **{"problem": "", "given": {}, "invited": None, "removed": None} | shown,
    )


@router.get("/people")
async def everyone(call: Visitor) -> Response:
    return await _render_people_page(call)


def _parse_groups(given: Fields) -> list[str]:
    return given.get("groups", "").replace(",", " ").split()


@router.post("/people")
async def add(call: Visitor) -> Response:
    call.actor.must_be_admin("add people")
    given = await forms.read_fields(call.request)
    name = given.get("name", "").strip()
    try:
        known = call.team.person(name)
        if known and known.key in call.team.people and not known.removed:
            raise Conflict(
                f"{known.name} is here already. Choose another name, or open their page."
            )
        fields = {
            "email": given.get("email"),
            "role": given.get("role"),
            "groups": _parse_groups(given),
        }
        filled = {field: value for field, value in fields.items() if value}
        invited = await staff.put(call, name, parse(PersonFields, filled))
    except (BadInput, Conflict) as error:
        return await _render_people_page(call, error.status, problem=str(error), given=given)
    return await _render_people_page(call, invited=invited)


def _requested_person(call: ApiCall) -> Person:
    """The person whom the page is about: the one that an admin names, or else the visitor."""
    name = call.request.query_params.get("name", call.actor.name)
    if name != call.actor.name:
        call.actor.must_be_admin("see someone else's page")
    return people.must_exist(call.team, name)


async def _render_person_page(call: ApiCall, status: int = 200, **shown: Any) -> Response:
    person = _requested_person(call)
    return await full_page(
        call,
        "person.html",
        status,
        person=staff.person_json(call.settings, person),
        own_groups=person.groups,
        sign_ins=await sign_ins.of_person(call.redis, person.name),
        this_sign_in=call.credential.id,
        colleagues=_colleagues(call, person),
        time_zones=_time_zones(),
        platforms=call.settings.platforms,
        can_mail=bool(call.settings.smtp),
        **{"problem": "", "done": "", "given": {}, "code": None} | shown,
    )


@router.get("/person")
async def one(call: Visitor) -> Response:
    return await _render_person_page(call)


async def _save(call: ApiCall, name: str, given: Fields) -> str:
    hours = {field: given.get(field, "").strip() for field in ("start", "end", "timezone")}
    fields: dict[str, Any] = {"email": given.get("email", ""), "quiet_hours": False}
    fields["timezone"] = hours["timezone"] or None
    if hours["start"] or hours["end"]:
        fields["quiet_hours"] = parse(QuietHours, hours)
    if "role" in given:
        fields |= {"role": given["role"], "groups": _parse_groups(given)}
    await staff.change(call, name, parse(PersonFields, fields))
    return "Saved."


async def _set_cover(call: ApiCall, name: str, given: Fields) -> str:
    if not given.get("until"):
        raise BadInput("Choose the last day of the cover.")
    cover = Cover(by=given.get("by", ""), until=times.until(given["until"], time.time()))
    await staff.set_cover(call, name, cover)
    return "The cover is in force."


async def _end_cover(call: ApiCall, name: str, _given: Fields) -> str:
    await staff.set_cover(call, name, None)
    return "The cover has ended."


async def _end_sign_in(call: ApiCall, name: str, given: Fields) -> str:
    await people.sign_out_device(call.redis, name, given.get("id", ""), by=call.actor.name)
    return "That device is signed out. The links in earlier messages no longer work."


async def _unlink(call: ApiCall, name: str, given: Fields) -> str:
    await staff.change(call, name, parse(PersonFields, {given.get("platform", ""): ""}))
    return "That account is unlinked."


_FORMS: dict[str, Callable[[ApiCall, str, Fields], Awaitable[str]]] = {
    "save": _save,
    "cover": _set_cover,
    "end-cover": _end_cover,
    "unlink": _unlink,
    "end-sign-in": _end_sign_in,
}


@router.post("/person")
async def change(call: Visitor) -> Response:
    name = _requested_person(call).name
    given = await forms.read_fields(call.request)
    try:
        if given.get("do") == "remove":
            return await _remove(call, name, given)
        if platform := next((e for e in PLATFORMS if given.get("do") == f"link-{e}"), None):
            return await _render_person_page(
                call, code=await chat_accounts.new_code(call, platform, name)
            )
        if not (form := _FORMS.get(given.get("do", ""))):
            raise NotFound("There is no such form.")
        done = await form(call, name, given)
    except (BadInput, Conflict, Unreachable) as error:
        return await _render_person_page(call, error.status, problem=str(error), given=given)
    return await _render_person_page(call, done=done)


async def _remove(call: ApiCall, name: str, given: Fields) -> Response:
    removed = await staff.remove(call, name, given.get("to", OWNER))
    return (
        redirect("/signin")
        if name == call.actor.name
        else await _render_people_page(call, removed=removed)
    )
