"""Which link a reader gets: one that answers, or one that needs sign-in."""

from dataclasses import dataclass

from decide.domain.model.actors import Actor
from decide.domain.model.decision import Decision
from decide.domain.model.names import OWNER
from decide.domain.model.team import Sight, Team
from decide.domain.rules import safety
from decide.notifier.channels import Medium
from decide.settings.environment import environment
from decide.settings.model import Channel
from decide.store.access import answer_links
from decide.store.server.client import Redis


@dataclass(frozen=True)
class Links:
    base: str | None
    reader: Sight | None = None
    signer: answer_links.AnswerLinks | None = None
    """Set only where nobody but the reader sees the channel."""
    known_person: bool = False

    def answering(self, decision: Decision) -> str | None:
        """A link that answers with no sign-in, if this reader may have one."""
        if not (self.base and self.signer and self.reader):
            return None
        if not self.reader.sees_project(decision.place.project):
            return None
        person = self.reader.actor
        entitled = decision.admits(person) if decision.assignees else self.known_person
        if entitled and decision.status == "pending" and not safety.why_a_person(decision, "link"):
            return f"{self.base}/a/{self.signer.sign(decision.id, person.name, person.generation)}"
        return None

    def page(self, decision: Decision) -> str | None:
        return self.base and f"{self.base}/d/{decision.id}"

    def inbox(self) -> str | None:
        return self.base and f"{self.base}/"


async def links_for(
    client: Redis, team: Team, contact: str, channel: Channel, medium: Medium, now: float
) -> Links:
    base, person = environment().public_url, team.person(contact.partition(":")[2])
    private = medium.one_reader if channel.private is None else channel.private
    if not (private and person and person.may_answer):
        return Links(base)
    reader = team.current(Actor(name=person.name, role="human", generation=person.generation), now)
    # An address such as `email:ops` may be a list, so it answers only if it is said to be private.
    known = person.key in team.people or person.name == OWNER or bool(channel.private)
    return Links(base, team.sight(reader), await answer_links.answer_links(client), known)
