"""Client operations for answering a question: resolve, vote, assign, reverse and release."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from decide.client.operations import send_change
from decide.client.results import Decision
from decide.client.steps import Duration, Steps, as_list, decision_path
from decide.client.transport import Call
from decide.domain.errors import BadInput

if TYPE_CHECKING:
    from decide.domain.views import schemas


def resolve(
    decision_id: str,
    choice: int | str | Sequence[int | str] | None = None,
    *,
    answer: str | None = None,
    rationale: str = "",
    release: bool | None = None,
    args: Mapping[str, Any] | None = None,
    value: Any = None,
    unless_destructive: bool = False,
    break_tie: bool = False,
    stop: bool = False,
    revision: int | None = None,
    always: bool = False,
    prefix: str | None = None,
    offers: Literal["all"] | Sequence[int] = (),
    duration: Duration | None = None,
) -> Steps[Decision]:
    """Answers with a position, a label or free text. A late answer is a `Conflict`.

    `args` edit an action that is approved, and `value` answers an input. `stop`, with the
    rejection of an action, also ends its agent's turn.
    `release` says whether the work goes ahead. With the `revision` that was read, the answer is
    refused if the wording or a predecessor's answer has changed since. `always` also
    makes a standing rule for exactly this call, or for `prefix`, that lasts for `duration`.
    `offers` instead makes rules that the record proposes: `"all"`, or their positions from 1.
    """
    reply = {"choice": choice, "answer": answer, "rationale": rationale, "release": release}
    body = {**reply, "args": args, "value": value, "unless_destructive": unless_destructive}
    body["revision"] = revision
    if stop:
        body["stop"] = True
    if always and offers:
        raise BadInput("Accept offers (--offer) or make a rule for the call (--always), not both.")
    if always or offers:
        body["always"] = {"prefix": prefix, "offers": offers, "duration": duration}
    elif prefix is not None or duration is not None:
        raise BadInput("A prefix or a duration is for a rule. Add --always or --offer.")
    path = decision_path(decision_id, "break-tie" if break_tie else "resolve")
    return (yield from send_change(Call("POST", path, body=body)))


def resolve_many(
    decision_ids: Sequence[str],
    choice: int | str | Sequence[int | str],
    *,
    rationale: str = "",
    release: bool | None = None,
) -> Steps[list[schemas.ResultJson]]:
    """Gives one choice to several questions with the same options. Each gets its own result.

    A result's `error` says why its question was not answered. A destructive one never is.
    """
    body = {
        "ids": as_list(decision_ids),
        "choice": choice,
        "rationale": rationale,
        "release": release,
    }
    results: list[schemas.ResultJson] = yield Call("POST", "/v1/answers", body=body)
    for each in results:
        each["decision"] = each["decision"] and Decision.from_json(each["decision"])
    return results


def vote(
    decision_id: str,
    choice: int | str | None = None,
    *,
    answer: str | None = None,
    rationale: str = "",
    release: bool | None = None,
    args: Mapping[str, Any] | None = None,
    value: Any = None,
    unless_destructive: bool = False,
    revision: int | None = None,
) -> Steps[Decision]:
    """Casts or changes the caller's one vote. On an input, `answer` is its value as text."""
    reply = {"choice": choice, "answer": answer, "rationale": rationale, "release": release}
    body = {**reply, "args": args, "value": value, "unless_destructive": unless_destructive}
    body["revision"] = revision
    return (yield from send_change(Call("POST", decision_path(decision_id, "votes"), body=body)))


def assign(decision_id: str, assignees: Sequence[str]) -> Steps[Decision]:
    """Hands a question over to people or groups."""
    body = {"assignees": as_list(assignees)}
    return (yield from send_change(Call("POST", decision_path(decision_id, "assign"), body=body)))


def reverse(
    decision_id: str,
    choice: int | str | Sequence[int | str] | None = None,
    *,
    answer: str | None = None,
    rationale: str = "",
    release: bool | None = None,
    args: Mapping[str, Any] | None = None,
    value: Any = None,
    unless_destructive: bool = False,
) -> Steps[Decision]:
    """Replaces an answer, and returns the new decision.

    The new decision is pending until the old one's assignees and quorum agree.
    """
    reply = {"choice": choice, "answer": answer, "rationale": rationale, "release": release}
    body = {**reply, "args": args, "value": value, "unless_destructive": unless_destructive}
    return (yield from send_change(Call("POST", decision_path(decision_id, "reverse"), body=body)))


def release(decision_id: str) -> Steps[Decision]:
    """Lets work go ahead that a "no" kept held."""
    return (yield from send_change(Call("POST", decision_path(decision_id, "release"))))
