from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from decide.domain import json_values
from decide.domain.errors import BadValue
from decide.domain.model import value_forms
from decide.domain.text import visible
from support.refunds import JSON_OBJECTS


class Address(BaseModel):
    city: str


class Order(BaseModel):
    amount: int = Field(description="In cents")
    address: Address
    speed: Literal["slow", "fast"] = "slow"
    note: str | None = None
    gift: bool = False
    tags: list[str] = []
    either: int | str = 1


SCHEMA = Order.model_json_schema()
ARGS = {"amount": 5000, "address": {"city": "Oslo"}, "note": "Hi", "gift": False}


def edited(args, schema=None, **texts):
    fields = value_forms.fields_of(schema, args)
    places = {field.name.replace(".", "_"): place for place, field in enumerate(fields)}
    return value_forms.filled_in(fields, {places[k]: v for k, v in texts.items()}, args)


def test_each_part_of_a_schema_gets_a_field_of_its_kind():
    fields = value_forms.fields_of(SCHEMA, ARGS)

    assert [(each.name, each.kind, each.text) for each in fields] == [
        ("amount", "number", "5000"),
        ("address.city", "text", "Oslo"),
        ("note", "text", "Hi"),
        ("gift", "boolean", "false"),
        ("speed", "choice", ""),
        ("tags", "lines", ""),
        ("either", "json", ""),
    ]
    assert [each.description for each in fields[:2]] == ["In cents", ""]


def test_what_is_typed_becomes_a_value_of_the_fields_type():
    texts = {"amount": " 50.0", "address_city": "“Bergen”", "note": "", "gift": "", "speed": "fast"}

    found = edited(ARGS, SCHEMA, **texts, tags="a\n\nb\n", either="“x”")

    expected = {"amount": 50, "address": {"city": "“Bergen”"}, "note": None, "speed": "fast"}
    assert json_values.same(found, expected | {"tags": ["a", "b"], "either": "x"})


@pytest.mark.parametrize("text", ["fifty", "5,000", "true", ""])
def test_a_bad_number_names_its_field(text):
    with pytest.raises(BadValue, match=r"^amount: "):
        edited(ARGS, SCHEMA, amount=text)


def test_a_required_field_starts_with_its_default_and_a_list_of_types_is_understood():
    schema = {
        "properties": {"n": {"type": ["integer", "null"], "default": 3}, "s": {"type": "string"}},
        "required": ["n"],
    }

    assert value_forms.filled_in(value_forms.fields_of(schema), {}) == {"n": 3}


def test_an_empty_number_is_not_a_value():
    with pytest.raises(BadValue, match="amount: this is required"):
        value_forms.read_text("", SCHEMA, ("amount",))


def test_arguments_with_too_many_parts_get_fewer_and_larger_fields():
    rows = {"rows": [{"n": n} for n in range(300)], "limit": 1}

    assert [each.name for each in value_forms.fields_of(None, rows)] == ["rows", "limit"]
    assert len(value_forms.fields_of(None, dict.fromkeys(map(str, range(300)), 1))) == 1


@given(JSON_OBJECTS, st.integers(0, 10**30))
def test_editing_one_field_leaves_every_other_exactly_as_it_was(others, amount):
    args = others | {"amount": 5000}
    fields = value_forms.fields_of(None, args)
    texts = {n: str(amount) if e.path == ("amount",) else e.text for n, e in enumerate(fields)}

    found = value_forms.filled_in(fields, texts, args)

    assert json_values.same(found, others | {"amount": amount})
    # A browser sends such text back as it got it.
    assert all(visible(text) == text for text in texts.values())


def test_a_default_that_is_a_list_of_objects_is_one_field():
    schema = {"properties": {"rows": {"default": [{"a": 1}]}}, "required": ["rows"]}

    assert value_forms.filled_in(value_forms.fields_of(schema), {}) == {"rows": [{"a": 1}]}


def test_a_null_takes_plain_text_and_a_number_needs_no_leading_zero():
    found = edited({"cc": None, "rate": 1}, cc="bob@example.com", rate=".5")

    assert found == {"cc": "bob@example.com", "rate": 0.5}


def test_constants_and_lists_of_enums_are_picked_and_bounds_are_said():
    plan = {"anyOf": [{"const": 1, "title": "Basic"}, {"const": 2}, {"type": "null"}]}
    regions = {"type": "array", "items": {"enum": ["eu", "us"]}, "maxItems": 2}
    start = {"type": "string", "format": "date-time", "pattern": "^2"}
    schema = {"properties": {"plan": plan, "regions": regions, "start": start}}

    fields = value_forms.fields_of(schema | {"required": ["regions"]})

    assert [field.kind for field in fields] == ["choice", "choices", "text"]
    assert fields[0].captions == {"1": "Basic", "2": "2"}
    assert [len(field.constraints) for field in fields] == [0, 1, 2]
    assert value_forms.filled_in(fields, {}) == {"regions": []}
    typed = {0: "2", 1: "eu\nus", 2: "2030-01-31T09:30"}
    assert value_forms.filled_in(fields, typed) == {
        "plan": 2,
        "regions": ["eu", "us"],
        "start": "2030-01-31T09:30:00Z",
    }


@pytest.mark.parametrize(
    ("value", "kind"),
    [(["us", "eu"], "choices"), (["eu", "eu"], "lines"), (["mars"], "lines"), ("eu", "json")],
)
def test_a_list_is_shown_as_ticks_only_if_they_can_hold_it_unchanged(value, kind):
    schema = {"properties": {"in": {"type": "array", "items": {"enum": ["eu", "us"]}}}}

    fields = value_forms.fields_of(schema, {"in": value})

    assert fields[0].kind == kind
    assert value_forms.filled_in(fields, {}, {"in": value}) == {"in": value}


@pytest.mark.parametrize("start", [{}, {"address": None}])
def test_an_optional_object_has_fields_and_is_added_only_if_one_is_filled(start):
    address = {"properties": {"city": {"type": "string"}}, "required": ["city"]}
    fields = value_forms.fields_of({"properties": {"address": address}}, start)

    assert [field.name for field in fields] == ["address.city"]
    assert value_forms.filled_in(fields, {}, start) == start
    assert value_forms.filled_in(fields, {0: "Oslo"}, start) == {"address": {"city": "Oslo"}}
