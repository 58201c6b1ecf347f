"""The request bodies for answers, comments, people and tracked decisions, with their checks.

An action is a tool call that awaits approval. An input is a question that asks for a value. A
tracked decision is one that was found in a conversation's transcript.
"""

from functools import partial
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StrictBool,
    StrictFloat,
    StrictInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from decide.domain import json_values, limits, times
from decide.domain.errors import BadInput
from decide.domain.model import names
from decide.domain.model.chat_accounts import checked_account
from decide.domain.model.kinds import MarkState
from decide.domain.model.people import Email, QuietHours
from decide.domain.model.question import Choice
from decide.domain.validation import AnyCase, Input


class Reply(Input):
    """An answer as its sender writes it."""

    choice: Choice | list[Choice] | None = None
    answer: str | None = None
    args: dict[str, Any] | None = None
    """The arguments with which an action is approved, in place of those that were asked for."""
    value: Any = None
    """The answer to an input."""
    unless_destructive: bool = False
    """Refuse edited arguments that would make the action destructive."""
    rationale: str = ""
    release: bool | None = None
    """Whether the work goes ahead, if that should differ from what the answer implies."""
    revision: Annotated[StrictInt, Field(ge=0, lt=2**31)] | None = None
    """The decision's `revision` when the sender read it, to detect an outdated answer."""
    stop: bool = False
    """With the rejection of a tool call: also end the agent's turn."""

    @field_validator("answer", "rationale")
    @classmethod
    def _fits(cls, text: str | None, info: ValidationInfo) -> str | None:
        limits.at_most_bytes(limits.RATIONALE_BYTES, text or "", f"The {info.field_name}")
        return text

    @model_validator(mode="after")
    def _check_content(self) -> Self:
        if self.answer is not None and not self.answer.strip():
            raise BadInput("The answer is empty. Choose an option, or write what to do instead.")
        json_values.must_fit(self.args, "args", limits.ARGS_BYTES)
        json_values.must_fit(self.value, "value", limits.VALUE_BYTES)
        if not self.choices and self.answer is None and self.value is None:
            raise BadInput("Give a choice (--choice N), or an answer in your own words (--answer).")
        limits.at_most(limits.MAX_OPTIONS, len(self.choices), "The list of choices", "entries")
        return self

    @property
    def choices(self) -> list[int | str]:
        if self.choice is None:
            return []
        return self.choice if isinstance(self.choice, list) else [self.choice]


def _check_nonzero_duration(written: str | float) -> str | float:
    if times.duration(written) == 0:
        raise BadInput("That rule would end at once. Give a duration like 8h, or none.")
    return written


Duration = Annotated[str | StrictFloat, AfterValidator(_check_nonzero_duration)]


def _expand_boolean(given: Any) -> Any:
    """Reads `always: true` as a rule with default settings, and `false` as no rule."""
    if isinstance(given, bool):
        return {} if given else None
    return given


class Always(Input):
    """The terms of the rules that are made with an answer. With none, one is made for that call."""

    prefix: str | None = None
    offers: Literal["all"] | Annotated[list[StrictInt], Field(max_length=limits.OFFERS)] = []
    """Which of the rules that were proposed for the call to make, by their positions from 1."""
    for_edit: bool = False
    """Whether those positions are among the offers for the edited call."""
    duration: Duration | None = None

    @model_validator(mode="after")
    def _check_offers_or_prefix(self) -> Self:
        if self.offers and self.prefix is not None:
            raise BadInput("Accept offers (--offer) or write a prefix (--prefix), but not both.")
        return self


class Resolution(Reply):
    """An answer that settles a question by itself, and so may also make a rule."""

    always: Annotated[Always | None, BeforeValidator(_expand_boolean)] = None

    @property
    def reply(self) -> Reply:
        return Reply.model_construct(**{name: getattr(self, name) for name in Reply.model_fields})


class CancelReason(Input):
    reason: str = ""
    release: bool | None = None

    @field_validator("reason")
    @classmethod
    def _fits(cls, text: str) -> str:
        limits.at_most_bytes(limits.RATIONALE_BYTES, text, "The reason")
        return text


class NewOutcome(Input):
    """What came of running an approved call."""

    ok: StrictBool
    summary: Annotated[str, Field(max_length=limits.QUESTION_CHARS)] = ""


class NewComment(Input):
    text: str

    @field_validator("text")
    @classmethod
    def _fits(cls, text: str) -> str:
        if not text.strip():
            raise BadInput("The text is empty.")
        limits.at_most_bytes(limits.RATIONALE_BYTES, text, "The comment")
        return text


Name = Annotated[str, Field(max_length=limits.NAME_CHARS)]
Passage = Annotated[str, Field(max_length=limits.QUESTION_CHARS)]


_INT_AS_TEXT = BeforeValidator(lambda given: str(given) if type(given) is int else given)


class OwnFields(Input):
    """What a person may set on their own record. A field that is left out stays as it is."""

    email: Email | None = None
    timezone: ZoneInfo | None = None
    quiet_hours: QuietHours | Literal[False] | None = None
    slack: Annotated[str, AfterValidator(partial(checked_account, "slack"))] | None = None
    """Only an admin names an account. Anyone may unlink their own, with an empty text."""
    telegram: (
        Annotated[str, _INT_AS_TEXT, AfterValidator(partial(checked_account, "telegram"))] | None
    ) = None

    def changes(self) -> dict[str, Any]:
        given = {name: value for name, value in self if value is not None}
        if given.get("quiet_hours") is False:
            given["quiet_hours"] = None
        return given


class PersonFields(OwnFields):
    role: Annotated[Literal["viewer", "human", "admin"], AnyCase] | None = None
    groups: tuple[str, ...] | None = Field(None, max_length=limits.LABELS)

    @field_validator("groups")
    @classmethod
    def _check_group_names(cls, groups: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(names.checked(each, "The group") for each in groups))


class TrackedRow(Input):
    """One row of `decide track --json`."""

    id: Name
    content: Annotated[Passage, Field(min_length=1)]
    rationale: Passage = ""
    state: Literal["CURRENT", "SUPERSEDED"] = "CURRENT"
    message_index: int = Field(0, ge=0, lt=2**53)
    supersedes: Name | None = None
    superseded_by: Name | None = None
    quote: Passage = ""
    speaker: Name = ""
    certain: bool = True


class TrackedBatch(Input):
    decisions: list[TrackedRow] = Field(max_length=limits.TRACKED_AT_ONCE)
    source: Passage
    project: Name | None = None
    taken_back: list[Name] = Field([], max_length=limits.TRACKED_AT_ONCE)
    """The IDs of rows that were saved before, from messages that a rewind has since taken back."""


class Correction(Input):
    """What a person says of a tracked decision."""

    state: MarkState
    content: Passage | None = None
    rationale: Passage | None = None
    revision: int | None = Field(None, ge=0)
    """The record's `revision` when the sender read it."""
