"""The rules that have yet to be tried on the calls that were waiting when they were made.

A rule joins this list in the commit that makes it, so no crash can leave those calls unanswered.
"""

from collections.abc import Sequence

from decide.domain.tool_calls.rules import Rule
from decide.store import keys
from decide.store.server.client import Redis
from decide.store.server.commit import Commit


def note(commit: Commit, rule: Rule, now: float) -> None:
    if rule.stands_at(now):
        commit.write("ZADD", keys.NEW_RULES, repr(now), rule.id)


async def made_before(client: Redis, moment: float) -> list[str]:
    return await client.zrangebyscore(keys.NEW_RULES, 0, repr(moment))


async def done(client: Redis, rule_ids: Sequence[str]) -> None:
    await client.zrem(keys.NEW_RULES, *rule_ids)
