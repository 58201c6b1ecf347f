"""The sorted sets that a record belongs to. They are derived from it, and change with it.

Most are ordered by their members, which start with the time of the last change. All of those
share one order, so one cursor pages through any of them, and any can filter another.
"""

import math
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import quote

from decide.domain.model import names
from decide.domain.model.decision import ID_PREFIX, Decision
from decide.domain.model.kinds import PRIORITY, STATUSES, URGENCIES
from decide.domain.stored import Record, Work, digest
from decide.domain.text import folded
from decide.domain.tool_calls.rules import Rule
from decide.store import keys
from decide.store.server.commit import Commit

STAMP_LENGTH = 14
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
AWAITING_ANYONE_BY_PROJECT = keys.index("awaiting-anyone-by-project")
VOTING = keys.index("voting")
"""Open questions that have votes. Whom each still waits for is read from the decision itself."""
ANSWERED = keys.index("answered")
DEADLINES = keys.index("deadlines")
SETTLED = keys.index("settled")
"""The decisions that may be archived, scored by when they were settled."""
BLOCKED_WORK = keys.index("blocked-work")
READY_WORK = keys.index("ready-work")
NOT_ROUTINE = keys.index("not-routine")
DEFAULTED = keys.index("defaulted")
"""Decisions that a deadline or a precedent answered."""
WHILE_WAITING = keys.index("while-waiting")
PROJECTS = keys.index("projects")
"""The folded name of every project that has a decision. The empty name stands for no project."""
AUDIENCES = keys.index("audiences")
"""Each pending question's `audience_key`, and then its ID."""
RULES = keys.index("rules")
"""Every standing rule, scored by when it ends."""
EXPIRING_RULES = keys.index("expiring-rules")
"""The rules that have yet to be marked as expired, scored by when that is due."""
APPROVED_CALLS = keys.index("approved-offers")
"""A member for each action that a person approved as asked, and the ID of one of its offers."""
REFUSED_CALLS = keys.index("refused-offers")
"""The ID of each offer of an action that a person rejected or edited, and then the action's."""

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


@lru_cache(maxsize=1024)
def project_prefix(name: str) -> str:
    """What a project's members of `RANKED_BY_PROJECT` start with. Its only space ends it."""
    return f"{quote(folded(name))} "


def awaiting(person: str) -> str:
    return keys.index(f"awaiting:{names.key(person)}")


def work(work_id: str) -> str:
    return keys.index(f"work:{work_id}")


def authority(name: str) -> str:
    return keys.index(f"authority:{name}")


def rule(rule_id: str) -> str:
    return keys.index(f"rule:{rule_id}")


def open_calls(project_name: str | None) -> str:
    return keys.index(f"open-calls-in:{digest(folded(project_name or ''))}")


def same_call(key: str) -> str:
    """The open actions with this `same_call_key`, in the inbox's order."""
    return keys.index(f"same-call:{key}")


def assignee(name: str) -> str:
    return keys.index(f"assignee:{names.key(name)}")


def tracked(project_name: str) -> str:
    """A project's tracked decisions. A guess is in no other list than this one and the next."""
    return keys.index(f"tracked:{folded(project_name)}")


def to_review(project_name: str) -> str:
    """A project's tracked decisions that stand, and that no person has marked."""
    return keys.index(f"to-review:{folded(project_name)}")


def asked(name: str, project_name: str) -> str:
    """What one asker has asked in one project."""
    return keys.index(f"asked:{project_prefix(project_name)}{name}")


EVERYTHING = label("gt:decision")
BY_PROJECT = frozenset(
    (
        EVERYTHING,
        HOLDING,
        *map(status, STATUSES),
        *map(pending, URGENCIES),
        *map(unopened, URGENCIES),
    )
)
"""The indexes that are also kept for each project, so that a private one's part can be left out."""


def within(key: str, project_name: str) -> str:
    """One project's part of one of the `BY_PROJECT`."""
    if key == EVERYTHING:
        return project(project_name)
    return keys.index(f"within:{project_prefix(project_name)}{key.removeprefix(keys.index(''))}")


def stamp(moment: float) -> str:
    """A time as text of fixed length, which sorts as the time does."""
    return f"{max(round(moment * 1e6), 0):0{STAMP_LENGTH}x}"


def id_in(member: str) -> str:
    return member[STAMP_LENGTH:]


def microseconds_in(member: str) -> int:
    return int(member[:STAMP_LENGTH], 16)


def member_of(record: Decision | Work) -> str:
    return stamp(record.changed_at) + record.id


def cost_of_waiting(decision: Decision) -> int:
    return decision.holds_up + len(decision.requestors)


def ranked_id(member: str) -> str:
    return id_in(member[_RANK_LENGTH:]).partition("=")[0]


def same_call_key_in(member: str) -> str:
    """The `same_call_key` at the end of a ranked member. It is empty if the decision has none."""
    return member.partition("=")[2]


def _awaiting_whom(decision: Decision) -> list[str]:
    if decision.votes:
        return [VOTING]
    if decision.assignees:
        return [awaiting(name) for name in (*decision.assignees, *decision.stand_ins)]
    return [AWAITING_ANYONE]


def entries(record: Record | None) -> Entries:
    if isinstance(record, Work):
        key = BLOCKED_WORK if record.blocked_by else READY_WORK
        return {(key, member_of(record)): 0}
    if isinstance(record, Rule):
        holders = [RULES, EXPIRING_RULES] if record.awaits_expiry else [RULES]
        return {(each, record.id): record.ends_at or math.inf for each in holders}
    if not isinstance(record, Decision):
        return {}
    member, short_id = member_of(record), record.id.removeprefix(ID_PREFIX)
    lists = _for_review(record) + ([] if record.is_a_guess else _in_order_of_time(record))
    found: Entries = {(key, member): 0 for key in lists}
    found |= _of_an_open_question(record, member) | _as_evidence(record, member)
    if audience := record.audience_key:
        found[AUDIENCES, f"{audience} {record.id}"] = 0
    if record.is_finished:
        found[SETTLED, record.id] = record.changed_at
    found[PROJECTS, folded(record.place.project or "")] = 0
    return found | {(IDS, short_id): 0, (IDS_REVERSED, short_id[::-1]): 0}


def _for_review(decision: Decision) -> list[str]:
    if decision.origin != "tracked":
        return []
    its_project = decision.place.project or ""
    if decision.status == "resolved" and not decision.marked_by:
        return [tracked(its_project), to_review(its_project)]
    return [tracked(its_project)]


def _in_order_of_time(decision: Decision) -> list[str]:
    sets = [*map(label, decision.all_labels), *map(work, decision.blocks)]
    sets += map(assignee, decision.assignees)
    if its_project := decision.place.project or "":
        sets += [asked(each.name, its_project) for each in decision.requestors]
    if decision.status == "pending":
        sets += [pending(decision.urgency), pending_from(decision.requestors[0].name)]
        if not decision.is_open:
            sets.append(unopened(decision.urgency))
        elif decision.action:
            sets.append(open_calls(decision.place.project))
        if decision.while_waiting:
            sets.append(WHILE_WAITING)
    if decision.work("blocking", "held"):
        sets.append(BLOCKING)
    if decision.work("held"):
        sets.append(HOLDING)
    if not decision.is_routine:
        sets.append(NOT_ROUTINE)
        if decision.status == "resolved" and decision.origin == "requested":
            sets.append(ANSWERED)
    if answer := decision.answer:
        sets += [authority(answer.authority), *map(rule, answer.rules)]
        by_deadline = answer.authority == "auto" and decision.deadline
        if decision.status == "resolved" and (by_deadline or answer.authority == "precedent"):
            sets.append(DEFAULTED)
    return [*sets, *(within(each, its_project) for each in sets if each in BY_PROJECT)]


def _of_an_open_question(decision: Decision, member: str) -> Entries:
    if not (decision.is_open and decision.noticed_at):
        return {}
    # The inbox's order: the most urgent first, then the costliest to leave waiting.
    cost = max(_COSTLIEST - cost_of_waiting(decision), 0)
    ranked, sets = f"{PRIORITY[decision.urgency]}{cost:06x}{member}", _awaiting_whom(decision)
    if key := decision.same_call_key:
        ranked += f"={key}"
        sets.append(same_call(key))
    found: Entries = {(each, ranked): 0 for each in (RANKED, *sets)}
    in_its_project = project_prefix(decision.place.project or "") + ranked
    found[RANKED_BY_PROJECT, in_its_project] = 0
    if AWAITING_ANYONE in sets:
        found[AWAITING_ANYONE_BY_PROJECT, in_its_project] = 0
    found[reminders(decision.urgency, decision.reminders), decision.id] = decision.noticed_at
    if decision.deadline:
        found[DEADLINES, decision.id] = decision.deadline
    return found


def _as_evidence(decision: Decision, member: str) -> Entries:
    """What a person's answer to an action says for or against a rule."""
    answer = decision.answer
    if (
        not (decision.place.project and answer and answer.by_person)
        or decision.status != "resolved"
    ):
        return {}
    if not decision.approved or answer.args is not None:
        return {(REFUSED_CALLS, f"{each.id} {decision.id}"): 0 for each in decision.offers}
    return {(APPROVED_CALLS, f"{member} {each.id}"): 0 for each in decision.offers}


def update(commit: Commit, before: Record | None, after: Record | None) -> None:
    old, new = entries(before), entries(after)
    for key, member in old.keys() - new.keys():
        commit.writes.append(("ZREM", key, member))
    for (key, member), score in new.items() - old.items():
        commit.writes.append(("ZADD", key, repr(score), member))


_NOT_IN_ORDER_OF_TIME = (IDS, IDS_REVERSED, REFUSED_CALLS)
_ONLY_IN_REDIS = (BLOCKING, HOLDING, BLOCKED_WORK, status("pending"), pending(""), unopened(""))


def archived_entries(record: Record) -> list[tuple[str, str]]:
    """The entries that go to the archive with a record."""
    return [each for each in entries(record) if each[0] not in (SETTLED, PROJECTS)]


def may_be_archived(key: str) -> bool:
    """False for an index of what is still open. Reading that never needs the archive."""
    if key.startswith(keys.index("within:")):
        key = keys.index(key.partition(" ")[2])
    return not key.startswith(_ONLY_IN_REDIS)


def has_archived_size(key: str) -> bool:
    """Whether Redis counts an index's archived part. One for each piece of work would fill it."""
    return not key.startswith(work(""))


def is_in_order_of_time(key: str) -> bool:
    return key not in _NOT_IN_ORDER_OF_TIME


def newest(records: Iterable[Record]) -> str:
    """The stamp of the latest change among these records. It is empty if none has one."""
    return max((stamp(e.changed_at) for e in records if isinstance(e, Decision | Work)), default="")


def owner(key: str, member: str) -> tuple[type[Record], str]:
    """The record to which a member of an archived index belongs."""
    if key == READY_WORK:
        return Work, id_in(member)
    if key in (IDS, IDS_REVERSED):
        return Decision, ID_PREFIX + (member if key == IDS else member[::-1])
    return Decision, ID_PREFIX + member.partition(ID_PREFIX)[2].partition(" ")[0]
