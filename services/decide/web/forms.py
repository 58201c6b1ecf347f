"""The answer form, as a browser posts it."""

from dataclasses import dataclass

from fastapi import Request

from decide.domain.commands import Cast, Reply, Resolve
from decide.domain.errors import BadInput
from decide.domain.kinds import Authority
from decide.domain.records import Decision
from decide.domain.validation import parse

OTHER = "other"


async def fields(request: Request) -> dict[str, str]:
    """Browsers send every line break as CRLF."""
    form = await request.form()
    return {name: str(value).replace("\r\n", "\n") for name, value in form.items()}


@dataclass(frozen=True)
class Draft:
    """What a person entered. It is shown again with any refusal, so that nothing typed is lost."""

    choices: tuple[str, ...] = ()
    answer: str = ""
    rationale: str = ""
    release: str = ""
    confirmed: bool = False

    @classmethod
    async def posted(cls, request: Request) -> "Draft":
        given = await fields(request)
        choices = tuple(map(str, (await request.form()).getlist("choice")))
        if choices and OTHER not in choices:
            given.pop("answer", None)  # Own words that were hidden again by choosing an option.
        return cls(
            choices,
            **{name: given.get(name, "") for name in ("answer", "rationale", "release")},
            confirmed="confirmed" in given,
        )

    def action(self, decision: Decision, authority: Authority) -> Cast | Resolve:
        kind = Cast if decision.quorum else Resolve
        return kind(decision_id=decision.id, reply=self.reply(), authority=authority)

    def reply(self) -> Reply:
        numbers = [each for each in self.choices if each != OTHER]
        own_words = OTHER in self.choices or bool(self.answer.strip())
        if not (numbers or own_words):
            raise BadInput("Choose an option, or write what to do instead.")
        return parse(
            Reply,
            {
                "choice": numbers,
                "answer": self.answer if own_words else None,
                "rationale": self.rationale,
                "release": {"yes": True, "no": False}.get(self.release),
            },
        )
