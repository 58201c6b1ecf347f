"""Finds explicit decisions ("we decided to"), reversals ("scratch that") and changes of state.

A cue is a substring that all such phrases are first filtered by, since regexes are slower.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from decide.tracking.finders.findings import Finding, split_rationale
from decide.tracking.language import pasted, prose, topics

_CUES = (
    *("deci", "chose", "finali", "ll use", "going with", "settled", "confirmed", "agreed"),
    *("actually", "instead of", "changed to", "no longer", "scratch that", "second thought"),
    *("switching", "switched", "revised", "supersede", "mark "),
)
_CONTEXT_CHARS = 400

_DECIDING = re.compile(
    r"\b(?:(?:decided|agreed|chosen?)(?P<negative> not)? to|(?:decided|agreed) that"
    r"|(?P<against>decided against)"
    r"|(?P<pick>chosen?|(?<!keep )going with|settled on|(?:decided|agreed) on|(?:will|'ll) use)"
    r"|(?P<report>finali[sz]ed(?: on)?|confirmed(?: that)?):?|^(?:final |design )?decision:)\s+",
    re.IGNORECASE,
)
"""Matches "decided (not) to", "decided against", "chose" (`pick`) or "confirmed" (`report`)."""
_RETHINKING = re.compile(
    r"\b(?:actually[,:]? (?=let'?s|we should|i'll|we'll)|scratch that|on second thoughts?"
    r"|revised approach|updated decision)[\s,.:;!—–-]*(?:is (?:to )?)?",
    re.IGNORECASE,
)
_SWITCHING = re.compile(
    r"\b(?:switch(?:ing|ed)|changed)(?: from (?P<old>.{1,80}?))? to\s+", re.IGNORECASE
)
_INSTEAD = re.compile(r"(?:^|, )instead of (?P<old>[^,]{1,120}?)(?:, | (?=use ))", re.IGNORECASE)
_NO_LONGER = re.compile(r"\bno longer\s+(?P<old>[^,;]{1,160})", re.IGNORECASE)
_INSTEAD_LATER = re.compile(r"\b(?:instead of|rather than|in place of) ([^,;.]{1,80})", re.I)
_UNSETTLED = re.compile(
    r"\b(?:if|unless|whether|once|suppose|imagine|assuming|maybe|perhaps|might|could|would|before"
    r"|almost|nearly|consider(?:ing)?|when|until|not|never|nobody|nothing|no one|yet to"
    r"|\w+n't|wish)\b",
    re.IGNORECASE,
)
"""Matches a word that makes what follows hypothetical or negated: "if we chose X"."""
_FIRST_PERSON_SUBJECT = re.compile(
    r"(?:^|[,:;—–-] ?|\b(?:we|i|team|and|so|then|but|ok|okay|everyone)(?:'(?:ve|re|m|ll))? ?)"
    r"(?:(?:have|has|had|are|am|all|both|now|also|just|finally|already|officially) )*$",
    re.IGNORECASE,
)
"""Matches text that ends in "we have" or "I", or at a clause's start, where "we" is implied."""
_STATUS_REPORT = re.compile(
    r"\b(?:tests?|bugs?|errors?|issues?|fix\w*|fail\w*|pass\w*|works?|working|exists?|reproduc\w*"
    r"|crash\w*|green|running|present|clean|correct\w*|broken|warnings?|appears?|happens?)\b",
    re.IGNORECASE,
)
_BUG_REPORT = re.compile(r" and (?:then )?(?:it|nothing|the \w+) (?:went|got|froze|broke|\w+ed)\b")
"""Matches the end of "I chose a date and it crashed", which decides nothing."""
_CHOICE_WORDS = re.compile(
    r"\b(?:us(?:e|ing)|will|approach|design|plan|as (?:the|our)|decision)\b", re.I
)
_HAS_CHECKED = re.compile(
    r"\bconfirmed (?:that|the)\b|\bi(?:'ve| have)? confirmed\b", re.IGNORECASE
)
"""Matches "I confirmed that…", with which an assistant reports a fact and not a decision."""
_WE = re.compile(r"\b(?:we|i)(?:'(?:re|m|ll)| are| am| will)? $", re.IGNORECASE)
_ROUTINE = re.compile(
    r"(?:just |first )?(?:check|look|read|run|re-?run|search|see|verify|try|start|inspect|examine"
    r"|find|fix|test|wait|take a|review|continue|proceed|commit|push|ask|investigate|need)\b"
    r"|.* first\W*$|use the \S+ (?:\S+ )?(?:tool|skill|agent|command)\b"
    r"|use \S+(?: \S+){0,4} to (?:check|see|find|search|verify|inspect|look|read|explore|run"
    r"|figure|step|debug|trace|understand|reproduce)\b|use the (?:wrong|assumption)\b",
    re.IGNORECASE,
)
"""Matches a step of work, which is no lasting choice: "run the tests", "use grep to find it"."""
_REPLACING = re.compile(r"^(?:use|do|try|switch|stick|not|make it|call it)\b|\binstead\b", re.I)
_MODAL = re.compile(r"(?:(?:let'?s|we should|i'll|we'll|we will|i will|we're|we are|we)\s+)?", re.I)
_MARK = re.compile(
    r"\bmark (?P<what>.{1,100}?) as (?P<state>superseded|current)\b"
    r"|^(?P<subject>.{1,100}?) is (?:now |still )?(?P<now>superseded|current(?= again\b|\W*$))",
    re.IGNORECASE,
)
"""Matches "mark X as superseded" and "X is current again"."""


def excerpt_around_cues(text: str) -> list[str]:
    """The stretches of a long text that hold a cue phrase, each with what follows it."""
    if not (present := tuple(filter(text.lower().__contains__, _CUES))):
        return []
    text = prose.without_code(text)
    # One capital has a longer lower case, which would shift the positions after it.
    lowered = text.replace("İ", "I").lower()
    spans: list[tuple[int, int]] = []
    for cue in present:
        at = lowered.find(cue)
        while at >= 0:
            start = max(at - _CONTEXT_CHARS, 0)
            end = text.find("\n", at, at + _CONTEXT_CHARS)
            start = max(start, text.rfind("\n", start, at))
            # "Scratch that." and "Revised approach:" may have their choice on the next line.
            if end < 0 or _RETHINKING.search(text, start, end):
                end = at + _CONTEXT_CHARS
            spans.append((start, end))
            at = lowered.find(cue, at + len(cue))
    merged: list[list[int]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(end, merged[-1][1])
        else:
            merged.append([start, end])
    return [text[start:end] for start, end in merged]


def findings(text: str, by_person: bool) -> Iterator[Finding]:
    """Yields the decisions and reversals that a message states explicitly."""
    used = ""
    for sentence, following in _cued_sentences(text):
        if not (used.endswith(sentence) or (by_person and _parse_mark(sentence))):
            for finding in _find_in_sentence(sentence, following, by_person):
                used = finding.quote
                yield finding


def marks(text: str, *, only_orders: bool = False) -> Iterator[tuple[str, str]]:
    """Yields (description of a decision, new state) for each "mark X as superseded" or current.

    `only_orders` skips the form "X is superseded", which may be only a remark.
    """
    if not any(map(text.lower().__contains__, ("superseded", "current"))):
        return
    for sentence, _ in _cued_sentences(text):
        if (marked := _parse_mark(sentence)) and (not only_orders or "mark " in sentence.lower()):
            yield marked


def _cued_sentences(text: str) -> Iterator[tuple[str, str]]:
    """Each sentence that holds a cue phrase, and the sentence after it."""
    for stretch in excerpt_around_cues(text):
        sentences = prose.sentences(pasted.without_pastes(stretch))
        for sentence, following in pairwise([*sentences, ""]):
            if any(map(sentence.lower().__contains__, _CUES)):
                yield sentence, following


def _parse_mark(sentence: str) -> tuple[str, str] | None:
    """Reads a phrase that marks a decision as current or superseded: which one, and which state."""
    match = None if sentence.endswith("?") else _MARK.search(sentence)
    if not match or _UNSETTLED.search(sentence[: match.start()] + (match["subject"] or "")):
        return None
    return match["what"] or match["subject"], (match["state"] or match["now"]).upper()


def _find_in_sentence(sentence: str, following: str, by_person: bool) -> Iterator[Finding]:
    if sentence.endswith("?") or len(sentence) > 2 * _CONTEXT_CHARS:
        return
    finding = _parse_reversal(sentence, following, by_person) or _parse_decision(
        sentence, by_person
    )
    if finding is None:
        return
    finding.content, finding.rationale = split_rationale(finding.content)
    if later := _INSTEAD_LATER.search(finding.content):
        finding.reverses = True
        finding.old = later[1]
    finding.content, said_instead = re.subn(r" instead\b(?! of)", "", finding.content)
    finding.reverses |= bool(said_instead)
    if prose.keywords(finding.content) - prose.VAGUE or finding.points_back:
        yield from finding.parts()


def _is_asserted(sentence: str, cue: re.Match[str]) -> bool:
    """Whether the cue is outside quotation marks, and follows no word such as "if" or "not"."""
    before = sentence[: cue.start()]
    quoted = before.count('"') % 2 or before.count("`") % 2 or before.endswith(("'", "“"))
    return not quoted and not _UNSETTLED.search(before)


def _has_first_person_subject(sentence: str, cue: re.Match[str]) -> bool:
    return bool(_FIRST_PERSON_SUBJECT.search(sentence[max(cue.start() - 60, 0) : cue.start()]))


def _parse_decision(sentence: str, by_person: bool) -> Finding | None:
    if not (cue := _DECIDING.search(sentence)) or not _is_asserted(sentence, cue):
        return None
    rest = sentence[cue.end() :]
    ours = _has_first_person_subject(sentence, cue)
    if cue["report"]:
        says_finalised = cue["report"].lower().startswith("f")
        lasting = _CHOICE_WORDS.search(rest) or topics.find(rest) or says_finalised
        if not (ours and lasting) or _STATUS_REPORT.search(rest):
            return None
        if not by_person and _HAS_CHECKED.search(sentence) and not _CHOICE_WORDS.search(rest):
            return None
    elif not ours and not by_person:
        return None  # "The function will use the cache" describes; it does not choose.
    elif prose.is_about_outsiders(sentence) or _BUG_REPORT.search(rest):
        return None
    content = f"use {rest}" if cue["pick"] or cue["against"] else rest
    content = f"do not {content}" if cue["negative"] or cue["against"] else content
    if not by_person and _ROUTINE.match(content):
        return None
    # "Ana decided to…" may be the project's choice, and "Chrome decided to…" is not.
    return Finding(content, sentence, certain=ours)


def _parse_reversal(sentence: str, following: str, by_person: bool) -> Finding | None:
    if (cue := _RETHINKING.search(sentence)) and _is_asserted(sentence, cue):
        if not (rest := sentence[cue.end() :]) and not following.endswith("?"):
            rest = following
            sentence = f"{sentence} {following}".strip()
        inner = _parse_reversal(rest, "", by_person) or _parse_decision(rest, by_person)
        content = inner.content if inner else _strip_modal(rest)
        if _ROUTINE.match(content) or content.lower().startswith("let me"):
            return None
        # "Actually" often opens a new subject. The other cues always refer to an earlier choice.
        says_actually = cue[0][0] in "aA"
        points_back = not says_actually or bool(_REPLACING.search(content))
        old = inner.old if inner else ""
        return Finding(content, sentence, reverses=True, points_back=points_back, old=old)
    if (cue := _INSTEAD.search(sentence)) and _is_asserted(sentence, cue):
        rest = sentence[cue.end() :]
        intends = by_person or _strip_modal(rest) != rest or rest.lower().startswith("use ")
        if (
            intends
            and not _UNSETTLED.match(_strip_modal(rest))
            and not _ROUTINE.match(_strip_modal(rest))
        ):
            return Finding(_strip_modal(rest), sentence, reverses=True, old=cue["old"])
    if (cue := _SWITCHING.search(sentence)) and _is_asserted(sentence, cue):
        rest = sentence[cue.end() :]
        subject = "" if _has_first_person_subject(sentence, cue) else sentence[: cue.start()]
        advice = re.search(r"\b(?:would|could|might|is|was|means|breaks|broke)\b", rest[:60])
        chore = re.search(r"\b(?:branch|directory|folder|tab|task|file)\b", rest[:40])
        retold = re.search(r"\b(?:which|that|when) (?:i|we) $", sentence[: cue.start()], re.I)
        is_no_choice = chore or retold or (advice and "because" not in rest[:60])
        if not is_no_choice and (not subject or topics.find(sentence)):
            content = f"{subject}changed to {rest}" if subject else f"use {rest}"
            old = cue["old"] or ""
            return Finding(content, sentence, reverses=True, points_back=not subject, old=old)
    if (cue := _NO_LONGER.search(sentence)) and _is_asserted(sentence, cue):
        old = split_rationale(cue["old"])[0]
        # "We no longer use X" is a choice. "The card no longer has a border" is only a report.
        of_us = _WE.search(sentence[: cue.start()]) or (by_person and cue.start() == 0)
        is_a_state = re.match(r"see|get|ha[sv]|able|relevant|needed|an? |\w+[^s]s\b", old)
        if of_us and not (is_a_state or _STATUS_REPORT.search(old)):
            return Finding(sentence[cue.start() :], sentence, reverses=True, old=old)
    return None


def _strip_modal(text: str) -> str:
    """Turns "let's go with X" into "use X"."""
    modal = _MODAL.match(text)
    return re.sub(r"^go with\b", "use", text[modal.end() if modal else 0 :])
