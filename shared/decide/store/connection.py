"""Opens Redis with the retry, timeout and reply settings that the rest of the store relies on."""

from importlib.resources import files
from typing import Any
from urllib.parse import parse_qsl, urlencode

import redis
import redis.asyncio
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from decide.domain.errors import BadSettings
from decide.domain.records import FORMAT, Versioned
from decide.store import keys

Redis = Any
"""`redis.asyncio.Redis`, decoding replies. Its own annotations cover every reply shape at once."""

OUTAGES = (
    redis.ConnectionError,
    redis.TimeoutError,
    redis.ReadOnlyError,
    redis.OutOfMemoryError,
    redis.ResponseError,
    OSError,
)
"""What Redis raises when it is down, loading, demoted, full or out of disk."""

LONGEST_BLOCK_MS = 1000
_TIMEOUT = 10.0
_CONNECTIONS = 16
# A URL can set these, and each would change the shape of replies.
_FIXED_OPTIONS = {"protocol", "legacy_responses", "decode_responses", "encoding"}


def _normalised(url: str) -> str:
    if not url.startswith(("redis://", "rediss://", "unix://")):
        raise BadSettings("DECIDE_REDIS_URL must start with redis://, rediss:// or unix://.")
    base, _, query = url.partition("?")
    options = [pair for pair in parse_qsl(query) if pair[0] not in _FIXED_OPTIONS]
    return f"{base}?{urlencode(options)}"


def connect(url: str) -> Redis:
    try:
        pool = redis.asyncio.BlockingConnectionPool.from_url(
            _normalised(url),
            protocol=2,
            decode_responses=True,
            # Anyone may put any bytes on the requests stream; reading them must not fail.
            encoding_errors="surrogateescape",
            max_connections=_CONNECTIONS,
            timeout=_TIMEOUT,
            socket_timeout=_TIMEOUT,
            socket_connect_timeout=2,
            # One retry replaces a connection that a restart of Redis left dead. It may repeat a
            # write, so every write here is idempotent.
            retry=Retry(NoBackoff(), 1, (redis.ConnectionError,)),
        )
    except ValueError:
        raise BadSettings(
            "DECIDE_REDIS_URL is not a valid URL. Percent-encode any @ : / ? # in its password."
        ) from None
    return redis.asyncio.Redis.from_pool(pool)


def connect_for_rq(url: str) -> redis.Redis:
    """RQ needs a blocking client that leaves replies as bytes."""
    return redis.Redis.from_url(_normalised(url), protocol=2, socket_timeout=_TIMEOUT)


async def check_format(client: Redis) -> None:
    """Marks a new store with this release's format, and refuses one from a later release."""
    await client.set(keys.FORMAT, FORMAT, nx=True)
    Versioned(format=int(await client.get(keys.FORMAT)))


async def now(client: Redis) -> float:
    """Redis's clock, which every process shares."""
    seconds, microseconds = await client.time()
    return float(seconds + microseconds / 1e6)


class Script:
    """A file in lua/. Redis forgets scripts when it restarts, so each is loaded on demand."""

    def __init__(self, name: str) -> None:
        self._source = (files(__package__) / "lua" / f"{name}.lua").read_text()
        self._sha = ""

    async def __call__(self, client: Redis, *, keys: list[str], values: list[Any]) -> Any:
        try:
            return await client.evalsha(self._sha, len(keys), *keys, *values)
        except redis.exceptions.NoScriptError:
            self._sha = await client.script_load(self._source)
            return await client.evalsha(self._sha, len(keys), *keys, *values)
