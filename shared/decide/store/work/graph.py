"""The work graph: a copy of what Beads holds, which each process keeps in memory."""

import secrets
from collections.abc import Iterable

from decide.domain.model.work_graph import Graph, Node
from decide.domain.rules.mirroring import Recount
from decide.store import keys
from decide.store.decisions import indexes, reader
from decide.store.server.client import Redis

_BATCH = 1000


class GraphCache:
    def __init__(self, client: Redis) -> None:
        self._client, self._graph = client, Graph()
        self._version: str | None = None

    async def current(self) -> Graph:
        return await self.at(await self._client.get(keys.GRAPH_VERSION))

    async def at(self, version: str | None) -> Graph:
        if version != self._version:
            stored = self._client.hscan_iter(keys.GRAPH, count=_BATCH)
            self._graph = Graph([Node.model_validate_json(each) async for _, each in stored])
            self._version = version
        return self._graph

    async def update(self, nodes: Iterable[Node], whole_source: str | None = None) -> int:
        """Stores these beads, and returns how many changed.

        If they are all that the database `whole_source` holds, its other beads are removed.
        """
        known, given = (await self.current()).nodes, {each.id: each for each in nodes}
        changed = {k: each.model_dump_json() for k, each in given.items() if known.get(k) != each}
        gone = [k for k, each in known.items() if each.source == whole_source and k not in given]
        if changed or gone:
            async with self._client.pipeline() as pipe:
                if changed:
                    pipe.hset(keys.GRAPH, mapping=changed)
                if gone:
                    pipe.hdel(keys.GRAPH, *gone)
                await pipe.set(keys.GRAPH_VERSION, secrets.token_hex(8)).execute()
        return len(changed) + len(gone)

    async def out_of_date(self) -> list[Recount]:
        """A command for each decision whose work is not what it last counted."""
        graph = await self.current()
        return [
            Recount(decision_id=each.id)
            async for each in reader.in_index(self._client, indexes.BLOCKING)
            if graph.held_up_by(each.held_back) != each.holds_up
            or (each.status == "pending" and graph.all_closed(each.blocks))
        ]
