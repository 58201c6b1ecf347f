"""Lists standing rules, and counts their uses. The rules that answer calls are read by a ledger."""

from collections.abc import Sequence

from decide.domain.errors import NotFound
from decide.domain.model.parts import Answer
from decide.domain.model.team import Team, Visibility
from decide.domain.text import folded
from decide.domain.tool_calls.rules import Rule, RuleList
from decide.domain.views.schemas import RuleJson
from decide.domain.views.standing_rules import rule_json
from decide.store import keys
from decide.store.decisions import indexes, records
from decide.store.server.client import Redis
from decide.store.server.commit import Commit
from decide.store.server.connection import now

_ENDED_SHOWN = 200
_MISSING = "There is no such rule. See `decide rules list`."


def count_use(commit: Commit, answer: Answer) -> None:
    """Counts a use outside the rule's record, so that concurrent uses do not conflict."""
    for name in answer.rules:
        commit.write("HINCRBY", keys.RULE_USES, name, "1")
        commit.write("ZADD", keys.RULES_LAST_USED, repr(answer.at), name)


async def stored(client: Redis, ids: Sequence[str]) -> list[Rule]:
    return await records.get_many(client, Rule, ids)


async def by_id(
    client: Redis, team: Team, visibility: Visibility, ids: Sequence[str]
) -> list[RuleJson]:
    """The rules with these IDs that the caller may see, in the same order."""
    rules = await stored(client, ids)
    rules = [rule for rule in rules if visibility.sees_project(rule.scope.project)]
    if not rules:
        return []
    rule_ids = [rule.id for rule in rules]
    moment = await now(client)
    uses = await client.hmget(keys.RULE_USES, rule_ids)
    last_used = await client.zmscore(keys.RULES_LAST_USED, rule_ids)
    return [
        rule_json(rule, team, moment, int(count or 0), last)
        for rule, count, last in zip(rules, uses, last_used, strict=True)
    ]


async def get(client: Redis, team: Team, visibility: Visibility, rule_id: str) -> RuleJson:
    if rules := await by_id(client, team, visibility, [rule_id]):
        return rules[0]
    raise NotFound(_MISSING)


async def in_force(client: Redis, team: Team, scope_keys: Sequence[str]) -> list[Rule]:
    """The rules in force under these keys, for read-only use."""
    listed = await records.get_many(client, RuleList, scope_keys)
    rules = await stored(client, [name for rule_list in listed for name in rule_list.rules])
    moment = await now(client)
    return [rule for rule in rules if rule.stands_at(moment) and team.upholds(rule)]


async def listed(
    client: Redis, team: Team, visibility: Visibility, project: str | None, *, ended: bool
) -> list[RuleJson]:
    """The rules in force, newest first. With `ended`, the latest to have ended too."""
    moment = await now(client)
    ids = await client.zrangebyscore(indexes.RULES, moment, "+inf")
    if ended:
        latest = await client.zrevrangebyscore(indexes.RULES, moment, "-inf", 0, _ENDED_SHOWN, True)
        ids += [name for name, _ in latest]
    rules = await by_id(client, team, visibility, ids)
    if not ended:
        rules = [rule for rule in rules if rule["status"] == "active"]
    if project:
        rules = [
            rule
            for rule in rules
            if rule["all_projects"] or folded(rule["project"] or "") == folded(project)
        ]
    return sorted(rules, key=lambda rule: rule["created_at"], reverse=True)


async def used_since(
    client: Redis, team: Team, visibility: Visibility, moment: float, limit: int
) -> list[RuleJson]:
    """The rules that have answered since then, the last to have done so first."""
    used = await client.zrevrangebyscore(keys.RULES_LAST_USED, "+inf", moment, 0, limit, True)
    return await by_id(client, team, visibility, [name for name, _ in used])
