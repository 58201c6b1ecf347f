"""Which agents are waiting for a decision, and which have collected its answer.

This is only a hint, so it is gathered in memory and written in batches.
"""

import asyncio
import contextlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain

from decide.domain import limits
from decide.domain.errors import ArchiveDown
from decide.domain.model.decision import Decision
from decide.store import keys
from decide.store.archive import access
from decide.store.server import commit as commits
from decide.store.server.client import Fields, Redis
from decide.store.server.commit import Commit

FLUSH_EVERY = 0.25
_COLLECTED = "collected"


@dataclass(frozen=True)
class Attention:
    waiting: frozenset[str]
    collected: frozenset[str]


def collectors(marks: Fields) -> list[str]:
    """The agents that have collected an answer, given the decision's `attention` hash."""
    return [agent for agent, mark in marks.items() if mark == _COLLECTED]


class Waiters:
    def __init__(self, client: Redis) -> None:
        self._client = client
        self._unwritten: dict[str, dict[str, str]] = {}
        self._has_unwritten = asyncio.Event()

    def waits(self, decision_id: str, agent: str, until: float) -> None:
        self._mark(decision_id, agent, f"{until:.1f}")

    def collected(self, decision_id: str, agent: str) -> None:
        self._mark(decision_id, agent, _COLLECTED)

    def _mark(self, decision_id: str, agent: str, mark: str) -> None:
        self._unwritten.setdefault(decision_id, {})[agent] = mark
        self._has_unwritten.set()

    async def flush(self) -> None:
        """Waits until there is something to write, and writes it."""
        await self._has_unwritten.wait()
        self._has_unwritten.clear()
        batch = self._unwritten
        self._unwritten = {}
        commit = Commit()
        async with self._client.pipeline(transaction=False) as pipe:
            for decision_id, marks in batch.items():
                key = keys.attention(decision_id)
                if collectors(marks):  # The archive saves these, so they go through a commit.
                    commit.write("HSET", key, *chain.from_iterable(marks.items()))
                else:
                    pipe.hset(key, mapping=marks).expire(key, limits.DAY)
            await pipe.execute()
        if commit.writes:
            await commits.apply(self._client, [commit])

    async def of_decisions(
        self, decisions: Collection[Decision], now: float
    ) -> dict[str, Attention]:
        """Like `of`, but adds the archive's record of who collected the settled decisions."""
        attention = await self.of([decision.id for decision in decisions], now)
        settled = [decision.id for decision in decisions if decision.status != "pending"]
        saved = []
        with contextlib.suppress(ArchiveDown):
            if settled:
                saved = await access.read_saved(
                    self._client, lambda sql: sql.decisions.collected(settled), access.SHORT_TIMEOUT
                )
        for name, agent in saved:
            attention[name] = Attention(
                attention[name].waiting - {agent}, attention[name].collected | {agent}
            )
        return attention

    async def of(self, ids: Sequence[str], now: float) -> dict[str, Attention]:
        recent = [self._unwritten.get(decision_id, {}) for decision_id in ids]
        async with self._client.pipeline(transaction=False) as pipe:
            for decision_id in ids:
                pipe.hgetall(keys.attention(decision_id))
            stored = await pipe.execute()
        attention = {}
        for decision_id, old, new in zip(ids, stored, recent, strict=True):
            marks = old | new
            collected = frozenset(collectors(marks))
            waiting = (agent for agent in marks.keys() - collected if float(marks[agent]) > now)
            attention[decision_id] = Attention(frozenset(waiting), collected)
        return attention
