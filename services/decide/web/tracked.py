"""The Tracked page, where a person confirms, corrects or dismisses decisions from transcripts."""

from urllib.parse import urlencode

from fastapi import Response

from decide.domain.handlers.tracked import Mark
from decide.domain.model.bodies import Correction
from decide.domain.text import folded
from decide.domain.validation import parse
from decide.store.decisions import reader, review
from decide.web import forms
from decide.web.pages import page, page_router, redirect
from decide.web.sessions import Visitor, csrf_token, full_page

router = page_router()


@router.get("/tracked")
async def tracked(
    call: Visitor, project: str | None = None, view: str = "", cursor: str | None = None
) -> Response:
    """With no project named, it opens on the one that has most to review."""
    waiting = await review.waiting_by_project(call.redis, call.visibility)
    project = max(waiting, key=waiting.__getitem__, default="") if project is None else project
    page = await review.page(
        call.redis, call.visibility, project, reviewed_too=view == "all", cursor=cursor
    )
    linked = (
        name
        for each in page["items"]
        for name in (each.lineage.supersedes, each.lineage.superseded_by)
    )
    return await full_page(
        call,
        "tracked.html",
        waiting=waiting,
        project=folded(project),
        view="all" if view == "all" else "",
        found=page,
        linked=await reader.by_id(call.redis, set(filter(None, linked))),
    )


@router.post("/tracked/{decision_id}")
async def mark(call: Visitor, decision_id: str) -> Response:
    decision = await call.find(decision_id)
    given = await forms.read_fields(call.request)
    correction = parse(Correction, {key: given.get(key) for key in Correction.model_fields})
    command = Mark(decision_id=decision.id, **correction.model_dump())
    await call.service.gateway.submit(call.actor, command)
    view = given.get("view", "")
    if "only_the_rows" not in given:
        where = urlencode({"project": decision.place.project or "", "view": view})
        return redirect(f"/tracked?{where}")
    # Its neighbours in a chain of reversals may have changed too.
    names = filter(None, (decision.id, decision.lineage.supersedes, decision.lineage.superseded_by))
    changed = await reader.by_id(call.redis, names)
    return await page(
        "tracked_rows.html",
        me=call.actor,
        csrf=await csrf_token(call.request),
        view=view,
        found={"items": list(changed.values())},
        linked=changed,
    )
