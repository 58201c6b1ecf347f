"""Posts the bot's messages on one platform, and edits each when its decision changes.

A `Post` is the stored record of a message, and a `Card` is the content drawn from it.
"""

import asyncio
from dataclasses import replace
from weakref import WeakValueDictionary

import structlog

from decide.chat import cards, digest_cards, draft_cards
from decide.chat.bot import Bot, Card, ChatError
from decide.chat.cards import Canvas
from decide.delivery import recipients
from decide.domain.model.chat_accounts import Platform
from decide.domain.model.chat_messages import Post
from decide.domain.model.decision import Decision
from decide.domain.stored import digest
from decide.settings.environment import environment
from decide.settings.model import Settings
from decide.store.access.roster import RosterCache
from decide.store.chat import drafts, posts
from decide.store.chat.drafts import Drafts
from decide.store.decisions import reader
from decide.store.server.client import Redis

log = structlog.get_logger()


def _shown_decision_ids(post: Post) -> list[str]:
    return [each.decision_id for each in digest_cards.subjects_on_page(post)]


def _may_show(settings: Settings, post: Post, decision: Decision) -> bool:
    if settings.team.is_private(decision.place.project):
        # The contact may since have become another account or channel.
        is_the_same = settings.conversation(post.contact) == post.sent_to
        return is_the_same and recipients.may_tell(settings, decision, post.contact)
    return recipients.may_tell(settings, decision, post.contact)


class Board:
    def __init__(
        self, client: Redis, roster_cache: RosterCache, platform: Platform, bot: Bot
    ) -> None:
        self.client = client
        self.roster_cache = roster_cache
        self.platform = platform
        self.bot = bot
        self.canvas = Canvas(bot.capacity, environment().public_url)
        self._edit_locks: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()
        """One for each message. Rate limits can hold it for minutes, so presses never take it."""
        self._store_lock = asyncio.Lock()
        """Guards updates of a stored post, so that a finishing edit cannot undo a page change."""

    async def publish(self, post: Post, to: str, under: str | None = None) -> None:
        """Sends a new message to a conversation or an account."""
        card, post = await self._draw(post)
        conversation, message = await self.bot.post(to, card, under)
        post = post.but(conversation=conversation, message=message)
        await posts.put(self.client, self.platform, post, _shown_decision_ids(post))

    async def store_and_redraw(self, post: Post) -> None:
        """Stores a post with its content hash cleared, which forces a redraw."""
        async with self._store_lock:
            await posts.put(
                self.client, self.platform, post.but(shown=""), _shown_decision_ids(post)
            )

    async def redraw(self, decision_id: str) -> None:
        """Updates each message about a decision. It raises `ChatError` if one has to wait."""
        decision = await reader.get(self.client, decision_id)
        addresses = await posts.about(self.client, self.platform, decision_id)
        results = await asyncio.gather(*map(self._redraw, addresses), return_exceptions=True)
        if failed := next(filter(None, results), None):
            raise failed
        if addresses and not (decision and decision.status == "pending"):
            await drafts.drop_all(self.client, decision_id)
            await posts.let_expire(self.client, self.platform, decision_id)

    async def _redraw(self, address: tuple[str, str]) -> None:
        async with self._edit_locks.setdefault(address, asyncio.Lock()):
            if (before := await posts.get(self.client, self.platform, *address)) is None:
                return
            card, post = await self._draw(before)
            if post.shown == before.shown:
                return
            try:
                await self.bot.update(*address, card)
            except ChatError as error:
                if not error.failure.is_final:
                    raise
                # The message was deleted, or the bot was removed, or the content is unchanged.
                log.info("a message was not updated", contact=post.contact, error=str(error))
            await self._note_shown(post)

    async def _note_shown(self, edited: Post) -> None:
        """Stores what a message now shows, and has it checked for a change during the edit."""
        async with self._store_lock:
            stored = await posts.get(
                self.client, self.platform, edited.conversation, edited.message
            )
            post = (stored or edited).but(shown=edited.shown)
            await posts.put(self.client, self.platform, post, _shown_decision_ids(post))

    async def _draw(self, post: Post) -> tuple[Card, Post]:
        """Returns the up-to-date card, and the post with that card's hash in `shown`."""
        settings = await self.roster_cache.current()
        found = await reader.by_id(self.client, _shown_decision_ids(post))
        decisions = {
            name: each.with_credentials_masked()
            for name, each in found.items()
            if _may_show(settings, post, each)
        }
        canvas = replace(self.canvas, zone=settings.zone_of(post.contact.partition(":")[2]))
        subject = post.subjects[0]
        if post.digest:
            card = digest_cards.digest(post, decisions, canvas)
        elif (decision := decisions.get(subject.decision_id)) is None:
            card = cards.WITHDRAWN
        elif post.draft:
            card = await self._draw_step(decision, post.draft, canvas)
        elif decision.status != "pending" and subject.event != "commented":
            later = decision.lineage.superseded_by
            reversal = await reader.get(self.client, later) if later else None
            card = cards.outcome(decision, reversal and reversal.with_credentials_masked(), canvas)
        elif subject.asks:
            card = cards.question(decision, subject, canvas)
        else:
            card = cards.news(decision, subject, canvas)
        return card, post.but(shown=digest(card))

    async def _draw_step(self, decision: Decision, draft_id: str, canvas: Canvas) -> Card:
        draft = await Drafts(self.client, self.platform, decision.id).with_id(draft_id)
        if draft is None or decision.status != "pending":
            return draft_cards.closed(decision)
        may_answer = cards.fits_in_full(decision, canvas)
        return draft_cards.step(decision, draft, canvas, may_answer=may_answer)
