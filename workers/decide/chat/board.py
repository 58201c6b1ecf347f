"""Posts the bot's messages on one platform, and edits each when its decision changes.

A `Post` is the stored record of a message, and a `Card` is the content drawn from it.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

import structlog

from decide.chat import cards, digest_cards, draft_cards, files, session_cards
from decide.chat.bot import Bot, Card, ChatError
from decide.chat.cards import Canvas
from decide.delivery import recipients
from decide.domain.errors import ArchiveDown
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
        """Sends a new message to a conversation or an account, and then any files that it needs."""
        with_files = await self._question_needing_files(post)
        if with_files:
            post = post.but(files_digest=files.digest_of(with_files))
        card, post = await self._draw(post)
        post = await self.publish_card(card, post, to, under)
        if with_files:
            await self._send_files(post, with_files)

    async def publish_card(self, card: Card, post: Post, to: str, under: str | None) -> Post:
        conversation, message = await self.bot.post(to, card, under)
        post = post.but(conversation=conversation, message=message)
        await posts.put(self.client, self.platform, post, _shown_decision_ids(post))
        return post

    async def _question_needing_files(self, post: Post) -> Decision | None:
        if post.digest or post.draft or not post.subjects[0].asks:
            return None
        for decision in (await self._decisions_on(post)).values():
            has_files = decision.attachments or not cards.fits_in_full(decision, self.canvas)
            if decision.is_open and has_files:
                return decision
        return None

    async def _send_files(self, post: Post, decision: Decision) -> None:
        """If one cannot be sent, a card that relied on it loses its approving buttons."""
        sent = []
        files_digest = post.files_digest
        send = partial(self.bot.send_file, post.conversation, under=post.message)
        try:
            if not cards.fits_in_full(decision, self.canvas):
                sent.append(await send(files.whole_text(decision)))
            async for file in files.attached(decision):
                sent.append(await send(file))
        except (ChatError, ArchiveDown) as error:
            log.warning("a file was not sent", contact=post.contact, error=str(error))
            files_digest = files_digest if sent else ""
        await self._update_stored(post, files=tuple(sent), files_digest=files_digest)

    async def _delete_outdated_files(self, post: Post) -> Post:
        """Deletes the files of a question that was since redacted, changed or made private."""
        if not post.files:
            return post
        decisions = (await self._decisions_on(post)).values()
        if post.files_digest in map(files.digest_of, decisions):
            return post
        for file_id in post.files:
            with self._ignoring_final_errors(post):
                await self.bot.delete_file(post.conversation, file_id)
        return await self._update_stored(post, files=(), files_digest="")

    @contextmanager
    def _ignoring_final_errors(self, post: Post) -> Iterator[None]:
        """For a message that was deleted or is unchanged, or a bot that was removed."""
        try:
            yield
        except ChatError as error:
            if not error.failure.is_final:
                raise
            log.info("a message was not updated", contact=post.contact, error=str(error))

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
            card, post = await self._draw(await self._delete_outdated_files(before))
            if post.shown == before.shown:
                return
            with self._ignoring_final_errors(post):
                await self.bot.update(*address, card)
            await self._update_stored(post, shown=post.shown)

    async def _update_stored(self, post: Post, **fields: Any) -> Post:
        """Changes fields of a stored post, and has it checked for any change in the meantime."""
        async with self._store_lock:
            stored = await posts.get(self.client, self.platform, post.conversation, post.message)
            post = (stored or post).but(**fields)
            await posts.put(self.client, self.platform, post, _shown_decision_ids(post))
        return post

    async def _decisions_on(self, post: Post) -> dict[str, Decision]:
        """Those of its decisions that its readers may still see, with credentials masked."""
        settings = await self.roster_cache.current()
        found = await reader.by_id(self.client, _shown_decision_ids(post))
        return {
            name: each.with_credentials_masked()
            for name, each in found.items()
            if _may_show(settings, post, each)
        }

    async def _draw(self, post: Post) -> tuple[Card, Post]:
        """Returns the up-to-date card, and the post with that card's hash in `shown`."""
        settings = await self.roster_cache.current()
        decisions = await self._decisions_on(post)
        canvas = replace(self.canvas, zone=settings.zone_of(post.contact.partition(":")[2]))
        subject = post.subjects[0]
        if post.digest:
            card = digest_cards.digest(post, decisions, canvas)
        elif (decision := decisions.get(subject.decision_id)) is None:
            card = cards.WITHDRAWN
        elif decision.origin == "notice":
            card = session_cards.notice(decision, canvas)
        elif post.draft:
            card = await self._draw_step(decision, post, canvas)
        elif decision.status != "pending" and subject.event != "commented":
            later = decision.lineage.superseded_by
            reversal = await reader.get(self.client, later) if later else None
            card = cards.outcome(decision, reversal and reversal.with_credentials_masked(), canvas)
        elif subject.asks:
            card = cards.question(decision, post, canvas)
        else:
            card = cards.news(decision, subject, canvas)
        return card, post.but(shown=digest(card))

    async def _draw_step(self, decision: Decision, post: Post, canvas: Canvas) -> Card:
        draft = await Drafts(self.client, self.platform, decision.id).with_id(post.draft or "")
        if draft is None or decision.status != "pending":
            return draft_cards.closed(decision)
        may_answer = cards.is_shown_whole(decision, post, canvas)
        return draft_cards.step(decision, draft, canvas, may_answer=may_answer)
