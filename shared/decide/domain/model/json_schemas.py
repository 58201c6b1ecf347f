"""Checks values against the JSON Schemas that agents send, with bounded work and no network.

Importing jsonschema takes a tenth of a second, so callers import this file only when they need it.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

import jsonschema
import re2
from jsonschema import ValidationError
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from decide.domain import json_values, limits
from decide.domain.errors import BadSchema, BadValue
from decide.domain.text import shorten

Schema = dict[str, Any]
_Keyword = Callable[[Any, Any, Any, Any], Iterator[ValidationError]]

_DRAFTS = {"draft-06": jsonschema.Draft6Validator, "draft-07": jsonschema.Draft7Validator}
_UNSUPPORTED = (
    *("patternProperties", "unevaluatedProperties", "unevaluatedItems"),
    *("$dynamicRef", "$recursiveRef"),
)
"""jsonschema handles these in code of its own, whose time we could not bound."""
_STEPS = 50_000
"""The work that one check may do. A step is about one keyword applied to one small value."""
_steps_left: ContextVar[int] = ContextVar("steps_left")


def _spend_steps(steps: int) -> None:
    _steps_left.set(_steps_left.get() - steps)
    if _steps_left.get() < 0:
        raise BadSchema("The schema takes too much work to check a value against. Simplify it.")


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> Any:
    """The pattern for RE2, which matches in linear time."""
    options = re2.Options()
    options.log_errors = False
    options.max_mem = 1024 * limits.KIB
    try:
        # RE2 writes the escape \u00e9 as \x{00e9}.
        return re2.compile(re.sub(r"\\u([0-9a-fA-F]{4})", r"\\x{\1}", pattern), options)
    except re2.error:
        raise BadSchema(
            f"The schema's pattern {shorten(pattern, 60)!r} is not a regular expression that RE2 "
            "takes. It has no look-around and no back-references."
        ) from None


def _check_pattern(
    _validator: Any, pattern: str, value: Any, _schema: Any
) -> Iterator[ValidationError]:
    if isinstance(value, str):
        _spend_steps(len(value) * _compiled(pattern).programsize // 1000)
        if not _compiled(pattern).search(value):
            yield ValidationError(f"{value!r} does not match {pattern}")


def _check_unique_items(
    _validator: Any, wanted: bool, value: Any, _schema: Any
) -> Iterator[ValidationError]:
    """Replaces jsonschema's check, which compares every item with every other."""
    if wanted and isinstance(value, list):
        items = [json_values.canonical(each) for each in value]
        _spend_steps(sum(map(len, items)) // 200)
        if len(set(items)) < len(items):
            yield ValidationError("an item is there twice")


def _check_multiple_of(
    validator: Any, step: Any, value: Any, _schema: Any
) -> Iterator[ValidationError]:
    """Replaces jsonschema's check, whose float arithmetic finds 19.99 no multiple of 0.01."""
    if validator.is_type(value, "number"):
        _spend_steps(1 + len(f"{value}{step}") // 20)
        if Fraction(str(value)) % Fraction(str(step)):
            yield ValidationError(f"{value} is not a multiple of {step}")


def _with_step_limit(keyword: _Keyword) -> _Keyword:
    """Wraps a keyword's check so that it spends steps in proportion to the size of its input."""

    def run(validator: Any, setting: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
        _spend_steps(1 + sum(len(e) for e in (setting, value) if isinstance(e, list | dict)) // 20)
        for error in keyword(validator, setting, value, schema) or ():
            _spend_steps(len(error.message) // 200)
            yield error

    return run


@cache
def _bounded_validator_class(draft: Any) -> Any:
    own = {
        "pattern": _check_pattern,
        "uniqueItems": _check_unique_items,
        "multipleOf": _check_multiple_of,
    }
    keywords = {name: _with_step_limit(each) for name, each in (draft.VALIDATORS | own).items()}
    extend: Any = jsonschema.validators.extend
    return extend(draft, keywords)


def _must_be_valid(draft: Any, schema: Any) -> None:
    formats = jsonschema.FormatChecker(())
    formats.checks("regex")(lambda text: not isinstance(text, str) or bool(_compiled(text)))
    try:
        draft.check_schema(schema, format_checker=formats)
    except jsonschema.SchemaError as error:
        place = json_values.name_of(("schema", *error.path))
        raise BadSchema(f"{shorten(place, 200)}: {shorten(error.message, 200)}") from None


@lru_cache(maxsize=128)
def _validator(text: str) -> Any:
    """The validator for a schema's JSON, once the schema has been found usable."""
    parts: list[Schema] = []

    def collect_object(part: Schema) -> Schema:
        # `$schema` would bring jsonschema's own keywords back, and `$id` would redirect a `$ref`.
        names = [name for name in ("$schema", "$id") if isinstance(part.get(name), str)]
        parts.append({name: each for name, each in part.items() if name not in names})
        return parts[-1]

    declared = str(json.loads(text).get("$schema"))
    draft = next((e for n, e in _DRAFTS.items() if n in declared), jsonschema.Draft202012Validator)
    schema = json.loads(text, object_hook=collect_object)
    if len(parts) > limits.SCHEMA_OBJECTS:
        raise BadSchema(
            f"The schema has {len(parts)} objects; the limit is {limits.SCHEMA_OBJECTS}."
        )
    if unsupported := [name for name in _UNSUPPORTED if any(name in part for part in parts)]:
        raise BadSchema(f"The schema uses {unsupported[0]}, which is not supported.")
    _must_be_valid(draft, schema)
    for reference in {part["$ref"] for part in parts if isinstance(part.get("$ref"), str)}:
        _must_be_valid(draft, target_of(schema, reference))
    return _bounded_validator_class(draft)(schema, registry=Registry())


def target_of(schema: Schema, reference: str) -> Any:
    """The part of a schema that a `$ref` names."""
    refusal = BadSchema(
        f"The schema's $ref {shorten(reference, 80)!r} names no part of it. Nothing is fetched."
    )
    if reference != "#" and not reference.startswith("#/"):
        raise refusal
    resolver = Registry().with_resource("", DRAFT202012.create_resource(schema)).resolver()
    try:
        return resolver.lookup(reference).contents
    except (Unresolvable, TypeError, ValueError, AttributeError):
        raise refusal from None


def must_be_usable(schema: Schema) -> None:
    """Refuses a schema that is invalid, or that refers to itself without end."""
    _first_error(schema, None)


def _first_error(schema: Schema, value: Any) -> Any:
    _steps_left.set(_STEPS)
    try:
        return jsonschema.exceptions.best_match(_validator(json.dumps(schema)).iter_errors(value))
    except RecursionError:
        raise BadSchema("The schema refers to itself without end.") from None
    except TypeError:  # As for `additionalItems` beside `"items": true`, which draft 7 allows.
        raise BadSchema("The schema combines keywords in a way that is not supported.") from None


def must_match(value: Any, schema: Schema, what: str) -> None:
    """Refuses a value that does not fit, and names its field, as in `args.amount`."""
    if error := _first_error(schema, value):
        place = json_values.name_of((what, *error.absolute_path))
        # The message starts with the value, and ends with the cause.
        cause = error.message
        if len(cause) > 300:
            cause = f"{cause[:100]} … {cause[-150:]}"
        raise BadValue(f"{shorten(place, 200)}: {cause}")
