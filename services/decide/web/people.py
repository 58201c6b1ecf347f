"""The People page for admins, and each person's page: contact details, devices and cover.

A person's cover is a colleague who gets their questions during an absence.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import cache, partial
from typing import Any
from urllib.parse import urlencode
from zoneinfo import available_timezones

from fastapi import Response

from decide.api import chat_accounts, staff
from decide.api.context import ApiCall
from decide.domain import times
from decide.domain.errors import BadInput, Conflict, NotFound, Unreachable
from decide.domain.handlers.departures import choose_successor
from decide.domain.model.bodies import PersonFields
from decide.domain.model.chat_accounts import PLATFORMS
from decide.domain.model.decision import Decision
from decide.domain.model.names import OWNER
from decide.domain.model.people import Cover, Person, QuietHours
from decide.domain.text import counted
from decide.domain.validation import parse
from decide.store.access import access_log, people, sign_ins, visits
from decide.store.notices import outbox, sign_in_mail
from decide.web import consequences, forms
from decide.web.pages import page_router, redirect
from decide.web.sessions import Visitor, full_page, redirect_with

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
        groups=call.team.group_names,
        has_sso=call.team.has_sso,
        **{"problem": "", "given": {}} | shown,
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
        done = await staff.change(call, name, parse(PersonFields, filled))
    except (BadInput, Conflict) as error:
        return await _render_people_page(call, error.status, problem=str(error), given=given)
    lines = [f"{done.change.new.name} has access.", *consequences.after_a_change(done)]
    return await redirect_with(call, "/people", lines=lines, invitation=done.invitation)


def _requested_person(call: ApiCall) -> Person:
    """The person whom the page is about: the one that an admin names, or else the visitor."""
    name = call.request.query_params.get("name", call.actor.name)
    if name != call.actor.name:
        call.actor.must_be_admin("see someone else's page")
    return people.must_exist(call.team, name)


def _device(user_agent: str) -> str:
    """Such as "Firefox on Android"."""
    import ua_parser

    parts = (ua_parser.parse_user_agent(user_agent), ua_parser.parse_os(user_agent))
    return " on ".join(part.family for part in parts if part) or "An unknown device"


async def _sign_ins(call: ApiCall, person: Person) -> list[dict[str, Any]]:
    rows = []
    for sign_in in await sign_ins.of_person(call.redis, person.name):
        use = await visits.last_use(call.redis, sign_in)
        device = await asyncio.to_thread(_device, use.user_agent if use else "")
        rows.append({"credential": sign_in, "device": device, "used_at": use and use.at})
    return rows


async def _render_person_page(call: ApiCall, status: int = 200, **shown: Any) -> Response:
    person = _requested_person(call)
    health = await outbox.health_of(call.redis, f"email:{person.name}")
    return await full_page(
        call,
        "person.html",
        status,
        person=staff.person_json(call.settings, person),
        own_groups=person.groups,
        groups=call.team.group_names,
        sign_ins=await _sign_ins(call, person),
        this_sign_in=call.credential.id,
        colleagues=_colleagues(call, person),
        time_zones=_time_zones(),
        platforms=call.settings.platforms,
        sign_in_mail=await sign_in_mail.latest(call.redis, person),
        has_sso=call.team.has_sso,
        mail_error=health.error,
        may_be_removed=people.may_be_removed(call.team, person),
        **{"problem": "", "given": {}} | shown,
    )


@router.get("/person")
async def one(call: Visitor) -> Response:
    return await _render_person_page(call)


def _address_of(name: str) -> str:
    return f"/person?{urlencode({'name': name})}"


async def _done(call: ApiCall, name: str, *lines: str, invitation: str | None = None) -> Response:
    return await redirect_with(call, _address_of(name), lines=lines, invitation=invitation)


async def _ask_first(
    call: ApiCall, name: str, given: Fields, lines: list[str], questions: Sequence[Decision]
) -> Response:
    """Shows what a form would do. Its button sends the same form again, confirmed."""
    return await full_page(
        call,
        "confirm_person.html",
        name=name,
        address=_address_of(name),
        given={field: value for field, value in given.items() if field != "csrf"},
        lines=lines,
        questions=questions,
        successors=[
            colleague
            for colleague in _colleagues(call, people.must_exist(call.team, name))
            if all(
                choose_successor(call.team, each, name, colleague) == colleague
                for each in questions
            )
        ],
    )


async def _save(call: ApiCall, name: str, given: Fields) -> Response:
    hours = {field: given.get(field, "").strip() for field in ("start", "end", "timezone")}
    fields: dict[str, Any] = {"email": given.get("email", ""), "quiet_hours": False}
    fields["timezone"] = hours["timezone"] or None
    if hours["start"] or hours["end"]:
        fields["quiet_hours"] = parse(QuietHours, hours | {"timezone": hours["timezone"] or "UTC"})
    if "role" in given:
        fields |= {"role": given["role"], "groups": _parse_groups(given)}
    change = partial(
        staff.change, call, name, parse(PersonFields, fields), successor=given.get("to", OWNER)
    )
    if "confirmed" not in given:
        planned = await change(dry_run=True)
        if lines := consequences.before_a_change(call.team, planned):
            return await _ask_first(call, name, given, lines, planned.questions)
    done = await change()
    return await _done(
        call, name, "Saved.", *consequences.after_a_change(done), invitation=done.invitation
    )


async def _set_cover(call: ApiCall, name: str, given: Fields) -> Response:
    if not given.get("until"):
        raise BadInput("Choose the last day of the cover.")
    cover = Cover(by=given.get("by", ""), until=times.until(given["until"], time.time()))
    is_confirmed = "confirmed" in given
    person, questions = await staff.set_cover(call, name, cover, dry_run=not is_confirmed)
    if is_confirmed:
        passed = counted(len(questions), "waiting question")
        return await _done(call, name, f"The cover is in force, and {cover.by} is sent {passed}.")
    lines = consequences.before_a_cover(call.team, person, questions)
    return await _ask_first(call, name, given, lines, questions)


async def _end_cover(call: ApiCall, name: str, _given: Fields) -> Response:
    await staff.set_cover(call, name, None)
    return await _done(call, name, "The cover has ended.")


async def _end_sign_in(call: ApiCall, name: str, given: Fields) -> Response:
    await people.sign_out_device(call.redis, name, given.get("id", ""), by=call.actor.name)
    done = "That device is signed out. The links in earlier messages no longer work."
    return await _done(call, name, done)


async def _invite(call: ApiCall, name: str, _given: Fields) -> Response:
    person = people.must_exist(call.team, name)
    if person.removed or person.key not in call.team.people:
        raise BadInput(f"{name} has no access. Add them on the People page.")
    invitation = await staff.invite(call, person)
    address = staff.mailing_address(call, call.settings, name)
    return await _done(call, name, consequences.invited(address), invitation=invitation)


async def _link(call: ApiCall, name: str, given: Fields) -> Response:
    platform = next((each for each in PLATFORMS if each == given.get("platform")), None)
    if platform is None:
        raise NotFound("There is no such chat.")
    code = await chat_accounts.new_code(call, platform, name)
    return await redirect_with(call, _address_of(name), code=code)


async def _unlink(call: ApiCall, name: str, given: Fields) -> Response:
    await staff.change(call, name, parse(PersonFields, {given.get("platform", ""): ""}))
    return await _done(call, name, "That account is unlinked.")


async def _remove(call: ApiCall, name: str, given: Fields) -> Response:
    removed = await staff.remove(call, name, given.get("to", OWNER))
    if name == call.actor.name:
        return redirect("/signin")
    return await redirect_with(call, "/people", lines=consequences.after_a_removal(removed))


_FORMS: dict[str, Callable[[ApiCall, str, Fields], Awaitable[Response]]] = {
    "save": _save,
    "cover": _set_cover,
    "end-cover": _end_cover,
    "end-sign-in": _end_sign_in,
    "invite": _invite,
    "link": _link,
    "unlink": _unlink,
    "remove": _remove,
}


@router.post("/person")
async def change(call: Visitor) -> Response:
    name = _requested_person(call).name
    given = await forms.read_fields(call.request)
    if not (form := _FORMS.get(given.get("do", ""))):
        raise NotFound("There is no such form.")
    try:
        return await form(call, name, given)
    except (BadInput, Conflict, Unreachable) as error:
        return await _render_person_page(call, error.status, problem=str(error), given=given)
