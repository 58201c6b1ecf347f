"""JSON that users supply, such as a call's arguments: reading, bounding and comparing it."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from decide.domain import limits
from decide.domain.errors import BadValue
from decide.domain.text import HIDDEN, visible

Path = tuple[str | int, ...]
"""Where a value lies inside another: the keys and list positions that lead to it."""


def _exact_float(written: str) -> float:
    number = float(written)
    if repr(number) != written and Decimal(repr(number)) != Decimal(written):
        raise ValueError(f"{written[:40]} has more digits than can be kept; send it as text")
    return number


def _refuse_constant(written: str) -> None:
    raise ValueError(f"{written} is not a number")


def _refuse_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key {key[:40]!r} is there twice")
        members[key] = value
    return members


def parse(text: str, what: str) -> Any:
    """Parses JSON, and refuses duplicate keys, NaN and decimals that a float would round.

    `what` names the input in the error message, here and in the functions below.
    """
    try:
        return json.loads(
            text,
            parse_float=_exact_float,
            parse_constant=_refuse_constant,
            object_pairs_hook=_refuse_duplicate_keys,
        )
    except (ValueError, ArithmeticError, RecursionError) as error:
        hint = ' Its quotation marks are curly; JSON needs ".' if "“" in text else ""
        raise BadValue(f"{what} is not valid JSON: {error}.{hint}") from None


def must_read_exactly(data: bytes, what: str) -> None:
    """Refuses JSON that a lenient parser would alter: a duplicate key, or a rounded decimal."""
    parse(data.decode(json.detect_encoding(data), errors="replace") or "{}", what)


def _children(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else []


def must_fit(value: Any, what: str, most_bytes: int) -> None:
    """Refuses a value that is too large or too deep, or that JSON cannot hold."""
    level = [value]
    for _ in range(limits.JSON_DEPTH + 1):
        level = [child for each in level for child in _children(each)]
    if level:
        raise BadValue(f"{what} is nested more than {limits.JSON_DEPTH} deep.")
    try:
        size = len(json.dumps(value, ensure_ascii=False, allow_nan=False).encode())
    except TypeError as error:
        raise BadValue(f"{what} cannot be sent as JSON: {error}.") from None
    except ValueError:
        raise BadValue(f"{what} holds a number or text that JSON in UTF-8 cannot hold.") from None
    if size > most_bytes:
        raise BadValue(f"{what} has {size:,} bytes; the limit is {most_bytes // limits.KIB} KiB.")


def canonical(value: Any) -> str:
    """JSON with sorted keys, for comparing values. `==` will not do, since `True == 1`."""
    return json.dumps(value, sort_keys=True)


def same(one: Any, other: Any) -> bool:
    return canonical(one) == canonical(other)


def written(value: Any, indent: int | None = None) -> str:
    """Serialises the value for display. Invisible characters are escaped, but `é` is not."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return HIDDEN.sub(_escape_if_invisible, text)


def _escape_if_invisible(match: re.Match[str]) -> str:
    char = match[0]
    return char if visible(char) == char else json.dumps(char)[1:-1]


def as_text(value: Any) -> str:
    """Text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else written(value)


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Yields each innermost value with its path. A list of scalars is yielded whole."""
    if isinstance(value, dict) and value:
        for key, each in value.items():
            yield from leaves(each, (*path, key))
    elif isinstance(value, list) and any(isinstance(each, dict | list) for each in value):
        for position, each in enumerate(value):
            yield from leaves(each, (*path, position))
    else:
        yield path, value


def name_of(path: Path) -> str:
    """A path as people read it, like `items[0].price`. An odd key is in quotation marks."""
    name = ""
    for step in path:
        if isinstance(step, int):
            name += f"[{step}]"
        else:
            is_plain = step.replace("-", "_").isidentifier() and visible(step) == step
            name += f".{step if is_plain else written(step)}"
    return name.removeprefix(".")


def type_of(value: Any) -> str:
    """The value's type, by its name in JSON Schema."""
    names = {bool: "boolean", int: "number", float: "number", str: "string", list: "array"}
    return names.get(type(value), "null" if value is None else "object")


def must_keep_types(old: Any, new: Any, path: Path) -> None:
    """Refuses an edit that gives a field another type. A null may become anything."""
    if old is not None and type_of(old) != type_of(new):
        raise BadValue(f"{name_of(path)}: {written(new)[:100]} is not of type {type_of(old)!r}")
    if isinstance(old, dict):
        for key in (each for each in old if each in new):
            must_keep_types(old[key], new[key], (*path, key))
    elif isinstance(old, list) and len({type_of(each) for each in old}) == 1:
        for position, each in enumerate(new):
            must_keep_types(old[min(position, len(old) - 1)], each, (*path, position))
