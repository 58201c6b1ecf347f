"""Handles the forms on a decision's page. An error shows the page again, with what was typed."""

import asyncio
from collections.abc import Callable

from fastapi import Response

from decide.api.context import ApiCall
from decide.domain.errors import BadInput, Conflict, NotAllowed, NotFound
from decide.domain.handlers.assignees import Assign
from decide.domain.handlers.cancellations import Cancel
from decide.domain.handlers.comments import AddComment
from decide.domain.handlers.releases import Release
from decide.domain.handlers.reversals import Reverse
from decide.domain.handlers.tracked import Mark
from decide.domain.model.bodies import CancelReason, NewComment
from decide.domain.model.commands import Command, Outcome
from decide.domain.model.decision import Decision
from decide.domain.model.question import checked_assignees
from decide.domain.text import counted
from decide.domain.validation import parse
from decide.use_cases.answering import answer_for
from decide.web import forms, inbox, news, picking, rows, second_step
from decide.web.forms import Draft
from decide.web.inbox import FormState
from decide.web.pages import page_router, redirect
from decide.web.sessions import Visitor

router = page_router()

Fields = dict[str, str]


def _reverse(decision: Decision, draft: Draft, _given: Fields) -> Command:
    reply = draft.reply(decision).model_copy(update={"unless_destructive": not draft.confirmed})
    return Reverse(decision_id=decision.id, reply=reply)


def _comment(decision: Decision, _draft: Draft, given: Fields) -> Command:
    text = parse(NewComment, {"text": given.get("text", "")}).text
    return AddComment(decision_id=decision.id, text=text)


def _cancel(decision: Decision, _draft: Draft, given: Fields) -> Command:
    reason = parse(CancelReason, {"reason": given.get("reason", "")}).reason
    if "go_ahead" not in given:
        return Cancel(decision_id=decision.id, reason=reason)
    if decision.kind == "destructive":
        raise BadInput("Cancel it first. Releasing a destructive question's work is its own step.")
    return Cancel(decision_id=decision.id, reason=reason, release=True)


def _release(decision: Decision, _draft: Draft, _given: Fields) -> Command:
    return Release(decision_id=decision.id)


def _mark(decision: Decision, draft: Draft, given: Fields) -> Command:
    fields = {"decision_id": decision.id, "state": given.get("state"), "revision": draft.revision}
    return parse(Mark, fields)


_COMMANDS: dict[str, Callable[[Decision, Draft, Fields], Command]] = {
    "comment": _comment,
    "cancel": _cancel,
    "release": _release,
    "mark": _mark,
    "reverse": _reverse,
}


@router.post("/d/{decision_id}/{verb}")
async def act(call: Visitor, decision_id: str, verb: str) -> Response:
    if verb not in ("answer", "assign") and verb not in _COMMANDS:
        raise NotFound("There is no such form.")
    decision = await call.find(decision_id)
    draft = await Draft.posted(call.request, decision)
    given = await forms.read_fields(call.request)
    patterns = call.settings.never_auto
    break_tie = "tie" in given
    try:
        call.actor.must_be_person("act on a decision")
        # In a thread, since checking a long call against its schema and the patterns takes a while.
        if step := await asyncio.to_thread(
            second_step.required_step, decision, verb, draft, break_tie, patterns
        ):
            return await inbox.render(call, decision, FormState(draft, step=step))
        outcome = await _submit_form(call, decision, verb, draft, given)
    except (BadInput, Conflict, NotAllowed) as error:
        decision = await call.find(decision.id)
        typed = FormState(draft, comment=given.get("text", ""), problem=str(error))
        return await inbox.render(call, decision, typed, error.status)
    if outcome.decision and inbox.wants_only_the_pane(call):
        result = news.describe_result(outcome.decision, verb, call.actor)
        if outcome.receipt.rule_id:
            made = counted(len(outcome.decision.made_rules), "rule")
            others = counted(len(outcome.also_answered), "other call")
            result += f" · {made} made, and {others} answered"
        return await inbox.render(call, outcome.decision, FormState(result=result))
    return redirect(
        f"/d/{outcome.receipt.decision_id}{rows.view_query_string(rows.parse_view(call))}"
    )


async def _submit_form(
    call: ApiCall, decision: Decision, form_name: str, draft: Draft, given: Fields
) -> Outcome:
    gateway = call.service.gateway
    if form_name == "answer":
        return await answer_for(
            gateway,
            call.actor,
            decision,
            draft.reply(decision),
            confirmed=draft.confirmed,
            break_tie=bool(given.get("tie")),
            always=draft.rules(),
            once=draft.once,
        )
    if form_name == "assign":
        picked = picking.checked(call.team, await forms.read_list(call.request, "names"))
        if not picked:
            raise BadInput("Pick someone to hand it to.")
        assign = Assign(decision_id=decision.id, assignees=tuple(checked_assignees(picked)))
        return await gateway.submit(call.actor, assign, draft.once)
    command = _COMMANDS[form_name](decision, draft, given)
    return await gateway.submit(call.actor, command, draft.once)
