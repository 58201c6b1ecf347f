"""Converts a JSON value and its schema to editable form fields, and the typed text back.

The web inbox and the terminal both use it, to edit a tool call's arguments and to answer a question
that asks for a value. A field whose text is unchanged keeps its value exactly.
"""

import copy
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Literal

from decide.domain import json_values
from decide.domain.errors import BadValue
from decide.domain.json_values import Path
from decide.domain.text import shorten, visible

Schema = dict[str, Any]
Kind = Literal["text", "lines", "number", "boolean", "choice", "choices", "json"]

ABSENT: Any = object()
"""Stands for a value that is not there, which differs from null."""
_MAX_FIELDS = 200
_MAX_DEPTH = 4
_LONGEST_NAME = 200
_BOOLEANS = {"true": True, "yes": True, "y": True, "false": False, "no": False, "n": False}
_STRAIGHT_QUOTES = str.maketrans("“”„", '"""')
_LOCAL_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d")
_BOUNDS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "more than {}",
    "maximum": "at most {}",
    "exclusiveMaximum": "less than {}",
    "multipleOf": "in steps of {}",
    "minLength": "at least {} characters",
    "maxLength": "at most {} characters",
    "minItems": "at least {}",
    "maxItems": "at most {}",
}
_FORMATS = {
    "date": "a date, like 2030-01-31",
    "date-time": "a date and time, in UTC unless it has a zone",
    "email": "an e-mail address",
    "uri": "a web address",
}


def _choice_text(value: Any) -> str:
    return "" if value is None else visible(json_values.as_text(value))


@dataclass(frozen=True)
class Field:
    path: Path
    kind: Kind
    """`lines` is a list of texts, and `choices` a list of picks. Each has one on each line."""
    value: Any
    schema: Schema
    required: bool
    is_in_a_missing_object: bool = False
    """Whether it belongs to an optional object, which is only added if a field is filled in."""

    @property
    def name(self) -> str:
        return json_values.name_of(self.path) or "value"

    @property
    def description(self) -> str:
        title = self.schema.get("title", "")
        # Many tools title each field with its own name.
        is_own_name = self.path and title.lower() == str(self.path[-1]).replace("_", " ").lower()
        return str(self.schema.get("description") or ("" if is_own_name else title))

    @property
    def choices(self) -> dict[str, Any]:
        """For a field that is picked from a list: each text on offer, with its value."""
        values = [True, False] if self.kind == "boolean" else self.schema.get("enum", [])
        return {_choice_text(each): each for each in values}

    @property
    def captions(self) -> dict[str, str]:
        """Each text on offer, with its title if the schema gives one."""
        titles = self.schema.get("enum_titles", {})
        return {text: titles.get(text) or text for text in self.choices}

    @property
    def constraints(self) -> list[str]:
        """What the schema allows, in words."""
        words = [
            phrase.format(self.schema[name])
            for name, phrase in _BOUNDS.items()
            if json_values.type_of(self.schema.get(name)) == "number"
        ]
        if isinstance(format_ := self.schema.get("format"), str):
            words.append(_FORMATS.get(format_) or shorten(format_, 30))
        if isinstance(pattern := self.schema.get("pattern"), str):
            words.append(f"must match {shorten(pattern, 200)}")
        return words

    @property
    def text(self) -> str:
        """What the field holds to begin with."""
        return "" if self.value is ABSENT else self._text_of(self.value)

    def _text_of(self, value: Any) -> str:
        if self.kind == "json":
            return json_values.written(value, indent=2)
        if value is None:
            return ""
        if self.kind == "lines":
            return "\n".join(value)
        if self.kind == "choices":
            picked = set(map(_choice_text, value))
            return "\n".join(text for text in self.choices if text in picked)
        return visible(json_values.as_text(value))

    def read(self, text: str) -> Any:
        """The value that a person means by this text. An emptied field is null or absent."""
        if self.kind == "choices" and (
            text != self.text or (self.value is ABSENT and self.required)
        ):
            return [self._read_choice(line) for line in text.split("\n") if line.strip()]
        if text == self.text:
            return self.value
        if not text.strip() and (self.kind not in ("text", "lines") or self.schema.get("nullable")):
            return None if self.schema.get("nullable") else ABSENT
        if self.schema.get("format") == "date-time" and _LOCAL_TIME.fullmatch(text):
            return f"{text}:00Z"  # What a browser's picker gives.
        if self.kind == "text":
            return text
        if self.kind == "lines":
            return [line for line in text.split("\n") if line.strip()]
        if self.kind == "json":
            return self._read_json(text)
        if self.kind == "number":
            return self._read_number(text.strip())
        return self._read_choice(text)

    def _read_choice(self, text: str) -> Any:
        offered = _BOOLEANS if self.kind == "boolean" else self.choices
        for wanted in (text, text.strip(), text.strip().lower()):
            if wanted in offered:
                return offered[wanted]
        raise self._invalid_value(text, f"one of: {shorten(', '.join(self.choices), 300)}")

    def _read_json(self, text: str) -> Any:
        try:
            return json_values.parse(text, self.name)
        except BadValue:
            if self.value is None and text.strip()[0] not in '{["“':
                return text  # A null says nothing of its type, and this is plainly text.
            # A phone's keyboard curls quotation marks.
            return json_values.parse(text.translate(_STRAIGHT_QUOTES), self.name)

    def _read_number(self, text: str) -> Any:
        try:
            # People write `.5` and `+5`, which JSON does not allow.
            number = json_values.parse(
                re.sub(r"^\+?(-?)\.", r"\g<1>0.", text).lstrip("+"), self.name
            )
        except BadValue:
            number = None
        if json_values.type_of(number) != "number":
            raise self._invalid_value(
                text, "a number like 50 or 49.95, with up to 15 digits if it has a point"
            )
        is_whole = self.schema.get("type") == "integer" and number == int(number)
        return int(number) if is_whole else number

    def _invalid_value(self, text: str, wanted: str) -> BadValue:
        return BadValue(f"{self.name}: {shorten(text, 60)!r} is not {wanted}.")


def _simplify_schema(part: Any, root: Schema) -> Schema:
    """A part of a schema with its `$ref` followed, and with "this or null" marked `nullable`."""
    plain = dict(part) if isinstance(part, dict) else {}
    either = plain.get("anyOf") or plain.get("oneOf") or []
    others = [each for each in either if each != {"type": "null"}]
    if others and all(isinstance(each, dict) and "const" in each for each in others):
        titles = {_choice_text(each["const"]): str(each.get("title", "")) for each in others}
        plain |= {"enum": [each["const"] for each in others], "enum_titles": titles}
        plain["nullable"] = len(either) > len(others)
    elif len(others) == 1 and isinstance(others[0], dict):
        plain |= others[0] | {"nullable": len(either) > 1}
    elif either:
        plain["type"] = "any"
    if "$ref" in plain:
        from decide.domain.model import json_schemas

        target = json_schemas.target_of(root, plain["$ref"])
        plain = (target if isinstance(target, dict) else {}) | plain
    if isinstance(types := plain.get("type"), list):
        others = [each for each in types if each != "null"]
        plain |= {"type": others[0] if len(others) == 1 else "any", "nullable": "null" in types}
    return plain


def _with_item_choices(schema: Schema, value: Any, root: Schema) -> Schema | None:
    """For a list whose items are picked from an enum, the schema with that enum. Else None."""
    items = _simplify_schema(schema.get("items"), root)
    if schema.get("type") != "array" or "enum" in schema or "enum" not in items:
        return None
    if not (value is ABSENT or value is None or isinstance(value, list)):
        return None
    texts = list(map(_choice_text, items["enum"]))
    picked = list(map(_choice_text, value)) if isinstance(value, list) else []
    # Ticks cannot show the same pick twice.
    if not all(map(_is_a_line, texts)) or len(picked) != len(set(picked) & set(texts)):
        return None
    return schema | {"enum": items["enum"], "enum_titles": items.get("enum_titles", {})}


def _choose_kind(schema: Schema, value: Any, root: Schema) -> Kind:
    declared = {"integer": "number"}.get(schema.get("type", ""), schema.get("type"))
    given = None if value is ABSENT or value is None else json_values.type_of(value)
    if "enum" in schema:
        return "choice"
    if declared not in (None, "any") and given not in (None, declared):
        return "json"
    match given or declared:
        case "string":
            # A browser would drop or change what cannot be seen, so such text is edited as JSON.
            return "text" if not given or visible(value) == value else "json"
        case "number":
            return "number"
        case "boolean":
            return "boolean"
        case "array":
            items = value if given else []
            holds_strings = (
                items or _simplify_schema(schema.get("items"), root).get("type") == "string"
            )
            return "lines" if holds_strings and all(map(_is_a_line, items)) else "json"
    return "json"


def _is_a_line(item: Any) -> bool:
    return (
        isinstance(item, str) and bool(item.strip()) and visible(item) == item and "\n" not in item
    )


def _walk_fields(
    part: Any, value: Any, root: Schema, path: Path, required: bool, max_depth: int
) -> Iterator[Field]:
    """Yields a field for each leaf of the value. Anything at `max_depth` becomes one field."""
    schema = _simplify_schema(part, root)
    if value is ABSENT and required and schema.get("default") is not None:
        value = schema["default"]
        max_depth = len(path)
    inner: dict[Any, tuple[Any, Any]] = {}
    properties = schema.get("properties", {})
    is_missing = value is None or (value is ABSENT and not required)
    if isinstance(value, dict) or value is ABSENT or value is None:
        present = value if isinstance(value, dict) else {}
        inner = {k: (properties.get(k), present.get(k, ABSENT)) for k in (*present, *properties)}
    elif isinstance(value, list) and all(isinstance(each, dict) for each in value):
        inner = {n: (schema.get("items"), each) for n, each in enumerate(value)}
    if not inner or len(path) == max_depth or len(str(path)) > _LONGEST_NAME:
        if with_choices := _with_item_choices(schema, value, root):
            yield Field(path, "choices", value, with_choices, required)
        else:
            yield Field(path, _choose_kind(schema, value, root), value, schema, required)
        return
    for step, (its_schema, its_value) in inner.items():
        needed = not is_missing and (isinstance(step, int) or step in schema.get("required", ()))
        for field in _walk_fields(its_schema, its_value, root, (*path, step), needed, max_depth):
            yield replace(field, is_in_a_missing_object=True) if is_missing else field


def fields_of(schema: Schema | None, value: Any = ABSENT) -> list[Field]:
    """The form for a value. If it has too many fields, nested parts are edited as JSON."""
    for max_depth in range(_MAX_DEPTH, 0, -1):
        found = _walk_fields(schema, value, schema or {}, (), True, max_depth)
        fields = list(islice(found, _MAX_FIELDS + 1))
        if len(fields) <= _MAX_FIELDS:
            return fields
    return [Field((), "json", value, {}, required=True)]


def filled_in(fields: Sequence[Field], texts: Mapping[int, str], value: Any = ABSENT) -> Any:
    """The value with what a person typed. `texts` is keyed by each field's index in `fields`."""
    # Wrap the value, so that a field with an empty path has a parent to be assigned in.
    holder = {} if value is ABSENT else {"whole": copy.deepcopy(value)}
    for place, field in enumerate(fields):
        read = field.read(texts.get(place, field.text))
        if read is ABSENT and field.required:
            raise BadValue(f"{field.name}: this is required.")
        if read is ABSENT and field.is_in_a_missing_object:
            continue
        *parent_path, last = ("whole", *field.path)
        parent: Any = holder
        for step in parent_path:
            if isinstance(step, str) and parent.get(step) is None:
                parent[step] = {}
            parent = parent[step]
        if read is ABSENT:
            parent.pop(last, None)
        else:
            parent[last] = read
    return holder["whole"]


def read_text(text: str, schema: Schema, path: Path = ()) -> Any:
    """Reads a whole value, or the argument at `path`, from text as its schema's type."""
    from decide.domain.model import json_schemas

    json_schemas.must_be_usable(schema)
    part = _simplify_schema(schema, schema)
    for step in path:
        part = _simplify_schema(part.get("properties", {}).get(step), schema)
    kind = _choose_kind(part, ABSENT, schema)
    if kind == "json" and "type" not in part and "properties" not in part:
        return text
    # On a command line a list is written as JSON.
    field = Field(path, "json" if kind == "lines" else kind, ABSENT, part, required=True)
    if (value := field.read(text)) is ABSENT:
        raise BadValue(f"{field.name}: this is required.")
    return value
