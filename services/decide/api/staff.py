"""Onboarding, offboarding and cover, as the API and the People page both do them."""

import time

from decide.api.context import ApiCall
from decide.domain.errors import BadInput
from decide.domain.model import names
from decide.domain.model.bodies import PersonFields
from decide.domain.model.people import Cover, Person
from decide.domain.times import iso
from decide.domain.views.schemas import InvitedJson, PersonJson, RemovedJson
from decide.settings.model import Settings
from decide.store.access import credentials, grants, people, sign_ins
from decide.store.notices import sign_in_mail
from decide.store.rules import listing
from decide.use_cases import offboarding


def person_json(settings: Settings, person: Person) -> PersonJson:
    team = settings.team
    hours = person.quiet_hours
    cover = person.cover
    result: PersonJson = {
        "name": person.name,
        "role": person.role,
        "status": "active" if person.key in team.people else "contact",
        "email": person.email or None,
        "slack": person.slack or None,
        "telegram": person.telegram or None,
        "timezone": str(person.timezone) if person.timezone else None,
        "channels": list(settings.channels_of(person.name)),
        "groups": team.groups_of(person.name),
        "quiet_hours": None,
        "cover": None,
    }
    if person.removed:
        result["status"] = "removed"
    if hours:
        clock = {"start": f"{hours.start:%H:%M}", "end": f"{hours.end:%H:%M}"}
        result["quiet_hours"] = clock | {"timezone": str(hours.timezone)}
    if cover and team.cover_for(person.name, time.time()):
        result["cover"] = {"by": cover.by, "until": iso(cover.until)}
    return result


async def _reload_roster(call: ApiCall) -> None:
    """Makes a change show at once in `call.settings`, and to this process's other callers."""
    call.service.callers.forget()
    await call.service.callers.roster_cache.current()


def whom(call: ApiCall, name: str, action: str) -> str:
    """The person that a caller names. Only an admin may name anyone but themselves."""
    call.actor.must_be_person(action)
    if name == "me" or call.team.canonical_name(name) == call.actor.name:
        return call.actor.name
    call.actor.must_be_admin(f"{action} for someone else")
    return name


async def change(call: ApiCall, name: str, given: PersonFields) -> Person:
    """Sets the fields that are given. Only an admin may name someone who has no access yet."""
    name = whom(call, name, "add or change a record")
    by = call.actor.name
    if given.role is not None or given.groups is not None:
        call.actor.must_be_admin("set a role or groups")
    if given.slack or given.telegram:
        call.actor.must_be_admin("name an account (link your own with `decide connect`)")
    before = call.team.person(name)
    may_add = call.actor.role == "admin"
    person = await people.put(
        call.redis, call.settings, name, given, by=by, may_add=may_add, keep=call.credential.id
    )
    await _reload_roster(call)
    if before and before.may_answer and not person.may_answer:
        await offboarding.hand_on(call.redis, call.service.gateway, person.name, to=None, by=by)
    return person


async def put(call: ApiCall, name: str, given: PersonFields) -> InvitedJson:
    """Adds or changes a person, and invites them if they have no way to sign in."""
    person = await change(call, name, given)
    invitation = None
    sent = False
    held = grants.held_by((await credentials.everyone(call.redis)).values(), person.name)
    if call.actor.role == "admin" and not any(
        credential.use in ("token", "session") for credential in held
    ):
        base = call.service.public_url or ""
        by = call.actor.name
        invitation = base + await sign_ins.invitation(call.redis, person.name, person.role, by)
        sent = bool(base and call.settings.email_of(person.name))
        if sent:
            await sign_in_mail.owe(call.redis, person, invited=True)
    return {**person_json(call.settings, person), "invitation": invitation, "invitation_sent": sent}


async def set_cover(call: ApiCall, name: str, cover: Cover | None) -> PersonJson:
    name = whom(call, name, "set cover")
    person = await people.set_cover(call.redis, call.settings, name, cover, by=call.actor.name)
    await _reload_roster(call)
    return person_json(call.settings, person)


async def remove(call: ApiCall, name: str, to: str) -> RemovedJson:
    """Ends a person's access. Running it again hands on whatever is still theirs."""
    call.actor.must_be_admin("remove people")
    team = call.team
    by = call.actor.name
    leaving = people.must_exist(team, name)
    successor = people.must_be_able_to_answer(team, to)
    if successor == leaving and successor.name != names.OWNER:
        raise BadInput(f"Name someone else to take {leaving.name}'s questions, with --to.")
    person = await people.remove(call.redis, call.settings, name, by=by, to=successor.name)
    await _reload_roster(call)
    gateway = call.service.gateway
    handed_over = await offboarding.hand_on(
        call.redis, gateway, person.name, to=successor.name, by=by
    )
    rules = await listing.listed(call.redis, call.team, call.visibility, None, ended=False)
    return {
        **person_json(call.settings, person),
        "questions": [
            {
                "id": decision.id,
                "question": decision.question,
                "assignees": list(decision.assignment.assignees),
            }
            for decision in handed_over
        ],
        "denials": [rule for rule in rules if rule["deny"] and rule["by"] == person.name],
    }


async def open_project(call: ApiCall, name: str) -> str:
    call.actor.must_be_admin("open a private project")
    project = await people.open_project(call.redis, call.settings, name, by=call.actor.name)
    await _reload_roster(call)
    return project
