"""What the store keeps. Times are seconds since the epoch; options count from 1."""

from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, Field, field_validator

from decide.domain import limits
from decide.domain.errors import BadSettings
from decide.domain.model.actors import Actor
from decide.domain.model.gates import Meaning
from decide.domain.model.kinds import GATE_KINDS, Authority, Kind, Status, Urgency

FORMAT = 2
"""The version of the stored format that this release reads and writes."""

ID_PREFIX, ID_LENGTH = "hq-dec-", 6


Reason = Literal["destructive", "unmarked", "comment", "vote", "premise", "joined"]
"""Why a question needs a person."""


class NewerFormat(BadSettings):
    code = "newer-format"


class Versioned(BaseModel, frozen=True):
    format: int = FORMAT

    @field_validator("format")
    @classmethod
    def _readable(cls, version: int) -> int:
        if version > FORMAT:
            raise NewerFormat(
                f"The store holds data in format {version}, and this release reads up to "
                f"format {FORMAT}. Upgrade decide."
            )
        return version

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def stored(self) -> str:
        """Fields that have their default are left out, so the defaults are part of the format."""
        current = self if self.format == FORMAT else self.but(format=FORMAT)
        return f'{{"format":{FORMAT},{current.model_dump_json(exclude_defaults=True)[1:]}'


class Record(Versioned, frozen=True):
    """Something that commits read and write under a version check."""

    table: ClassVar[str]
    retention: ClassVar[int | None] = None
    id: str


class Option(BaseModel, frozen=True):
    label: str
    description: str = ""
    recommended: bool = False


class Place(BaseModel, frozen=True):
    """Where a question was asked."""

    project: str | None = None
    branch: str | None = None
    commit: str | None = None
    host: str | None = None


class Source(BaseModel, frozen=True):
    """Where a tracked decision was found."""

    name: str
    message_index: int
    quote: str


class Answer(BaseModel, frozen=True):
    chosen: tuple[int, ...] = ()
    text: str | None = None
    """Free text, given when none of the options fits."""
    rationale: str = ""
    by: str
    at: float
    authority: Authority
    release: bool | None = None
    """What its giver said of the work: that it goes ahead, that it stays held, or nothing."""

    @property
    def by_person(self) -> bool:
        return self.authority in ("person", "link")

    def means_the_same_as(self, other: "Answer") -> bool:
        return (self.chosen, self.text) == (other.chosen, other.text)


class Premise(BaseModel, frozen=True):
    """A summary of a decision that another follows."""

    id: str
    question: str
    status: Status
    answer: str | None = None
    approved: bool | None = None
    own_words: bool = False
    reversed_to: str | None = None
    """The answer that stands now, if this one was reversed after its follower was settled."""

    @property
    def went_against(self) -> bool:
        """Whether it ended in a way that its follower's default cannot have assumed."""
        return self.status == "cancelled" or self.approved is False or self.own_words


class Moment(BaseModel, frozen=True):
    """A point in a decision's history."""

    event: int
    at: float


class Wording(BaseModel, frozen=True):
    """What a request that joined a decision said, where that differs from the first request."""

    by: str
    question: str
    context: str = ""


class Cancellation(BaseModel, frozen=True):
    by: str
    at: float
    reason: str = ""


class Vote(BaseModel, frozen=True):
    by: str
    at: float
    choice: int
    rationale: str = ""
    authority: Authority
    release: bool | None = None


class Comment(BaseModel, frozen=True):
    by: str
    by_person: bool
    at: float
    text: str
    event: int
    """The number of the event that added it."""


class Requestor(Actor, frozen=True):
    key: str | None = None
    """The idempotency key that it sent, by which it recognises its mail."""


BlockState = Literal["blocking", "held", "released"]
"""`held` is a block that outlasts its question, until a person releases it."""


class Mirror(BaseModel, frozen=True):
    """How a block stands in Beads."""

    state: Literal["owed", "confirmed", "failed"] = "owed"
    error: str | None = None
    database: str | None = None
    missing_from: tuple[str, ...] = ()


class Decision(Record, frozen=True):
    table: ClassVar[str] = "decision"

    origin: Literal["requested", "tracked"] = "requested"
    status: Status = "pending"
    question: str
    context: str = ""
    options: tuple[Option, ...] = ()
    multiple: bool = False
    kind: Kind = "configuration"
    never_auto: str | None = None
    """The pattern that made this destructive, when its sender had claimed another kind."""
    low_risk: bool = False
    """Whether its asker marked it as safe to answer without a person."""
    approve: tuple[int, ...] = ()
    """The options that its asker declared to be approving."""
    meanings: tuple[Meaning, ...] = ()
    """For a gate, whether each option approves or refuses."""
    approved: bool | None = None
    wordings: tuple[Wording, ...] = ()
    must_read: int = 0
    """The number of the last event that added a wording which a person has to see."""
    urgency: Urgency = "medium"
    labels: tuple[str, ...] = ()
    place: Place = Place()
    source: Source | None = None
    marked_by: str | None = None
    """Who corrected a tracked decision."""
    requestors: tuple[Requestor, ...]
    created_at: float
    fingerprint: str = ""
    blocks: dict[str, BlockState] = Field(default_factory=dict)
    mirrors: dict[str, Mirror] = Field(default_factory=dict)
    beads: dict[str, str] = Field(default_factory=dict)
    """From database to the ID of this decision's bead in it."""
    reach: int | None = None
    """How much open work it holds up, by the work graph."""
    deadline: float | None = None
    window: float | None = None
    """Seconds that it gives people to answer, if it has a deadline."""
    deadline_lifted: Reason | None = None
    opening_event: int = 0
    """The number of the event that put it to people."""
    opened_at: float | None = None
    noticed_at: float | None = None
    """When people were last asked or reminded. None until its clocks run."""
    reminders: int = 0
    assignees: tuple[str, ...] = ()
    strangers: tuple[str, ...] = ()
    """Assignees who had no person's token and no contact: agents, or slips of the pen."""
    stand_ins: tuple[str, ...] = ()
    """Colleagues whom a reminder ladder reached. They may answer beside the assignees."""
    quorum: int | None = None
    votes: tuple[Vote, ...] = ()
    earlier_votes: tuple[Vote, ...] = ()
    """Votes that no longer count, kept for the sake of their rationales."""
    deadlocked: bool = False
    releasers: tuple[str, ...] = ()
    """Those who have asked to release its held work, while they are fewer than the quorum."""
    after: tuple[Premise, ...] = ()
    premise_changed: Moment | None = None
    """When a decision that it follows was last reversed, while it was pending."""
    dependents: tuple[str, ...] = ()
    """Decisions that follow it, or took its answer as precedent."""
    topic: str | None = None
    topic_key: str | None = None
    precedent: str | None = None
    comments: tuple[Comment, ...] = ()
    answer: Answer | None = None
    cancellation: Cancellation | None = None
    reverses: str | None = None
    """What it is meant to supersede, once it is answered."""
    reversals: tuple[str, ...] = ()
    """Each attempt to reverse it."""
    supersedes: str | None = None
    superseded_by: str | None = None
    events: int = 0
    """How many events it has had, which numbers the next."""

    @property
    def option_labels(self) -> list[str]:
        return [option.label for option in self.options]

    @property
    def recommended(self) -> int | None:
        return next((n for n, option in enumerate(self.options, 1) if option.recommended), None)

    @property
    def chosen_index(self) -> int:
        return self.answer.chosen[0] if self.answer and self.answer.chosen else -1

    @property
    def answer_text(self) -> str | None:
        if self.answer is None:
            return None
        parts = [self.options[number - 1].label for number in self.answer.chosen]
        return ", ".join([*parts, self.answer.text] if self.answer.text else parts)

    @property
    def changed_at(self) -> float:
        """When it was settled or, until then, put to people."""
        ending = self.answer or self.cancellation
        return ending.at if ending else self.opened_at or self.created_at

    @property
    def ended_by(self) -> str | None:
        ending = self.answer or self.cancellation
        return ending.by if ending else None

    @property
    def reportable(self) -> bool:
        """Whether its asker's own prompt may settle it: nothing and nobody else depends on it."""
        others = (self.blocks, self.assignees, self.quorum, self.topic, self.reverses)
        alone = not (any(others) or self.after or self.dependents)
        return alone and self.kind != "destructive"

    @property
    def is_gate(self) -> bool:
        """Whether it can be refused."""
        return bool(self.meanings) or self.kind in GATE_KINDS

    @property
    def has_a_persons_comment(self) -> bool:
        return any(comment.by_person for comment in self.comments)

    @property
    def is_failed_reversal(self) -> bool:
        """Whether it was a reversal that ended with the old answer, and so changed nothing."""
        return bool(self.answer and self.reverses and not self.supersedes)

    @property
    def is_open(self) -> bool:
        """Whether it can be answered now."""
        return self.status == "pending" and self.noticed_at is not None

    @property
    def held_back(self) -> list[str]:
        """The work that it really keeps waiting."""
        return [each for each in self.work("blocking", "held") if self.bridged(each) != "failed"]

    @property
    def holds_up(self) -> int:
        return len(self.held_back) if self.reach is None or not self.held_back else self.reach

    def bridged(self, work: str) -> Literal["owed", "confirmed", "failed"] | None:
        return self.mirrors[work].state if work in self.mirrors else None

    @property
    def waiting_for(self) -> list[str]:
        return [each.id for each in self.after if each.status == "pending"]

    def meaning(self, number: int) -> Meaning | None:
        return self.meanings[number - 1] if self.meanings else None

    def with_votes(self, votes: tuple[Vote, ...]) -> Self:
        dropped = (each for each in self.votes if each not in votes and each.rationale)
        return self.but(votes=votes, earlier_votes=(*self.earlier_votes, *dropped))

    def asked_by(self, name: str) -> bool:
        return any(asker.name == name for asker in self.requestors)

    def comment_of(self, event: int) -> Comment | None:
        return next((each for each in self.comments if each.event == event), None)

    def is_for(self, name: str) -> bool:
        return not self.assignees or name in self.assignees or name in self.stand_ins

    def work(self, *states: BlockState) -> list[str]:
        return [work for work, state in self.blocks.items() if state in states]


class Work(Record, frozen=True):
    """A piece of work, and the decisions that block it now."""

    table: ClassVar[str] = "work"

    blocked_by: tuple[str, ...] = ()
    changed_at: float


class Pointer(Record, frozen=True):
    """Leads from an idempotency key, or a pending request's fingerprint, to its decision."""

    table: ClassVar[str] = "pointer"

    decision_id: str
    fingerprint: str


class Topic(Record, frozen=True):
    """One question that a whole fleet may ask."""

    table: ClassVar[str] = "topic"

    open: tuple[str, ...] = ()
    """The pending decisions on it."""
    standing: str | None = None
    """The decision whose answer, a person's, is the precedent."""


class Refusal(BaseModel, frozen=True):
    code: str
    message: str


class Receipt(Record, frozen=True):
    """What came of a command, kept so that a repeat gets the same reply."""

    table: ClassVar[str] = "receipt"
    retention: ClassVar[int | None] = limits.RECEIPT_RETENTION

    decision_id: str | None = None
    replayed: bool = False
    refusal: Refusal | None = None
    unblocked: tuple[str, ...] = ()
    """Work that this command left with no blocker."""
    related: tuple[str, ...] = ()
    """For a redaction: the decisions whose mail may hold the text."""


class Event(Versioned, frozen=True):
    """A change to a decision. It holds none of the users' text, which lives in the record alone."""

    type: str
    decision_id: str
    number: int
    at: float
    actor: str
    data: dict[str, Any] = Field(default_factory=dict)
