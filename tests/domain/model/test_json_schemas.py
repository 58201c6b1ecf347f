"""A schema fetches nothing and cannot hang anything. Each of the hostile ones would, unbounded."""

import pytest

from decide.domain import json_values
from decide.domain.errors import BadSchema, BadValue
from decide.domain.model import json_schemas

DRAFT_7 = "http://json-schema.org/draft-07/schema#"
DOUBLING = {
    "$defs": {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(40)}
    | {"d40": {}},
    "$ref": "#/$defs/d0",
}


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"$ref": "#/$defs/absent"}, "names no part"),
        ({"$ref": "#/title", "title": "text"}, "is not of type"),
        ({"$ref": "#"}, "refers to itself"),
        (DOUBLING, "too much work"),
        ({"pattern": "(?=a)b"}, "RE2"),
        ({"pattern": "((a{999}){999}){999}"}, "RE2"),
        ({"patternProperties": {"(a+)+$": {}}}, "not supported"),
        ({"anyOf": [{}] * 400}, "the limit is 300"),
        ({"minimum": "one"}, "schema.minimum"),
    ],
)
def test_an_unusable_schema_is_refused(schema, cause):
    with pytest.raises(BadSchema, match=cause):
        json_schemas.must_be_usable(schema)


def test_a_remote_reference_is_refused_and_not_fetched(http):
    with pytest.raises(BadSchema, match="Nothing is fetched"):
        json_schemas.must_be_usable({"items": {"$ref": f"http://{http.address}/schema"}})


@pytest.mark.parametrize(
    ("schema", "value", "cause"),
    [
        ({"pattern": "^(a+)+$"}, "a" * 5000 + "!", "does not match"),
        ({"items": {"$schema": DRAFT_7, "pattern": "^(a+)+$"}}, ["a" * 99 + "!"], r"args\[0\]"),
        ({"uniqueItems": True}, [{"n": n % 9000} for n in range(9001)], "there twice"),
        ({"multipleOf": 0.01}, 19.999, "not a multiple"),
        ({"$schema": DRAFT_7, "items": [{"type": "string"}]}, [1], "not of type"),
    ],
    ids=["backtracking", "nested-draft", "unique", "multiple", "draft-7"],
)
def test_a_value_that_does_not_fit_is_refused(schema, value, cause):
    with pytest.raises(BadValue, match=cause) as refusal:
        json_schemas.must_match(value, schema, "args")

    assert len(str(refusal.value)) < 400


def test_what_tools_really_send_is_taken():
    node = {"properties": {"children": {"items": {"$ref": "#/$defs/node"}, "uniqueItems": True}}}
    schema = {
        "$defs": {"node": node},
        "properties": {
            "tree": {"$ref": "#/$defs/node"},
            "price": {"multipleOf": 0.01},
            "pattern": {"pattern": r"^[\u0041-Z]+$", "default": "*.py"},
        },
    }
    args = {"tree": {"children": [{"children": []}, {}]}, "price": 19.99, "pattern": "AB"}

    assert json_schemas.must_match(args, schema, "args") is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{“amount”: 50}", "curly"),
        ('{"a": 1, "a": 2}', "there twice"),
        ("NaN", "not a number"),
        ("1e999", "more digits"),
        ("[" * 100_000, "not valid JSON"),
    ],
    ids=["curly", "repeated", "nan", "huge", "deep"],
)
def test_json_that_would_not_come_back_as_written_is_refused(text, cause):
    with pytest.raises(BadValue, match=cause):
        json_values.parse(text, "--args")


def test_json_that_is_too_deep_is_refused():
    with pytest.raises(BadValue, match="more than 32 deep"):
        json_values.must_fit(json_values.parse("[" * 40 + "]" * 40, ""), "args", 1000)


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"items": {"allOf": [{"multipleOf": 1}] * 200}}, [10**4000] * 30),
        ({"$schema": DRAFT_7, "items": True, "additionalItems": False}, [1]),
    ],
    ids=["long-numbers", "odd-keywords"],
)
def test_a_schema_that_cannot_be_applied_to_a_value_is_refused(schema, value):
    with pytest.raises(BadSchema):
        json_schemas.must_match(value, schema, "args")
