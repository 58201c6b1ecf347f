"""What a person's press or reply does to one open question. It is their answer, as in the inbox."""

from dataclasses import dataclass
from typing import Any, NamedTuple, assert_never

from decide.chat import cards
from decide.chat.board import Board
from decide.chat.buttons import Press, Verb
from decide.domain.errors import BadInput, Conflict, NotAllowed, Unconfirmed
from decide.domain.handlers import permissions, values
from decide.domain.handlers.comments import AddComment
from decide.domain.model import options, previews
from decide.domain.model.actors import Actor
from decide.domain.model.bodies import Always, NewComment, Reply
from decide.domain.model.chat_messages import Draft, Incoming
from decide.domain.model.decision import Decision
from decide.domain.stored import digest
from decide.domain.text import counted, shorten
from decide.domain.validation import parse
from decide.settings.model import Settings
from decide.store.chat.drafts import Drafts
from decide.store.queues.gateway import Gateway
from decide.use_cases import waiting_calls
from decide.use_cases.answering import answer_for


class Response(NamedTuple):
    text: str = ""
    """What the person is told, in private."""
    draft: Draft | None = None
    """The further step that they are shown."""


@dataclass(frozen=True)
class Answering:
    board: Board
    gateway: Gateway
    settings: Settings
    incoming: Incoming
    person: Actor
    decision: Decision

    @property
    def _drafts(self) -> Drafts:
        return Drafts(self.board.client, self.board.platform, self.decision.id)

    async def wrote(self, *, under_the_question: bool) -> Draft:
        """Typed words do nothing until the person has said what they are."""
        text = parse(NewComment, {"text": self.incoming.text}).text
        # Typed words carry no revision, and the question may have changed while they were typed.
        revision = cards.revision_to_see(self.decision)
        repeats = revision > 0 or not under_the_question
        earlier = await self._drafts.of(self.incoming.conversation, self.person.name)
        return await self._begin(
            "compose",
            revision,
            text=text.strip(),
            ticked=earlier.ticked if earlier else (),
            repeats_the_question=repeats,
            not_a_value=self._why_not_a_value(text),
        )

    def _why_not_a_value(self, text: str) -> str:
        try:
            values.read_value(self.decision, Reply(answer=text))
        except BadInput as error:
            return str(error).removeprefix("value: ")
        return ""

    async def pressed(self, press: Press) -> Response:
        if press.draft:
            return await self._pressed_on_a_draft(press)
        self._must_be_able_to_answer()
        if press.verb == Verb.ALWAYS:
            visibility = self.settings.team.visibility(self.person)
            if not waiting_calls.may_accept_offers(visibility, self.decision):
                raise NotAllowed("You cannot make a rule for this call. Answer it this once.")
            return Response(draft=await self._begin("rule", press.revision))
        if press.verb == Verb.BOOLEAN:
            return await self._answer(press.revision, answer="yes" if press.number else "no")
        number = self._option(press.number)
        if not self.decision.multiple:
            return await self._answer(press.revision, choice=number)
        earlier = await self._drafts.of(self.incoming.conversation, self.person.name)
        ticked = tuple(sorted({number, *(earlier.ticked if earlier else ())}))
        text = earlier.text if earlier else ""
        return Response(
            draft=await self._begin("compose", press.revision, ticked=ticked, text=text)
        )

    async def _pressed_on_a_draft(self, press: Press) -> Response:
        if (draft := await self._drafts.with_id(press.draft)) is None:
            raise Conflict("That step is over. Start again from the question.")
        if draft.person != self.person.name:
            raise NotAllowed(f"That step is {draft.person}'s. Start from the question itself.")
        revision = draft.revision
        verb = press.verb
        match verb:
            case Verb.DROP:
                await self._end_draft()
                return Response()
            case Verb.COMMENT:
                text = parse(NewComment, {"text": draft.text}).text
                command = AddComment(decision_id=self.decision.id, text=text)
                await self.gateway.submit(self.person, command, draft.id)
                await self._end_draft()
                return Response("Sent. The question is still open.")
            case Verb.TICK | Verb.UNTICK:
                one = {self._option(press.number)}
                before = set(draft.ticked)
                ticked = tuple(sorted(before | one if verb == Verb.TICK else before - one))
                await self._drafts.put(self.incoming.conversation, draft.but(ticked=ticked))
                return Response()
            case Verb.SEND:
                return await self._answer(revision, choice=list(draft.ticked), rationale=draft.text)
            case Verb.WITH_RATIONALE:
                number = self._option(press.number)
                return await self._answer(revision, choice=number, rationale=draft.text)
            case Verb.OWN_WORDS:
                release = True if press.number else None
                return await self._answer(revision, answer=draft.text, release=release)
            case Verb.OFFER_FOR_A_DAY | Verb.LASTING_OFFER:
                return await self._approve_always(press, revision)
            case Verb.CONFIRM if draft.reply:
                return await self._send(draft.reply, confirmed=True)
            case Verb.CONFIRM | Verb.CHOOSE | Verb.BOOLEAN | Verb.ALWAYS | Verb.OPEN | Verb.PAGE:
                raise BadInput("That button does not belong to this step.")
            case _:
                assert_never(verb)

    def _option(self, number: int) -> int:
        return options.position(number, self.decision.option_labels)

    def _must_be_able_to_answer(self) -> None:
        permissions.must_be_entitled(self.person, self.decision, "person")
        if not cards.shows_everything(self.decision.with_credentials_masked(), self.board.canvas):
            raise NotAllowed("It is too long to show here in full, so answer it in the inbox.")

    async def _begin(self, step: str, revision: int, **fields: Any) -> Draft:
        name = digest(self.incoming.id)[:10]
        draft = Draft(id=name, person=self.person.name, step=step, revision=revision, **fields)
        await self._drafts.put(self.incoming.conversation, draft)
        return draft

    async def _end_draft(self) -> None:
        await self._drafts.drop(self.incoming.conversation, self.person.name)

    async def _approve_always(self, press: Press, revision: int) -> Response:
        duration = "1d" if press.verb == Verb.OFFER_FOR_A_DAY else None
        reply = parse(Reply, {"choice": self.decision.approve[0], "revision": revision})
        offers = [press.number] if press.number else "all"
        return await self._send(reply, parse(Always, {"offers": offers, "duration": duration}))

    async def _answer(self, revision: int, **fields: Any) -> Response:
        reply = parse(Reply, {"revision": revision, **fields})
        try:
            return await self._send(reply)
        except Unconfirmed:
            value = values.read_value(self.decision, reply)
            own_words = value is None and reply.answer is not None
            chosen = tuple(map(int, reply.choices))
            preview = previews.preview(self.decision, chosen, own_words=own_words, value=value)
            goes_ahead = preview.given(reply.release).releases
            draft = await self._begin("confirm", revision, reply=reply, goes_ahead=goes_ahead)
            return Response(draft=draft)

    async def _send(
        self, reply: Reply, always: Always | None = None, *, confirmed: bool = False
    ) -> Response:
        self._must_be_able_to_answer()
        outcome = await answer_for(
            self.gateway,
            self.person,
            self.decision,
            reply,
            confirmed=confirmed,
            always=always,
            once=self.incoming.id,
        )
        await self._end_draft()
        if outcome.decision and outcome.receipt.rule_id:
            rules = ", ".join(outcome.decision.made_rules)
            others = outcome.also_answered
            lasts = "for a day" if always and always.duration else "until it is revoked"
            also = f" It also answered {counted(len(others), 'other call')}." if others else ""
            return Response(f"Approved, and allowed {lasts}, by {rules}.{also}")
        answer = outcome.decision and outcome.decision.with_credentials_masked().answer_text
        return Response(f"Answered: {shorten(answer, 100)}" if answer else "Your vote is counted.")
