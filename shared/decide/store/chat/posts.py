"""The bot's messages about each decision, and which of them have to be drawn again."""

from collections.abc import Iterable

from decide.domain import limits
from decide.domain.model.chat_accounts import Platform
from decide.domain.model.chat_messages import Post
from decide.store import keys
from decide.store.server import commit as commits
from decide.store.server.client import Redis
from decide.store.server.commit import Commit
from decide.store.server.connection import now
from decide.store.server.scripts import script


async def get(client: Redis, platform: Platform, conversation: str, message: str) -> Post | None:
    stored = await client.get(keys.chat_post(platform, conversation, message))
    return Post.model_validate_json(stored) if stored else None


async def put(client: Redis, platform: Platform, post: Post, showing: Iterable[str]) -> None:
    """Stores a post, and has it checked against the decisions that it shows, as they are now."""
    commit = Commit()
    moment = await now(client)
    key = keys.chat_post(platform, post.conversation, post.message)
    expiry = ("EX", str(limits.MAIL_RETENTION)) if post.digest or not post.subjects else ()
    commit.write("SET", key, post.stored(), *expiry)
    for name in showing:
        commit.write("SADD", keys.chat_posts(platform, name), f"{post.conversation} {post.message}")
        mark_stale(commit, platform, name, moment)
    await commits.apply(client, [commit])


async def about(client: Redis, platform: Platform, decision_id: str) -> list[tuple[str, str]]:
    """The conversation and the ID of each message that shows a decision."""
    members = await client.smembers(keys.chat_posts(platform, decision_id))
    return [(member.partition(" ")[0], member.partition(" ")[2]) for member in members]


async def let_expire(client: Redis, platform: Platform, decision_id: str) -> None:
    """Keeps a settled decision's posts as long as its mail, for a reversal or a redaction."""
    commit = Commit()
    expiry = str(limits.MAIL_RETENTION)
    commit.write("EXPIRE", keys.chat_posts(platform, decision_id), expiry)
    for address in await about(client, platform, decision_id):
        commit.write("EXPIRE", keys.chat_post(platform, *address), expiry)
    await commits.apply(client, [commit])


def mark_stale(commit: Commit, platform: Platform, decision_id: str, due: float) -> None:
    commit.write("ZADD", keys.chat_stale(platform), repr(due), decision_id)


async def redraw_in(client: Redis, platform: Platform, decision_id: str, seconds: float) -> None:
    await client.zadd(keys.chat_stale(platform), {decision_id: await now(client) + seconds})


async def stale(client: Redis, platform: Platform, limit: int) -> dict[str, float]:
    """The decisions whose posts need redrawing, each with its due time (`mark`), latest first."""
    key = keys.chat_stale(platform)
    moment = await now(client)
    return dict(await client.zrevrangebyscore(key, moment, "-inf", 0, limit, withscores=True))


async def redrawn(client: Redis, platform: Platform, decision_id: str, mark: float) -> None:
    """Notes that a decision's posts are up to date, unless it has been marked again."""
    key = keys.chat_stale(platform)
    await script(client, "remove_if_unchanged")([key], [decision_id, repr(mark)])
