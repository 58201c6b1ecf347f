"""The page on which several selected questions are read, and answered together."""

from collections import Counter
from typing import Any
from urllib.parse import urlencode

from fastapi import Response

from decide.api.context import ApiCall
from decide.domain import limits
from decide.domain.errors import BadInput
from decide.domain.model import options, previews
from decide.domain.model.actors import Actor
from decide.domain.model.decision import Decision
from decide.domain.text import shorten
from decide.domain.validation import parse
from decide.store.decisions import inbox_views
from decide.use_cases import batches
from decide.web import flash, forms, news, rows
from decide.web.pages import page_router
from decide.web.sessions import Visitor, csrf_token, full_page, redirect_with

router = page_router()

_REFUSALS_NAMED = 10


def _describe_effects(label: str, decisions: list[Decision]) -> list[str]:
    """Describes what choosing `label` does. If that differs between questions, adds the counts."""
    counts = Counter[str]()
    for each in decisions:
        number = options.position(f"label:{label}", each.option_labels)
        counts[previews.of_option(each, number).in_words] += 1
    if len(counts) == 1:
        return list(filter(None, counts))
    return [f"{effect} ({count} of {len(decisions)})" for effect, count in counts.items() if effect]


async def _with_identical(call: ApiCall, ids: list[str]) -> list[str]:
    """The IDs, each followed by those of the identical calls for which its row stands."""
    expanded = dict.fromkeys(ids)
    for decision in batches.remaining(await batches.members(call.redis, call.visibility, ids)):
        identical = await inbox_views.identical(call.redis, decision, limits.ANSWERED_AT_ONCE)
        expanded |= dict.fromkeys(identical)
    return list(expanded)[: limits.ANSWERED_AT_ONCE]


def _leave_out_those_to_answer_alone(members: list[batches.Member], edited: list[str]) -> None:
    for member in members:
        if not member.decision or member.refusal:
            continue
        if member.decision.id in edited:
            member.refusal = BadInput("You have edited its arguments, so answer it by itself.")
        elif member.decision.lineage.reverses:
            member.refusal = BadInput("It would reverse an answer, so answer it by itself.")


def _by_call(decisions: list[Decision]) -> list[list[Decision]]:
    """Groups identical calls, so that each is read once."""
    groups: dict[str, list[Decision]] = {}
    for decision in decisions:
        groups.setdefault(decision.same_call_key or decision.id, []).append(decision)
    return list(groups.values())


async def _render_form(call: ApiCall, ids: list[str], status: int = 200, **typed: Any) -> Response:
    members = await batches.members(call.redis, call.visibility, ids)
    batches.refuse_unanswerable(members, call.actor)
    # Only the browser knows of an edit that was not sent. Its script names those.
    _leave_out_those_to_answer_alone(members, call.request.query_params.getlist("edited"))
    if answerable := batches.remaining(members):
        batches.refuse_unlike(members, batches.most_typical(answerable))
    decisions = batches.remaining(members)
    labels = decisions[0].option_labels if decisions else []
    return await full_page(
        call,
        "batch.html",
        status,
        decisions=decisions,
        groups=_by_call(decisions),
        left_out=[each for each in members if each.refusal],
        effects={label: _describe_effects(label, decisions) for label in labels},
        query=rows.view_query_string(rows.parse_view(call)),
        **{"problem": "", "chosen": [], "rationale": ""} | typed,
    )


@router.get("/batch")
async def preview(call: Visitor) -> Response:
    call.actor.must_be_person("answer several questions at once")
    ids = call.request.query_params.getlist("id")
    return await _render_form(call, await _with_identical(call, ids))


@router.post("/batch")
async def answer(call: Visitor) -> Response:
    call.actor.must_be_person("answer several questions at once")
    given = await forms.read_fields(call.request)
    ids = await forms.read_list(call.request, "id")
    chosen = await forms.read_list(call.request, "choice")
    rationale = given.get("rationale", "")
    revisions = {name: given.get(f"revision:{name}", "0") for name in ids}
    sent = {"ids": ids, "choice": chosen, "rationale": rationale, "revisions": revisions}
    try:
        if not chosen:
            raise BadInput("Choose an option.")
        batch = parse(batches.Batch, sent)
        gateway = call.service.gateway
        members = await batches.answer(
            call.redis, gateway, call.visibility, batch, given.get("once")
        )
    except BadInput as error:
        typed = {"problem": str(error), "chosen": chosen, "rationale": rationale}
        return await _render_form(call, ids, error.status, **typed)
    refused = [member for member in members if member.refusal]
    refusals = {
        member.id: shorten(str(member.refusal), 200) for member in refused[:_REFUSALS_NAMED]
    }
    view = rows.view_query_string(rows.parse_view(call)).replace("?", "&")
    address = f"/batch/results?{urlencode({'id': ids}, doseq=True)}{view}"
    return await redirect_with(call, address, refusals=refusals)


def _describe(member: batches.Member, person: Actor) -> tuple[bool, str]:
    """Whether the person's answer to this question counts, and what became of it."""
    decision = member.decision
    if decision and (person.name in decision.decided_by or decision.vote_of(person.name)):
        return True, news.describe_result(decision, "answer", person)
    ended = f" {decision.ended_by} had settled it." if decision and decision.ended_by else ""
    return False, f"Not answered.{ended}"


@router.get("/batch/results")
async def results(call: Visitor) -> Response:
    ids = call.request.query_params.getlist("id")
    refusals = flash.read(call.request, await csrf_token(call.request)).get("refusals", {})
    results = [
        (member, False, f"Not answered. {refusals[member.id]}")
        if member.id in refusals
        else (member, *_describe(member, call.actor))
        for member in await batches.members(call.redis, call.visibility, ids)
    ]
    query = rows.view_query_string(rows.parse_view(call))
    return await full_page(call, "batch_results.html", results=results, query=query)
