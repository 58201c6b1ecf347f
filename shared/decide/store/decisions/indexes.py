"""The sorted sets that a record belongs to. They are derived from it, and change with it.

Most are ordered by their members, which start with the time of the last change. All of those
share one order, so one cursor pages through any of them, and any can filter another.
"""

from urllib.parse import quote

from decide.domain.model.decision import ID_PREFIX, Decision
from decide.domain.model.kinds import PRIORITY
from decide.domain.model.stored import Record, Work
from decide.domain.text import folded
from decide.store import keys
from decide.store.server.commit import Commit

_STAMP_LENGTH = 14
_RANK_LENGTH, _COSTLIEST = 7, 0xFFFFFF

_LABEL = keys.index("label:")
IDS = keys.index("ids")
IDS_REVERSED = keys.index("ids-reversed")
BLOCKING = keys.index("blocking")
HOLDING = keys.index("holding")
RANKED = keys.index("ranked")
"""Every open question, in the inbox's order. The next three hold parts of it, in that order."""
RANKED_BY_PROJECT = keys.index("ranked-by-project")
AWAITING_ANYONE = keys.index("awaiting-anyone")
VOTING = keys.index("voting")
"""Open questions that have votes. Whom each still waits for is read from the decision itself."""
ANSWERED = keys.index("answered")
DEADLINES = keys.index("deadlines")
BLOCKED_WORK = keys.index("blocked-work")
READY_WORK = keys.index("ready-work")

Entries = dict[tuple[str, str], float]
"""The score of each index entry, by its key and member."""


def label(name: str) -> str:
    return _LABEL + name


def status(name: str) -> str:
    return label(f"decision:{name}")


def pending(urgency: str) -> str:
    return keys.index(f"pending:{urgency}")


def pending_from(sender: str) -> str:
    return keys.index(f"pending-from:{sender}")


def unopened(urgency: str) -> str:
    return keys.index(f"unopened:{urgency}")


def reminders(urgency: str, sent: int) -> str:
    return keys.index(f"reminders:{urgency}:{sent}")


def project(name: str) -> str:
    return keys.index(f"project:{folded(name)}")


def project_prefix(name: str) -> str:
    """What a project's members of `RANKED_BY_PROJECT` start with. Its only space ends it."""
    return f"{quote(folded(name))} "


def awaiting(person: str) -> str:
    return keys.index(f"awaiting:{person}")


def work(work_id: str) -> str:
    return keys.index(f"work:{work_id}")


EVERYTHING = label("gt:decision")


def stamp(moment: float) -> str:
    """A time as text of fixed length, which sorts as the time does."""
    return f"{max(round(moment * 1e6), 0):0{_STAMP_LENGTH}x}"


def id_in(member: str) -> str:
    return member[_STAMP_LENGTH:]


def cost_of_waiting(decision: Decision) -> int:
    return decision.holds_up + len(decision.requestors)


def ranked_id(member: str) -> str:
    return id_in(member[_RANK_LENGTH:])


def _awaiting_whom(decision: Decision) -> list[str]:
    if decision.votes:
        return [VOTING]
    if decision.assignees:
        return [awaiting(name) for name in (*decision.assignees, *decision.stand_ins)]
    return [AWAITING_ANYONE]


def entries(record: Record | None) -> Entries:
    if isinstance(record, Work):
        key = BLOCKED_WORK if record.blocked_by else READY_WORK
        return {(key, stamp(record.changed_at) + record.id): 0}
    if not isinstance(record, Decision):
        return {}
    sets = [*map(label, record.all_labels), *map(work, record.blocks)]
    if record.place.project:
        sets.append(project(record.place.project))
    if record.status == "pending":
        sets += [pending(record.urgency), pending_from(record.requestors[0].name)]
        if not record.is_open:
            sets.append(unopened(record.urgency))
    if record.work("blocking", "held"):
        sets.append(BLOCKING)
    if record.status == "resolved" and record.origin == "requested":
        sets.append(ANSWERED)
    if record.work("held"):
        sets.append(HOLDING)
    member, short_id = stamp(record.changed_at) + record.id, record.id.removeprefix(ID_PREFIX)
    found: Entries = {(key, member): 0 for key in sets}
    if record.is_open and record.noticed_at:
        # The inbox's order: the most urgent first, then the costliest to leave waiting.
        rank = f"{PRIORITY[record.urgency]}{max(_COSTLIEST - cost_of_waiting(record), 0):06x}"
        found |= {(key, rank + member): 0 for key in (RANKED, *_awaiting_whom(record))}
        if record.place.project:
            found[RANKED_BY_PROJECT, project_prefix(record.place.project) + rank + member] = 0
        found[reminders(record.urgency, record.reminders), record.id] = record.noticed_at
        if record.deadline:
            found[DEADLINES, record.id] = record.deadline
    return found | {(IDS, short_id): 0, (IDS_REVERSED, short_id[::-1]): 0}


def update(commit: Commit, before: Record | None, after: Record | None) -> None:
    old, new = entries(before), entries(after)
    for key, member in old.keys() - new.keys():
        commit.writes.append(("ZREM", key, member))
    for (key, member), score in new.items() - old.items():
        commit.writes.append(("ZADD", key, repr(score), member))
