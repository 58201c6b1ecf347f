"""Finds decisions through the indexes, a page at a time."""

import re
from collections.abc import AsyncIterator, Sequence
from typing import Annotated, Literal

from pydantic import Field

from decide.domain import json_values, limits, times
from decide.domain.errors import BadInput, NotFound
from decide.domain.model.decision import ID_LENGTH, ID_PREFIX, Decision
from decide.domain.model.kinds import Authority, Status, Urgency
from decide.domain.model.names import address
from decide.domain.model.stored import Pointer
from decide.domain.text import folded, shorten
from decide.domain.validation import AnyCase, Input
from decide.domain.views.record import DecisionJson, decision_json
from decide.domain.views.schemas import Page
from decide.store.decisions import indexes, reader, records
from decide.store.server.client import Redis
from decide.store.server.connection import now

_STRIDE = 200
"""Members read in one step of a filtered walk. Other requests are served between steps."""
_SETTLED_LABELS = ("decision:", "chosen:", "resolved_by:")


class Paging(Input):
    limit: int = Field(50, ge=1, le=limits.PAGE_ROWS)
    cursor: str | None = Field(None, max_length=300)


class Query(Paging):
    status: Annotated[Status | Literal["all"], AnyCase] | None = None
    urgency: Annotated[Urgency, AnyCase] | None = None
    requestor: str | None = None
    resolver: str | None = None
    authority: Annotated[Authority, AnyCase] | None = None
    rule: str | None = None
    routine: bool = True
    """False leaves out routine approvals."""
    project: str | None = None
    blocker: str | None = None
    blocking: bool = False
    label: list[str] = Field([], max_length=limits.LABELS)
    since: str | None = None
    until: str | None = None
    search: str | None = Field(None, max_length=limits.QUESTION_CHARS)
    order: Literal["oldest", "newest"] | None = None

    @property
    def scope(self) -> str:
        """The status to list: pending, unless the query names one or could only mean others."""
        by_ending = any(label.startswith(_SETTLED_LABELS) for label in self.label)
        wider = self.search or self.resolver or self.authority or self.rule or by_ending
        return self.status or ("all" if wider else "pending")

    def sets(self) -> list[str]:
        """The indexes that a matching decision is in."""
        labels = {
            "urgency": None if self.scope == "pending" else self.urgency,
            "requested_by": self.requestor and address(self.requestor),
            "resolved_by": self.resolver and address(self.resolver),
        }
        found = [indexes.label(f"{name}:{value}") for name, value in labels.items() if value]
        found += map(indexes.label, self.label)
        if self.scope == "pending" and self.urgency:
            found.append(indexes.pending(self.urgency))
        elif self.scope != "all":
            found.append(indexes.status(self.scope))
        if self.project:
            found.append(indexes.project(self.project))
        if self.authority:
            found.append(indexes.authority(self.authority))
        if self.rule:
            found.append(indexes.rule(self.rule))
        if not self.routine:
            found.append(indexes.NOT_ROUTINE)
        if self.blocker:
            found.append(indexes.work(self.blocker))
        if self.blocking:
            found.append(indexes.BLOCKING)
        return found or [indexes.EVERYTHING]


def _missing(part: str) -> NotFound:
    return NotFound(f"There is no decision {shorten(part, 60)!r}. See `decide list --all`.")


async def full_id(client: Redis, part: str) -> str:
    """The ID of which `part` is the whole, a unique prefix or a unique suffix."""
    # In Beads the same decision has its database's prefix.
    part = re.sub(
        r"^[\w-]+?-dec-(\w{6})(?:-\d)?(?:-epic)?$", rf"{ID_PREFIX}\1", part.strip().lower()[:200]
    )
    short = part.removeprefix("hq-").removeprefix("dec-").removeprefix("-")
    found: set[str] = set()
    if part == ID_PREFIX + short and len(short) == ID_LENGTH and short.isalnum():
        return part  # Whoever uses it finds out whether it exists.
    if short.isascii() and short.isalnum():
        starting = await client.zrangebylex(indexes.IDS, f"[{short}", f"[{short}~", 0, 6)
        found.update(starting)
        if short == part:
            tail = short[::-1]
            ending = await client.zrangebylex(indexes.IDS_REVERSED, f"[{tail}", f"[{tail}~", 0, 6)
            found.update(each[::-1] for each in ending)
    matches = sorted(ID_PREFIX + each for each in found)
    if len(matches) > 1:
        raise BadInput(f"{part!r} fits several decisions ({', '.join(matches)}). Give more of it.")
    if not matches:
        raise _missing(part)
    return matches[0]


async def find(client: Redis, part: str) -> Decision:
    if (found := await reader.get(client, await full_id(client, part))) is None:
        raise _missing(part)
    return found


async def _walk(
    client: Redis, key: str, low: str, high: str, newest: bool, stride: int
) -> AsyncIterator[list[str]]:
    """The members of an index between two bounds, `stride` at a time."""
    while True:
        if newest:
            members = await client.zrevrangebylex(key, high, low, 0, stride)
        else:
            members = await client.zrangebylex(key, low, high, 0, stride)
        if members:
            yield members
        if len(members) < stride:
            return
        if newest:
            high = f"({members[-1]}"
        else:
            low = f"({members[-1]}"


def _searchable(decision: Decision) -> str:
    texts = [decision.id, decision.question, decision.context, *decision.labels, *decision.blocks]
    texts += [f"{option.label}\n{option.description}" for option in decision.options]
    texts += [decision.source.name, decision.source.quote] if decision.source else []
    texts += [decision.place.project or "", decision.place.branch or "", decision.topic or ""]
    texts += [*(each.name for each in decision.requestors), decision.session]
    texts.append(decision.place.session or "")
    texts += [*decision.assignees, decision.ended_by or ""]
    texts += [each.by for each in decision.votes] + [each.by for each in decision.comments]
    texts += [comment.text for comment in decision.comments]
    texts += [f"{each.question}\n{each.context}" for each in decision.wordings]
    texts += decision.action.passages() if decision.action else []
    if decision.answer:
        texts += [
            json_values.as_text(e) for e in (decision.answer.args, decision.answer.value) if e
        ]
        texts += [decision.answer.text or "", decision.answer.rationale]
    if decision.cancellation:
        texts.append(decision.cancellation.reason)
    return folded("\n".join(texts))


def _holds_all(decision: Decision, words: list[str]) -> bool:
    if not words:
        return True
    text = _searchable(decision)
    return all(word in text for word in words)


async def decisions(client: Redis, query: Query) -> Page[DecisionJson]:
    page = await matching(client, query)
    rows = [decision_json(each) for each in page["items"]]
    return {"items": rows, "next_cursor": page["next_cursor"], "total": page["total"]}


async def matching(client: Redis, query: Query) -> Page[Decision]:
    """Walks the smallest of the sets that the query names, and keeps what the others hold too."""
    moment = await now(client) if query.since or query.until else 0
    low = f"[{indexes.stamp(times.since(query.since, moment))}" if query.since else "-"
    high = f"({indexes.stamp(times.since(query.until, moment))}" if query.until else "+"
    sizes = {key: await client.zlexcount(key, low, high) for key in query.sets()}
    driver, *others = sorted(sizes, key=sizes.__getitem__)
    newest = query.order == "newest" if query.order else query.scope != "pending"
    if query.cursor:
        if not indexes.id_in(query.cursor).startswith(ID_PREFIX):
            raise BadInput("The cursor must be one that the service gave.")
        if newest:
            high = f"({query.cursor}"
        else:
            low = f"({query.cursor}"
    words = folded(query.search or "").split()
    filtered = bool(others or words)

    found: list[tuple[str, Decision]] = []
    stride = _STRIDE if filtered else query.limit + 1
    async for members in _walk(client, driver, low, high, newest, stride):
        for key in others:
            scores = await client.zmscore(key, members) if members else []
            members = [
                each for each, score in zip(members, scores, strict=True) if score is not None
            ]
        if not words:
            members = members[: query.limit + 1 - len(found)]
        member_of = {indexes.id_in(member): member for member in members}
        likely = await reader.that_may_hold(client, list(member_of), words)
        found += [(member_of[each.id], each) for each in likely if _holds_all(each, words)]
        if len(found) > query.limit:
            break
    more, found = len(found) > query.limit, found[: query.limit]
    whole = len(found) if not more and not query.cursor else None
    return {
        "items": [each for _, each in found],
        "next_cursor": found[-1][0] if more else None,
        "total": whole if filtered else sizes[driver],
    }


async def by_pointer(client: Redis, names: Sequence[str]) -> dict[str, Decision]:
    """For each of these pointers that exists, the decision that it leads to."""
    pointers = await records.get_many(client, Pointer, names)
    found = await reader.by_id(client, (each.decision_id for each in pointers))
    return {each.id: found[each.decision_id] for each in pointers if each.decision_id in found}
