"""What the forms on a decision's page do. A refusal shows the page again, with what was typed."""

from collections.abc import Callable

from fastapi import Response

from decide.domain.errors import BadInput, Conflict, NotAllowed, NotFound
from decide.domain.model.commands import (
    Action,
    Assign,
    BreakTie,
    Cancel,
    Mark,
    Reason,
    Release,
    Remark,
    Reverse,
    Said,
)
from decide.domain.model.decision import Decision
from decide.domain.model.question import checked_assignees
from decide.domain.validation import parse
from decide.store.decisions import queries
from decide.web import forms, inbox
from decide.web.forms import Draft
from decide.web.pages import page_router, redirect
from decide.web.sessions import Visitor

router = page_router()

Fields = dict[str, str]


def _answer(decision: Decision, draft: Draft, given: Fields) -> Action:
    if given.get("tie"):
        return BreakTie(decision_id=decision.id, reply=draft.reply(decision))
    return draft.action(decision, "person")


def _reverse(decision: Decision, draft: Draft, _given: Fields) -> Action:
    return Reverse(decision_id=decision.id, reply=draft.reply(decision))


def _assign(decision: Decision, _draft: Draft, given: Fields) -> Action:
    if not (names := checked_assignees(given.get("names", "").replace(",", " ").split())):
        raise BadInput("Name someone to hand it to.")
    return Assign(decision_id=decision.id, assignees=tuple(names))


def _comment(decision: Decision, _draft: Draft, given: Fields) -> Action:
    return Remark(decision_id=decision.id, text=parse(Said, {"text": given.get("text", "")}).text)


def _cancel(decision: Decision, _draft: Draft, given: Fields) -> Action:
    reason = parse(Reason, {"reason": given.get("reason", "")}).reason
    if "go_ahead" in given and decision.kind == "destructive":
        raise BadInput("Cancel it first. Releasing a destructive question's work is its own step.")
    return Cancel(decision_id=decision.id, reason=reason, release="go_ahead" in given or None)


def _release(decision: Decision, _draft: Draft, _given: Fields) -> Action:
    return Release(decision_id=decision.id)


def _mark(decision: Decision, _draft: Draft, given: Fields) -> Action:
    return parse(Mark, {"decision_id": decision.id, "state": given.get("state")})


_ACTIONS: dict[str, Callable[[Decision, Draft, Fields], Action]] = {
    "answer": _answer,
    "comment": _comment,
    "cancel": _cancel,
    "release": _release,
    "mark": _mark,
    "reverse": _reverse,
    "assign": _assign,
}


def _needs_second_step(decision: Decision, verb: str, draft: Draft) -> bool:
    if decision.kind != "destructive" or draft.confirmed:
        return False
    return verb in ("release", "reverse") or (verb == "answer" and decision.status == "pending")


@router.post("/d/{decision_id}/{verb}")
async def act(call: Visitor, decision_id: str, verb: str) -> Response:
    if verb not in _ACTIONS:
        raise NotFound("There is no such action.")
    call.actor.must_be_person("change a decision")
    decision = await queries.find(call.redis, decision_id)
    draft, given = await Draft.posted(call.request), await forms.fields(call.request)
    try:
        action = _ACTIONS[verb](decision, draft, given)
        if _needs_second_step(decision, verb, draft):
            return await inbox.render(call, decision, draft=draft, step=verb, tie=given.get("tie"))
        # With the revision as its key, a double click is one action.
        done = await call.service.gateway.submit(call.actor, action, given.get("revision"))
    except (BadInput, Conflict, NotAllowed) as error:
        decision = await queries.find(call.redis, decision.id)
        return await inbox.render(call, decision, error.status, draft=draft, problem=str(error))
    return redirect(f"/d/{done.receipt.decision_id}")
