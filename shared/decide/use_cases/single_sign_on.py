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

BY = "(single sign-on)"
"""Who is credited in the log of access."""
_LAPSES_AFTER = 30 * DAY


class Identity(NamedTuple):
    subject: str
    email: str
    """Empty unless the provider has verified it."""
    username: str
    groups: list[str]

    @classmethod
    def of(cls, oidc: Oidc, claims: Mapping[str, Any]) -> "Identity":
        email = str(claims.get("email", "")).lower()
        is_verified = claims.get("email_verified") in (True, "true") and is_email(email)
        claimed = claims.get(oidc.groups_claim) or []
        listed = claimed if isinstance(claimed, list) else [claimed]
        return cls(
            subject=digest(oidc.issuer, claims["sub"]),
            email=email if is_verified else "",
            username=str(claims.get("preferred_username") or email).partition("@")[0],
            groups=list(dict.fromkeys(filter(None, (names.of_group(str(e)) for e in listed)))),
        )


class _Vouched(OwnFields):
    role: Role | None = None
    groups: tuple[str, ...] | None = None
    sso_subject: str | None = None
    sso_until: float


def _role(oidc: Oidc, identity: Identity) -> Role | None:
    own = set(map(names.key, identity.groups))
    roles = [role for group, role in oidc.roles.items() if names.key(names.of_group(group)) in own]
    return max(roles, key=ROLES.index, default=None)


def _record_of(team: Team, identity: Identity) -> Person | None:
    """The record with this subject, or else one with this address that no other subject has."""
    records = sorted(team.everyone(), key=lambda person: person.removed)
    candidates = [person for person in records if person.sso_subject == identity.subject]
    for person in records if identity.email else ():
        is_theirs = person.email.lower() == identity.email or (
            person.removed and person.former_email == digest(identity.email)
        )
        if is_theirs and (person.removed or not person.sso_subject):
            candidates.append(person)
    return next(iter(candidates), None)


def _new_name(team: Team, identity: Identity) -> str:
    """A name that nobody could choose in order to get what the settings grant someone else."""
    if identity.email and not (team.person(identity.email) or team.is_group(identity.email)):
        return identity.email
    word = re.sub(r"[^\w.-]", "", identity.username)[:40] or "user"
    return f"{word}-{identity.subject[:8]}"


def _fields(team: Team, name: str, identity: Identity, role: Role) -> _Vouched:
    others = (person for person in team.everyone() if person.name != name and not person.removed)
    is_free = all(person.email.lower() != identity.email for person in others)
    return _Vouched(
        email=identity.email if identity.email and is_free else None,
        role="admin" if name == OWNER else role,
        groups=tuple(group for group in identity.groups if not team.person(group)),
        sso_subject=identity.subject,
        sso_until=time.time() + _LAPSES_AFTER,
    )


async def sign_in(gateway: Gateway, settings: Settings, identity: Identity) -> tuple[str, int]:
    """Brings the person's record up to date. Returns a session's secret and its lifetime."""
    assert settings.oidc
    client = gateway.client
    before = settings.team
    known = _record_of(before, identity)
    if known and known.removed:
        raise NotAllowed("Your access to decide was removed. Ask an admin to add you again.")
    role = _role(settings.oidc, identity)
    if role is None:
        if known and known.sso_subject:  # The provider has just said that they no longer belong.
            lapsed = _Vouched(groups=(), sso_until=0)
            await people.put(client, settings, known.name, lapsed, by=BY, may_add=True)
        own = shorten(", ".join(identity.groups), 300) or "none"
        raise NotAllowed(
            f"You are in none of the groups that may use decide: {', '.join(settings.oidc.roles)}. "
            f"Your groups, in the claim “{settings.oidc.groups_claim}”: {own}."
        )
    name = known.name if known else _new_name(before, identity)
    if known and known.chose_own_email and not known.sso_subject and name != OWNER:
        # Whoever held this record may have typed in a colleague's address, to get their role.
        await grants.revoke(client, name, by=BY, contacts=())
    fields = _fields(before, name, identity, role)
    change = await people.put(client, settings, name, fields, by=BY, may_add=True)
    after = settings.with_people(await roster.read(client)).team
    await offboarding.after_a_change(gateway, before, after, change, to=OWNER, by=BY)
    session = await grants.session_for(client, change.new, sign_ins.WORKING_DAY)
    return session["token"], sign_ins.WORKING_DAY
