"""Gets an answer from the person at the terminal: an option, an edit of a call, or a value."""

from functools import partial
from typing import Any

import click

from decide.cli.common import note
from decide.cli.output import layouts
from decide.client import Conflict, Decision, picker, value_prompts
from decide.domain.handlers import values
from decide.domain.model import json_schemas
from decide.domain.model.actions import Action
from decide.domain.model.value_forms import ABSENT
from decide.domain.text import indented
from decide.domain.views import calls
from decide.domain.views.record_parts import ActionJson

_EDIT = {"label": "Edit the arguments…", "description": "", "recommended": False}
_ACCEPT_OFFERS = {
    "label": "Approve, and make the rules above",
    "description": "",
    "recommended": False,
}


def prompt_for_reply(
    record: Decision, rationale: str, release: bool | None, *, with_offers: bool = False
) -> dict[str, Any]:
    """Prompts for an answer and a rationale, and returns them as arguments for `resolve`.

    `with_offers` adds a choice that also creates the standing rules proposed for a tool call.
    """
    if record.status != "pending":
        by = record.resolved_by or record.cancelled_by
        raise Conflict(f"{record.id} was already {record.status} by {by}: {record.answer or ''}")
    introduction = [*layouts.details(record, hint=False, release=release), ""]
    if (schema := record.input) is not None:
        note(*introduction)
        value = value_prompts.ask(
            schema, ABSENT, lambda e: json_schemas.must_match(e, schema, "value")
        )
        reply = None if value is ABSENT else {"value": value}
    else:
        introduction += layouts.how_to_overrule(record, release)
        reply = _pick_option(record, introduction, release, with_offers=with_offers)
    if reply is None or (why := rationale or picker.ask_text("Rationale (optional):")) is None:
        raise click.Abort
    return reply | {"rationale": why}


def _pick_option(
    record: Decision, introduction: list[str], release: bool | None, *, with_offers: bool
) -> dict[str, Any] | None:
    options: list[Any] = [
        option | {"effect": layouts.describe_effect(record, number, release)}
        for number, option in enumerate(record.options, 1)
    ]
    action = record.action
    if action and action.get("editable", True):
        options.append(_EDIT)
    if record.offers and with_offers:
        options.append(_ACCEPT_OFFERS)
    picked = picker.pick(
        introduction,
        options,
        careful=record.kind == "destructive" or action is not None,
        multiple=record.multiple,
        free_text=not record.quorum,
    )
    option = options[picked.chosen[0] - 1] if picked and picked.chosen else None
    if action and option is _EDIT:
        return {"choice": record.approve[:1], "args": _edit_arguments(action)}
    if option is _ACCEPT_OFFERS:
        return {"choice": record.approve[:1], "offers": "all"}
    return picked and {"choice": picked.chosen, "answer": picked.text}


def _edit_arguments(action: ActionJson) -> dict[str, Any]:
    """The arguments as the person changes them, once they have read and approved the changes."""
    check = partial(values.must_fit_the_tool, Action.model_validate(action))
    args: dict[str, Any] = value_prompts.ask(action.get("schema"), action["args"], check)
    if args is ABSENT:
        raise click.Abort
    changes = calls.change_lines(action["args"], args) or ["Nothing"]
    note("", "Changed:", indented("\n".join(changes), 2))
    click.confirm("Approve it with these changes?", abort=True, err=True)
    return args
