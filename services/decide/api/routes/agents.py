"""Routes for DECIDE, the MCP server and hooks."""

import time

from fastapi import APIRouter, Response

from decide.api.context import Caller, reply
from decide.api.problems import MAY_QUEUE
from decide.domain import limits
from decide.domain.model.bodies import Reply
from decide.domain.model.question import Question
from decide.domain.rules.answers import Resolve
from decide.domain.rules.reports import Report
from decide.domain.validation import Input
from decide.domain.views.record import DecisionJson, decision_json
from decide.domain.views.schemas import AgendaJson
from decide.store.access import away
from decide.store.decisions import queries
from decide.store.queues.gateway import outcome_json

router = APIRouter(prefix="/v1", tags=["agents"])

_AGENDA_ROWS = 100


class Outcome(Input):
    question: Question
    reply: Reply | None = None
    """Absent where the recommended option was applied as the default."""


class Switch(Input):
    away: bool


@router.post("/reports", response_model=DecisionJson, responses=MAY_QUEUE)
async def report(call: Caller, outcome: Outcome) -> Response:
    """Records what an agent's own prompt or default settled. Nobody is asked."""
    command = Report(question=outcome.question, reply=outcome.reply)
    return reply(outcome_json(await call.submit(command)))


@router.post("/decisions/{decision_id}/report", response_model=DecisionJson, responses=MAY_QUEUE)
async def report_answer(call: Caller, decision_id: str, answer: Reply) -> Response:
    """Passes on what someone said at the asker's own prompt. It is on record as `reported`."""
    return await call.change(Resolve, decision_id, reply=answer, authority="reported")


@router.get("/policy", response_model=dict[str, list[str]])
async def policy(call: Caller) -> Response:
    """The `never_auto` patterns that the settings add, for a client that decides locally."""
    return reply({"never_auto": call.service.settings.current().never_auto})


@router.get("/agenda", response_model=AgendaJson)
async def agenda(call: Caller) -> Response:
    """The caller's own open and latest settled decisions, and the endings that it has not read."""
    name, now = call.actor.name, time.time()
    waiting, latest = [
        (await queries.matching(call.redis, query))["items"]
        for query in (
            queries.Query(requestor=name, status="pending", limit=_AGENDA_ROWS),
            queries.Query(requestor=name, status="all", limit=_AGENDA_ROWS),
        )
    ]
    settled = [each for each in latest if each.status != "pending"]
    news = [
        each.id
        for each in settled
        if each.opening_event and each.ended_by != name and now - each.changed_at < limits.DAY
        if each.kind != "informational"
    ]
    seen = await call.service.waiters.of(news, now)
    found: AgendaJson = {
        "open": [decision_json(each) for each in waiting],
        "settled": [decision_json(each) for each in settled],
        "unread": [each for each in news if name not in seen[each].collected],
    }
    return reply(found)


@router.get("/away", response_model=Switch)
async def show_away(call: Caller) -> Response:
    """Whether hooks send an agent's prompts here, for the caller or the person behind it."""
    person = call.actor.name if call.actor.is_person else call.credential.owner
    return reply({"away": await away.is_on(call.redis, person)})


@router.put("/away", response_model=Switch)
async def switch_away(call: Caller, switch: Switch) -> Response:
    """Says whether the caller is away from their agents' terminals."""
    call.actor.must_be_person("switch away on or off")
    await away.switch(call.redis, call.actor.name, switch.away)
    return reply({"away": switch.away})
