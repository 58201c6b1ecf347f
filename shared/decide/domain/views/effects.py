"""Renders a tool call's effects and offers, as JSON and as text.

An effect is one thing that the call does, such as writing a file. An offer is a standing rule that
is proposed to the approver, to allow such calls in future. The CLI imports this file as it starts,
so it imports the model only for type checking.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from decide.domain.model.decision import Decision
    from decide.domain.tool_calls.scopes import Scope
    from decide.domain.views.record_parts import EffectJson, EffectsInWordsJson, OfferJson


def effects_json(decision: Decision) -> list[EffectJson]:
    effects = decision.judgement.effects if decision.judgement else ()
    return [{"kind": each.kind, "target": each.target} for each in effects]


def words_json(decision: Decision) -> EffectsInWordsJson | None:
    """The effects in prose. What rules do not or cannot cover is given only while it is pending."""
    judgement = decision.judgement
    if not (judgement and judgement.does):
        return None
    is_pending = decision.status == "pending"
    return {
        "does": judgement.does,
        "uncovered": judgement.uncovered if is_pending else "",
        "needs_a_person": judgement.needs_a_person if is_pending else "",
    }


def offers_json(decision: Decision) -> list[OfferJson]:
    if not (decision.judgement and decision.status == "pending"):
        return []
    return [offer_json(each, decision.judgement.offers_agent) for each in decision.offers]


def first_offer_json(decision: Decision) -> OfferJson | None:
    """The first rule that was offered with a call, even if that is settled by now."""
    if not (decision.judgement and decision.offers):
        return None
    return offer_json(decision.offers[0], decision.judgement.offers_agent)


def offer_json(scope: Scope, agent: str | None = None) -> OfferJson:
    terms = {"prefix": scope.written_prefix, "agent": agent}
    fields = scope.model_dump(exclude={"args", "branch", "project"}) | terms
    body = {name: value for name, value in fields.items() if value}
    body |= {} if scope.args is None else {"args": scope.args}
    return cast("OfferJson", body | {"project": scope.project or ""})


def facts(words: EffectsInWordsJson | None) -> dict[str, str]:
    """Maps captions to descriptions of the effects, without repeating the same text."""
    if words is None:
        return {}
    does = words["does"]
    if does == words["uncovered"]:
        return {"What it does (no rule covers this)": does}
    if does == words["needs_a_person"]:
        return {"What it does (this always needs a person)": does}
    lines = {
        "What it does": does,
        "No rule covers": words["uncovered"],
        "Always needs a person": words["needs_a_person"],
    }
    return {caption: text for caption, text in lines.items() if text}
