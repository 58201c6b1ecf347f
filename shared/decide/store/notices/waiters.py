"""Which agents are waiting for a decision, and which have collected its answer.

This is only a hint, so it is gathered in memory and written in batches.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from decide.domain import limits
from decide.domain.model.decision import Decision
from decide.store import keys
from decide.store.decisions import reader
from decide.store.server.client import Redis

FLUSH_EVERY = 0.25
_COLLECTED = "collected"


@dataclass(frozen=True)
class Attention:
    waiting: frozenset[str]
    collected: frozenset[str]


class Waiters:
    def __init__(self, client: Redis) -> None:
        self._client = client
        self._unwritten: dict[str, dict[str, str]] = {}

    def waits(self, decision_id: str, agent: str, until: float) -> None:
        self._unwritten.setdefault(decision_id, {})[agent] = f"{until:.1f}"

    def collected(self, decision_id: str, agent: str) -> None:
        self._unwritten.setdefault(decision_id, {})[agent] = _COLLECTED

    async def flush(self) -> None:
        batch, self._unwritten = self._unwritten, {}
        async with self._client.pipeline(transaction=False) as pipe:
            for decision_id, marks in batch.items():
                pipe.hset(keys.attention(decision_id), mapping=marks)
                pipe.expire(keys.attention(decision_id), limits.MAIL_RETENTION)
            await pipe.execute()

    async def of_decisions(
        self, decisions: Collection[Decision], now: float
    ) -> dict[str, Attention]:
        """The same as `of`, also for decisions that are archived."""
        found = await self.of([each.id for each in decisions], now)
        finished = [each.id for each in decisions if each.is_finished]
        for name, trail in (await reader.archived_trails(self._client, finished)).items():
            earlier = {agent for agent, mark in trail.attention.items() if mark == _COLLECTED}
            found[name] = Attention(found[name].waiting, found[name].collected | earlier)
        return found

    async def of(self, ids: Sequence[str], now: float) -> dict[str, Attention]:
        recent = [self._unwritten.get(each, {}) for each in ids]
        async with self._client.pipeline(transaction=False) as pipe:
            for each in ids:
                pipe.hgetall(keys.attention(each))
            stored = await pipe.execute()
        found = {}
        for each, old, new in zip(ids, stored, recent, strict=True):
            marks = old | new
            collected = frozenset(agent for agent, mark in marks.items() if mark == _COLLECTED)
            waiting = (agent for agent in marks.keys() - collected if float(marks[agent]) > now)
            found[each] = Attention(frozenset(waiting), collected)
        return found
