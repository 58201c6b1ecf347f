"""Reads a model's reply, and checks each of its finds against the message that it names."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from decide.domain.errors import ReaderFailed
from decide.domain.masking import masked
from decide.domain.text import one_line, shorten, well_formed
from decide.tracking.finders.findings import Finding
from decide.tracking.language import prose
from decide.tracking.model_reader.passages import Passage

_OPENS_AN_OBJECT = re.compile(r'\{\s*"')
_DECODER = json.JSONDecoder(strict=False)
_WORD = re.compile(r"[^\W_]+")
_LONGEST_QUOTE = 4_000
_NONSENSE = 3
"""A reply with this many finds, of which none passes, is not a reading of the conversation."""

MALFORMED = "lacked a message number, a statement or a quotation"
NOT_QUOTED = "quoted words that are not in the message"


class Find(NamedTuple):
    """A find that has passed the check."""

    position: int
    """Which of the window's passages holds its quotation."""
    finding: Finding
    label: str | None
    supersedes: str | None


def claims_in(reply: str) -> list[Any]:
    """The list of decisions in a reply. Models like to put a fence or some remarks around it."""
    found, position = None, 0
    while opening := _OPENS_AN_OBJECT.search(reply, position):
        try:
            value, position = _DECODER.raw_decode(reply, opening.start())
        except (ValueError, RecursionError):
            position = opening.end()
            if reply.startswith('decisions"', position):
                found = None  # A sound list before it was only a draft or an example.
        else:
            found = value.get("decisions", found)
    if isinstance(found, list):
        return found
    if not reply.strip():
        raise ReaderFailed("its reply was empty")
    fault = "broken JSON" if '"decisions"' in reply else "not the JSON that was asked for"
    raise ReaderFailed(f"its reply was {fault}: {shorten(masked(reply[:1000]), 200)!r}")


def checked(
    claims: Sequence[Any], window: Sequence[Passage], shift: int
) -> tuple[list[Find], Counter[str]]:
    """The finds that count, in the conversation's order, and how many were dropped for each cause.

    `shift` is how far the window's messages have moved in their file since the reply was given.
    """
    finds, dropped = dict[tuple[int, str], Find](), Counter[str]()
    for claim in claims:
        match claim:
            case {"message_index": int() | str() as named, "content": str(), "quote": str()} if (
                re.fullmatch(r"[0-9]{1,9}", str(named)) and _WORD.search(claim["content"])
            ):
                number = int(named) + shift
            case _:
                dropped[MALFORMED] += 1
                continue
        if find := _located(claim, number, window):
            finds.setdefault((find.position, find.finding.content), find)
        elif number >= window[0].place.number:  # An earlier message has had its own reading.
            dropped[NOT_QUOTED] += 1
    all_malformed = claims and dropped[MALFORMED] == len(claims)
    if all_malformed or (not finds and dropped.total() >= _NONSENSE):
        causes = ", and ".join(f"{count} {cause}" for cause, count in dropped.items())
        raise ReaderFailed(f"every one of its finds had to be dropped: {causes}")
    return sorted(finds.values(), key=lambda each: each.position), dropped


def _located(claim: dict[str, Any], number: int, window: Sequence[Passage]) -> Find | None:
    for position, passage in enumerate(window):
        if passage.place.number != number or passage.answer:
            continue
        if quoted := _quotation(claim["quote"], passage.text):
            finding = Finding(
                prose.fitted(_tidy(claim["content"])),
                quoted[0],
                _rationale(claim.get("rationale")),
                sentence=_sentence_at(passage.text, quoted.start()),
            )
            label, supersedes = _label(claim.get("id")), _label(claim.get("supersedes"))
            return Find(position, finding, label, supersedes)
    return None


def _quotation(quote: str, text: str) -> re.Match[str] | None:
    """Where the text has the quote's words in its order. Case and punctuation may differ."""
    quote = quote.strip()
    if not quote or len(quote) > _LONGEST_QUOTE:
        return None
    # Words such as "the" or "yes" are in any message. They prove something only as its opening.
    opens = "" if prose.keywords(quote) else r"(?:^|(?<=[.!?,:)*-] )|(?<=\n))"
    words = r"[\W_]+".join(map(re.escape, _WORD.findall(quote)))
    for pattern in filter(None, (re.escape(quote), words)):
        whole_words = rf"{opens}(?<![a-z0-9]){pattern}(?![a-z0-9]|'t\b|’t\b)"
        if found := re.search(whole_words, text, re.IGNORECASE):
            return found
    return None


def _sentence_at(text: str, position: int) -> str:
    """The sentence in which a quotation starts. The ID rests on it, and on no wording."""
    start, end = text.rfind("\n", 0, position) + 1, text.find("\n", position)
    line = text[start:] if end < 0 else text[start:end]
    sentences = prose.sentences(line) or [line]
    reached = len(prose.sentences(text[start : position + 1]))
    return sentences[min(max(reached, 1), len(sentences)) - 1]


def _tidy(text: str) -> str:
    return masked(one_line(well_formed(text[:_LONGEST_QUOTE])))


def _rationale(given: Any) -> str | None:
    if not isinstance(given, str):
        return None
    return re.sub("^because ", "", _tidy(given), flags=re.IGNORECASE).rstrip(".") or None


def _label(given: Any) -> str | None:
    return None if given in (None, "", []) else str(given).strip().upper()
