"""The work graph: a copy of what Beads holds, which each process keeps in memory.

Its version is eight random digits and then a count of its changes. Each bead is indexed by the
count at its last change, so a process that is behind reads only what it lacks.
"""

import asyncio
import secrets
from collections.abc import Iterable, Sequence

from decide.domain.handlers.mirroring import Recount
from decide.domain.model.team import EVERYTHING
from decide.domain.model.work_graph import Graph, Node
from decide.store import keys
from decide.store.decisions import queries
from decide.store.server import commit as commits
from decide.store.server.client import Redis
from decide.store.server.commit import Commit

_PAGE_SIZE = 500


def _change_count(version: str) -> int:
    return int(version[8:], 16)


def _next_version(version: str | None) -> str:
    if version is None or _change_count(version) >= 0xFFFFFFFF:
        return f"{secrets.token_hex(4)}{1:08x}"
    return f"{version[:8]}{_change_count(version) + 1:08x}"


class GraphCache:
    def __init__(self, client: Redis) -> None:
        self._client = client
        self._reading = asyncio.Lock()
        self._version: str | None = None
        self.as_last_read = Graph()

    async def current(self) -> Graph:
        return await self.at(await self._client.get(keys.GRAPH_VERSION))

    async def at(self, version: str | None) -> Graph:
        if version != self._version:
            async with self._reading:
                await self._catch_up(await self._client.get(keys.GRAPH_VERSION))
        return self.as_last_read

    async def _catch_up(self, version: str | None) -> None:
        known = self._version
        if version == known:
            return
        if version and known and known[:8] == version[:8] and known < version:
            first_unread = _change_count(known) + 1
            changed = await self._client.zrangebyscore(keys.GRAPH_CHANGES, first_unread, "+inf")
            for start in range(0, len(changed), _PAGE_SIZE):
                ids = changed[start : start + _PAGE_SIZE]
                values = await self._client.hmget(keys.GRAPH, ids)
                for name, stored in zip(ids, values, strict=True):
                    node = Node.model_validate_json(stored) if stored else None
                    self.as_last_read.put(name, node)
        else:
            graph = Graph()
            async for name, stored in self._client.hscan_iter(keys.GRAPH, count=_PAGE_SIZE):
                graph.put(name, Node.model_validate_json(stored))
            self.as_last_read = graph
        self._version = version

    async def update(self, nodes: Iterable[Node], whole_source: str | None = None) -> int:
        """Stores these beads, and returns how many changed.

        If they are all that the database `whole_source` holds, its other beads are removed.
        """
        known = (await self.current()).nodes
        given = {node.id: node for node in nodes}
        changes: list[tuple[str, Node | None]] = []
        changes += [(name, node) for name, node in given.items() if known.get(name) != node]
        if whole_source:
            in_source = (name for name, node in known.items() if node.source == whole_source)
            changes += [(name, None) for name in in_source if name not in given]
        for start in range(0, len(changes), _PAGE_SIZE):
            while not await self._store(changes[start : start + _PAGE_SIZE]):
                pass
        return len(changes)

    async def _store(self, changes: Sequence[tuple[str, Node | None]]) -> bool:
        before = await self._client.get(keys.GRAPH_VERSION)
        commit = Commit(expected=[(keys.GRAPH_VERSION, before or "")])
        version = _next_version(before)
        fields = []
        scores = []
        for name, node in changes:
            scores += [str(_change_count(version)), name]
            if node:
                fields += [name, node.model_dump_json()]
        if fields:
            commit.write("HSET", keys.GRAPH, *fields)
        if removed := [name for name, node in changes if node is None]:
            commit.write("HDEL", keys.GRAPH, *removed)
        commit.write("ZADD", keys.GRAPH_CHANGES, *scores)
        commit.write("SET", keys.GRAPH_VERSION, version)
        return await commits.apply(self._client, [commit]) == ["done"]

    async def out_of_date(self) -> list[Recount]:
        """A command for each decision whose work is not what it last counted."""
        graph = await self.current()
        blocking = queries.Query(status="all", blocking=True)
        return [
            Recount(decision_id=decision.id)
            async for page in queries.every_match(self._client, EVERYTHING, blocking)
            for decision in page
            if graph.held_up_by(decision.held_back) != decision.holds_up
            or (decision.status == "pending" and graph.all_closed(decision.blocks))
        ]
