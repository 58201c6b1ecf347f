"""Routes each button press and reply from chat, and refuses accounts not linked to a person.

A post is the stored record of a message that the bot sent. An answer can take several steps, such
as typing a rationale and then confirming. A draft holds it meanwhile, and each step is a new post.
"""

import time
from typing import NamedTuple

import structlog

from decide.chat import digest_cards
from decide.chat.answers import Answering
from decide.chat.board import Board
from decide.chat.bot import Card
from decide.chat.buttons import Action, Press
from decide.chat.fleet import COMMANDS, Fleet
from decide.delivery.pacing import GIVE_UP_AFTER
from decide.domain.errors import (
    ArchiveDown,
    BadInput,
    Conflict,
    NotAllowed,
    NotFound,
    Queued,
    Unreachable,
)
from decide.domain.handlers import permissions
from decide.domain.masking import masked
from decide.domain.model.actors import Actor
from decide.domain.model.chat_messages import Incoming, Post, Subject
from decide.domain.model.decision import Decision
from decide.settings.model import Settings
from decide.store.chat import link_codes, posts
from decide.store.decisions import reader
from decide.store.notices import outbox
from decide.store.queues.gateway import Gateway
from decide.store.server.connection import OUTAGES

_NOT_A_REPLY = (
    "That answered nothing. Press a button on a question, or reply to the question's own message. "
    "For more, send: help"
)


log = structlog.get_logger()


class Reaction(NamedTuple):
    """What the bot does in return."""

    text: str = ""
    """A short note to the person."""
    is_refusal: bool = False
    post: Post | None = None
    """A new message to send."""
    card: Card | None = None
    """That message's content, if it is drawn once and not kept up to date."""


class Reception:
    def __init__(self, board: Board, gateway: Gateway) -> None:
        self._board = board
        self._gateway = gateway
        self._client = board.client
        self._platform = board.platform

    async def take(self, incoming: Incoming) -> Reaction:
        """Applies a press or reply. It is idempotent, since the same one may arrive twice."""
        try:
            return await self._take(incoming, await self._board.roster_cache.current())
        except Queued:
            return Reaction("It is stored, and takes effect once the service has caught up.")
        except (BadInput, Conflict, NotAllowed, NotFound, ArchiveDown) as refusal:
            return Reaction(masked(str(refusal)), is_refusal=True)
        except (Unreachable, *OUTAGES):
            raise
        except Exception:  # Not retried: it would fail again, and block all later arrivals.
            log.exception("a press or reply could not be applied", platform=self._platform)
            return Reaction("That failed inside the service. Try the inbox.", is_refusal=True)

    async def _take(self, incoming: Incoming, settings: Settings) -> Reaction:
        client = self._client
        platform = self._platform
        target_message_id = incoming.message or ""  # The message that was pressed or replied to.
        is_unprompted = incoming.is_direct and not target_message_id
        if is_unprompted and (code := link_codes.code_in(incoming.text)):
            linked = await link_codes.redeem(client, settings, platform, code, incoming.account)
            return Reaction(f"✓ This account now answers as {linked.name}.")
        post = await posts.get(client, platform, incoming.conversation, target_message_id)
        asks_for_the_id = incoming.text.partition("@")[0].strip() == "/id"
        if not (incoming.is_direct or incoming.button or post or asks_for_the_id):
            return Reaction()  # People are talking to each other.
        person = self._authenticate(settings, incoming)
        if incoming.button:
            return await self._handle_press(incoming, settings, person, post)
        if asks_for_the_id:
            return Reaction(f"The ID of that conversation is {incoming.conversation}")
        if incoming.text == "/start":
            # Telegram refuses a bot's messages until the user sends /start, so retry those now.
            await outbox.retry(client, time.time() - GIVE_UP_AFTER, f"{platform}:{person.name}")
            return Reaction(f"This account answers as {person.name}.")
        fleet = Fleet(self._board, self._gateway, settings, person)
        # Slack keeps a message that starts with a slash for itself, so the slash is optional.
        command = incoming.text.partition("@")[0].strip().removeprefix("/").lower()
        is_a_command = is_unprompted or incoming.text.startswith("/")
        if incoming.is_direct and is_a_command and command in COMMANDS:
            return _card_reaction(fleet, incoming, await fleet.reply_to(command))
        if post and (session_key := await self._session_shown_by(post)):
            return Reaction(await fleet.instruct(session_key, incoming.text, incoming.id))
        if post is None or post.digest or not post.subjects:
            raise BadInput(_NOT_A_REPLY)
        decision = await self._get_open_decision(
            settings, person, post.subjects[0].decision_id, post
        )
        answering = Answering(
            self._board, self._gateway, settings, incoming, person, decision, post
        )
        shows_the_question = post.subjects[0].asks
        draft = await answering.handle_text(under_the_question=shows_the_question)
        # The new draft replaces any earlier one, whose post then has to lose its buttons.
        await posts.redraw_in(client, platform, decision.id, 0)
        return Reaction(post=_follow_up_post(post, decision, draft.id))

    async def _session_shown_by(self, post: Post) -> str | None:
        """The key of the session that a reply to this post is meant for."""
        if post.digest or not post.subjects or post.subjects[0].event != "announced":
            return post.session
        notice = await reader.get(self._client, post.subjects[0].decision_id)
        return notice.session_key if notice else None

    def _authenticate(self, settings: Settings, incoming: Incoming) -> Actor:
        team = settings.team
        platform = self._platform
        if (holder := team.holder_of(platform, incoming.account)) is None:
            raise NotAllowed(
                f"Nothing was changed: your account ({incoming.account}) is not linked to anyone "
                f"with access. To link it, send the code that `decide connect {platform}` prints."
            )
        team.must_not_have_lapsed(holder.name, time.time())
        how = {"credential": platform, "channel": platform, "generation": holder.generation}
        return team.current(Actor(name=holder.name, role=holder.role, **how), time.time())

    async def _handle_press(
        self, incoming: Incoming, settings: Settings, person: Actor, post: Post | None
    ) -> Reaction:
        press = Press.parse(incoming.button or "")
        if press.action == Action.PAGE:
            if not (post and post.digest):
                raise NotFound("This list is too old. The inbox has what is still open.")
            await self._board.store_and_redraw(
                post.but(page=min(press.number, digest_cards.last_page(post)))
            )
            return Reaction()
        fleet = Fleet(self._board, self._gateway, settings, person)
        if press.action == Action.STOP:
            return Reaction(await fleet.instruct(press.session_key, None, incoming.id))
        if press.action == Action.SESSION:
            if not incoming.is_direct:
                raise NotAllowed("Agents are shown only in a direct message. Send me: agents")
            card = await fleet.show(press.session_key)
            return _card_reaction(fleet, incoming, card, press.session_key)
        source = post or self._reconstruct_post(settings, incoming, person, press)
        if press.action == Action.OPEN:
            decision = await self._get_visible_decision(settings, person, press.decision_id)
            return Reaction(post=_follow_up_post(source, decision, None))
        decision = await self._get_open_decision(settings, person, press.decision_id, source)
        answering = Answering(
            self._board, self._gateway, settings, incoming, person, decision, source
        )
        if post is None:  # Stored, so that it is redrawn after the answer. OPEN changes nothing.
            await self._board.store_and_redraw(source)
        try:
            text, draft = await answering.handle_press(press)
        finally:
            await posts.redraw_in(self._client, self._platform, decision.id, 0)
        return Reaction(text, post=_follow_up_post(source, decision, draft.id) if draft else None)

    async def _get_visible_decision(
        self, settings: Settings, person: Actor, decision_id: str
    ) -> Decision:
        decision = await reader.get(self._client, decision_id)
        if decision is None or not settings.team.visibility(person).sees(decision):
            raise NotFound("Nothing was changed: that question is in a private project, or gone.")
        return decision

    async def _get_open_decision(
        self, settings: Settings, person: Actor, decision_id: str, post: Post
    ) -> Decision:
        """Returns the decision if it is open. Otherwise redraws the post, and says how it ended."""
        decision = await self._get_visible_decision(settings, person, decision_id)
        if not decision.is_open:
            await self._board.store_and_redraw(post)
            permissions.must_be_open(decision.with_credentials_masked())
        person.must_be_person("answer or comment")
        return decision

    def _reconstruct_post(
        self, settings: Settings, incoming: Incoming, person: Actor, press: Press
    ) -> Post:
        """Rebuilds a message's record, which is missing if a worker died just after sending it."""
        contact = f"{self._platform}:{person.name}"
        sent_to = incoming.account
        if not incoming.is_direct:
            sent_to = incoming.conversation
            known = (f"{self._platform}:{name}" for name in settings.contacts)
            contact = next((each for each in known if settings.conversation(each) == sent_to), "")
        return Post(
            contact=contact,
            sent_to=sent_to,
            subjects=(Subject(press.decision_id),),
            conversation=incoming.conversation,
            message=incoming.message or "",
            draft=press.draft or None,
        )


def _card_reaction(
    fleet: Fleet, incoming: Incoming, card: Card, session_key: str | None = None
) -> Reaction:
    post = Post(contact=fleet.contact, sent_to=incoming.account, subjects=(), session=session_key)
    return Reaction(post=post, card=card)


def _follow_up_post(source: Post, decision: Decision, draft: str | None) -> Post:
    """A new post in the same conversation: the question, or a further step on it."""
    return Post(
        contact=source.contact,
        sent_to=source.sent_to,
        subjects=(Subject(decision.id),),
        draft=draft,
        files_digest=source.files_digest if draft else "",
    )
