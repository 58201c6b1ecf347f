"""Gives out credentials and revokes them, in the same commit as the record of their holder."""

import secrets
import time
from collections.abc import Collection, Iterable

from decide.domain import limits
from decide.domain.errors import BadInput, Conflict, NotAllowed, NotFound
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
    project: str | None = None,
    add: bool = False,
    use: Use = "token",
    lasts: int | None = None,
) -> TokenJson:
    """Makes a token or an invitation. A person who has no record, or was removed, gets access."""
    name = checked_name(name, role)
    if (pattern, project) != (None, None) and role != "agent":
        raise BadInput("Only an agent's token takes a pattern or a project.")
    if project is not None and not 0 < len(project.strip()) <= limits.NAME_CHARS:
        raise BadInput(f"Give the project's name, in at most {limits.NAME_CHARS} characters.")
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
                access_log.note(commit, "person_added", moment, by, granted.name, f"role {role}")
            # Nobody is invited while single sign-on is on, so their access no longer lapses.
            if use == "invitation":
                granted = granted.but(sso_until=None)
            if granted != person:
                roster.put(commit, granted)
            holder = granted.name
        if use != "link":
            detail = f"role {role}" + (f", speaks for {pattern}" if pattern else "")
            detail += f", asks only in {project}" if project else ""
            kind: ChangeType = "invited" if use == "invitation" else "token_created"
            access_log.note(commit, kind, moment, by, holder, detail)
        fields = Credential(
            id="",
            name=holder,
            role=role,
            created_at=moment,
            pattern=pattern,
            project=project and project.strip(),
            use=use,
        )
        return _issue(commit, fields, lasts)

    return await roster.changing(client, change)


def held_by(held: Iterable[Credential], name: str) -> list[Credential]:
    return [credential for credential in held if names.key(credential.name) == names.key(name)]


def _must_be_free(
    held: list[Credential], person: Person | None, name: str, role: Role, *, add: bool
) -> None:
    for other in held:
        is_same_holder = (other.name, other.role) == (name, role)
        if other.role != "agent" and person:
            is_same_holder = person.role == role
        if not (is_same_holder and (add or other.use != "token")):
            fix = "Pass --add for a second token" if is_same_holder else "Choose another name"
            raise Conflict(f"{other.name} already has a token. {fix}, or revoke that one first.")


async def derive(
    client: Redis, proof: Credential, use: Use, lasts: int, secret: str | None = None
) -> TokenJson:
    """Makes a sign-in, or a link to one, for the holder of a credential that is still valid."""

    async def change(_people: Roster, commit: Commit) -> TokenJson:
        await credentials.still_valid(client, proof)
        derived = Credential(
            id="",
            name=proof.name,
            role=proof.role,
            created_at=await now(client),
            use=use,
            was_mailed=proof.was_mailed,
            channel_fingerprint=proof.channel_fingerprint,
        )
        if proof.use == "invitation":
            # Their other invitations end, since the admin who invited them has seen one.
            others = invitations_of((await credentials.everyone(client)).values(), proof.name)
            delete(commit, [other for other in others if other.id != proof.id])
        return _issue(commit, derived, lasts, secret)

    return await roster.changing(client, change)


async def session_for(client: Redis, person: Person, lasts: int) -> TokenJson:
    """Signs in a person whom the identity provider has vouched for."""

    async def change(people: Roster, commit: Commit) -> TokenJson:
        if people.people[person.key].generation != person.generation:
            raise NotAllowed("Your access was revoked just now.")
        session = Credential(
            id="", name=person.name, role=person.role, created_at=await now(client), use="session"
        )
        return _issue(commit, session, lasts)

    return await roster.changing(client, change)


async def sign_in_link_for(
    client: Redis, person: Person, channel_fingerprint: str, lasts: int
) -> TokenJson | None:
    """Makes a link that is to be mailed to a person, unless their access or address is gone."""

    async def change(people: Roster, commit: Commit) -> TokenJson | None:
        current = people.people.get(person.key, person)
        if current.generation != person.generation or current.email != person.email:
            return None
        link = Credential(
            id="",
            name=person.name,
            role=person.role,
            created_at=await now(client),
            use="invitation",
            was_mailed=True,
            channel_fingerprint=channel_fingerprint,
        )
        return _issue(commit, link, lasts)

    return await roster.changing(client, change)


async def for_own_agents(client: Redis, proof: Credential) -> TokenJson:
    """Makes the token for the agents on a person's machine, which is revoked with them."""

    async def change(_people: Roster, commit: Commit) -> TokenJson:
        await credentials.still_valid(client, proof)
        moment = await now(client)
        name = f"{proof.name}/agents"
        access_log.note(commit, "token_created", moment, proof.name, name, "role agent, by login")
        token = Credential(
            id="", name=name, role="agent", created_at=moment, pattern="*", owner=proof.name
        )
        return _issue(commit, token, None)

    return await roster.changing(client, change)


def _issue(
    commit: Commit, fields: Credential, lasts: int | None, secret: str | None = None
) -> TokenJson:
    """Stores a credential, and returns it with its token: `secret`, or else a random one."""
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
    """Revokes all of a person's credentials. Returns their updated record, and the credentials."""
    owned = [token for token in held if token.owner and names.key(token.owner) == person.key]
    revoked = [*held_by(held, person.name), *owned]
    delete(commit, revoked)
    return person.but(generation=person.generation + 1, slack="", telegram=""), revoked


def end_links(commit: Commit, person: Person, held: Iterable[Credential]) -> Person:
    """Invalidates a person's invitations and answer links, and returns their updated record."""
    delete(commit, invitations_of(held, person.name))
    return person.but(link_generation=person.link_generation + 1)


def invitations_of(held: Iterable[Credential], name: str) -> list[Credential]:
    return [credential for credential in held_by(held, name) if credential.use == "invitation"]


def delete(commit: Commit, revoked: Collection[Credential]) -> None:
    if revoked:
        commit.write("HDEL", keys.CREDENTIALS, *(credential.id for credential in revoked))
        roster.announce(commit)


async def revoke(
    client: Redis, name: str, *, by: str, contacts: Iterable[str], keep_newest: bool = False
) -> list[TokenJson]:
    """Revokes a name's tokens, and a person's access. It also works for a tokenless contact."""
    name = names.address(name)
    key = names.key(name)
    contact = next((Person(name=known) for known in contacts if names.key(known) == key), None)

    async def change(people: Roster, commit: Commit) -> list[TokenJson]:
        held = await credentials.oldest_first(client)
        revoked = held_by(held, name)
        person = people.people.get(key, contact)
        is_an_agent = any(credential.role == "agent" for credential in revoked)
        is_a_person = person and not person.removed and not is_an_agent
        if not (revoked or is_a_person):
            raise NotFound(f"There is no token named {name!r}. See `decide token list`.")
        if keep_newest:
            revoked = [credential for credential in revoked if credential.use == "token"][:-1]
            delete(commit, revoked)
        elif person and is_a_person:
            person, revoked = end_access(commit, person, held)
            roster.put(commit, person.but(removed=True))
        else:
            delete(commit, revoked)
        detail = "all but the newest" if keep_newest else "all access"
        subject = person.name if person else name
        access_log.note(commit, "token_revoked", await now(client), by, subject, detail)
        return [credential.json_view() for credential in revoked]

    return await roster.changing(client, change)
