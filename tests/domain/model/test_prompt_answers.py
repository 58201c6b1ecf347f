import pytest

from decide.domain.model.prompt_answers import answers_in


@pytest.mark.parametrize(
    ("more", "found"),
    [
        ({}, {"Auth?": ("JWT", "")}),
        ({"annotations": {"Auth?": {"notes": " It scales "}}}, {"Auth?": ("JWT", "It scales")}),
        ({"annotations": {"Auth?": {"unanswered": "replied_in_chat"}}}, {}),
        ({"annotations": ["not", "an", "object"]}, {"Auth?": ("JWT", "")}),
        ({"afkTimeoutMs": 60_000}, {}),
    ],
)
def test_only_what_the_person_answered_counts(more, found):
    answers = {"Auth?": "JWT", "Name?": "[No preference]", "Cache?": " ", "Size?": None}

    assert answers_in({"answers": answers, **more}) == found
