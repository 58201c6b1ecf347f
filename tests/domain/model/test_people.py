import pytest

from decide.domain.errors import BadInput
from decide.domain.model.bodies import PersonFields
from decide.domain.validation import parse


@pytest.mark.parametrize(
    "address",
    ["ana", "a b@example.com", "a@example.com\nBcc: b@example.com", "a@example.com?x=1", "a@.com"],
)
def test_an_address_is_one_plain_address(address):
    with pytest.raises(BadInput, match="one plain address"):
        parse(PersonFields, {"email": address})


def test_only_the_fields_that_are_given_change():
    given = {"email": " o'neil+x@example.com ", "quiet_hours": False, "groups": ["a", "a"]}

    changes = parse(PersonFields, given).changes()

    assert changes == {"email": "o'neil+x@example.com", "quiet_hours": None, "groups": ("a",)}
    assert parse(PersonFields, {}).changes() == {}


@pytest.mark.parametrize("platform", ["slack", "telegram"])
def test_a_chat_account_is_an_id_and_not_a_name(platform):
    with pytest.raises(BadInput, match=f"is not a {platform.title()} user's ID"):
        parse(PersonFields, {platform: "@ana"})
