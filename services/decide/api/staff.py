"""Onboarding, offboarding and cover, as the API and the People page both do them."""

import dataclasses
import time
from collections.abc import Sequence
from typing import NamedTuple

from decide.api.context import ApiCall
from decide.domain.errors import BadInput
from decide.domain.model import names
from decide.domain.model.bodies import PersonFields
from decide.domain.model.decision import Decision
from decide.domain.model.people import Cover, Person, Roster
from decide.domain.model.team import Team
from decide.domain.times import iso
from decide.domain.views.schemas import HandedOnJson, InvitedJson, PersonJson, RemovedJson
from decide.settings.model import Settings
from decide.store.access import people, sign_ins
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
        uncovered = team.projects_closed_to(cover.by, open_to=person.name)
        result["cover"] = {
            "by": cover.by,
            "until": iso(cover.until),
            "uncovered_projects": uncovered,
        }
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


class Consequences(NamedTuple):
    """What follows from a change of a person's record."""

    change: people.Change
    invites: bool
    """Whether they get an invitation, since they have no way to sign in."""
    invitation_goes_to: str | None
    """The address to which it is mailed, if it can be."""
    lost_projects: list[str]
    gained_projects: list[str]
    questions: Sequence[Decision] = ()
    """Those that would be stranded, and so are handed on."""
    invitation: str | None = None
    """Its link. A dry run has none."""


async def change(
    call: ApiCall,
    name: str,
    given: PersonFields,
    *,
    successor: str = names.OWNER,
    invite_again: bool = False,
    dry_run: bool = False,
) -> Consequences:
    """Sets the fields that are given, and does what follows. A dry run only works that out.

    Only an admin may name someone who has no access yet. `invite_again` also invites a person whom
    this change does not shut out, if they have never signed in.
    """
    name = whom(call, name, "add or change a record")
    by = call.actor.name
    is_admin = call.actor.role == "admin"
    if given.role is not None or given.groups is not None:
        call.actor.must_be_admin("set a role or groups")
    if given.slack or given.telegram:
        call.actor.must_be_admin("name an account (link your own with `decide connect`)")
    before = call.team
    if successor != names.OWNER:
        successor = people.must_be_able_to_answer(before, successor).name
    if names.key(name) not in before.people:
        await people.must_not_be_an_agents_address(call.redis, before, name)
    made = await people.put(
        call.redis,
        call.settings,
        name,
        given,
        by=by,
        may_add=is_admin,
        keep=call.credential.id,
        dry_run=dry_run,
    )
    settings = call.settings.with_people(_roster_with(before, made.new))
    planned = _consequences(call, before, settings, made, invite_again)
    if dry_run:
        stranded = await offboarding.stranded_by(call.redis, before, settings.team, made)
        return planned._replace(questions=stranded)
    await _reload_roster(call)
    questions = await offboarding.after_a_change(
        call.service.gateway, before, settings.team, made, to=successor, by=by
    )
    invitation = await invite(call, made.new) if planned.invites else None
    return planned._replace(questions=questions, invitation=invitation)


def _consequences(
    call: ApiCall, before: Team, settings: Settings, made: people.Change, invite_again: bool
) -> Consequences:
    """`settings` has the people as they are after the change."""
    person = made.new
    can_sign_in = any(credential.use in ("token", "session") for credential in made.kept)
    has_new_address = made.old is None or made.old.email.lower() != person.email.lower()
    has_a_reason = invite_again or has_new_address or made.ends_links
    invites = call.actor.role == "admin" and has_a_reason and not (can_sign_in or settings.oidc)
    hidden_before = before.visibility_of(person.name).hidden
    hidden_after = settings.team.visibility_of(person.name).hidden
    return Consequences(
        made,
        invites,
        mailing_address(call, settings, person.name) if invites else None,
        lost_projects=sorted(hidden_after - hidden_before),
        gained_projects=sorted(hidden_before - hidden_after),
    )


def _roster_with(team: Team, person: Person) -> Roster:
    stored = {each.name: getattr(team, each.name) for each in dataclasses.fields(Roster)}
    return dataclasses.replace(Roster(**stored), people={**team.people, person.key: person})


def mailing_address(call: ApiCall, settings: Settings, name: str) -> str | None:
    """Where an invitation would be mailed. With no public URL, there is no link to mail."""
    return settings.email_of(name) if call.service.public_url else None


async def invite(call: ApiCall, person: Person) -> str:
    """Makes a link that signs a person in. Another is mailed to them, if that is possible."""
    call.actor.must_be_admin("invite people")
    base = call.service.public_url or ""
    path = await sign_ins.invitation(
        call.redis, call.settings, person.name, person.role, call.actor.name
    )
    if mailing_address(call, call.settings, person.name):
        await sign_in_mail.owe(call.redis, person, invited=True)
    return base + path


async def put(call: ApiCall, name: str, given: PersonFields) -> InvitedJson:
    """Adds or changes a person, and invites them if they have no way to sign in."""
    done = await change(call, name, given, invite_again=True)
    return {
        **person_json(call.settings, done.change.new),
        "invitation": done.invitation,
        "invitation_sent": done.invitation_goes_to is not None,
        "questions": list(map(_handed_on_json, done.questions)),
    }


def _handed_on_json(decision: Decision) -> HandedOnJson:
    assignees = list(decision.assignment.assignees)
    return {"id": decision.id, "question": decision.question, "assignees": assignees}


async def set_cover(
    call: ApiCall, name: str, cover: Cover | None, *, dry_run: bool = False
) -> tuple[Person, list[Decision]]:
    """Starts or ends a cover. Returns the person, and the waiting questions that the cover gets."""
    name = whom(call, name, "set cover")
    by = call.actor.name
    earlier_cover = call.team.cover_for(name, time.time())
    person = await people.set_cover(call.redis, call.settings, name, cover, by=by, dry_run=dry_run)
    questions = []
    if person.cover and person.cover.by != earlier_cover:
        questions = await offboarding.waiting_for_cover(
            call.redis, call.team, person.name, person.cover.by
        )
    if not dry_run:
        await _reload_roster(call)
        await offboarding.tell_cover(call.service.gateway, questions, person.name, by)
    return person, list(filter(call.visibility.sees, questions))


async def remove(call: ApiCall, name: str, to: str) -> RemovedJson:
    """Ends a person's access. Running it again hands on whatever is still theirs."""
    call.actor.must_be_admin("remove people")
    team = call.team
    by = call.actor.name
    leaving = people.must_exist(team, name)
    successor = people.must_be_able_to_answer(team, to)
    if successor == leaving and successor.name != names.OWNER:
        raise BadInput(f"Name someone else to take {leaving.name}'s questions.")
    person = await people.remove(call.redis, call.settings, name, by=by, to=successor.name)
    await _reload_roster(call)
    gateway = call.service.gateway
    handed_over = await offboarding.hand_on(
        call.redis, gateway, person.name, to=successor.name, by=by
    )
    rules = await listing.listed(call.redis, call.team, call.visibility, None, ended=False)
    return {
        **person_json(call.settings, person),
        "questions": list(map(_handed_on_json, handed_over)),
        "denials": [rule for rule in rules if rule["deny"] and rule["by"] == person.name],
    }


async def open_project(call: ApiCall, name: str) -> str:
    call.actor.must_be_admin("open a private project")
    project = await people.open_project(call.redis, call.settings, name, by=call.actor.name)
    await _reload_roster(call)
    return project
