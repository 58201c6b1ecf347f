"""Finds which option a reply picks, and ignores options that it rejects, doubts or asks about.

A key is an option's letter or number.
"""

import re

from decide.tracking.language import prose

_ORDINALS = {"first": "1", "second": "2", "third": "3", "fourth": "4"}
_KEYS = frozenset((*"abcdefgh123456789", *_ORDINALS, "former", "latter"))
_FILLER = (
    r"(?:(?:ok|okay|yes|yeah|yep|no|or|hmm+|so|then|actually|please|just|let'?s|i|we|i'd|think|mean"
    r"|would|do|go|going|with|for|use|try|take|pick|choose|prefer|like|want|allow|implement"
    r"|the)\W+)*"
)
_AFTER_A_KEY = r"(?:is|and|or|but|please|pls|for|then|sounds|seems|looks|because|since|it is)\b"
"""Words that may follow a picked number. Before others it counts things: "2 things to fix"."""
_BARE_KEY = re.compile(
    rf"{_FILLER}\(?(?:(?P<key>[b-h]|[1-9](?! (?!{_AFTER_A_KEY})[a-z])"
    r"|a(?!\s+\w)|(?-i:A)(?= (?:is|for|and|or|but|please)\b))"
    r"(?![\w'/-]|\.\w)|(?P<ordinal>first|second|third|fourth)(?= (?:one|option|approach)|\W*$))",
    re.IGNORECASE,
)
"""Matches "b", "OK, let's do 2" or "the first one", but not the article in "a cache"."""
_NAMED_KEY = re.compile(r"\b(?:option|approach|alternative) #?(?P<key>[a-h1-9])\b", re.IGNORECASE)
_CLAUSE = re.compile(r"[,;] |(?<=[.!?]) (?!is )| (?=but )")
_AGAINST = re.compile(
    r"n't\b|\b(?:not|never|what|why|how|explain|pros|about|vs|between|against|except|than|of"
    r"|skip|drop|avoid|forget|if|unless|maybe|over)\b|\bbut $",
    re.IGNORECASE,
)
_PREDICATE = re.compile(
    r"\W*(?:one |option )?(?:is|\w+n't|would|will|might|could|has|does|needs|means|seems|sounds"
    r"|looks|feels|costs|breaks|adds|requires)\b",
    re.IGNORECASE,
)
"""Matches a comment after a key: "2 would be slow". That is a pick only if it is `_PRAISE`."""
_PRAISE = re.compile(
    r"\W*(?:one |option )?(?:is|would be|seems|sounds|looks|feels) (?:the |a |probably |much )*"
    r"(?:fine|good|better|best|right|great|nice|ok|okay|enough|simple\w*|safe\w+|clean\w*"
    r"|way|one)\b",
    re.IGNORECASE,
)
_RETRACTS = re.compile(r"\b(?:no wait|wait|actually|i mean|sorry|or no|make that)\b", re.IGNORECASE)


def may_pick(sentence: str) -> bool:
    """Whether a sentence could pick an option. It is a quick test that most sentences fail."""
    return not _KEYS.isdisjoint(prose.words(sentence))


def key(reply: str) -> str | None:
    """The letter or number of the first option that a reply picks and does not take back."""
    picked = None
    allows_bare_key = True
    for clause in _CLAUSE.split(reply)[:4]:
        if _RETRACTS.search(clause):
            picked = None
            allows_bare_key = True
        match = _NAMED_KEY.search(clause) or (_BARE_KEY.match(clause) if allows_bare_key else None)
        if match and not picked and _is_endorsed(clause, match):
            picked = (match["key"] or _ORDINALS[match["ordinal"].lower()]).lower()
        # A bare number opens the reply, or follows a few words such as "not 1".
        allows_bare_key = allows_bare_key and (bool(match) or len(clause) < 16)
    return picked


def names_an_option(sentence: str) -> bool:
    return bool(_NAMED_KEY.search(sentence))


def _is_endorsed(clause: str, match: re.Match[str]) -> bool:
    before = clause[: match.start()]
    after = clause[match.end() :]
    if _AGAINST.search(before):
        return False
    if clause.endswith("?") and not re.match(r"(?:can|could) (?:we|you) ", clause, re.IGNORECASE):
        return False
    return not _PREDICATE.match(after) or bool(_PRAISE.match(after))
