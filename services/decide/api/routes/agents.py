"""Routes that agents' hooks and tools call: local answers, an agent's agenda, the Away switch."""

import time
from typing import Any

from fastapi import APIRouter, Response

from decide.api.context import Caller, reply
from decide.api.problems import MAY_QUEUE
from decide.delivery import recipients
from decide.domain import limits
from decide.domain.handlers.answers import Resolve
from decide.domain.handlers.reports import Report
from decide.domain.model import events
from decide.domain.model.bodies import Reply
from decide.domain.model.decision import Decision
from decide.domain.model.question import Question
from decide.domain.validation import Input
from decide.domain.views.record import DecisionJson, decision_json
from decide.domain.views.schemas import AgendaJson, ReachJson
from decide.store.access import away
from decide.store.decisions import queries
from decide.store.queues.gateway import outcome_json

router = APIRouter(prefix="/v1", tags=["agents"])

_AGENDA_ROWS = 100


class LocalAnswer(Input):
    question: Question
    reply: Reply | None = None
    """Absent where the recommended option was applied as the default."""


class Switch(Input):
    away: bool


@router.post("/reports", response_model=DecisionJson, responses=MAY_QUEUE)
async def report(call: Caller, local: LocalAnswer) -> Response:
    """Records what an agent's own prompt or default settled. Nobody is asked."""
    command = Report(question=call.in_its_project(local.question), reply=local.reply)
    return reply(outcome_json(await call.submit(command)))


@router.post("/decisions/{decision_id}/report", response_model=DecisionJson, responses=MAY_QUEUE)
async def report_answer(call: Caller, decision_id: str, answer: Reply) -> Response:
    """Passes on what someone said at the asker's own prompt. It is on record as `reported`."""
    return await call.change(Resolve, decision_id, reply=answer, authority="reported")


@router.get("/policy", response_model=dict[str, list[str]])
async def policy(call: Caller) -> Response:
    """The `never_auto` patterns that the settings add, for a client that decides locally."""
    return reply({"never_auto": call.settings.never_auto})


@router.get("/agenda", response_model=AgendaJson)
async def agenda(call: Caller) -> Response:
    """The caller's own open and latest settled decisions, and the endings that it has not read.

    A routine approval is among the settled ones only while it is unread.
    """
    name = call.actor.name
    now = time.time()

    async def own_decisions(**filters: Any) -> list[Decision]:
        query = queries.Query(requestor=name, limit=_AGENDA_ROWS, **filters)
        return (await queries.matching(call.redis, call.visibility, query))["items"]

    # Two pages, so that routine approvals cannot crowd out the rest.
    latest = await own_decisions(status="all", routine=False)
    latest += await own_decisions(status="all")
    if len(latest) >= _AGENDA_ROWS and any(decision.origin == "tracked" for decision in latest):
        # So can the decisions from one saved transcript. Add those that a person answered.
        for authority in ("person", "link"):
            latest += await own_decisions(authority=authority, routine=False)
    settled = {decision.id: decision for decision in latest if decision.status != "pending"}
    news = [decision.id for decision in settled.values() if _is_news(decision, name, now)]
    attention = await call.service.waiters.of_decisions(
        [settled[decision_id] for decision_id in news], now
    )
    unread = [decision_id for decision_id in news if name not in attention[decision_id].collected]
    body: AgendaJson = {
        "open": [decision_json(decision) for decision in await own_decisions(status="pending")],
        "settled": [
            decision_json(decision)
            for decision in settled.values()
            if decision.id in unread or not decision.is_routine
        ],
        "unread": unread,
    }
    return reply(body)


def _is_news(settled: Decision, asker: str, now: float) -> bool:
    """Whether the asker should be told how a decision ended, if it has not fetched that yet."""
    if settled.kind == "informational" or settled.ruled_at_once:
        return False  # The reply to its request had the answer.
    # `routine` is the asker's own mark on a permission prompt, and is narrower than `is_routine`.
    if settled.routine or (settled.while_waiting and settled.cancellation):
        return False  # The prompt is over, so the agent has no use for its answer.
    if not settled.timing.opening_event:
        return False  # It was never put to people: it was only reported, or tracked.
    return settled.ended_by != asker and now - settled.changed_at < limits.DAY


@router.get("/reach", response_model=ReachJson)
async def reach(call: Caller, project: str = "") -> Response:
    """Whose Away switch the caller follows, and who would hear of a question in this project."""
    person = away.followed_by(call.credential)
    settings = call.settings
    # No visibility check: an agent may ask in a private project that it cannot read.
    contacts = recipients.preview(settings, events.Requested(), "medium", project or None)
    body: ReachJson = {
        "person": person,
        "away": await away.is_on(call.redis, person),
        "has_agents": await away.has_followers(call.redis, person),
        "recipients": list(filter(settings.channel, contacts)),
        "inbox": call.service.public_url,
    }
    return reply(body)


@router.get("/away", response_model=dict[str, bool])
async def show_away(call: Caller, policies: bool = False) -> Response:
    """Whether hooks send an agent's prompts here, for the caller or the person behind it."""
    is_away = await away.is_on(call.redis, away.followed_by(call.credential))
    more = {"has_policies": bool(call.team.policies.policies)} if policies else {}
    return reply({"away": is_away, **more})


@router.put("/away", response_model=Switch)
async def switch_away(call: Caller, switch: Switch) -> Response:
    """Says whether the caller is away from their agents' terminals."""
    call.actor.must_be_person("switch away on or off")
    await away.switch(call.redis, call.actor.name, switch.away)
    return reply({"away": switch.away})
