"""Lets someone who is signed out ask for a sign-in link at their own address."""

import re

from decide.api.context import Service
from decide.domain import limits
from decide.domain.errors import BadInput, Overloaded
from decide.domain.model.people import Person
from decide.settings.model import Settings
from decide.store.notices import sign_in_mail
from decide.store.server.client import Redis

_PLAIN_PATH = re.compile(r"(/[a-z0-9-]{1,40}){1,2}")  # Like /d/hq-dec-abc123.
_HOURLY_LIMIT_PER_PERSON = 5
_HOURLY_LIMIT_PER_MACHINE = 100
"""How many links may be asked for in an hour. Behind a proxy, all callers are one machine."""


def is_possible(settings: Settings, public_url: str | None) -> bool:
    return (
        bool(public_url) and not settings.oidc and any(map(settings.email_of, settings.team.people))
    )


async def enforce_rate_limit(client: Redis, who: str, machine: str | None) -> None:
    """Limits requests by IP address and by the typed name, whether or not that person exists."""
    if not who or len(who) > limits.NAME_CHARS:
        raise BadInput("Write your name or your e-mail address.")
    if not (
        await sign_in_mail.within_limit(client, f"from {machine}", _HOURLY_LIMIT_PER_MACHINE)
        and await sign_in_mail.within_limit(
            client, f"typed {who.lower()}", _HOURLY_LIMIT_PER_PERSON
        )
    ):
        raise Overloaded("Too many links were asked for. Use the last one, or try in an hour.")


def _find_person(settings: Settings, who: str) -> Person | None:
    for person in settings.team.people.values():
        address = settings.email_of(person.name)
        if address and (who.lower() == address.lower() or settings.team.person(who) == person):
            return person
    return None


async def send(service: Service, who: str, then: str) -> None:
    """Queues a sign-in e-mail, if `who` is a known person. Its link opens the page `then`."""
    then = then.partition("?")[0]
    if not _PLAIN_PATH.fullmatch(then):  # Anyone can ask, so nobody may put words in the e-mail.
        then = ""
    settings = await service.callers.roster_cache.current()
    person = None if settings.oidc else _find_person(settings, who)
    if person and await sign_in_mail.within_limit(
        service.redis, person.key, _HOURLY_LIMIT_PER_PERSON
    ):
        await sign_in_mail.owe(service.redis, person, invited=False, then=then)
