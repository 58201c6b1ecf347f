"""The sorted sets in Redis, which serve open questions. They are derived from the records.

Everything else is a query of the archive. In an index **by project**, each member starts with its
project, so that one project's members lie together and a private one's can be left out.
"""

import math
from functools import lru_cache
from urllib.parse import quote, unquote

from decide.domain.model import names
from decide.domain.model.decision import Decision
from decide.domain.model.kinds import PRIORITY
from decide.domain.model.team import Visibility
from decide.domain.stored import Record
from decide.domain.text import folded
from decide.domain.tool_calls.rules import Rule
from decide.store import keys
from decide.store.server.client import Redis
from decide.store.server.commit import Commit
from decide.store.server.scripts import script

PENDING = keys.index("pending")
"""By project: the ID of every pending decision."""
OPEN = keys.index("open")
"""By project: the `rank` of every question that can be answered now."""
AWAITING_ANYONE = keys.index("awaiting-anyone")
"""The part of `OPEN` that has no assignee and no votes."""
VOTING = keys.index("voting")
"""Open questions that have votes. Whom each still waits for is read from the decision itself."""
DEADLINES = keys.index("deadlines")
WHILE_WAITING = keys.index("while-waiting")
AUDIENCES = keys.index("audiences")
"""Each pending question's `audience_key`, and then its ID."""
RULES = keys.index("rules")
"""Every standing rule, scored by when it ends."""
EXPIRING_RULES = keys.index("expiring-rules")
"""The rules that have yet to be marked as expired, scored by when that is due."""

_HIGHEST_COST = 0xFFFFFF
_ID_STARTS_AT = 21

Entries = dict[tuple[str, str], float]
"""The score of each index entry, by its key and member."""


def pending_from(sender: str) -> str:
    return keys.index(f"pending-from:{sender}")


def reminders(urgency: str, sent: int) -> str:
    return keys.index(f"reminders:{urgency}:{sent}")


def awaiting(person: str) -> str:
    """The part of `OPEN` that is assigned to this person."""
    return keys.index(f"awaiting:{names.key(person)}")


def same_call(key: str) -> str:
    """The ranks of the open actions with this `same_call_key`."""
    return keys.index(f"same-call:{key}")


@lru_cache(maxsize=1024)
def project_prefix(name: str) -> str:
    """What a project's members start with. Its only space ends it."""
    return f"{quote(folded(name))} "


async def count_by_project(client: Redis, key: str, visibility: Visibility) -> dict[str, int]:
    """How many members an index by project has in each project that the caller sees."""
    counts = await script(client, "count_by_project")([key], [])
    return {
        unquote(name): count for name, count in counts if visibility.sees_project(unquote(name))
    }


def cost_of_waiting(decision: Decision) -> int:
    return decision.holds_up + len(decision.requestors)


def rank(decision: Decision) -> str:
    """Text that sorts in the inbox's order: by urgency, then cost of waiting, then age.

    It goes on with the decision's ID, and for an action `=` and its `same_call_key`.
    """
    cheapness = max(_HIGHEST_COST - cost_of_waiting(decision), 0)
    microseconds = max(round(decision.changed_at * 1e6), 0)
    ranked = f"{PRIORITY[decision.urgency]}{cheapness:06x}{microseconds:014x}{decision.id}"
    call_key = decision.same_call_key
    return f"{ranked}={call_key}" if call_key else ranked


def id_in(ranked: str) -> str:
    return ranked[_ID_STARTS_AT:].partition("=")[0]


def same_call_key_in(ranked: str) -> str:
    return ranked.partition("=")[2]


def entries(record: Record | None) -> Entries:
    if isinstance(record, Rule):
        rule_indexes = [RULES, EXPIRING_RULES] if record.awaits_expiry else [RULES]
        return {(index, record.id): record.ends_at or math.inf for index in rule_indexes}
    if not (isinstance(record, Decision) and record.status == "pending"):
        return {}
    prefix = project_prefix(record.place.project or "")
    wanted: Entries = {(PENDING, prefix + record.id): 0}
    wanted[pending_from(record.requestors[0].name), record.id] = 0
    if record.while_waiting:
        wanted[WHILE_WAITING, record.id] = 0
    if audience := record.audience_key:
        wanted[AUDIENCES, f"{audience} {record.id}"] = 0
    if record.timing.noticed_at is None:
        return wanted
    ranked = rank(record)
    wanted |= {(key, prefix + ranked): 0 for key in (OPEN, *_awaiting_whom(record))}
    if call_key := same_call_key_in(ranked):
        wanted[same_call(call_key), ranked] = 0
    wanted[reminders(record.urgency, record.timing.reminders), record.id] = record.timing.noticed_at
    if record.timing.deadline:
        wanted[DEADLINES, record.id] = record.timing.deadline
    return wanted


def _awaiting_whom(decision: Decision) -> list[str]:
    if decision.voting.votes:
        return [VOTING]
    if decision.assignment.assignees:
        people = (*decision.assignment.assignees, *decision.assignment.stand_ins)
        return [awaiting(name) for name in people]
    return [AWAITING_ANYONE]


def update(commit: Commit, before: Record | None, after: Record | None) -> None:
    old = entries(before)
    new = entries(after)
    for key, member in old.keys() - new.keys():
        commit.write("ZREM", key, member)
    for (key, member), score in new.items() - old.items():
        commit.write("ZADD", key, repr(score), member)
