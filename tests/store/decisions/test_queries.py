import pytest

from decide.domain.errors import BadInput, NotFound
from decide.domain.model.team import EVERYTHING
from decide.store.decisions import queries, short_ids
from support.world import AGENT, agent, asking, command, resolving


async def found(store, **query):
    page = await queries.decisions(store.redis, EVERYTHING, queries.Query(**query))
    return [each["question"] for each in page["items"]]


async def test_filters_combine(store):
    await store.ask("a", urgency="high", project="shop", labels=["area:auth"], blockers=["w"])
    await store.ask("b", project="shop", by=agent("crew/b"))
    settled = await store.ask("c", context="Über die Straße", labels=["area:auth"])
    await store.do(resolving(settled.id, 1, rationale='It "scales"'))

    assert await found(store) == ["a", "b"]
    assert await found(store, status="all") == ["c", "b", "a"]
    assert await found(store, urgency="HIGH", project="shop") == ["a"]
    assert await found(store, requestor="crew/b") == ["b"]
    assert await found(store, blocking=True) == ["a"]
    assert await found(store, status="all", label=["area:auth"], since="1h") == ["c", "a"]
    assert await found(store, label=["resolved_by:human"]) == ["c"]
    assert await found(store, search="STRASSE über") == ["c"]
    assert await found(store, search='"scales"') == ["c"]
    assert await found(store, search="rationale") == []


async def test_pages_give_every_decision_once_and_ids_may_be_shortened(store):
    for number in range(70):
        await store.publish(command(asking(f"q{number}"), AGENT))
    await store.drain()

    seen, cursor = [], None
    while cursor or not seen:
        page = await queries.decisions(
            store.redis, EVERYTHING, queries.Query(limit=9, cursor=cursor)
        )
        seen, cursor = seen + page["items"], page["next_cursor"]

    assert [each["question"] for each in seen] == [f"q{number}" for number in range(70)]
    whole = seen[0]["id"]
    for part in (whole.upper(), whole[:-1], whole[-5:], whole.replace("hq", "gt", 1)):
        assert await short_ids.full_id(store.redis, EVERYTHING, part) == whole
    starts = [each["id"][:8] for each in seen]
    with pytest.raises(BadInput, match="fits several"):
        await short_ids.full_id(store.redis, EVERYTHING, max(starts, key=starts.count))
    with pytest.raises(NotFound):
        await short_ids.find(store.redis, EVERYTHING, "hq-dec-uuuuuu")
