"""The page on which several selected questions are read, and answered together."""

from collections import Counter
from typing import Any

from fastapi import Response

from decide.api.context import ApiCall
from decide.domain.errors import BadInput
from decide.domain.model import options, previews
from decide.domain.model.decision import Decision
from decide.domain.validation import parse
from decide.use_cases import batches
from decide.web import forms, news, rows
from decide.web.pages import page_router
from decide.web.sessions import Visitor, full_page

router = page_router()


def _describe_effects(label: str, decisions: list[Decision]) -> list[str]:
    """Describes what choosing `label` does. If that differs between questions, adds the counts."""
    counts = Counter[str]()
    for each in decisions:
        number = options.position(f"label:{label}", each.option_labels)
        counts[previews.of_option(each, number).in_words] += 1
    if len(counts) == 1:
        return list(filter(None, counts))
    return [f"{effect} ({count} of {len(decisions)})" for effect, count in counts.items() if effect]


async def _render_form(call: ApiCall, ids: list[str], status: int = 200, **typed: Any) -> Response:
    call.actor.must_be_person("answer several questions at once")
    members = await batches.members(call.redis, call.visibility, ids)
    batches.refuse_unanswerable(members, call.actor)
    if answerable := batches.remaining(members):
        batches.refuse_unlike(members, answerable[0])
    decisions = batches.remaining(members)
    labels = decisions[0].option_labels if decisions else []
    return await full_page(
        call,
        "batch.html",
        status,
        decisions=decisions,
        left_out=[each for each in members if each.refusal],
        effects={label: _describe_effects(label, decisions) for label in labels},
        query=rows.view_query_string(rows.parse_view(call)),
        **{"problem": "", "chosen": [], "rationale": ""} | typed,
    )


@router.get("/batch")
async def preview(call: Visitor) -> Response:
    return await _render_form(call, call.request.query_params.getlist("id"))


@router.post("/batch")
async def answer(call: Visitor) -> Response:
    form = await call.request.form()
    given = await forms.read_fields(call.request)
    ids = [str(each) for each in form.getlist("id")]
    chosen = [str(each) for each in form.getlist("choice")]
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
    results = [
        (each, news.describe_result(each.outcome.decision, "answer", call.actor))
        if each.outcome and each.outcome.decision
        else (each, f"Not answered. {each.refusal}")
        for each in members
    ]
    query = rows.view_query_string(rows.parse_view(call))
    return await full_page(call, "batch_results.html", results=results, query=query)
