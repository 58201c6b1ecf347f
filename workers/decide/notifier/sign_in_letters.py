"""Mails a person a link that signs them in: an invitation, or one that they asked for."""

from urllib.parse import urlencode

from decide.delivery.pacing import Failure
from decide.domain.model.deliveries import Delivery
from decide.domain.model.people import Person
from decide.domain.views.letters import Passage, Remark
from decide.notifier import threads
from decide.notifier.channels import Outlet
from decide.settings.environment import environment
from decide.settings.model import Channel, Settings
from decide.store.access import credentials, grants, sign_ins
from decide.store.server.client import Redis

_INVITATION = (
    "You are invited to decide, where agents ask their questions. This link signs you in on the "
    "device on which you open it. It works once, within 7 days."
)
_ASKED_FOR = (
    "Here is the sign-in link that you asked for. It works once, within 15 minutes. If you did "
    "not ask for it, you need do nothing."
)


def find_recipient(settings: Settings, delivery: Delivery) -> tuple[Person, Channel] | None:
    """The person and their e-mail, if they still have access and only they read it."""
    person = settings.team.person(delivery.to)
    channel = settings.channel(f"email:{delivery.to}")
    if not (person and channel and settings.team.is_current(person.name, delivery.number)):
        return None
    is_private = channel.private is not False and Outlet("email", channel.url).has_one_recipient
    return (person, channel) if is_private else None


async def send(
    client: Redis, delivery: Delivery, person: Person, channel: Channel
) -> Failure | None:
    """Sends the letter, and returns why that failed, if it did."""
    if not (base := environment().public_url):
        return Failure("DECIDE_PUBLIC_URL is not set, so there is no link to send")
    lifetime = sign_ins.LINK_LASTS["invitation" if delivery.invites else "link"]
    if not (made := await grants.sign_in_link_for(client, person, channel.fingerprint, lifetime)):
        return Failure("their access was revoked, or their address has changed")
    title = "You are invited to decide" if delivery.invites else "Your sign-in link for decide"
    text = Passage(f"Hello {person.name},\n\n{_INVITATION if delivery.invites else _ASKED_FOR}")
    query = f"?{urlencode({'next': delivery.then})}" if delivery.then else ""
    link = Remark("Sign in:", base + sign_ins.path_of(made) + query)
    outlet = Outlet("email", channel.url)
    if failure := await threads.run(lambda: outlet.say(title, text, link)):
        await sign_ins.end(client, credentials.hashed(made["token"]))
    return failure
