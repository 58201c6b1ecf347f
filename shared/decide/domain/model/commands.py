"""What anyone may ask the bead worker to do."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, StrictInt, field_validator, model_validator

from decide.domain import limits
from decide.domain.errors import BadInput
from decide.domain.model.actors import Actor
from decide.domain.model.decision import Decision, Mirror, Receipt, Versioned
from decide.domain.model.kinds import Authority
from decide.domain.model.question import Choice, Question
from decide.domain.validation import Input


class Reply(Input):
    """An answer as its sender writes it."""

    choice: Choice | list[Choice] | None = None
    answer: str | None = None
    rationale: str = ""
    release: bool | None = None
    """Whether the work goes ahead, if that should differ from what the answer implies."""
    revision: Annotated[StrictInt, Field(ge=0, lt=2**31)] | None = None
    """The record's `revision` when its sender read it."""

    @field_validator("answer", "rationale")
    @classmethod
    def _fits(cls, text: str | None, info: Any) -> str | None:
        limits.at_most_bytes(limits.RATIONALE_BYTES, text or "", f"The {info.field_name}")
        return text

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.answer is not None and not self.answer.strip():
            raise BadInput("The answer is empty. Choose an option, or write what to do instead.")
        if not self.choices and self.answer is None:
            raise BadInput("Give a choice (--choice N), or an answer in your own words (--answer).")
        limits.at_most(limits.MAX_OPTIONS, len(self.choices), "The list of choices", "entries")
        return self

    @property
    def choices(self) -> list[int | str]:
        if self.choice is None:
            return []
        return self.choice if isinstance(self.choice, list) else [self.choice]


class Reason(Input):
    reason: str = ""
    release: bool | None = None

    @field_validator("reason")
    @classmethod
    def _fits(cls, text: str) -> str:
        limits.at_most_bytes(limits.RATIONALE_BYTES, text, "The reason")
        return text


class Said(Input):
    text: str

    @field_validator("text")
    @classmethod
    def _fits(cls, text: str) -> str:
        if not text.strip():
            raise BadInput("The comment is empty.")
        limits.at_most_bytes(limits.RATIONALE_BYTES, text, "The comment")
        return text


Name = Annotated[str, Field(max_length=limits.NAME_CHARS)]
Passage = Annotated[str, Field(max_length=limits.QUESTION_CHARS)]
MarkState = Literal["current", "superseded", "not-a-decision"]


class Found(Input):
    """One row of `decide track --json`."""

    id: Name
    content: Annotated[Passage, Field(min_length=1)]
    rationale: Passage = ""
    state: Literal["CURRENT", "SUPERSEDED"] = "CURRENT"
    message_index: int = Field(0, ge=0, lt=2**53)
    supersedes: Name | None = None
    superseded_by: Name | None = None
    quote: Passage = ""


class Batch(Input):
    decisions: list[Found] = Field(max_length=limits.TRACKED_AT_ONCE)
    source: Passage
    project: Name | None = None


class Save(BaseModel, frozen=True):
    verb: Literal["save"] = "save"
    batch: Batch


class Ask(BaseModel, frozen=True):
    verb: Literal["ask"] = "ask"
    question: Question


class Report(BaseModel, frozen=True):
    verb: Literal["report"] = "report"
    question: Question
    reply: Reply | None


class Change(BaseModel, frozen=True):
    """An action on a decision that exists."""

    decision_id: str


class Resolve(Change, frozen=True):
    verb: Literal["resolve"] = "resolve"
    reply: Reply
    authority: Authority


class Cast(Change, frozen=True):
    verb: Literal["vote"] = "vote"
    reply: Reply
    authority: Authority


class BreakTie(Change, frozen=True):
    verb: Literal["break-tie"] = "break-tie"
    reply: Reply


class Assign(Change, frozen=True):
    verb: Literal["assign"] = "assign"
    assignees: tuple[str, ...]


class Reverse(Change, frozen=True):
    verb: Literal["reverse"] = "reverse"
    reply: Reply


class Cancel(Change, frozen=True):
    verb: Literal["cancel"] = "cancel"
    reason: str = ""
    release: bool | None = None


class Release(Change, frozen=True):
    verb: Literal["release"] = "release"


class Remark(Change, frozen=True):
    verb: Literal["comment"] = "comment"
    text: str


class Mark(Change, frozen=True):
    verb: Literal["mark"] = "mark"
    state: MarkState


class Mirrored(Change, frozen=True):
    """The bridge's report on one database."""

    verb: Literal["mirrored"] = "mirrored"
    database: str
    bead: str | None
    blocks: dict[str, Mirror]
    rivals: dict[str, int]
    """For each piece of work, how many other databases might hold it."""
    restored: bool = False


class Measure(Change, frozen=True):
    """The work graph has changed."""

    verb: Literal["measure"] = "measure"


class Redact(Change, frozen=True):
    verb: Literal["redact"] = "redact"
    text: str | None
    """None erases all of its text."""


class Remind(Change, frozen=True):
    verb: Literal["remind"] = "remind"
    reminder: int
    stand_ins: tuple[str, ...] = ()


class Expire(Change, frozen=True):
    verb: Literal["expire"] = "expire"
    reached: bool


Action = (
    Ask
    | Report
    | Cast
    | BreakTie
    | Assign
    | Reverse
    | Resolve
    | Cancel
    | Release
    | Remark
    | Save
    | Mark
    | Mirrored
    | Measure
    | Redact
    | Remind
    | Expire
)


class Command(Versioned, frozen=True):
    id: str
    """Its idempotency key, already scoped to the sender."""
    actor: Actor
    action: Annotated[Action, Field(discriminator="verb")]
    reply_to: str | None = None


class Outcome(BaseModel, frozen=True):
    """The reply to a command."""

    receipt: Receipt
    decision: Decision | None = None
