import re
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from decide.domain import masking
from decide.domain.model import never_auto
from decide.domain.prefilter import Prefilter, widened


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"(?<!-)rm(?![\w)])", "a rm"),
        (r"(?<=[.(])drop\((?!(?:a|b) )c", ".drop(c"),
        (r"[(?=]x\)", "=x)"),
        (r"\w++(?<=ctl) delete", "kubectl delete"),
        (r"a\++b{,3}c", "a++bbc"),
        (r"drop \w+ table", "drop größte table"),
        (r"drop\b.{1,2}table", "drop—table"),
    ],
)
def test_it_lets_through_what_the_pattern_matches_and_not_everything(pattern, text):
    prefilter = Prefilter([pattern])

    assert re.search(pattern, text) and prefilter.may_match(text)
    assert not prefilter.may_match("nothing — at all")


def texts_like(pattern):
    """Texts that match it, or that would but for a word's boundary or a lookaround."""
    loose = re.compile(widened(pattern.pattern).replace(r"\b", "").replace("(?:^|", "(?:|"))
    return st.from_regex(loose, fullmatch=True, alphabet=string.printable[:-5] + "\n")


@pytest.mark.parametrize("name", never_auto._PATTERNS_ANYWHERE)
@settings(max_examples=40)
@given(data=st.data())
def test_no_match_of_a_danger_pattern_is_skipped(name, data):
    pattern = never_auto._PATTERNS_ANYWHERE[name]
    text = data.draw(texts_like(pattern))

    assert never_auto._PREFILTER.may_match(text) or not pattern.search(text)


@pytest.mark.parametrize("number", range(len(masking._PATTERNS)))
@settings(max_examples=40)
@given(data=st.data())
def test_every_credential_has_one_of_the_keywords_that_masking_looks_for(number, data):
    assert masking._KEYWORDS.search(data.draw(texts_like(masking._PATTERNS[number])).lower())
