"""Builds a question from a template and a request. `{{name}}` is replaced once, as plain text."""

import re
from collections.abc import Mapping
from typing import Any

from decide.domain import limits
from decide.domain.errors import BadInput
from decide.domain.model import kinds, options, value_forms
from decide.domain.model.actions import Action
from decide.domain.model.question import Question, checked_labels
from decide.domain.validation import parse, unknown

_VARIABLE = re.compile(r"\{\{\s*([\w-]+)\s*\}\}")
_NOT_OVERRIDABLE = ("question", "options", "approve", "multiple", "low_risk")
_APPENDED_LISTS = ("labels", "blockers", "after", "not_by")
ABOUT = ("description", "variables")
"""Keys of a template that are not part of its question."""


def variables(template: Mapping[str, Any]) -> dict[str, Any]:
    """The template's variables, each with its default or None."""
    used = _VARIABLE.findall(str({k: v for k, v in template.items() if k not in ABOUT}))
    return dict.fromkeys(used) | dict(template.get("variables") or {})


def expand(name: str, template: Mapping[str, Any], request: Mapping[str, Any]) -> Question:
    """Merges a request into the template `name`. It may tighten the safeguards, not weaken them."""
    given = {key: value for key, value in request.items() if value is not None}
    values = _resolve_variables(name, variables(template), given.pop("variables", {}))
    written = {key: value for key, value in template.items() if key not in ABOUT}
    # Split first, so that a colon in a value divides nothing.
    if isinstance(written.get("options"), list):
        written["options"] = [options.as_fields(each) for each in written["options"]]
    fields = _substitute(written, values)
    if "action" in fields:
        fields["action"] = _with_typed_variables(written["action"], fields["action"])
    if isinstance(fields.get("not_by"), str):
        fields["not_by"] = [fields["not_by"]]
    if isinstance(given.get("not_by"), str):
        given["not_by"] = [given["not_by"]]
    own = parse(Question, fields | {"blockers": None})
    set_by_both = [key for key in ("action", "input") if key in fields and key in given]
    if fixed := [key for key in _NOT_OVERRIDABLE if given.get(key)] + set_by_both:
        raise BadInput(f"The template {name!r} fixes {fixed[0]}. Leave it out.")
    for key in _APPENDED_LISTS:
        if isinstance(given.get(key), list):
            given[key] = [*fields.get(key, ()), *given[key]]
    if isinstance(given.get("context"), str):
        given["context"] = f"{own.context}\n\n{given['context']}".strip("\n")
    asked = parse(Question, fields | {k: v for k, v in given.items() if k not in _NOT_OVERRIDABLE})
    _must_not_weaken(name, own, asked)
    # Checked again, since the template's own label counts towards the limits too.
    return asked.model_copy(update={"labels": checked_labels([*asked.labels, f"template:{name}"])})


def _resolve_variables(name: str, known: Mapping[str, Any], given: Any) -> dict[str, str]:
    if not isinstance(given, dict) or not all(
        isinstance(e, str | int | float) for e in given.values()
    ):
        raise BadInput("`variables` must map each name to text.")
    for extra in given.keys() - known.keys():
        raise BadInput(f"The template {name!r} has an {unknown('variable', extra, known)}.")
    values = {**known, **given}
    if missing := [key for key, value in values.items() if value is None]:
        raise BadInput(f"The template {name!r} needs {' '.join(f'--var {e}=...' for e in missing)}")
    for key, value in values.items():
        limits.at_most_bytes(limits.CONTEXT_BYTES, str(value), f"The variable {key}")
    return {key: str(value) for key, value in values.items()}


def _substitute(value: Any, values: Mapping[str, str]) -> Any:
    match value:
        case str():
            return _VARIABLE.sub(lambda match: values[match[1]], value)
        case list():
            return [_substitute(each, values) for each in value]
        case dict():
            return {key: _substitute(each, values) for key, each in value.items()}
    return value


def _with_typed_variables(written: Any, filled: Any) -> Any:
    """The action, with each argument that is just one variable read as its schema's type."""
    action = parse(Action, filled)
    if not action.args_schema:
        return filled
    args = dict(action.args)
    for name, text in written.get("args", {}).items():
        if isinstance(text, str) and _VARIABLE.fullmatch(text):
            args[name] = value_forms.read_text(args[name], action.args_schema, (name,))
    return filled | {"args": args}


def _laxness(question: Question) -> int:
    return kinds.KINDS.index(question.kind or "configuration")


def _must_not_weaken(name: str, own: Question, asked: Question) -> None:
    needs_people = own.assignees or own.quorum
    weakened = {
        "kind": _laxness(asked) > _laxness(own)
        or (asked.is_marked_low_risk and not own.is_marked_low_risk),
        "assignees": own.assignees and set(asked.assignees) != set(own.assignees),
        "quorum": (asked.quorum or 0) < (own.quorum or 0),
        # Changing either would let the asker's default answer in place of the required people.
        "deadline": needs_people and asked.deadline != own.deadline,
        "recommendation": needs_people
        and own.deadline
        and asked.recommended() != own.recommended(),
    }
    for what, changed in weakened.items():
        if changed:
            raise BadInput(f"That would weaken the template {name!r}: leave its {what} alone.")
