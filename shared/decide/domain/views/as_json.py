"""Converts answers, events, deliveries and the impact of reversing an answer to the API's JSON."""

from collections.abc import Callable, Sequence

from decide.domain.model.decision import Decision
from decide.domain.model.deliveries import Delivery
from decide.domain.model.events import Event
from decide.domain.model.reach import Reach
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
    """Sums up answers that one rule, agent or the like gave. `latest` is newest first."""
    last = latest[0]
    assert last.answer
    return {
        "authority": last.answer.authority,
        "agent": last.answer.by if last.answer.authority == "agent" else None,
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


def impact_json(
    reach: Reach, further: Sequence[Decision], sees: Callable[[Decision], bool]
) -> ImpactJson:
    """What a reversal would touch, as far as the caller sees it. `further` follow its followers."""
    old = reach.replaced[0]
    copies = list(filter(sees, [*reach.replaced[1:], *reach.reordered]))
    followers = list(filter(sees, reach.followers))
    further = list(filter(sees, further))
    work = list(dict.fromkeys(name for each in (old, *copies) for name in each.blocks))
    further_work = dict.fromkeys(name for each in (*followers, *further) for name in each.blocks)
    askers = (asker for each in (old, *copies, *followers) for asker in each.requestors)
    return {
        "work": work,
        "decisions": [answer_json(each) for each in (*copies, *followers)],
        "agents": list(dict.fromkeys(each.name for each in askers if not each.is_person)),
        "rules": list(old.made_rules),
        "further_work": [name for name in further_work if name not in work],
        "further_decisions": [answer_json(each) for each in further],
    }
