"""The call that most tests of actions ask about, and random arguments."""

from hypothesis import strategies as st

REFUND = {"order": "A-17", "amount": 5000}
SMALLER = REFUND | {"amount": 50}
SCHEMA = {
    "type": "object",
    "properties": {"order": {"type": "string"}, "amount": {"type": "integer", "minimum": 1}},
    "required": ["order", "amount"],
    "additionalProperties": False,
}

_SCALARS = st.none() | st.booleans() | st.integers() | st.text(max_size=6)
_VALUES = st.recursive(
    _SCALARS | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=6,
)
JSON_OBJECTS = st.dictionaries(st.text(max_size=4), _VALUES, max_size=4)
