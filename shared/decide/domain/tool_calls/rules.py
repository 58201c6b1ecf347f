"""A standing rule is a person's answer to some tool calls, given in advance."""

from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, ClassVar

from decide.domain.fields import Identifier
from decide.domain.stored import Record
from decide.domain.tool_calls.scopes import Scope

if TYPE_CHECKING:
    from decide.domain.model.actors import Actor

RULE_PREFIX = "rule-"


class Rule(Record, frozen=True):
    table: ClassVar[str] = "rule"

    scope: Scope
    agent: Identifier | None = None
    """A pattern for the addresses of the agents that it is for. None means every agent."""
    deny: bool = False
    by: Identifier
    generation: int = 0
    """Its maker's `generation` at the time. An allowing rule ends when their access is revoked."""
    created_at: float
    expires_at: float | None = None
    expired: bool = False
    """Set once an allowing rule is seen to have expired, so a clock set back cannot revive it."""
    original_key: Identifier | None = None
    """Its scope's key from before the scope was redacted. Calls still look it up by this key."""
    source: Identifier | None = None
    """The decision with whose answer it was made."""
    revoked_by: Identifier | None = None
    revoked_at: float | None = None

    @property
    def key(self) -> str:
        """The ID of the `RuleList` that holds it."""
        return self.original_key or self.scope.key

    @property
    def awaits_expiry(self) -> bool:
        """Whether it allows calls until a time, and has yet to be marked as expired."""
        is_over = self.expired or self.revoked_at is not None
        return self.expires_at is not None and not (self.deny or is_over)

    @property
    def ends_at(self) -> float | None:
        """When it expires or was revoked. None is never."""
        return min(filter(None, (self.expires_at, self.revoked_at)), default=None)

    def stands_at(self, moment: float) -> bool:
        """Whether it is neither revoked nor expired. See also `Team.upholds`."""
        if self.expired or self.revoked_at is not None:
            return False
        return self.expires_at is None or moment < self.expires_at

    def is_for(self, asker: "Actor") -> bool:
        if self.agent is None:
            return True
        # A name that is only claimed, not proved by a token, matches denying rules only.
        return fnmatchcase(asker.name, self.agent) and (self.deny or not asker.claimed)


class RuleList(Record, frozen=True):
    """The rules whose scopes have one key, stored under it. A call finds its rules by these."""

    table: ClassVar[str] = "rule-list"

    rules: tuple[str, ...] = ()
    revoked_at: float = 0
    """When a rule here was last revoked. Earlier approvals do not count toward suggesting it."""
    dismissed: tuple[str, ...] = ()
    """The IDs of the scopes that a person does not want suggested."""
