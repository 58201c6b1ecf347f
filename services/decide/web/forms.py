"""Parses the answer form that a browser posts, and turns it into a reply to the decision."""

import re
from dataclasses import dataclass, field
from typing import Any

from fastapi import Request

from decide.domain import json_values
from decide.domain.errors import BadInput, BadSchema, Conflict
from decide.domain.model import options, previews, value_forms
from decide.domain.model.bodies import Always, Reply
from decide.domain.model.decision import Decision
from decide.domain.model.endings import Ending
from decide.domain.model.previews import Preview
from decide.domain.model.value_forms import ABSENT, Field
from decide.domain.validation import parse

OTHER = "other"  # The choice to answer in free text.
ALWAYS = "always"  # The choice to approve, and also create standing rules.
_FIELD = re.compile(r"field:(\d{1,4})")  # An input named like "field:0".


async def read_fields(request: Request) -> dict[str, str]:
    """The posted form, with the CRLF that browsers send for a line break made a newline."""
    form = await request.form()
    return {name: str(value).replace("\r\n", "\n") for name, value in form.items()}


async def read_list(request: Request, name: str) -> list[str]:
    """The values, other than empty ones, of a field that the posted form may repeat."""
    form = await request.form()
    return [str(value).replace("\r\n", "\n") for value in form.getlist(name) if value]


def parse_number(text: str) -> int:
    """Parses a revision or a position from a form or a link. Invalid text gives 0."""
    return int(text) if re.fullmatch(r"\d{1,9}", text) else 0


def parse_duration(text: str) -> str | None:
    """How long a rule is to last. None is until it is revoked."""
    return None if text == "revoked" else text


def fields_of(decision: Decision) -> list[Field]:
    """The fields in which a person edits the decision's action, or gives its input's value."""
    action = decision.action
    schema, value = (action.args_schema, action.args) if action else (decision.input, ABSENT)
    try:
        return value_forms.fields_of(schema, value)
    except BadSchema:  # A redaction has broken it, and the page must still open.
        return value_forms.fields_of(None, value)


@dataclass(frozen=True)
class Draft:
    """What a person entered. It is shown again with any refusal, so that nothing typed is lost."""

    choices: tuple[str, ...] = ()
    answer: str = ""
    rationale: str = ""
    release: tuple[str, ...] = ()
    """The choices beside which the person ticked that the work goes ahead anyway."""
    hold: tuple[str, ...] = ()
    """The choices beside which the person ticked that the work stays held anyway."""
    stop: bool = False
    """Whether the person ticked that a rejection also stops the agent."""
    fields: dict[int, str] = field(default_factory=dict)
    """The text of each field of `fields_of`, by its index."""
    edit: str | None = None
    """Whose edit the person asked to review: `own`, or `vote:NAME` for a voter's."""
    offers: tuple[str, ...] = ()
    """The positions of the proposed standing rules that the person accepts with an approval."""
    duration: str = "revoked"
    reviewed: str | None = None
    """The arguments or the value that the confirmation step showed, as JSON."""
    revision: int = 0
    confirmed: bool = False
    once: str | None = None
    """A random value from the form, so that sending it twice counts once."""

    @classmethod
    async def posted(cls, request: Request, decision: Decision) -> "Draft":
        given = await read_fields(request)
        form = await request.form()
        choices = tuple(map(str, form.getlist("choice")))
        offers = tuple(map(str, form.getlist("offer"))) if ALWAYS in choices else ()
        if "edit" in given or ALWAYS in choices:  # Both are ways to approve.
            choices = tuple(map(str, decision.approve[:1]))
        # A field with several ticks is sent once for each, after an empty one.
        texts = {
            int(match[1]): "\n".join(await read_list(request, name))
            for name in given
            if (match := _FIELD.fullmatch(name))
        }
        revision = parse_number(given.get("revision", ""))
        if decision.action and revision < decision.must_read:
            texts = {}  # The form is out of date, and may hold text that was since redacted.
        # Each option has its own release or hold checkbox. Only the chosen options' boxes count.
        return cls(
            choices,
            given.get("answer", ""),
            given.get("rationale", ""),
            release=tuple(each for each in choices if each in form.getlist("release")),
            hold=tuple(each for each in choices if each in form.getlist("hold")),
            stop="stop" in given and choices == (str(decision.rejecting_option),),
            fields=texts,
            edit=given.get("edit"),
            offers=offers,
            duration=given.get("duration", cls.duration),
            reviewed=given.get("reviewed"),
            revision=revision,
            confirmed="confirmed" in given,
            once=given.get("once"),
        )

    def reply(self, decision: Decision) -> Reply:
        if decision.input is None and not self.choices:
            raise BadInput("Choose an option, or write what to do instead.")
        ending = self._ending(decision)
        approves = decision.approves(ending.chosen)
        return parse(
            Reply,
            {
                "choice": list(ending.chosen),
                "answer": self.answer if ending.own_words else None,
                "args": self._entered(decision) if decision.action and approves else None,
                "value": ending.value,
                "rationale": self.rationale,
                "release": ending.release,
                "revision": self.revision,
                "stop": self.stop,
            },
        )

    def rules(self) -> Always | None:
        if not self.offers:
            return None
        numbers = [parse_number(each) for each in self.offers]
        terms = {"offers": numbers, "for_edit": self.reviewed is not None}
        return parse(Always, terms | {"duration": parse_duration(self.duration)})

    def has_changes(self, decision: Decision) -> bool:
        shown = fields_of(decision) if self.fields else []
        return any(self.fields.get(n, each.text) != each.text for n, each in enumerate(shown))

    def _entered(self, decision: Decision) -> Any:
        """The arguments or the value that the form holds."""
        if self.reviewed is not None:
            return json_values.parse(self.reviewed, "What was reviewed")
        if self.edit and self.edit.startswith("vote:"):
            if not (vote := decision.vote_of(self.edit.removeprefix("vote:"))):
                raise Conflict("That vote no longer counts. Look again.")
            return vote.args
        start = decision.action.args if decision.action else ABSENT
        return value_forms.filled_in(fields_of(decision), self.fields, start)

    def preview(self, decision: Decision) -> Preview:
        ending = self._ending(decision)
        return previews.preview(
            decision, ending.chosen, own_words=ending.own_words, value=ending.value
        ).given(ending.release)

    def chosen(self, decision: Decision) -> tuple[int, ...]:
        return tuple(
            options.position(f"position:{each}", decision.option_labels)
            if each.isdecimal()
            else options.position(each, decision.option_labels)
            for each in self.choices
            if each != OTHER
        )

    def _ending(self, decision: Decision) -> Ending:
        """The answer as chosen options, free text or a value, and whether it releases the work."""
        if decision.input is not None:
            return Ending(value=self._entered(decision))
        chosen = self.chosen(decision)
        own_words = OTHER in self.choices  # Words that were typed and then hidden do not count.
        holding = {str(n) for n in chosen if not previews.of_option(decision, n).releases}
        holding |= {OTHER} if own_words else set()
        # Release the work only if the box is ticked beside every choice that would hold it.
        release = None
        if self.hold:
            release = False
        elif holding and holding <= set(self.release):
            release = True
        return Ending(chosen, own_words, release=release)
