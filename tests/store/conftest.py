import fakeredis
import pytest

from decide.store.connection import connect
from support.store import Store


@pytest.fixture(params=["redis", "fakeredis"])
async def store(request, redis_server, anyio_backend):
    if request.param == "redis":
        client = connect(redis_server.url)
    else:
        client = fakeredis.FakeAsyncRedis(
            decode_responses=True, encoding_errors="surrogateescape", protocol=2
        )
    async with client:
        await client.flushall()
        yield Store(client)
