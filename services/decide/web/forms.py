"""The answer form, as a browser posts it."""

import re
from dataclasses import dataclass

from fastapi import Request

from decide.domain.errors import BadInput
from decide.domain.model import gates, options
from decide.domain.model.decision import Decision
from decide.domain.model.inputs import Reply
from decide.domain.rules import safety
from decide.domain.rules.safety import Ending
from decide.domain.validation import parse

OTHER = "other"


async def fields(request: Request) -> dict[str, str]:
    """The posted form, with the CRLF that browsers send for a line break made a newline."""
    form = await request.form()
    return {name: str(value).replace("\r\n", "\n") for name, value in form.items()}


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
    revision: str = "0"
    confirmed: bool = False
    once: str | None = None
    """A random value from the form, so that sending it twice counts once."""

    @classmethod
    async def posted(cls, request: Request) -> "Draft":
        given, form = await fields(request), await request.form()
        choices = tuple(map(str, form.getlist("choice")))
        # A tick belongs to its option, and says nothing once another option is chosen.
        return cls(
            choices,
            given.get("answer", ""),
            given.get("rationale", ""),
            release=tuple(each for each in choices if each in form.getlist("release")),
            hold=tuple(each for each in choices if each in form.getlist("hold")),
            revision=given.get("revision", "0"),
            confirmed="confirmed" in given,
            once=given.get("once"),
        )

    def reply(self, decision: Decision) -> Reply:
        if not self.choices:
            raise BadInput("Choose an option, or write what to do instead.")
        ending = self._ending(decision)
        return parse(
            Reply,
            {
                "choice": list(ending.chosen),
                "answer": self.answer if ending.own_words else None,
                "rationale": self.rationale,
                "release": ending.release,
                "revision": int(self.revision) if re.fullmatch(r"\d{1,9}", self.revision) else 0,
            },
        )

    def goes_ahead(self, decision: Decision) -> bool:
        return safety.effect(decision, self._ending(decision)).releases

    def _ending(self, decision: Decision) -> Ending:
        chosen = tuple(
            options.position(f"position:{each}", decision.option_labels)
            if each.isdecimal()
            else options.position(each, decision.option_labels)
            for each in self.choices
            if each != OTHER
        )
        own_words = OTHER in self.choices  # Words that were typed and then hidden do not count.
        holding = {str(n) for n in chosen if gates.holds_work(decision.meaning(n))}
        holding |= {OTHER} if own_words else set()
        release = None
        if self.hold:
            release = False
        elif holding and holding <= set(self.release):
            release = True
        return Ending(chosen, own_words, release=release)
