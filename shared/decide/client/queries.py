"""Client operations that read decisions, blocked work and mail, and change nothing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from decide.client.results import Decision, Rows
from decide.client.steps import Steps, as_list, decision_path, fetch_pages, segment
from decide.client.transport import Call
from decide.domain import times
from decide.domain.errors import NotFound

if TYPE_CHECKING:
    from decide.domain.views import schemas


def get(decision_id: str) -> Steps[Decision]:
    """The record as it stands. An ID may be a unique prefix or suffix."""
    return Decision.from_json((yield Call("GET", decision_path(decision_id))))


def list_decisions(
    *,
    status: str | None = None,
    urgency: str | None = None,
    requestor: str | None = None,
    resolver: str | None = None,
    assignee: str | None = None,
    authority: str | None = None,
    rule: str | None = None,
    policy: str | None = None,
    routine: bool = True,
    project: str | None = None,
    blocker: str | None = None,
    blocking: bool = False,
    held: bool = False,
    labels: Sequence[str] = (),
    since: str | None = None,
    until: str | None = None,
    search: str | None = None,
    limit: int = 50,
) -> Steps[Rows[Decision]]:
    """Pending decisions, or those of `status` (`"all"` for every one). Limit 0 is no limit."""
    query = {
        "status": status,
        "urgency": urgency,
        "requestor": requestor,
        "resolver": resolver,
        "assignee": assignee,
        "authority": authority,
        "rule": rule,
        "policy": policy,
        "routine": routine,
        "project": project,
        "blocker": blocker,
        "blocking": blocking or None,
        "held": held or None,
        "label": as_list(labels),
        "since": since,
        "until": until and times.through(until),
        "search": search,
        # To fetch everything, page oldest first. A decision that is settled meanwhile moves to the
        # end of that order, so it is not missed.
        "order": None if limit else "oldest",
    }
    rows = yield from fetch_pages("/v1/decisions", limit, query)
    # A decision that was settled between two pages comes twice. The later copy is kept.
    rows[:] = {row["id"]: Decision.from_json(row) for row in rows}.values()
    if not limit and any(row.status != "pending" for row in rows):
        rows.reverse()  # Settled decisions are listed newest first.
    return rows


def export(
    format: Literal["csv", "jsonl", "adr"] = "csv",
    *,
    labels: Sequence[str] = (),
    until: str | None = None,
    **filters: Any,
) -> Steps[bytes]:
    """The audit of the decisions that match, as a file's content. It takes `list`'s filters."""
    query = filters | {"label": as_list(labels), "until": until and times.through(until)}
    return bytes(
        (yield Call("GET", "/v1/export", query=query | {"format": format}, wants_bytes=True))
    )


def history(decision_id: str) -> Steps[list[schemas.EventJson]]:
    """What happened to a decision and who was told, in order."""
    return list((yield Call("GET", decision_path(decision_id, "history"))))


def blocked(work: str | None = None, *, limit: int = 50) -> Steps[Rows[schemas.WorkJson]]:
    """Lists the tasks that decisions block. With `work`, lists only that task, if it is blocked."""
    if work is None:
        return (yield from fetch_pages("/v1/blocked", limit))
    try:
        row = yield Call("GET", f"/v1/work/{segment(work, 'work ID')}")
    except NotFound:
        return Rows()
    return Rows([row] if row["blocked_by"] else [])


def ready(*, limit: int = 50) -> Steps[Rows[schemas.WorkJson]]:
    """Work that nothing blocks any more, with the answers that released it."""
    return (yield from fetch_pages("/v1/ready", limit))


def mail(*, limit: int = 50) -> Steps[Rows[schemas.MailJson]]:
    """The caller's latest mail, in the order in which it came."""
    rows = yield from fetch_pages("/v1/mail", limit)
    rows.reverse()
    return rows
