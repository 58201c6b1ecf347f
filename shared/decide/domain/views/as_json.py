"""Converts answers, events, deliveries and the impact of reversing an answer to the API's JSON."""

from collections.abc import Sequence

from decide.domain.model.decision import Decision
from decide.domain.model.deliveries import Delivery
from decide.domain.model.events import Event
from decide.domain.times import iso
from decide.domain.views.schemas import (
    AnswerJson,
    DeliveryJson,
    EventJson,
    GroupJson,
    ImpactJson,
    RuleJson,
)


def answer_json(decision: Decision) -> AnswerJson:
    answer = decision.answer
    return {
        "decision_id": decision.id,
        "status": decision.status,
        "question": decision.question,
        "answer": decision.answer_text,
        "approved": decision.approved,
        "args": decision.approved_args,
        "value": answer.value if answer else None,
        "rationale": answer.rationale if answer else None,
        "resolved_by": answer.by if answer else None,
    }


def group_json(latest: Sequence[Decision], count: int, rule: RuleJson | None) -> GroupJson:
    """Sums up the answers of one rule, policy, precedent or default. `latest` is newest first."""
    last = latest[0]
    assert last.answer
    return {
        "authority": last.answer.authority,
        "rule": rule,
        "policy": last.policy.name if last.policy and last.answer.authority == "policy" else None,
        "precedent": last.precedent,
        "project": last.place.project,
        "count": count,
        "last_at": iso(last.answer.at),
        "latest": [answer_json(each) for each in latest],
    }


def event_json(event: Event) -> EventJson:
    return {
        "type": event.name,
        "at": iso(event.at),
        "actor": event.actor,
        "decision_id": event.decision_id,
        "format": event.format,
        "data": event.data(),
    }


def delivery_json(delivery: Delivery) -> DeliveryJson:
    return {
        "decision_id": delivery.decision_id,
        "event": delivery.event,
        "revision": delivery.number,
        "channel": delivery.channel,
        "to": delivery.to,
        "state": delivery.state,
        "at": iso(delivery.at),
        "attempts": delivery.attempts,
        "error": delivery.error,
    }


def impact_json(decision: Decision, dependents: Sequence[Decision]) -> ImpactJson:
    """The work, later decisions and agents that relied on a decision's answer."""
    work = (name for each in decision.with_copies(dependents) for name in each.blocks)
    askers = (asker for each in (decision, *dependents) for asker in each.requestors)
    return {
        "work": list(dict.fromkeys(work)),
        "decisions": [answer_json(each) for each in dependents],
        "agents": list(dict.fromkeys(each.name for each in askers if not each.is_person)),
    }
