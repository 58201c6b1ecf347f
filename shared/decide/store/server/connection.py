"""Opens Redis with the retry, timeout and reply settings that the rest of the store relies on."""

import re
from collections.abc import Awaitable, Callable
from typing import Any, cast
from urllib.parse import parse_qsl, urlencode, urlsplit

import redis
import redis.asyncio
from redis.asyncio.connection import parse_url
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from decide.domain.errors import ArchiveDown, BadSettings, Paused
from decide.store.server import cancellation
from decide.store.server.client import Redis

OUTAGES = (
    redis.ConnectionError,
    redis.TimeoutError,
    redis.ReadOnlyError,
    redis.OutOfMemoryError,
    redis.ResponseError,
    OSError,
    ArchiveDown,
    Paused,
)
"""What is raised while a store is down, loading, demoted, full, out of disk or paused."""

LONGEST_BLOCK_MS = 2000
_TIMEOUT = 10.0
_CONNECTIONS = 16
# A URL can set these, and each would change the shape of replies.
_FIXED_OPTIONS = {"protocol", "legacy_responses", "decode_responses", "encoding"}
_SCHEMES = ("redis", "rediss", "unix", "redis+sentinel", "rediss+sentinel")


class _SentinelPool(  # type: ignore[misc]
    redis.asyncio.SentinelConnectionPool, redis.asyncio.BlockingConnectionPool
):
    """Makes callers wait for a connection, as the plain pool here does."""


def _parsed(url: str) -> tuple[dict[str, Any], list[tuple[str, int]], str]:
    """Connection options, and for Sentinel its addresses and the primary's name."""
    scheme, _, rest = url.partition("://")
    if scheme not in _SCHEMES:
        raise BadSettings(f"DECIDE_REDIS_URL must start with one of: {', '.join(_SCHEMES)}.")
    base, _, query = rest.partition("?")
    query = urlencode([pair for pair in parse_qsl(query) if pair[0] not in _FIXED_OPTIONS])
    try:
        if not scheme.endswith("+sentinel"):
            return dict(parse_url(f"{scheme}://{base}?{query}")), [], ""
        user, at, place = base.rpartition("@")
        hosts, name, database = (*place.split("/"), "0")[:3]
        addresses = [urlsplit(f"//{host}") for host in hosts.split(",")]
        options = dict(parse_url(f"redis://{user}{at}/{database}?{query}"))
        if scheme.startswith("rediss"):
            options["ssl"] = True
        sentinels = [(address.hostname or "", address.port or 26379) for address in addresses]
        return options, sentinels, name
    except ValueError:
        raise BadSettings(
            "DECIDE_REDIS_URL is not a valid URL. Percent-encode any @ : / ? # in its password. "
            "Sentinel's reads redis+sentinel://HOST:PORT,HOST:PORT/NAME."
        ) from None


def _for_sentinels(options: dict[str, Any]) -> dict[str, Any]:
    """The options for the sentinels: the primary's TLS settings, and any password of their own."""
    shared = {name: value for name, value in options.items() if name.startswith("ssl")}
    password = options.pop("sentinel_password", None)
    return shared | {"password": password, "socket_timeout": 1, "protocol": 2, "retry": None}


def connect(
    url: str,
    kind: type[redis.asyncio.Redis] = redis.asyncio.Redis,
    before_use: Callable[[], Awaitable[None]] | None = None,
) -> Redis:
    """Opens a client. `before_use` runs for each new connection, before any command is sent."""

    async def on_connect(connection: Any) -> None:
        try:
            await connection.on_connect()
            if before_use:
                await before_use()
        except BaseException:
            await connection.disconnect()
            raise

    cancellation.patch_wait_for()
    options, sentinels, name = _parsed(url)
    for_sentinels = _for_sentinels(options)
    options |= {
        "redis_connect_func": on_connect,
        "protocol": 2,
        "decode_responses": True,
        # Anyone may put any bytes on the requests stream; reading them must not fail.
        "encoding_errors": "surrogateescape",
        "max_connections": _CONNECTIONS,
        "timeout": _TIMEOUT,
        "socket_timeout": _TIMEOUT,
        "socket_connect_timeout": 2,
        # One retry replaces a connection that a restart of Redis left dead. It may repeat a
        # write, so every write here is idempotent.
        "retry": Retry(NoBackoff(), 1, (redis.ConnectionError,)),
    }
    pool: redis.asyncio.ConnectionPool
    if sentinels:
        pool = _SentinelPool(  # type: ignore[no-untyped-call]
            name, redis.asyncio.Sentinel(sentinels, sentinel_kwargs=for_sentinels), **options
        )
    else:
        pool = redis.asyncio.BlockingConnectionPool(**options)
    return cast(Redis, kind.from_pool(pool))


def connect_for_rq(url: str) -> redis.Redis:
    """Opens a blocking client that leaves replies as bytes, as RQ needs."""
    options, sentinels, name = _parsed(url)
    if not sentinels:
        return redis.Redis.from_url(url.partition("?")[0], **_rq_options(options))
    manager: Any = redis.Sentinel(sentinels, sentinel_kwargs=_for_sentinels(options))
    primary: redis.Redis = manager.master_for(name, **_rq_options(options))
    return primary


def _rq_options(options: dict[str, Any]) -> dict[str, Any]:
    plain = {name: value for name, value in options.items() if name != "connection_class"}
    return plain | {"protocol": 2, "socket_timeout": _TIMEOUT}


async def now(client: Redis) -> float:
    """The time by Redis's clock, which every process shares."""
    return as_seconds(await client.time())


def as_seconds(time: tuple[int, int]) -> float:
    """Converts the reply of Redis's TIME command."""
    seconds, microseconds = time
    return seconds + microseconds / 1e6


_TRANSIENT = ("LOADING", "BUSY", "READONLY", "MASTERDOWN", "NOREPLICAS", "TRYAGAIN", "UNBLOCKED")


def lasting_cause(outage: Exception) -> str | None:
    """Redis's message if the error is permanent, such as WRONGTYPE or NOPERM, or else None."""
    if not isinstance(outage, redis.ResponseError) or is_out_of_room(outage):
        return None
    if isinstance(outage, redis.ReadOnlyError) or any(code in str(outage) for code in _TRANSIENT):
        return None
    # redis-py quotes a pipeline's command, whose values may be secret. Only its key is kept.
    quoted_command = r"^Command # \d+ \((\S+ \S*).*\) of pipeline caused error"
    return re.sub(quoted_command, r"\1", str(outage), flags=re.S)[:300]


def is_out_of_room(outage: Exception) -> bool:
    """Whether Redis refused a write because its memory or its disk is full."""
    has_error_code = re.search(r"\b(MISCONF|OOM)\b", str(outage)) is not None
    return has_error_code or isinstance(outage, redis.OutOfMemoryError)
