"""A standing rule is a person's answer to some tool calls, given in advance."""

import shlex
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import BaseModel

from decide.domain.fields import Data, Identifier, Location
from decide.domain.stored import Record, digest
from decide.domain.text import folded
from decide.domain.tool_calls import agent_tools

if TYPE_CHECKING:
    from decide.domain.model.actors import Actor

RULE_PREFIX = "rule-"


def scope_key(
    tool: str, project: str | None, prefix: tuple[str, ...], args: dict[str, Any] | None = None
) -> str:
    exactly = None if prefix else agent_tools.without_remarks(tool, args or {})
    return digest(tool, folded(project or ""), prefix, exactly)


class Scope(BaseModel, frozen=True):
    """Some calls to one tool in one project: commands with a prefix, or one exact call."""

    tool: str
    project: Location | None = None
    prefix: tuple[str, ...] = ()
    args: Data[dict[str, Any] | None] = None

    @property
    def key(self) -> str:
        """Equal for scopes that hold the same calls."""
        return scope_key(self.tool, self.project, self.prefix, self.args)

    @property
    def written_prefix(self) -> str:
        return shlex.join(self.prefix)


class Rule(Record, frozen=True):
    table: ClassVar[str] = "rule"

    scope: Scope
    agent: Identifier | None = None
    """A pattern for the addresses of the agents that it is for. None means every agent."""
    deny: bool = False
    by: Identifier
    generation: int = 0
    """That of its maker's record. One that allows ends when their access is revoked."""
    created_at: float
    expires_at: float | None = None
    expired: bool = False
    """Set once one that allows is seen to have expired, so that no clock can bring it back."""
    original_key: Identifier | None = None
    """The key that its scope had before text was erased from it. Calls still find it by that."""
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
        # Anyone on the requests stream can claim a name, so that earns no approval.
        return fnmatchcase(asker.name, self.agent) and (self.deny or not asker.claimed)


class RuleList(Record, frozen=True):
    """The rules that have one scope, stored under its key. A call finds its rules through these."""

    table: ClassVar[str] = "rule-list"

    rules: tuple[str, ...] = ()
    revoked_at: float = 0
    """When one was last revoked. Earlier approvals are no reason to suggest it again."""
