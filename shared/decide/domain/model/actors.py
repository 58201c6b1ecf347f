"""The sender of a command: a person, an agent or the service, and checks on their role.

Each check's `to` completes its error message, as in "Only an admin may {to}".
"""

from decide.domain.errors import NotAllowed
from decide.domain.fields import Identifier
from decide.domain.immutable import Immutable
from decide.domain.model.kinds import Channel
from decide.domain.model.names import AUTO, OWNER, PERSON_ROLES, Role


class Actor(Immutable, frozen=True):
    name: Identifier
    role: Role
    credential: Identifier | None = None
    """The ID of the credential used. None for a request that was written straight to Redis."""
    owner: Identifier | None = None
    """For an agent: the person whose `decide login` made its token."""
    generation: int = 0
    """For a person: how many times their access had been revoked when they authenticated."""
    covers: tuple[Identifier, ...] = ()
    """The people whose questions this person may answer while they are away."""
    channel: Channel | None = None
    unattended: bool = False
    """Whether a person's stored credential was used with no terminal, as any script could."""

    @property
    def is_person(self) -> bool:
        return self.role in PERSON_ROLES

    @property
    def claimed(self) -> bool:
        """Whether the name is unverified, because no credential came with it."""
        return self.credential is None

    @property
    def person(self) -> str:
        """For an agent: the person whom it works for. One with no owner is the overseer's."""
        return self.owner or OWNER

    def may_steer(self, person: str) -> bool:
        """Whether it may instruct or stop the agents that work for this person."""
        return self.role == "admin" or (self.is_person and self.name == person)

    def must_be_person(self, to: str) -> None:
        if not self.is_person:
            raise NotAllowed(f"Only a person may {to}; {self.name} has the {self.role} role.")

    def must_be_present(self, to: str) -> None:
        """Refuses a person's stored credential that was used without a terminal."""
        if self.unattended:
            raise NotAllowed(
                f"With your stored credential, you may {to} only at a terminal. An agent has to "
                "wait for a person. A script of your own needs a token in DECIDE_TOKEN."
            )

    def must_be_admin(self, to: str) -> None:
        if self.role != "admin":
            raise NotAllowed(f"Only an admin may {to}; {self.name} has the {self.role} role.")

    def must_not_be_viewer(self, to: str) -> None:
        if self.role == "viewer":
            raise NotAllowed(f"A viewer may only read. Use another role's token to {to}.")


SERVICE = Actor(name=AUTO, role="agent", credential="service")
"""The service itself, when a timer fires or a rule applies."""
