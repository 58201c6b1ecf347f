"""Parses a model's reply, and checks each decision in it against the message that it cites.

A claim is a decision as the model reported it. It is verified if that message has its quotation. A
window is the part of the conversation that the model was shown, as passages.

A decision's anchor is the text from which its ID is hashed. It is taken from the message, and not
from the model's wording, so that reading the conversation again gives the same ID.
"""

import json
import re
from bisect import bisect_left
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
_BETWEEN_SENTENCES = re.compile(r"[.!?] ")
_BETWEEN_CLAUSES = re.compile(r"[,;] | and ")
_LONGEST_QUOTE = 4_000
_LEAD_IN_CHARS = 300
_MAX_OBJECTS = 200
"""How many places in a reply are tried as the start of its JSON."""
_DROPS_TO_FAIL = 3
"""A reply is rejected if no claim passes and at least this many are dropped."""

MALFORMED = "lacked a message number, a statement or a quotation"
NOT_QUOTED = "did not quote the message named"


class VerifiedClaim(NamedTuple):
    position: int
    """Which of the window's passages holds its quotation."""
    finding: Finding
    label: str | None
    """The model's name for it."""
    supersedes: str | None
    """The label of the decision that it replaces."""


def parse_claims(reply: str) -> list[Any]:
    """The list of decisions in a reply. Models like to put a fence or some remarks around it."""
    reply = reply.rpartition("</think>")[2] if reply.lstrip().startswith("<think>") else reply
    lists: list[Any] = []
    position = 0
    for _ in range(_MAX_OBJECTS):
        if not (opening := _OPENS_AN_OBJECT.search(reply, position)):
            break
        try:
            value, position = _DECODER.raw_decode(reply, opening.start())
        except (ValueError, RecursionError):
            position = opening.end()
            if reply.startswith('decisions"', position):
                lists.append(None)
        else:
            lists += [value["decisions"]] if "decisions" in value else []
    if not reply.strip():
        raise ReaderFailed("its reply was empty")
    if not lists:
        fault = "was not the JSON that was asked for"
    elif not all(isinstance(each, list) for each in lists):
        fault = "was broken JSON"
    elif any(each != lists[0] for each in lists):
        fault = "held several lists of decisions"  # The transcript may have injected one.
    else:
        return list(lists[0])
    raise ReaderFailed(f"its reply {fault}: {shorten(masked(reply[:1000]), 200)!r}")


def check_claims(
    claims: Sequence[Any], window: Sequence[Passage], earlier: Sequence[Passage], shift: int
) -> tuple[list[VerifiedClaim], Counter[str]]:
    """The verified claims, in the conversation's order, and how many were dropped for each cause.

    `shift` is how far the window's messages have moved in their file since the reply was given.
    """
    verified = dict[tuple[int, str], VerifiedClaim]()
    dropped = Counter[str]()
    for claim in claims:
        match claim:
            case {"message_index": int() | str() as named, "content": str(), "quote": str()} if (
                re.fullmatch(r"[0-9]{1,9}", str(named)) and _WORD.search(claim["content"])
            ):
                number = int(named) + shift
            case _:
                dropped[MALFORMED] += 1
                continue
        if located := _locate_claim(claim, number, window):
            verified.setdefault((located.position, located.finding.content), located)
        elif not _locate_claim(claim, number, earlier):  # Ignore repeats from earlier windows.
            dropped[NOT_QUOTED] += 1
    all_malformed = claims and dropped[MALFORMED] == len(claims)
    if all_malformed or (not verified and dropped.total() >= _DROPS_TO_FAIL):
        causes = ", and ".join(f"{count} {cause}" for cause, count in dropped.items())
        raise ReaderFailed(f"every one of its finds had to be dropped: {causes}")
    return _disambiguate_anchors(sorted(verified.values(), key=lambda each: each.position)), dropped


def _disambiguate_anchors(verified: list[VerifiedClaim]) -> list[VerifiedClaim]:
    """Adds keywords to the anchors that claims share, so that IDs do not depend on their order."""
    sharing = Counter((each.position, each.finding.anchor) for each in verified)
    for each in verified:
        if sharing[each.position, each.finding.anchor] > 1:
            each.finding.anchor += f" {sorted(prose.keywords(each.finding.content))}"
    return verified


def _locate_claim(
    claim: dict[str, Any], number: int, passages: Sequence[Passage]
) -> VerifiedClaim | None:
    """Verifies the claim, if message `number` contains its quotation."""
    first = bisect_left(passages, number, key=lambda each: each.place.number)
    for position in range(first, len(passages)):
        passage = passages[position]
        if passage.place.number != number:
            break
        # An answer to an agent's multiple-choice question is recorded without the model.
        if not passage.answer and (quoted := _find_quotation(claim["quote"], passage.text)):
            sentence, lead_in = _sentence_at(passage.text, quoted.start())
            # One sentence can hold several decisions. The clauses before each tell them apart.
            earlier_clauses = sorted(prose.keywords(" ".join(_BETWEEN_CLAUSES.split(lead_in)[:-1])))
            finding = Finding(
                prose.format_statement(_tidy(claim["content"])),
                # Whoever reviews it must see a "do not" that the model left out.
                lead_in + quoted[0] if prose.denies(lead_in) else quoted[0],
                _clean_rationale(claim.get("rationale")),
                anchor=f"{sentence} {earlier_clauses}" if earlier_clauses else sentence,
            )
            label = _clean_label(claim.get("id"))
            supersedes = _clean_label(claim.get("supersedes"))
            return VerifiedClaim(position, finding, label, supersedes)
    return None


def _find_quotation(quote: str, text: str) -> re.Match[str] | None:
    """Where the text has the quote's words in its order. Case and punctuation may differ."""
    quote = quote.strip()
    if not quote or len(quote) > _LONGEST_QUOTE:
        return None
    # A quote of only stop words, such as "yes", must start a line or a clause to count.
    opens = "" if prose.keywords(quote) else r"(?:^|(?<=[.!?,:)*-] )|(?<=\n))"
    words = r"[\W_]+".join(map(re.escape, _WORD.findall(quote)))
    for pattern in filter(None, (re.escape(quote), words)):
        whole_words = rf"{opens}(?<![a-z0-9]){pattern}(?![a-z0-9]|'t\b|’t\b)"
        if match := re.search(whole_words, text, re.IGNORECASE):
            return match
    return None


def _sentence_at(text: str, position: int) -> tuple[str, str]:
    """The sentence that contains `position`, and the part of it before `position`.

    The reader that needs no model also anchors by `prose.sentences`, so both give the same IDs.
    That function tidies the text, so the part before is cut from the text as it was written.
    """
    start = text.rfind("\n", 0, position) + 1
    end = text.find("\n", position)
    line = text[start:] if end < 0 else text[start:end]
    sentences = prose.sentences(line) or [line]
    sentence_number = len(prose.sentences(text[start : position + 1]))
    lead_in = _BETWEEN_SENTENCES.split(text[start:position])[-1][-_LEAD_IN_CHARS:]
    return sentences[min(max(sentence_number, 1), len(sentences)) - 1], lead_in


def _tidy(text: str) -> str:
    return masked(one_line(well_formed(text[:_LONGEST_QUOTE])))


def _clean_rationale(given: Any) -> str | None:
    if not isinstance(given, str):
        return None
    return re.sub("^because ", "", _tidy(given), flags=re.IGNORECASE).rstrip(".") or None


def _clean_label(given: Any) -> str | None:
    return None if given in (None, "", []) else str(given).strip().upper()
