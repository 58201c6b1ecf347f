"""Applies a person's button press or typed reply in chat to one open question.

An answer that takes several steps, such as ticking options or confirming, is kept as a draft.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, assert_never

from decide.chat import cards
from decide.chat.board import Board
from decide.chat.buttons import Action, Press
from decide.domain.errors import BadInput, Conflict, NotAllowed, Unconfirmed
from decide.domain.handlers import permissions, values
from decide.domain.handlers.comments import AddComment
from decide.domain.model import options, previews
from decide.domain.model.actors import Actor
from decide.domain.model.bodies import Always, NewComment, Reply
from decide.domain.model.chat_messages import Draft, Incoming, Post
from decide.domain.model.decision import Decision
from decide.domain.stored import digest
from decide.domain.text import counted, shorten
from decide.domain.validation import parse
from decide.domain.views import policies
from decide.domain.views.record import decision_json
from decide.settings.model import Settings
from decide.store.chat.drafts import Drafts
from decide.store.queues.gateway import Gateway
from decide.use_cases import waiting_calls
from decide.use_cases.answering import answer_for


class Response(NamedTuple):
    text: str = ""
    """What the person is told, in private."""
    draft: Draft | None = None
    """The draft whose next step is to be shown to them, if any."""


@dataclass(frozen=True)
class Answering:
    board: Board
    gateway: Gateway
    settings: Settings
    incoming: Incoming
    person: Actor
    decision: Decision
    post: Post
    """The message that was pressed or replied to."""

    @property
    def _drafts(self) -> Drafts:
        return Drafts(self.board.client, self.board.platform, self.decision.id)

    async def handle_text(self, *, under_the_question: bool) -> Draft:
        """Saves typed text as a draft. The person then picks: comment, rationale or answer."""
        text = parse(NewComment, {"text": self.incoming.text}).text
        # Typed words carry no revision, and the question may have changed while they were typed.
        revision = cards.required_revision(self.decision)
        repeats = revision > 0 or not under_the_question
        earlier = await self._drafts.of(self.incoming.conversation, self.person.name)
        return await self._start_draft(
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

    async def handle_press(self, press: Press) -> Response:
        if press.draft:
            return await self._handle_draft_press(press)
        permissions.must_be_entitled(self.person, self.decision, "person")
        if press.action == Action.REJECT_AND_STOP:
            return await self._answer(
                press.revision, choice=self.decision.rejecting_option, stop=True
            )
        if press.action == Action.ALWAYS:
            visibility = self.settings.team.visibility(self.person)
            if not waiting_calls.may_accept_offers(visibility, self.decision):
                raise NotAllowed("You cannot make a rule for this call. Answer it this once.")
            return Response(draft=await self._start_draft("rule", press.revision))
        if press.action == Action.BOOLEAN:
            return await self._answer(press.revision, answer="yes" if press.number else "no")
        number = self._validate_option(press.number)
        if not self.decision.multiple:
            return await self._answer(press.revision, choice=number)
        earlier = await self._drafts.of(self.incoming.conversation, self.person.name)
        ticked = tuple(sorted({number, *(earlier.ticked if earlier else ())}))
        text = earlier.text if earlier else ""
        return Response(
            draft=await self._start_draft("compose", press.revision, ticked=ticked, text=text)
        )

    async def _handle_draft_press(self, press: Press) -> Response:
        if (draft := await self._drafts.with_id(press.draft)) is None:
            raise Conflict("That step is over. Start again from the question.")
        if draft.person != self.person.name:
            raise NotAllowed(f"That step is {draft.person}'s. Start from the question itself.")
        revision = draft.revision
        action = press.action
        match action:
            case Action.DROP:
                await self._end_draft()
                return Response()
            case Action.COMMENT:
                text = parse(NewComment, {"text": draft.text}).text
                command = AddComment(decision_id=self.decision.id, text=text)
                await self.gateway.submit(self.person, command, draft.id)
                await self._end_draft()
                return Response("Sent. The question is still open.")
            case Action.TICK | Action.UNTICK:
                one = {self._validate_option(press.number)}
                before = set(draft.ticked)
                ticked = tuple(sorted(before | one if action == Action.TICK else before - one))
                await self._drafts.put(self.incoming.conversation, draft.but(ticked=ticked))
                return Response()
            case Action.SEND:
                return await self._answer(revision, choice=list(draft.ticked), rationale=draft.text)
            case Action.WITH_RATIONALE:
                number = self._validate_option(press.number)
                return await self._answer(revision, choice=number, rationale=draft.text)
            case Action.OWN_WORDS:
                release = True if press.number else None
                return await self._answer(revision, answer=draft.text, release=release)
            case Action.OFFER_FOR_A_DAY | Action.LASTING_OFFER:
                return await self._approve_always(press, revision)
            case Action.CONFIRM if draft.reply:
                return await self._send(draft.reply, confirmed=True)
            case (
                Action.CONFIRM
                | Action.CHOOSE
                | Action.BOOLEAN
                | Action.ALWAYS
                | Action.OPEN
                | Action.PAGE
                | Action.REJECT_AND_STOP
                | Action.SESSION
                | Action.STOP
            ):
                raise BadInput("That button does not belong to this step.")
            case _:
                assert_never(action)

    def _validate_option(self, number: int) -> int:
        return options.position(number, self.decision.option_labels)

    def _must_be_able_to_send(self, reply: Reply) -> None:
        decision = self.decision
        permissions.must_be_entitled(self.person, decision, "person")
        meanings = {decision.meaning(self._validate_option(int(each))) for each in reply.choices}
        shown = decision.with_credentials_masked()
        if meanings != {"refuses"} and not cards.is_shown_whole(
            shown, self.post, self.board.canvas
        ):
            raise NotAllowed("It is too long to show here in full, so answer it in the inbox.")

    async def _start_draft(self, step: str, revision: int, **fields: Any) -> Draft:
        name = digest(self.incoming.id)[:10]
        draft = Draft(id=name, person=self.person.name, step=step, revision=revision, **fields)
        await self._drafts.put(self.incoming.conversation, draft)
        return draft

    async def _end_draft(self) -> None:
        await self._drafts.drop(self.incoming.conversation, self.person.name)

    async def _approve_always(self, press: Press, revision: int) -> Response:
        """Approves a tool call, and accepts its offers: proposed rules that allow similar calls."""
        duration = "1d" if press.action == Action.OFFER_FOR_A_DAY else None
        reply = parse(Reply, {"choice": self.decision.approve[0], "revision": revision})
        offers = [press.number] if press.number else "all"
        return await self._send(reply, parse(Always, {"offers": offers, "duration": duration}))

    async def _answer(self, revision: int, **fields: Any) -> Response:
        """Sends the answer, or starts a draft if the answer needs confirmation."""
        reply = parse(Reply, {"revision": revision, **fields})
        try:
            return await self._send(reply)
        except Unconfirmed:
            value = values.read_value(self.decision, reply)
            own_words = value is None and reply.answer is not None
            chosen = tuple(map(int, reply.choices))
            preview = previews.preview(self.decision, chosen, own_words=own_words, value=value)
            goes_ahead = preview.given(reply.release).releases
            draft = await self._start_draft("confirm", revision, reply=reply, goes_ahead=goes_ahead)
            return Response(draft=draft)

    async def _send(
        self, reply: Reply, always: Always | None = None, *, confirmed: bool = False
    ) -> Response:
        self._must_be_able_to_send(reply)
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
        after = outcome.decision
        if (
            after
            and not after.vote_of(self.person.name)
            and (handed_on := policies.handed_on(decision_json(after)))
        ):
            return Response(handed_on)
        answer = outcome.decision and outcome.decision.with_credentials_masked().answer_text
        if reply.stop:
            return Response("Rejected, and the agent is told to stop.")
        return Response(f"Answered: {shorten(answer, 100)}" if answer else "Your vote is counted.")
