"""Adds, changes and removes people, and sets their cover."""

from collections.abc import Callable
from typing import NamedTuple

from decide.domain.errors import ArchiveDown, BadInput, Conflict, NotFound
from decide.domain.limits import DAY
from decide.domain.model import names
from decide.domain.model.bodies import OwnFields
from decide.domain.model.chat_accounts import PLATFORMS
from decide.domain.model.people import ChangeType, Cover, Person, Roster
from decide.domain.model.team import EVERYTHING, Team
from decide.domain.text import folded, shorten
from decide.domain.times import iso
from decide.settings.model import Settings
from decide.store.access import access_log, credentials, grants, roster
from decide.store.access.credentials import Credential
from decide.store.archive import access
from decide.store.archive.filters import Filter
from decide.store.decisions import reader
from decide.store.server.client import Redis
from decide.store.server.commit import Commit
from decide.store.server.connection import now

PROVIDER = "(single sign-on)"
"""The name in the log of access for the changes that single sign-on makes."""


def must_exist(team: Team, name: str) -> Person:
    if person := team.person(name):
        return person
    if team.is_group(name):
        raise BadInput(f"{name} is a group. Name one of its members.")
    similar = " or ".join(team.similar_names(name))
    hint = f"Did you mean {similar}?" if similar else "See `decide people list`."
    raise NotFound(f"Nobody is called {shorten(name, 60)!r}. {hint}")


def must_be_able_to_answer(team: Team, name: str) -> Person:
    person = must_exist(team, name)
    if not person.may_answer:
        why = "no longer has access" if person.removed else "is a viewer"
        raise BadInput(f"{person.name} {why}, and so cannot answer. Name someone else.")
    return person


def may_be_removed(team: Team, person: Person) -> bool:
    try:
        _must_not_be_the_overseer(person)
        _must_leave_an_admin(team, person)
    except Conflict:
        return False
    return not person.removed


def _must_not_be_the_overseer(person: Person) -> None:
    if person.name == names.OWNER:
        raise Conflict(
            f"{names.OWNER} is the overseer, who gets every question that is nobody else's. To "
            f"pass that on, revoke its tokens and run: decide people add {names.OWNER} --email NEW"
        )


def _must_leave_an_admin(team: Team, leaving: Person) -> None:
    people = team.people.values()
    admins = [person for person in people if person.may_answer and person.role == "admin"]
    if admins == [leaving]:
        raise Conflict(f"{leaving.name} is the only admin. Make someone else one first.")


class Change(NamedTuple):
    """What setting some of a person's fields does."""

    old: Person | None
    """None if they had no access."""
    new: Person
    ends_links: bool
    """Whether the links that were sent to them stop working."""
    revoked: list[Credential]
    kept: list[Credential]

    @property
    def alters_rights(self) -> bool:
        """Whether they are new, or their role or groups differ."""
        old = self.old
        return old is None or (old.role, old.groups) != (self.new.role, self.new.groups)


async def put(
    client: Redis,
    settings: Settings,
    name: str,
    given: OwnFields,
    *,
    by: str,
    may_add: bool,
    generation: int | None = None,
    keep: str | None = None,
    dry_run: bool = False,
) -> Change:
    """Sets the fields that are given, on a person's record or on a new one.

    With a `generation`, it refuses a person whose access has been revoked since then. A new
    address ends all that was mailed to the old one, except for the sign-in whose ID is `keep`.
    """

    async def change(people: Roster, commit: Commit) -> Change:
        team = settings.with_people(people).team
        held = (await credentials.everyone(client)).values()
        known = team.person(name)
        is_new = known is None or known.removed or known.key not in people.people
        is_revoked = generation is not None and not team.is_current(name, generation)
        if is_revoked or (is_new and not may_add):
            raise NotFound(f"{name} has no access.")
        old = known or Person(name=name)
        reinstated = old.but(role="human" if old.removed else old.role, removed=False)
        new = reinstated.but(**given.changes())
        new = new.but(name=grants.checked_name(new.name, new.role))
        if new.email != old.email:
            new = new.but(chose_own_email=not may_add)
            if may_add and by != PROVIDER:
                new = _unlinked_if_passed_on(old, new)
        own = grants.held_by(held, name)
        _must_be_distinct(team, new, any(token.role == "agent" for token in own))
        if new.role != "admin" and by != PROVIDER:  # The operator can always get in.
            _must_leave_an_admin(team, old)
        moment = await now(client)
        revoked: list[Credential] = []
        if old.may_answer and not new.may_answer and not is_new:
            _must_not_be_the_overseer(old)
            new, revoked = grants.end_access(commit, new.but(cover=None), held)
            access_log.note(commit, "token_revoked", moment, by, new.name, "all access")
        elif new.email.lower() != old.email.lower() and (old.email or settings.email_of(name)):
            # The old address may be a stranger's.
            new = grants.end_links(commit, new, held)
            revoked = [token for token in own if token.was_mailed and token.id != keep]
            grants.delete(commit, revoked)
        if new.sso_subject != old.sso_subject:
            sessions = [e for e in own if e.use == "session" and e.id != keep and e not in revoked]
            grants.delete(commit, sessions)
            revoked += sessions
        if new != old or is_new:
            roster.put(commit, new)
        if detail := _differences(None if is_new else old, new):
            kind: ChangeType = "person_added" if is_new else "person_changed"
            access_log.note(commit, kind, moment, by, new.name, detail)
        ends_links = (new.generation, new.link_generation) != (old.generation, old.link_generation)
        kept = [token for token in own if token not in revoked]
        return Change(None if is_new else old, new, ends_links, revoked, kept)

    return await roster.changing(client, change, dry_run=dry_run)


def _unlinked_if_passed_on(old: Person, new: Person) -> Person:
    """With another address, the overseer's record or a removed person's is now someone else's."""
    has_another_address = old.email_hash and new.email and new.email_hash != old.email_hash
    is_the_overseer = old.name == names.OWNER
    if not (has_another_address and (old.removed or is_the_overseer)):
        return new
    barred = old.barred if is_the_overseer else (*old.barred, *old.identity_hashes)
    return new.but(sso_subject="", sso_until=None, barred=barred)


async def store_lapses(client: Redis) -> None:
    """Marks those who have never used single sign-on, so that losing the settings revives none."""

    async def change(people: Roster, commit: Commit) -> None:
        for person in people.people.values():
            if person.sso_until is None and not (person.removed or person.is_a_machine):
                roster.put(commit, person.but(sso_until=0))

    await roster.changing(client, change)


async def must_not_be_an_agents_address(client: Redis, team: Team, name: str) -> None:
    """Refuses a new person's name if an agent works under it, and would be shut out."""
    if team.is_reserved(name):
        return
    asked = Filter(requestors=[name], is_unlisted=None, since=await now(client) - 30 * DAY)
    try:
        latest = await access.read(
            client, lambda sql: sql.history.first(EVERYTHING, asked, 20, newest=True)
        )
    except ArchiveDown:  # People must still be added then. Redis has the open questions.
        latest = [decision async for decision in reader.pending(client)]
    askers = (asker for decision in latest for asker in decision.requestors)
    if any(e.role == "agent" and names.key(e.name) == names.key(name) for e in askers):
        raise Conflict(
            f"An agent has been asking as {name}, and would be shut out. Choose another name."
        )


def _must_be_distinct(team: Team, person: Person, has_agent_token: bool) -> None:
    if has_agent_token:
        raise Conflict(f"{person.name} is the name of an agent's token. Choose another.")
    if person.key not in team.people and team.is_group(person.name):
        raise Conflict(f"{person.name} is the name of a group. Choose another.")
    if taken := next(filter(team.person, person.groups), None):
        raise Conflict(f"{taken} is the name of a person, so no group can have it.")
    others = (other for other in team.people.values() if other.key != person.key)
    emails = {other.email.lower() for other in others if not other.removed}
    if person.email and person.email.lower() in emails:
        raise Conflict(f"{person.email} is someone else's address.")
    for platform in PLATFORMS:
        holder = team.holder_of(platform, person.account(platform))
        if holder and holder.key != person.key:
            raise Conflict(f"That {platform.title()} account is linked to someone else.")


def _differences(old: Person | None, new: Person) -> str:
    described: dict[str, Callable[[Person], str]] = {
        "role": lambda person: person.role,
        "email": lambda person: person.email,
        "Slack": lambda person: person.slack,
        "Telegram": lambda person: person.telegram,
        "single sign-on": lambda person: "linked" if person.sso_subject else "",
        "time zone": lambda person: str(person.timezone or ""),
        "groups": lambda person: ", ".join(person.groups),
        "quiet hours": lambda person: person.quiet_hours.written if person.quiet_hours else "",
    }
    changes = []
    for name, describe in described.items():
        before = describe(old) if old else ""
        if describe(new) != before:
            changes.append(f"{name} {describe(new) or 'none'}")
    return "; ".join(changes)


async def set_cover(
    client: Redis, settings: Settings, name: str, cover: Cover | None, *, by: str, dry_run: bool
) -> Person:
    async def change(people: Roster, commit: Commit) -> Person:
        team = settings.with_people(people).team
        moment = await now(client)
        person = must_be_able_to_answer(team, name)
        if person.key not in people.people:
            raise BadInput(
                f"{person.name} is only a contact. First run: decide people add {person.name}"
            )
        if cover is None:
            if person.cover:
                access_log.note(commit, "cover_ended", moment, by, person.name)
            person = person.but(cover=None)
            roster.put(commit, person)
            return person
        colleague = must_be_able_to_answer(team, cover.by)
        if colleague == person:
            raise BadInput("Nobody covers for themselves. Name a colleague.")
        if cover.until <= moment:
            raise BadInput("That cover would already have ended. Give a later date.")
        person = person.but(cover=Cover(by=colleague.name, until=cover.until))
        roster.put(commit, person)
        detail = f"by {colleague.name}, until {iso(cover.until)}"
        access_log.note(commit, "cover_set", moment, by, person.name, detail)
        return person

    return await roster.changing(client, change, dry_run=dry_run)


async def remove(client: Redis, settings: Settings, name: str, *, by: str, to: str) -> Person:
    """Ends a person's access, and forgets their address, their groups and any cover."""

    async def change(people: Roster, commit: Commit) -> Person:
        team = settings.with_people(people).team
        person = must_exist(team, name)
        _must_not_be_the_overseer(person)
        _must_leave_an_admin(team, person)
        ended, _ = grants.end_access(commit, person, (await credentials.everyone(client)).values())
        removed = Person(
            name=person.name, role=person.role, removed=True, generation=ended.generation
        )
        former_groups = person.former_groups if person.removed else ()
        # By these hashes, single sign-on knows not to let them back in as someone new.
        removed = removed.but(
            former_groups=person.groups or former_groups,
            sso_subject=person.sso_subject,
            former_email=person.email_hash,
            barred=person.barred,
        )
        roster.put(commit, removed)
        for other in people.people.values():
            if other.cover and names.key(other.cover.by) == person.key:
                roster.put(commit, other.but(cover=None))
        detail = f"{to} named to take their questions"
        access_log.note(commit, "person_removed", await now(client), by, person.name, detail)
        return removed

    return await roster.changing(client, change)


async def open_project(client: Redis, settings: Settings, name: str, *, by: str) -> str:
    """Opens a private project that the settings no longer name, and gives its folded name."""
    project = folded(name)

    async def change(people: Roster, commit: Commit) -> None:
        team = settings.with_people(people).team
        if not team.is_private(project):
            raise NotFound(f"{shorten(name, 60)!r} is not a private project.")
        if project not in team.missing_projects:
            raise Conflict(f"The settings make {project} private. Take its `members` out there.")
        roster.put_project(commit, project, None)
        access_log.note_privacy(commit, await now(client), by, project, None)

    await roster.changing(client, change)
    return project


async def sign_out_device(client: Redis, name: str, session_id: str, *, by: str) -> None:
    """Ends one of a person's sign-ins, and the links in their messages, which that device holds."""

    async def change(people: Roster, commit: Commit) -> None:
        held = grants.held_by((await credentials.everyone(client)).values(), name)
        sessions = [token for token in held if token.use == "session" and token.id == session_id]
        if sessions and (person := people.people.get(names.key(name))):
            grants.delete(commit, sessions)
            roster.put(commit, grants.end_links(commit, person, held))
            detail = "a device's sign-in, and their links"
            access_log.note(commit, "token_revoked", await now(client), by, person.name, detail)

    await roster.changing(client, change)
