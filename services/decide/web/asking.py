"""The pages on which a person asks a question from a template."""

from typing import Any

from fastapi import Response

from decide.api.context import ApiCall
from decide.domain.errors import BadInput, NotFound, Overloaded
from decide.domain.handlers.requests import Ask
from decide.domain.model import options
from decide.settings import template_files
from decide.web import forms, picking
from decide.web.pages import page_router, redirect
from decide.web.sessions import Visitor, full_page

router = page_router()

_VARIABLE_PREFIX = "variable:"


@router.get("/ask")
async def choose_a_template(call: Visitor) -> Response:
    call.must_have_the_role(Ask)
    broken = list(template_files.mistakes())
    return await full_page(call, "templates.html", templates=template_files.listed(), broken=broken)


async def _render_form(
    call: ApiCall, name: str, given: dict[str, str], problem: str = "", status: int = 200
) -> Response:
    call.must_have_the_role(Ask)
    template = next((each for each in template_files.listed() if each["name"] == name), None)
    if mistake := template_files.mistakes().get(name):
        raise BadInput(f"This template cannot be used until an admin mends it. {mistake}")
    if template is None:
        raise NotFound("There is no such template. The Ask page lists them.")
    offered = [options.as_fields(each) for each in template.get("options", ())]
    values = {"template": template, "options": offered, "given": given, "problem": problem}
    values["colleagues"] = picking.choices(call.team, None)
    values["picked"] = await forms.read_list(call.request, "assignees")
    return await full_page(call, "ask.html", status, **values)


@router.get("/ask/{name}")
async def fill_in(call: Visitor, name: str) -> Response:
    return await _render_form(call, name, {})


def _build_request(name: str, given: dict[str, str], assignees: list[str]) -> dict[str, Any]:
    """The request that the form stands for. A field that is left empty is left out."""
    filled = {field: text.strip() for field, text in given.items() if text.strip()}
    variables = {
        field.removeprefix(_VARIABLE_PREFIX): text
        for field, text in filled.items()
        if field.startswith(_VARIABLE_PREFIX)
    }
    body: dict[str, Any] = {"template": name, "variables": variables}
    body |= {field: filled[field] for field in ("context", "project") if field in filled}
    if "blockers" in filled:
        body["blockers"] = filled["blockers"].replace(",", " ").split()
    if assignees:
        body["assignees"] = assignees
    return body


@router.post("/ask/{name}")
async def ask(call: Visitor, name: str) -> Response:
    given = await forms.read_fields(call.request)
    gateway = call.service.gateway
    try:
        assignees = picking.checked(call.team, await forms.read_list(call.request, "assignees"))
        question = template_files.question(_build_request(name, given, assignees))
        await gateway.must_have_room(call.settings.max_backlog)
        outcome = await gateway.submit(call.actor, Ask(question=question), given.get("once"))
    except (BadInput, Overloaded) as error:
        return await _render_form(call, name, given, str(error), error.status)
    return redirect(f"/d/{outcome.receipt.decision_id}")
