"""Gives out credentials and revokes them, in the same commit as the record of their holder."""

import secrets
import time
from collections.abc import Collection, Iterable

from decide.domain.errors import BadInput, Conflict, NotFound
from decide.domain.model import names
from decide.domain.model.names import PERSON_ROLES, Role
from decide.domain.model.people import ChangeType, Person, Roster
from decide.domain.views.schemas import TokenJson
from decide.store import keys
from decide.store.access import access_log, credentials, roster
from decide.store.access.credentials import Credential, Use
from decide.store.server.client import Redis
from decide.store.server.commit import Commit
from decide.store.server.connection import now


def checked_name(name: str, role: Role) -> str:
    name = names.address(names.checked(name, "The name"))
    if names.key(name) in names.RESERVED and not (role in PERSON_ROLES and name == names.OWNER):
        raise BadInput(f"The name {name!r} is reserved. Choose another.")
    return name


async def create(
    client: Redis,
    name: str,
    role: Role,
    *,
    by: str = access_log.OPERATOR,
    pattern: str | None = None,
    add: bool = False,
    use: Use = "token",
    lasts: int | None = None,
) -> TokenJson:
    """Makes a token or an invitation. A person who has no record, or was removed, gets access."""
    name = checked_name(name, role)
    if pattern is not None and role != "agent":
        raise BadInput("Only an agent's token takes a pattern.")
    pattern = None if pattern is None else names.checked(pattern, "The pattern")

    async def change(people: Roster, commit: Commit) -> TokenJson:
        moment = await now(client)
        person = people.people.get(names.key(name))
        held = held_by((await credentials.everyone(client)).values(), name)
        _must_be_free(held, person, name, role, add=add)
        holder = name
        if role != "agent":
            granted = (person or Person(name=name)).but(role=role, removed=False)
            if granted != person:
                roster.put(commit, granted)
                access_log.note(commit, "person_added", moment, by, granted.name, f"role {role}")
            holder = granted.name
        if use != "link":
            detail = f"role {role}" + (f", speaks for {pattern}" if pattern else "")
            kind: ChangeType = "invited" if use == "invitation" else "token_created"
            access_log.note(commit, kind, moment, by, holder, detail)
        fields = Credential(
            id="", name=holder, role=role, created_at=moment, pattern=pattern, use=use
        )
        return _issue(commit, fields, lasts)

    return await roster.changing(client, change)


def held_by(held: Iterable[Credential], name: str) -> list[Credential]:
    return [each for each in held if names.key(each.name) == names.key(name)]


def _must_be_free(
    held: list[Credential], person: Person | None, name: str, role: Role, *, add: bool
) -> None:
    for other in held:
        same = (other.name, other.role) == (name, role)
        if other.role != "agent" and person:
            same = person.role == role
        if not (same and (add or other.use != "token")):
            fix = "Pass --add for a second token" if same else "Choose another name"
            raise Conflict(f"{other.name} already has a token. {fix}, or revoke that one first.")


async def derive(
    client: Redis, proof: Credential, use: Use, lasts: int, secret: str | None = None
) -> TokenJson:
    """Makes a sign-in, or a link to one, for the holder of a credential that is still valid."""

    async def change(_people: Roster, commit: Commit) -> TokenJson:
        await credentials.still_valid(client, proof)
        made = Credential(
            id="",
            name=proof.name,
            role=proof.role,
            created_at=await now(client),
            use=use,
            was_mailed=proof.was_mailed,
            channel_fingerprint=proof.channel_fingerprint,
        )
        if proof.use == "invitation":
            # The admin who invited them was shown one too.
            others = invitations_of((await credentials.everyone(client)).values(), proof.name)
            delete(commit, [each for each in others if each.id != proof.id])
        return _issue(commit, made, lasts, secret)

    return await roster.changing(client, change)


async def sign_in_link_for(
    client: Redis, person: Person, channel_fingerprint: str, lasts: int
) -> TokenJson | None:
    """Makes a link that is to be mailed to a person, unless their access or address is gone."""

    async def change(people: Roster, commit: Commit) -> TokenJson | None:
        current = people.people.get(person.key, person)
        if current.generation != person.generation or current.email != person.email:
            return None
        made = Credential(
            id="",
            name=person.name,
            role=person.role,
            created_at=await now(client),
            use="invitation",
            was_mailed=True,
            channel_fingerprint=channel_fingerprint,
        )
        return _issue(commit, made, lasts)

    return await roster.changing(client, change)


async def for_own_agents(client: Redis, proof: Credential) -> TokenJson:
    """Makes the token for the agents on a person's machine, which is revoked with them."""

    async def change(_people: Roster, commit: Commit) -> TokenJson:
        await credentials.still_valid(client, proof)
        moment = await now(client)
        name = f"{proof.name}/agents"
        access_log.note(commit, "token_created", moment, proof.name, name, "role agent, by login")
        made = Credential(
            id="", name=name, role="agent", created_at=moment, pattern="*", owner=proof.name
        )
        return _issue(commit, made, None)

    return await roster.changing(client, change)


def _issue(
    commit: Commit, fields: Credential, lasts: int | None, secret: str | None = None
) -> TokenJson:
    """Stores a credential. Its token is random, unless a `secret` that is as good is given."""
    token = secret or secrets.token_urlsafe(32)
    if fields.use == "token":
        token = f"decide_{fields.role}_{token}"
    expires_at = time.time() + lasts if lasts else None
    credential = fields.but(id=credentials.hashed(token), expires_at=expires_at)
    commit.write("HSET", keys.CREDENTIALS, credential.id, credential.model_dump_json())
    if fields.role == "agent":
        roster.announce(commit)
    return {**credential.json_view(), "token": token}


def end_access(
    commit: Commit, person: Person, held: Collection[Credential]
) -> tuple[Person, list[Credential]]:
    """Deletes all that a person signs in or answers with, and gives their next record."""
    owned = [each for each in held if each.owner and names.key(each.owner) == person.key]
    gone = [*held_by(held, person.name), *owned]
    delete(commit, gone)
    return person.but(generation=person.generation + 1, slack="", telegram=""), gone


def end_links(commit: Commit, person: Person, held: Iterable[Credential]) -> Person:
    """Ends a person's invitations and answer links, and gives their next record."""
    delete(commit, invitations_of(held, person.name))
    return person.but(link_generation=person.link_generation + 1)


def invitations_of(held: Iterable[Credential], name: str) -> list[Credential]:
    return [each for each in held_by(held, name) if each.use == "invitation"]


def delete(commit: Commit, gone: Collection[Credential]) -> None:
    if gone:
        commit.write("HDEL", keys.CREDENTIALS, *(each.id for each in gone))
        roster.announce(commit)


async def revoke(
    client: Redis, name: str, *, by: str, contacts: Iterable[str], keep_newest: bool = False
) -> list[TokenJson]:
    """Revokes a name's tokens, and with them a person's access. A contact needs to have none."""
    name = names.address(name)
    contact = next((Person(name=e) for e in contacts if names.key(e) == names.key(name)), None)

    async def change(people: Roster, commit: Commit) -> list[TokenJson]:
        held = sorted((await credentials.everyone(client)).values(), key=lambda e: e.created_at)
        gone = held_by(held, name)
        person = people.people.get(names.key(name), contact)
        is_a_person = person and not person.removed and all(e.role != "agent" for e in gone)
        if not (gone or is_a_person):
            raise NotFound(f"There is no token named {name!r}. See `decide token list`.")
        if keep_newest:
            gone = [each for each in gone if each.use == "token"][:-1]
            delete(commit, gone)
        elif person and is_a_person:
            person, gone = end_access(commit, person, held)
            roster.put(commit, person.but(removed=True))
        else:
            delete(commit, gone)
        detail = "all but the newest" if keep_newest else "all access"
        subject = person.name if person else name
        access_log.note(commit, "token_revoked", await now(client), by, subject, detail)
        return [each.json_view() for each in gone]

    return await roster.changing(client, change)
