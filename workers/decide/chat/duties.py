"""The loops run by the chat worker that holds a platform's lease.

They handle incoming presses and replies, send queued notices, and edit outdated messages.
"""

import asyncio
from collections import Counter
from functools import partial

import structlog

from decide.chat.board import Board
from decide.chat.bot import Card, ChatError
from decide.chat.reception import Reaction, Reception
from decide.delivery import digests, pacing, turns
from decide.delivery.pacing import Failure, Notice
from decide.domain.errors import Unreachable
from decide.domain.model.chat_messages import Incoming, Post, Subject
from decide.runtime.process import Step, forever, with_retries
from decide.settings.model import Settings
from decide.store.chat import arrivals, polling, posts
from decide.store.decisions import reader
from decide.store.notices import outbox
from decide.store.queues.gateway import Gateway
from decide.store.server.connection import OUTAGES

_POLL_INTERVAL = 0.2
_RETRY_AFTER = 5.0
_LOST_PRESS_CHECK_INTERVAL = 1.0
_PRESS_AGAIN = "decide was offline. If you answered one of these meanwhile, press again"
_REDRAWN_AT_ONCE = 200
_MAX_PENDING_RESPONSES = 5
"""For one account. Past this, refusals are not sent, so that a flood cannot occupy the bot."""
log = structlog.get_logger()


async def _send_with_backoff(send: Step) -> None:
    """Sends a response, and tries again for a few minutes while the platform cannot be reached."""
    for pause in (1, 2, 4, 8, 15, 30, 60, 120):
        try:
            await with_retries(send)
            return
        except Exception as error:
            failure = as_failure(error)
            log.warning("a response was not sent", error=failure.cause)
            if failure.is_final:
                return
            await asyncio.sleep(failure.retry_after or pause)


def as_failure(error: Exception) -> Failure:
    """Why something was not sent or received. A fault in our own code is logged."""
    if isinstance(error, ChatError):
        return error.failure
    log.error("a chat failed inside the service", exc_info=error)
    return Failure(f"an internal error ({type(error).__name__})", is_final=True)


class Duties:
    """A slow conversation holds up no other, since each thing to send has a task of its own."""

    def __init__(self, board: Board, gateway: Gateway, tasks: asyncio.TaskGroup) -> None:
        self._board = board
        self._reception = Reception(board, gateway)
        self._tasks = tasks
        self._client = board.client
        self._platform = board.platform
        self._position = "0"
        self._responding: Counter[str] = Counter()
        self._redrawing: set[str] = set()

    def start(self) -> None:
        self._tasks.create_task(forever(self._take_arrivals))
        self._tasks.create_task(forever(self._serve_outboxes, _POLL_INTERVAL))
        self._tasks.create_task(forever(self._redraw_stale_posts, _POLL_INTERVAL))
        if self._platform == "telegram":
            self._tasks.create_task(forever(self._warn_of_lost_presses, _LOST_PRESS_CHECK_INTERVAL))

    def _run_in_background(self, step: Step) -> None:
        self._tasks.create_task(with_retries(step))

    async def _take_arrivals(self) -> None:
        for position, incoming in await arrivals.after(
            self._client, self._platform, self._position
        ):
            try:
                reaction = await self._reception.take(incoming)
            except Unreachable:  # A failover undid it, so it is taken again.
                await asyncio.sleep(_POLL_INTERVAL)
                return
            self._position = position
            self._tasks.create_task(self._respond(position, incoming, reaction))

    async def _respond(self, position: str, incoming: Incoming, reaction: Reaction) -> None:
        account = incoming.account
        bot = self._board.bot
        is_flooding = self._responding[account] >= _MAX_PENDING_RESPONSES
        self._responding[account] += 1
        if not (is_flooding and reaction.is_refusal):
            await _send_with_backoff(
                partial(bot.tell, incoming, reaction.text, is_refusal=reaction.is_refusal)
            )
        if reaction.post:
            to = incoming.conversation
            under = incoming.reply_under
            await _send_with_backoff(
                partial(self._publish, reaction.post, reaction.card, to, under)
            )
        self._responding -= Counter([account])
        done = partial(arrivals.forget, self._client, self._platform, position)
        await with_retries(partial(done, incoming if reaction.is_refusal else None))

    async def _publish(self, post: Post, card: Card | None, to: str, under: str | None) -> None:
        if card:
            await self._board.publish_card(card, post, to, under)
        else:
            await self._board.publish(post, to, under)

    async def _serve_outboxes(self) -> None:
        settings = await self._board.roster_cache.current()

        def is_ours(contact: str) -> bool:
            return contact.startswith(f"{self._platform}:") and bool(settings.conversation(contact))

        lease, contacts = await outbox.claim_contacts(self._client, is_ours)
        for contact in contacts:
            turn = partial(self._send_due_notices, settings, contact)
            self._run_in_background(partial(turns.holding_gate, self._client, contact, lease, turn))

    async def _send_due_notices(self, settings: Settings, contact: str) -> float:
        """Sends a contact's due notices as one message, and returns the pause before the next."""
        channel = settings.channel(contact)
        assert channel
        if not (batch := await turns.due(self._client, settings, contact, channel)):
            return 0
        failure: Failure | None = None
        try:
            post = await self._build_post(settings, contact, channel.url, digests.in_order(batch))
            await self._board.publish(post, channel.url)
        except OUTAGES:
            raise
        except Exception as error:
            failure = as_failure(error)
        await turns.record(self._client, contact, [each.delivery for each in batch], failure)
        return pacing.pause_after(failure, settings.group_wait_of(channel))

    async def _build_post(
        self, settings: Settings, contact: str, to: str, batch: list[Notice]
    ) -> Post:
        subjects = [Subject(e.decision.id, e.delivery.event, e.delivery.number) for e in batch]
        heading = digests.summary(batch) if len(batch) > 1 else ""
        if others := await turns.also_open(self._client, settings, contact, batch):
            subjects += [Subject(each.id) for each in others]
            heading += f", and {len(others):,} still open from before"
        return Post(contact=contact, sent_to=to, subjects=tuple(subjects), digest=heading)

    async def _warn_of_lost_presses(self) -> None:
        """Asks each chat that has open questions to press again, if a press may have been lost."""
        if not (await polling.read(self._client)).must_warn_chats:
            return
        settings = await self._board.roster_cache.current()
        asked: dict[str, list[Subject]] = {}
        async for decision in reader.pending(self._client):
            _, deliveries = await outbox.of_decision(self._client, decision.id)
            for contact in {each.contact for each in deliveries if each.asked_in(self._platform)}:
                asked.setdefault(contact, []).append(Subject(decision.id))
        sending = []
        for contact, subjects in asked.items():
            if to := settings.conversation(contact):
                post = Post(
                    contact=contact, sent_to=to, subjects=tuple(subjects), digest=_PRESS_AGAIN
                )
                sending.append(_send_with_backoff(partial(self._board.publish, post, to)))
        await asyncio.gather(*sending)
        await polling.note_told(self._client)

    async def _redraw_stale_posts(self) -> None:
        stale = await posts.stale(self._client, self._platform, _REDRAWN_AT_ONCE)
        for name in stale.keys() - self._redrawing:
            self._redrawing.add(name)
            self._run_in_background(partial(self._redraw, name, stale[name]))

    async def _redraw(self, decision_id: str, mark: float) -> None:
        try:
            await self._board.redraw(decision_id)
            await posts.redrawn(self._client, self._platform, decision_id, mark)
        except Exception as error:
            wait = _RETRY_AFTER
            if not isinstance(error, OUTAGES):
                wait = as_failure(error).retry_after or wait
            await posts.redraw_in(self._client, self._platform, decision_id, wait)
        self._redrawing.discard(decision_id)
