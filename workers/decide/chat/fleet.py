"""What a person does with their agents in chat: lists them, tells one something, or stops it."""

from dataclasses import dataclass

from decide.chat import session_cards
from decide.chat.board import Board
from decide.chat.bot import Card
from decide.delivery import recipients
from decide.domain.errors import NotFound
from decide.domain.handlers.sessions import Instruct
from decide.domain.model.actors import Actor
from decide.domain.model.bodies import NewComment
from decide.domain.model.decision import Decision
from decide.domain.model.sessions import Session
from decide.domain.model.team import Visibility
from decide.domain.validation import parse
from decide.domain.views.schemas import SessionJson
from decide.domain.views.sessions import what_happens_next
from decide.settings.model import Settings
from decide.store.decisions import inbox_views, reader
from decide.store.decisions.inbox_views import View
from decide.store.queues.gateway import Gateway
from decide.store.sessions import session_list

COMMANDS = ("agents", "status", "help")


@dataclass(frozen=True)
class Fleet:
    """Everything here is shown in a direct message to the person."""

    board: Board
    gateway: Gateway
    settings: Settings
    person: Actor

    @property
    def contact(self) -> str:
        return f"{self.board.platform}:{self.person.name}"

    @property
    def _visibility(self) -> Visibility:
        return self.settings.team.visibility(self.person)

    def _may_show(self, decision: Decision) -> bool:
        """A private project's words reach a chat only where its notices would."""
        return recipients.may_tell(self.settings, decision, self.contact)

    async def _as_json(self, sessions: list[Session]) -> list[SessionJson]:
        allowed = [each for each in sessions if self._may_show(each.draft("", "", 0))]
        return await session_list.as_json(
            self.board.client, self._visibility, allowed, self._may_show
        )

    async def _find(self, key: str) -> SessionJson:
        session = await session_list.find(self.board.client, self._visibility, key)
        if not (shown := await self._as_json([session])):
            raise NotFound("That agent is in a private project. Use the inbox.")
        return shown[0]

    async def reply_to(self, command: str) -> Card:
        client = self.board.client
        sessions = await self._as_json(await session_list.listed(client, self._visibility))
        # Their own come first, so that a colleague's agents cannot crowd them out.
        sessions.sort(key=lambda each: each["person"] != self.person.name)
        if command == "agents":
            return session_cards.listing(sessions, self.board.canvas)
        listing = await inbox_views.listing(client, View("mine"), self._visibility)
        decisions = (await reader.by_id(client, listing.ids)).values()
        waiting = [each.with_credentials_masked() for each in decisions if self._may_show(each)]
        return session_cards.status(
            waiting, sessions, self.board.canvas, with_help=command == "help"
        )

    async def show(self, key: str) -> Card:
        session = await self._find(key)
        may_steer = self.person.may_steer(session["person"])
        return session_cards.one(session, self.board.canvas, may_steer=may_steer)

    async def instruct(self, key: str, text: str | None, once: str) -> str:
        """Sends an instruction, or with no text a stop, and says what happens next."""
        session = await self._find(key)
        text = None if text is None else parse(NewComment, {"text": text}).text
        await self.gateway.submit(self.person, Instruct(key=key, text=text), once)
        return f"Sent to {session['name']}. {what_happens_next(session, is_a_stop=text is None)}"
