"""Builds the links in a notice: a signed link that answers directly, or a page behind sign-in."""

import time
from dataclasses import dataclass
from datetime import tzinfo

from decide.domain.handlers import safety
from decide.domain.model.actors import Actor
from decide.domain.model.decision import Decision
from decide.domain.model.names import OWNER
from decide.domain.model.team import Visibility
from decide.settings.environment import environment
from decide.settings.model import Channel, Settings
from decide.store.access import answer_links
from decide.store.access.answer_links import Link
from decide.store.server.client import Redis


@dataclass(frozen=True)
class Reader:
    """The recipient of a notice: their time zone, and what is needed to sign links for them."""

    base: str | None
    """The address of the inbox."""
    zone: tzinfo | None = None
    visibility: Visibility | None = None
    signer: answer_links.AnswerLinks | None = None
    """Set only if the channel is private to this recipient."""
    known_person: bool = False
    """Whether they may answer questions that are assigned to nobody."""
    link_generation: int = 0
    channel_fingerprint: str = ""

    def answer_link(self, decision: Decision) -> str | None:
        """A link that answers with no sign-in, if this reader may have one."""
        if not (self.base and self.signer and self.visibility):
            return None
        if not self.visibility.sees_project(decision.place.project):
            return None
        person = self.visibility.actor
        entitled = decision.admits(person) if decision.assignment.assignees else self.known_person
        if entitled and decision.status == "pending" and not safety.why_a_person(decision, "link"):
            link = Link(
                decision.id,
                person.name,
                person.generation,
                self.link_generation,
                self.channel_fingerprint,
            )
            return f"{self.base}/a/{self.signer.sign(link)}"
        return None

    def page(self, decision: Decision) -> str | None:
        return self.base and f"{self.base}/d/{decision.id}"

    def inbox(self) -> str | None:
        return self.base and f"{self.base}/"


async def find_recipient(
    client: Redis, settings: Settings, contact: str, channel: Channel, has_one_recipient: bool
) -> Reader:
    team = settings.team
    name = contact.partition(":")[2]
    base = environment().public_url
    zone = settings.zone_of(name)
    person = team.person(name)
    private = has_one_recipient if channel.private is None else channel.private
    if not (private and person and person.may_answer):
        return Reader(base, zone)
    actor = Actor(name=person.name, role="human", generation=person.generation)
    visibility = team.visibility(team.current(actor, time.time()))
    # An address such as `email:ops` may be a list, so it answers only if it is said to be private.
    known = person.key in team.people or person.name == OWNER or bool(channel.private)
    signer = await answer_links.answer_links(client)
    return Reader(
        base, zone, visibility, signer, known, person.link_generation, channel.fingerprint
    )
