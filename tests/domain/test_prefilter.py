import re

import pytest

from decide.domain.prefilter import Prefilter


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"(?<!-)rm(?![\w)])", "a rm"),
        (r"(?<=[.(])drop\((?!(?:a|b) )c", ".drop(c"),
        (r"[(?=]x\)", "=x)"),
        (r"\w++(?<=ctl) delete", "kubectl delete"),
        (r"drop \w+ table", "drop größte table"),
        (r"drop\b.{1,2}table", "drop—table"),
    ],
)
def test_it_lets_through_what_the_pattern_matches_and_not_everything(pattern, text):
    prefilter = Prefilter([pattern])

    assert re.search(pattern, text) and prefilter.may_match(text)
    assert not prefilter.may_match("nothing — at all")
