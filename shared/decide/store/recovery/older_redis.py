"""The recovery steps for a Redis that is older than the archive. They run before the rebuild."""

from decide.domain.model.people import Person
from decide.domain.tool_calls.rules import Rule, RuleList
from decide.store import keys
from decide.store.archive import access, changes, registry, trimming
from decide.store.archive.rows import State
from decide.store.archive.streams import END, START
from decide.store.decisions import records
from decide.store.queues import dead_letters
from decide.store.recovery.merging import Findings
from decide.store.server import commit as commits
from decide.store.server.client import Fields, Redis
from decide.store.server.commit import Commit, Entry
from decide.store.server.connection import now

_AT_ONCE = 1000
_MAY_BE_APPLIED = (
    "This was queued in an older copy of Redis, so it may have been applied since. "
    "Retry it only if it was not."
)


async def keep_its_restrictions(client: Redis, state: State) -> None:
    """Saves the revocations and denials made in the older Redis after it was restored.

    That can happen only while the archive was down, so that nothing noticed the older copy.
    """
    changed_keys = set[str]()
    after = state.seen
    while log := await changes.after(client, after, _AT_ONCE):
        changed_keys.update(key for change in log for key in change.keys)
        after = log[-1].position
    if not (changed_keys and await client.exists(keys.STORE_ID)):
        return
    names = [name for name in await registry.all_keys(client) if name in changed_keys]
    in_redis = await registry.read(client, names)
    saved = await access.read_unchecked(lambda sql: sql.registry.everything())
    merged = {name: _stricter(name, in_redis[name], saved.get(name, {})) for name in names}
    await access.write(lambda sql: sql.registry.put(merged))


def _stricter(key: str, in_redis: Fields, saved: Fields) -> Fields:
    if key == keys.CREDENTIALS:
        return {token: value for token, value in saved.items() if token in in_redis}
    if key == keys.ROSTER:
        ended = {
            name: person for name, person in in_redis.items() if _has_ended(person, saved.get(name))
        }
        return saved | ended
    if not (saved and in_redis):
        return saved or in_redis
    if key.startswith(keys.record((Rule, ""))):
        return in_redis if records.decode(Rule, in_redis[""]).revoked_at else saved
    if key.startswith(keys.record((RuleList, ""))):
        listed = records.decode(RuleList, saved[""])
        both = dict.fromkeys([*listed.rules, *records.decode(RuleList, in_redis[""]).rules])
        return {"": records.encode(listed.but(rules=tuple(both)))}
    return in_redis | saved


def _has_ended(in_redis: str, saved: str | None) -> bool:
    """Whether Redis has ended an access that the archive's record of the person still gives."""
    generation = Person.model_validate_json(in_redis).generation
    return saved is not None and generation > Person.model_validate_json(saved).generation


async def set_old_commands_aside(client: Redis, state: State, findings: Findings) -> None:
    """Makes dead letters of what was queued before the archive's last change."""
    for stream in (keys.COMMANDS, keys.REQUESTS):
        while old := await client.xrange(stream, "-", str(state.seen // 1000), _AT_ONCE):
            commit = Commit()
            moment = await now(client)
            for entry_id, fields in old:
                entry = Entry(stream, keys.BEADS_GROUP, entry_id, fields)
                dead_letters.add(commit, entry, _MAY_BE_APPLIED, moment)
                commit.write("XDEL", stream, entry_id)
            await commits.apply(client, [commit])
            findings.set_aside += len(old)


async def replace_its_streams(client: Redis) -> None:
    """Sends readers of events and mail to the archive for what it has. Reloads the access log."""
    last_ids = await access.read_unchecked(
        lambda sql: {stream: sql.streams.last_id(stream) for stream in sql.streams.names()}
    )
    last_ids.pop(keys.ACCESS_LOG, None)
    commit = Commit(writes=[("DEL", keys.EVENTS, keys.ACCESS_LOG)])
    for stream, last in last_ids.items():
        trimming.trim_stream(commit, stream, last)
    log = await access.read_unchecked(
        lambda sql: sql.streams.between(keys.ACCESS_LOG, START, END, 2**31 - 1)
    )
    for entry_id, fields in log:
        commit.write("XADD", keys.ACCESS_LOG, entry_id, "json", fields["json"])
    await commits.apply(client, [commit])
