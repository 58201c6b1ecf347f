"""Which link a reader gets: one that answers, or one that needs sign-in."""

from dataclasses import dataclass

from decide.domain.model import names
from decide.domain.model.decision import Decision
from decide.domain.rules import safety
from decide.notifier.channels import Medium
from decide.settings.environment import environment
from decide.settings.model import Channel
from decide.store.access import answer_links, credentials
from decide.store.server.client import Redis


@dataclass(frozen=True)
class Links:
    base: str | None
    reader: str = ""
    signer: answer_links.AnswerLinks | None = None
    """Set only where nobody but the reader sees the channel."""
    known_person: bool = False

    def answering(self, decision: Decision) -> str | None:
        """A link that answers with no sign-in, if this reader may have one."""
        entitled = decision.is_for(self.reader) if decision.assignees else self.known_person
        allowed = decision.status == "pending" and not safety.why_a_person(decision, "link")
        if self.base and self.signer and entitled and allowed:
            return f"{self.base}/a/{self.signer.sign(decision.id, self.reader)}"
        return None

    def page(self, decision: Decision) -> str | None:
        return self.base and f"{self.base}/d/{decision.id}"

    def inbox(self) -> str | None:
        return self.base and f"{self.base}/"


async def links_for(client: Redis, contact: str, channel: Channel, medium: Medium) -> Links:
    base, reader = environment().public_url, contact.partition(":")[2]
    standing = await credentials.standing(client, reader)
    private = medium.one_reader if channel.private is None else channel.private
    if not private or standing == "barred":
        return Links(base)
    # An address such as `email:ops` may be a list, so it answers only if it is said to be private.
    known = standing == "person" or reader == names.OWNER or bool(channel.private)
    return Links(base, reader, await answer_links.answer_links(client), known)
