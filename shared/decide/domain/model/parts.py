"""The values that are nested in a `Decision`, such as its options, answer and votes.

Times are seconds since the epoch, and options count from 1. `Identifier`, `Location` and `Data`
tell redaction how to treat a field. An action is a tool call that awaits approval, and an input is
a question that asks for a value.
"""

from typing import Any, Literal, Self

from pydantic import Field

from decide.domain import json_values
from decide.domain.fields import Data, Identifier, Location
from decide.domain.immutable import Immutable
from decide.domain.model.actors import Actor
from decide.domain.model.kinds import Authority, Channel, RunState, Status, Verdict
from decide.domain.tool_calls.calls import Call
from decide.domain.tool_calls.paths import Workspace


class Option(Immutable, frozen=True):
    label: str
    description: str = ""
    recommended: bool = False


class Place(Immutable, frozen=True):
    """Where a question was asked."""

    project: Location | None = None
    branch: str | None = None
    commit: Location | None = None
    host: Location | None = None
    folder: Location | None = None
    """The agent's working directory."""
    root: Location | None = None
    """The top of the checkout."""
    home: Location | None = None
    repository: Location | None = None
    """The address of the checkout's remote, or else where the repository lies."""
    session: Location | None = None
    """The ID of the agent's session, which tells apart agents that share an address."""
    session_name: str | None = None

    def call(self, tool: str, args: dict[str, Any], data_folder: str | None = None) -> Call:
        """A tool call that is made here."""
        workspace = Workspace.of(self.folder, self.root, self.home, self.branch)
        return Call(tool, args, self.project, self.repository or self.root, workspace, data_folder)


class Source(Immutable, frozen=True):
    """Where in a transcript a decision was found by `decide track`."""

    name: Location
    message_index: int
    quote: str
    certain: bool = True
    """False for a guess, until a person confirms it."""
    found_as: str | None = None
    """The wording as it was first extracted, kept once a person has corrected it."""


class Answer(Immutable, frozen=True):
    chosen: tuple[int, ...] = ()
    text: str | None = None
    """The person's own words, given when none of the options fits."""
    args: Data[dict[str, Any] | None] = None
    """An action's arguments, if the person edited them."""
    value: Data[Any] = None
    """The answer to an input."""
    rationale: str = ""
    by: Identifier
    at: float
    authority: Authority
    release: bool | None = None
    """True for `--release`, False for `--hold`, and None to let the answer decide."""
    rules: tuple[Identifier, ...] = ()
    """The standing rules that gave this answer. A compound shell command may need several."""
    on_behalf_of: Identifier | None = None
    """The absent assignee in whose place it was given."""
    channel: Channel | None = None
    stop: bool = False
    """Whether the agent is to end its turn."""

    @property
    def by_person(self) -> bool:
        return self.authority in ("person", "link")

    @property
    def in_advance(self) -> bool:
        """Whether a standing rule or a policy gave it."""
        return self.authority in ("rule", "policy")

    def means_the_same_as(self, other: "Answer") -> bool:
        mine = [self.chosen, self.text, self.args, self.value]
        theirs = [other.chosen, other.text, other.args, other.value]
        return json_values.same(mine, theirs)


class Rejection(Immutable, frozen=True):
    """A person's rejection of an earlier, identical call from the same asker."""

    id: Identifier
    by: Identifier
    at: float
    rationale: str = ""


class Attachment(Immutable, frozen=True):
    """A file that comes with a question. Its content is in the archive, under its ID."""

    id: Identifier
    name: str
    type: Identifier
    size: int

    @property
    def is_image(self) -> bool:
        """Whether it may be shown in a page. SVG may not, since it can hold scripts."""
        return self.type in ("image/png", "image/jpeg", "image/gif", "image/webp")


class AppliedPolicy(Immutable, frozen=True):
    """The terms of the policy that a tool call is under, as they were when it matched."""

    name: Identifier
    then: Verdict
    assignees: tuple[Identifier, ...] = ()
    """People and groups, as the policy names them."""
    quorum: int = 1
    valid_for: float | None = None
    is_fallback: bool = False
    """Whether it applies because an expression could not be evaluated for the call."""
    asked_quorum: int | None = None
    """The quorum in the request, which may be higher than the policy's."""
    guests: dict[Identifier, Identifier | None] = Field(default_factory=dict)
    """Others who were handed a seat. Each has its holder, or None if an admin added it."""

    @property
    def quorum_needed(self) -> int | None:
        """The decision's quorum. None if one answer settles it."""
        return max(self.quorum, self.asked_quorum or 1) if self.quorum > 1 else self.asked_quorum


class Edit(Immutable, frozen=True):
    """An edit of a tool call that a policy sent on to other approvers."""

    by: Identifier
    at: float
    args: Data[dict[str, Any]]
    asked_args: Data[dict[str, Any]]
    rationale: str = ""


class RunOutcome(Immutable, frozen=True):
    ok: bool
    summary: str = ""
    at: float


class Run(Immutable, frozen=True):
    """The one run of an approved tool call, as its asker has reported it."""

    used_at: float
    outcome: RunOutcome | None = None

    @property
    def state(self) -> RunState:
        if self.outcome is None:
            return "outcome unknown"
        return "ran" if self.outcome.ok else "failed"


class Premise(Immutable, frozen=True):
    """A summary of an earlier decision, stored on a follower that was asked with `--after`."""

    id: Identifier
    question: str
    status: Status
    answer: str | None = None
    approved: bool | None = None
    own_words: bool = False
    """Whether it was answered in own words, or with edited arguments."""
    reversed_to: str | None = None
    """The answer that stands now, if this one was reversed after its follower was settled."""

    @property
    def went_against(self) -> bool:
        """Whether it was cancelled, refused or answered in free text, which voids a default."""
        return self.status == "cancelled" or self.approved is False or self.own_words


class Moment(Immutable, frozen=True):
    """A point in a decision's history."""

    event: int
    at: float


class Wording(Immutable, frozen=True):
    """What a request that joined a decision said, where that differs from the first request."""

    by: Identifier
    question: str
    context: str = ""


class Cancellation(Immutable, frozen=True):
    by: Identifier
    at: float
    reason: str = ""


class Vote(Immutable, frozen=True):
    by: Identifier
    at: float
    choice: int
    """0 on an input, where the vote is for a value."""
    args: Data[dict[str, Any] | None] = None
    value: Data[Any] = None
    rationale: str = ""
    authority: Authority
    release: bool | None = None
    on_behalf_of: Identifier | None = None
    channel: Channel | None = None
    generation: int = 0
    """How often the voter's access had been revoked. A further revocation voids the vote."""
    owner: Identifier | None = None
    """For an agent: the person whose `decide login` made its token."""

    @property
    def seat(self) -> str:
        """The assignee whose vote this is: the voter, or the absent person they cover for."""
        return self.on_behalf_of or self.by

    @property
    def stance(self) -> str:
        """A key for tallying, equal for votes with the same option, arguments and value."""
        return json_values.canonical([self.choice, self.args, self.value])

    @property
    def says_more_than_its_option(self) -> bool:
        return bool(self.rationale) or self.args is not None or self.value is not None


class Comment(Immutable, frozen=True):
    by: Identifier
    by_person: bool
    at: float
    text: str
    event: int
    """The number of the event that added it."""


class Requestor(Actor, frozen=True):
    """Someone who asked the question."""

    key: str | None = None
    """The idempotency key that it sent, by which it recognises its mail."""

    @classmethod
    def of(cls, actor: Actor, key: str | None = None) -> Self:
        who = {"name": actor.name, "credential": actor.credential, "owner": actor.owner}
        return cls(**who, role=actor.role, key=key)


BlockState = Literal["blocking", "held", "released"]
"""`held` is a block that outlasts its question, until a person releases it."""


class Mirror(Immutable, frozen=True):
    """The progress of copying one block on work into the Beads issue tracker."""

    state: Literal["owed", "confirmed", "failed"] = "owed"
    """`owed` means not yet written."""
    error: Identifier | None = None
    database: Identifier | None = None
    missing_from: tuple[Identifier, ...] = ()
    """The databases that were searched for the work in vain."""
