"""Turns what an identity provider says of someone into their record, and a sign-in."""

import re
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

from decide.domain.errors import NotAllowed
from decide.domain.limits import DAY
from decide.domain.model import names
from decide.domain.model.bodies import OwnFields
from decide.domain.model.names import OWNER, ROLES, Role
from decide.domain.model.people import Person, is_email
from decide.domain.model.team import Team
from decide.domain.stored import digest
from decide.domain.text import shorten
from decide.settings.model import Oidc, Settings
from decide.store.access import grants, people, roster, sign_ins
from decide.store.queues.gateway import Gateway
from decide.use_cases import offboarding

_LAPSES_AFTER = 30 * DAY


class Identity(NamedTuple):
    subject: str
    claimed_email: str
    is_verified: bool
    username: str
    groups: list[str]
    """As the provider spells them."""

    @classmethod
    def of(cls, oidc: Oidc, claims: Mapping[str, Any]) -> "Identity":
        email = str(claims.get("email", "")).lower()
        claimed = claims.get(oidc.groups_claim) or []
        return cls(
            subject=digest(oidc.issuer, claims["sub"]),
            claimed_email=email,
            is_verified=claims.get("email_verified") in (True, "true") and is_email(email),
            username=str(claims.get("preferred_username") or email).partition("@")[0],
            groups=list(map(str, claimed if isinstance(claimed, list) else [claimed])),
        )

    @property
    def email(self) -> str:
        """Their address if the provider has verified it, and otherwise empty."""
        return self.claimed_email if self.is_verified else ""


class _ProvidersFields(OwnFields):
    role: Role | None = None
    groups: tuple[str, ...] | None = None
    sso_subject: str | None = None
    sso_until: float


def _record_of(team: Team, identity: Identity) -> Person | None:
    """The record with this subject, or else one with this address that no other subject has."""
    present = [person for person in team.everyone() if not person.removed]
    candidates = [person for person in present if person.sso_subject == identity.subject]
    if identity.email:
        unlinked = (person for person in present if not person.sso_subject)
        candidates += [person for person in unlinked if person.email.lower() == identity.email]
    return next(iter(candidates), None)


def _must_not_have_been_removed(team: Team, identity: Identity) -> None:
    own = {identity.subject, digest(identity.claimed_email)}
    for person in team.everyone():
        if own.intersection([*person.barred, *(person.identity_hashes if person.removed else ())]):
            raise NotAllowed("Your access to decide was removed. Ask an admin to add you again.")


def _new_name(team: Team, identity: Identity) -> str:
    """A name that nobody could choose in order to get what the settings grant someone else."""
    if identity.email and not (team.person(identity.email) or team.is_group(identity.email)):
        return identity.email
    word = re.sub(r"[^\w.-]", "", identity.username)[:40] or "user"
    return f"{word}-{identity.subject[:8]}"


def _fields(
    team: Team, name: str, identity: Identity, roles: Mapping[str, Role]
) -> _ProvidersFields:
    others = (person for person in team.everyone() if person.name != name and not person.removed)
    is_free = all(person.email.lower() != identity.email for person in others)
    groups = dict.fromkeys(map(names.of_group, roles))
    return _ProvidersFields(
        email=identity.email if identity.email and is_free else None,
        role=max(roles.values(), key=ROLES.index),
        groups=tuple(group for group in groups if group and not team.person(group)),
        sso_subject=identity.subject,
        sso_until=time.time() + _LAPSES_AFTER,
    )


async def _update(
    gateway: Gateway, settings: Settings, name: str, fields: _ProvidersFields, known: Person | None
) -> Person:
    """Sets the fields, unless the `known` record has been revoked since it was read."""
    client = gateway.client
    generation = known.generation if known else None
    change = await people.put(
        client, settings, name, fields, by=people.PROVIDER, may_add=True, generation=generation
    )
    after = settings.with_people(await roster.read(client)).team
    await offboarding.after_a_change(
        gateway, settings.team, after, change, to=OWNER, by=people.PROVIDER
    )
    return change.new


async def sign_in(gateway: Gateway, settings: Settings, identity: Identity) -> tuple[str, int]:
    """Brings the person's record up to date. Returns a session's secret and its lifetime."""
    assert settings.oidc
    team = settings.team
    # Only listed groups count, since in some companies anyone can make a group and name it.
    roles = {name: role for name, role in settings.oidc.roles.items() if name in identity.groups}
    known = _record_of(team, identity)
    if known and known.name == OWNER and "admin" not in roles.values():  # It is always an admin's.
        if known.sso_subject:
            unlinked = _ProvidersFields(groups=(), sso_subject="", sso_until=0)
            await _update(gateway, settings, OWNER, unlinked, known)
        known = None
    if known is None:
        _must_not_have_been_removed(team, identity)
    if not roles:
        if known and known.sso_subject:  # The provider has just said that they no longer belong.
            lapsed = _ProvidersFields(groups=(), sso_until=0)
            await _update(gateway, settings, known.name, lapsed, known)
        own = shorten(", ".join(identity.groups), 300) or "none"
        raise NotAllowed(
            f"You are in none of the groups that may use decide: {', '.join(settings.oidc.roles)}. "
            f"Your groups, in the claim “{settings.oidc.groups_claim}”: {own}."
        )
    name = known.name if known else _new_name(team, identity)
    if known and known.chose_own_email and not known.sso_subject and name != OWNER:
        # Whoever held this record may have typed in a colleague's address, to get their role.
        await grants.revoke(gateway.client, name, by=people.PROVIDER, contacts=())
        known = None
    person = await _update(gateway, settings, name, _fields(team, name, identity, roles), known)
    await people.store_lapses(gateway.client)
    session = await grants.session_for(gateway.client, person, sign_ins.WORKING_DAY)
    return session["token"], sign_ins.WORKING_DAY
