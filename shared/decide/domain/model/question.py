"""A question as its sender writes it, checked against every limit.

An action is a tool call that awaits approval. An input is a question that asks for a value, in
place of options.
"""

import re
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    StrictFloat,
    StrictInt,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)
from pydantic import field_validator as checks

from decide.domain import json_values, limits, times
from decide.domain.errors import BadInput
from decide.domain.fields import Data, Identifier, Inherited
from decide.domain.model import gates, names, options
from decide.domain.model.actions import OPTIONS, Action, question_for
from decide.domain.model.kinds import GATE_KINDS, Kind, Urgency
from decide.domain.model.parts import Place
from decide.domain.stored import digest
from decide.domain.text import folded, one_line, shorten
from decide.domain.validation import AnyCase, Input, lowered


def _validate_choice(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    if isinstance(value, bool) or not isinstance(value, int | str):
        raise ValueError("give an option's position (from 1) or its label")
    return handler(value)


Choice = Annotated[StrictInt | str, WrapValidator(_validate_choice)]


def checked_labels(labels: list[str]) -> list[str]:
    limits.at_most(limits.LABELS, len(labels), "The list of labels", "entries")
    labels = [label.strip() for label in labels]
    for label in labels:
        limits.at_most(limits.NAME_CHARS, len(label), "A label", "characters")
        if not label or label != one_line(label):
            raise BadInput(f"The label {shorten(label, 60)!r} must be one line of text.")
        if label.lower().startswith(names.STATE_LABELS):
            raise BadInput(f"The label {label!r} is one that the service sets. Leave it out.")
    return list(dict.fromkeys(labels))


class NewOption(Input):
    label: str
    description: str = ""
    recommended: bool = False

    @checks("label")
    @classmethod
    def _label(cls, label: str) -> str:
        if not (label := label.strip()):
            raise BadInput("An option has no label. Write it as 'Label' or 'Label: Description'.")
        limits.at_most(limits.OPTION_LABEL_CHARS, len(label), "An option's label", "characters")
        return label

    @checks("description")
    @classmethod
    def _description(cls, text: str) -> str:
        limit = limits.OPTION_DESCRIPTION_CHARS
        limits.at_most(limit, len(text), "An option's description", "characters")
        return text


_WrittenOption = Annotated[NewOption, BeforeValidator(options.as_fields, NewOption | str)]
_Path = Annotated[str, Field(max_length=limits.QUESTION_CHARS)]


def _without_credentials(address: str) -> str:
    """Drops `user:pw@` from an HTTP URL, and only `:pw` from others such as `ssh://git:pw@host`."""
    return re.sub(r"^(https?://)[^/]*@|^([\w+]+://[^/:@]*):[^/]*(?=@)", r"\1\2", address)


Repository = Annotated[_Path, AfterValidator(_without_credentials)]


class Terms(BaseModel, frozen=True):
    """The fields that a decision stores just as they were asked. Declare a new one here.

    `Inherited` makes a reversal take a field over. A `str` is users' text, and is redacted and
    masked, unless it is declared as an `Identifier`. `fields.py` has the tags. Check a text's
    length in `Question`, not here: stored decisions must still load after a redaction lengthens it.
    """

    question: Inherited[str]
    context: Inherited[str] = ""
    task: Inherited[str] = ""
    """What the agent was told to do."""
    last_words: Inherited[str] = ""
    """What the agent had just said. Like `task`, it is not searched for danger."""
    diff: Inherited[str] = ""
    """What its action changes in the files on the agent's machine. See `tool_calls/diffs.py`."""
    multiple: Inherited[bool] = False
    urgency: Inherited[Urgency] = "medium"
    labels: Inherited[list[str]] = Field(default_factory=list)
    low_risk: Inherited[bool] = False
    """Whether its asker marked it as safe to answer without a person."""
    quorum: Inherited[Annotated[StrictInt, Field(ge=1, le=limits.ASSIGNEES)] | None] = None
    topic: Inherited[str | None] = None
    action: Inherited[Action | None] = None
    input: Inherited[Data[dict[str, Any] | None]] = None
    """The JSON Schema of the value that it asks for, in place of options."""
    not_by: Inherited[list[Identifier]] = Field(default_factory=list)
    """People who may not approve it."""
    callback: Inherited[Identifier | None] = None
    metadata: Inherited[Data[dict[str, Any] | None]] = None
    fresh: bool = False
    """Whether to ask a person even if an earlier answer or a standing rule could approve it."""
    routine: bool = False
    """Whether the answer matters only for the moment, as at a permission prompt."""
    while_waiting: bool = False
    """Whether it is withdrawn once its agent stops waiting for it."""


class Question(Terms, Input, frozen=True):
    """A request's body. Its own fields are those that the rules turn into something else."""

    options: list[_WrittenOption]
    attachments: list[Annotated[str, Field(max_length=limits.NAME_CHARS)]] = Field(
        default_factory=list, max_length=limits.ATTACHMENTS
    )
    """The IDs of files that were uploaded."""
    recommend: Choice | None = None
    blockers: list[str] = Field(default_factory=list)
    kind: Annotated[Kind, AnyCase] | None = None
    approve: list[Choice] = Field(default_factory=list)
    deadline: str | StrictFloat | None = None
    assignees: list[str] = Field(default_factory=list)
    after: list[Annotated[str, Field(max_length=limits.NAME_CHARS)]] = Field(
        default_factory=list, max_length=limits.PREDECESSORS
    )
    prefixes: list[Annotated[str, Field(max_length=limits.QUESTION_CHARS)]] = Field(
        default_factory=list, max_length=limits.SUGGESTED_PREFIXES
    )
    """For an action that runs a command: longer prefixes to offer in place of the usual ones."""
    project: str | None = None
    project_inferred: bool = False
    """Whether `project` is only the name of the checkout, so that a token's project replaces it."""
    branch: str | None = None
    commit: str | None = None
    host: str | None = None
    folder: _Path | None = None
    root: _Path | None = None
    home: _Path | None = None
    repository: Repository | None = None
    session: str | None = None
    session_name: str | None = None
    key: str | None = None

    _urgency = checks("urgency", mode="before")(lowered)

    @model_validator(mode="before")
    @classmethod
    def _fill_in_defaults(cls, given: Any) -> Any:
        """Fills in an action's question, options and kind, and an input's empty list of options."""
        if not isinstance(given, dict):
            return given
        given = {name: value for name, value in given.items() if value is not None}
        if isinstance(given.get("not_by"), str):
            given["not_by"] = [given["not_by"]]
        if "action" in given:
            action = given["action"] if isinstance(given["action"], dict) else {}
            if "question" not in given:
                given["question"] = question_for(action.get("tool"), action.get("args"))
            if not given.get("options"):
                given |= {"options": list(OPTIONS), "approve": given.get("approve") or [1]}
            if lowered(given.get("kind")) in (None, "configuration", "informational"):
                given["kind"] = "confirmation"
        return {"options": []} | given if "input" in given else given

    @checks("question")
    @classmethod
    def _question(cls, text: str) -> str:
        if not (text := text.strip()):
            raise BadInput("The question is empty. Say what has to be decided.")
        limits.at_most(limits.QUESTION_CHARS, len(text), "The question", "characters")
        return text

    @checks("context")
    @classmethod
    def _context(cls, text: str) -> str:
        limits.at_most_bytes(limits.CONTEXT_BYTES, text, "The context")
        return text

    @checks("task", "last_words")
    @classmethod
    def _check_agents_words(cls, text: str, info: Any) -> str:
        limit = limits.TASK_CHARS if info.field_name == "task" else limits.LAST_WORDS_CHARS
        limits.at_most(limit, len(text), f"`{info.field_name}`", "characters")
        return text

    @checks("diff")
    @classmethod
    def _diff(cls, text: str) -> str:
        limits.at_most_bytes(limits.DIFF_BYTES, text, "The diff")
        return text

    @checks("blockers")
    @classmethod
    def _blockers(cls, blockers: list[str]) -> list[str]:
        limits.at_most(limits.BLOCKERS, len(blockers), "The list of blockers", "entries")
        return list(dict.fromkeys(names.checked(work, "The blocker") for work in blockers))

    @checks("deadline")
    @classmethod
    def _deadline(cls, written: str | float) -> str | float:
        if times.zoned_time(written) is None and times.duration(written) == 0:
            raise BadInput("The deadline leaves no time to answer. Give a duration like 2h.")
        return written

    @checks("assignees", "not_by")
    @classmethod
    def _check_people(cls, people: list[str], info: Any) -> list[str]:
        if info.field_name == "not_by" and not all(map(str.strip, people)):
            raise BadInput("not_by: a name is empty. Is the variable that should hold it set?")
        return checked_assignees(people)

    @checks("labels")
    @classmethod
    def _labels(cls, labels: list[str]) -> list[str]:
        return checked_labels(labels)

    @checks(
        "project", "branch", "commit", "host", "session", "session_name", "key", "topic", "callback"
    )
    @classmethod
    def _check_name_length(cls, text: str | None, info: Any) -> str | None:
        limits.at_most(limits.NAME_CHARS, len(text or ""), f"The {info.field_name}", "characters")
        return text or None

    @checks("root", "home")
    @classmethod
    def _check_absolute_path(cls, path: str, info: Any) -> str | None:
        if path and not path.startswith("/"):
            raise BadInput(f"{info.field_name}: give the whole path, starting with /.")
        return path or None

    @checks("input", "metadata")
    @classmethod
    def _json_fits(cls, value: Any, info: Any) -> Any:
        limit = limits.SCHEMA_BYTES if info.field_name == "input" else limits.METADATA_BYTES
        json_values.must_fit(value, info.field_name, limit)
        return value

    @model_validator(mode="after")
    def _check_action_or_input(self) -> Self:
        if self.input is not None:
            if self.action or self.options or self.multiple or self.kind == "informational":
                raise BadInput(
                    "An input is answered with a value, so it takes no options and no action, "
                    "and is not informational."
                )
        elif self.action:
            self.action.must_fit()
            if self.multiple or not self.approving():
                raise BadInput(
                    "An action takes one option, and one of them has to approve it. Leave the "
                    "options out, or add --approve N (`approve` in JSON)."
                )
            for label in (self.options[number - 1].label for number in self.approving()):
                if gates.is_a_refusal(label):
                    raise BadInput(
                        f"The option {shorten(label, 60)!r} reads as a refusal, so it cannot "
                        "approve a call. Give it a label like Approve."
                    )
        return self

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        limits.at_most(limits.MAX_OPTIONS, len(self.options), "The list of options", "entries")
        limits.at_most(limits.MAX_OPTIONS, len(self.approve), "The approve list", "entries")
        seen = set()
        for option in self.options:
            if (label := folded(option.label)) in seen:
                raise BadInput(f"Duplicate option {option.label!r}. Give each a label of its own.")
            seen.add(label)
        self.recommended()  # Raises if the recommendation is invalid.
        if self.kind == "informational" and (self.quorum or self.after):
            raise BadInput("An informational notice is answered at once: no quorum, no --after.")
        if self.quorum and self.multiple:
            raise BadInput(
                "A vote is for one option, so a question with a quorum cannot take several."
            )
        needs_approving = self.input is None and self.blockers and self.kind in GATE_KINDS
        if needs_approving and not self.approving():
            raise BadInput(
                f"A {self.kind} question that blocks work must name the options that let the work "
                "go ahead, so that a 'no' does not release it. Add --approve N (`approve` in JSON)."
            )
        return self

    def must_offer_a_choice(self) -> Self:
        """Refuses too few options. A question that is only reported skips this check."""
        fewest = 1 if self.kind == "informational" else limits.MIN_OPTIONS
        if self.input is None and len(self.options) < fewest:
            raise BadInput(
                f"A question needs at least {limits.MIN_OPTIONS} options; this has "
                f"{len(self.options)}. Add one, or give a one-option notice the kind informational."
            )
        return self

    @property
    def is_marked_low_risk(self) -> bool:
        """Whether its sender said that it may be answered without a person."""
        return self.low_risk or self.kind in ("configuration", "informational")

    @property
    def place(self) -> Place:
        return Place(**{name: getattr(self, name) for name in Place.model_fields})

    def recommended(self) -> int | None:
        marked = {n for n, option in enumerate(self.options, 1) if option.recommended}
        if self.recommend is not None:
            marked.add(self._position(self.recommend, "The recommendation"))
        if len(marked) > 1:
            raise BadInput("More than one option is recommended. Recommend one at most.")
        return next(iter(marked), None)

    def approving(self) -> tuple[int, ...]:
        """The approving options, from 1. If an action declares none, their labels decide."""
        if self.action and not self.approve:
            labels = [option.label for option in self.options]
            read = gates.meanings(self.question, labels, "confirmation", ())
            return tuple(n for n, meaning in enumerate(read, 1) if meaning == "approves")
        return tuple(sorted({self._position(choice, "Approve") for choice in self.approve}))

    def _position(self, choice: int | str, what: str) -> int:
        return options.position(choice, [option.label for option in self.options], what)

    @cached_property
    def fingerprint(self) -> str:
        """A digest that a request shares with its repeat, even from another checkout or host."""
        # Defaults are left out, so that a field added later changes no stored fingerprint.
        may_differ = {"branch", "commit", "host", "folder", "session", "session_name"}
        may_differ |= {"root", "home", "repository", "key", "deadline", "project_inferred"}
        may_differ |= {"task", "last_words", "diff"}
        if self.kind == "configuration":
            may_differ.add("kind")  # It is stored the same as no kind.
        return digest(self.model_dump(exclude=may_differ, exclude_defaults=True))


def checked_assignees(people: list[str]) -> list[str]:
    limits.at_most(limits.ASSIGNEES, len(people), "The list of assignees", "entries")
    checked = (names.address(names.checked(name, "The assignee")) for name in people)
    return list(dict.fromkeys(checked))
