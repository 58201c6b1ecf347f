"""Classifies a question's options as approving or refusing, from their wording.

A gate is a question that can be refused. Any other question is a plain choice. The result is stored
with the question, so a later redaction or upgrade never changes what an option means.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from decide.domain.model.kinds import GATE_KINDS, Kind
from decide.domain.text import folded

Meaning = Literal["approves", "refuses", "unclear"]

_WORD_END = r"(?![\w-])"
# Labels that always refuse: "No", "No, thanks", "Better not", "Reject". The text is lower case.
_REFUSAL = re.compile(
    r"(?:no|nope|nah|nein|non|não|nee|nej|nie|нет|ні|いいえ|否|不)(?:$|[,.!;:]| [-–—(])"
    r"|(?:n|false|👎|❌|아니요|아니오|(?:\S+ ){1,3}not)\W*$"
    r"|(?:don't|dont|do not|never|not (?:yet|now|today)|no (?:thanks|way)|no-go|abort(?:ed)?|veto"
    r"|reject(?:ed)?|den(?:y|ied)|declined?|refuse|disapprove|disagree|wait|hold off|do nothing"
    rf"|request changes|needs (?:work|changes)){_WORD_END}"
)
_CANCEL_OR_STOP = re.compile(rf"(cancel|stop){_WORD_END}")
# These refuse only where the question wants a yes or a no. "No cache" can be a choice of cache.
_DECLINES = re.compile(
    rf"(no|not|keep|leave|skip|hold|later|postpone|defer|pause|block|halt){_WORD_END}"
)
_YES = re.compile(rf"(?:yes|y$|yep|ja|oui|s[íìi]|sim|tak|да|так|はい|是|예|네){_WORD_END}")
_GO_AHEAD = re.compile(
    rf"(?:ok|okay|sure|approved?|allow|accept|confirm|proceed|continue|go ahead|go$|do it"
    rf"|carry on|lgtm){_WORD_END}"
)
# Words that qualify a yes, as in "Yes, but ask me first" and "Deploy tomorrow".
_HESITATES = re.compile(
    r"\b(?:no|not|none|nothing|without|instead|first|ask me|later"
    r"|tomorrow|next|maybe|unsure|waiting)\b|n't\b(?! ask)"
)
# "Which cache?" and "Redis or Memcached?", but not "Merge it or not?".
_ALTERNATIVES = re.compile(r"(?:^|: )(?:which|what|how|where|when|who)\b|\bor\b(?! not\b)")
# "Pick a cache", "Redis vs Memcached" and "Deploy where?".
_NAMES_A_CHOICE = re.compile(
    r"^(?:pick|choose|select) |\b(?:vs|versus) (?!code)[a-z]|\b(?:where|how|when)\?"
)
_MAY_BE_A_HEADING = re.compile(r"\w+ [a-z]+(?:\?|$| for )")  # "Cache backend?"
_ASKS_FOR_OBJECTIONS = re.compile(r"\bany objections?\b|\b(?:you|anyone|anybody) object\b")
_FILLER_WORDS = {"it", "them", "now", "anyway"}
# Captures "merge" in "Should I merge?", "OK to merge?" and "Merge?".
_FIRST_VERB = re.compile(r"(?:(?:should|shall|can|may|do) (?:i|we) |(?:\w+ ){1,4}?to )?(\w+)")


def _normalize_label(label: str) -> str:
    """The label without a leading emoji or letter, as in "✅ Yes" and "b) No"."""
    return re.sub(r"^(?:\W+|\w[.)] )(?=\w)", "", folded(label).replace("’", "'"))


def _asking_sentence(question: str) -> str:
    """The last sentence that ends in a question mark, or else the first sentence."""
    sentences = re.split(r"(?<=[.?!]) ", folded(question))
    return next((each for each in reversed(sentences) if each.endswith("?")), sentences[0])


def _first_word(label: str) -> str:
    return re.split(r"[ ,.!:;]", label, maxsplit=1)[0]


def _opening_verbs(clause: str) -> set[str]:
    """Candidates for the clause's main verb: "should" and "merge" in "should i merge it?"."""
    return {clause.partition(" ")[0], *_FIRST_VERB.findall(clause)[:1]} - {"no", "not"}


def _all_verbs(asked: str) -> set[str]:
    """Candidate verbs from the first and last clause, as in "Tests pass, merge it?"."""
    last_clause = re.split(r"[,:;] |go ahead and ", asked)[-1]
    verbs = _opening_verbs(asked) | _opening_verbs(last_clause)
    for stem in re.findall(r"\bbe (\w+)ed\b", asked):  # "Should it be merged?"
        verbs |= {stem, f"{stem}e", stem[:-1]}
    return verbs


def _has_an_implied_yes(asked: str, labels: Collection[str], verbs: Collection[str]) -> bool:
    """Whether some of the options, and not all, say to go ahead with what is asked."""
    words = set(re.findall(r"\w+", asked))

    def only_repeats_question(label: str) -> bool:
        return set(re.findall(r"\w+", label)) <= words | _FILLER_WORDS

    if _NAMES_A_CHOICE.search(asked) or all(map(only_repeats_question, labels)):
        return False  # "Redis, Memcached?" only lists them.
    repeating = [each for each in labels if _first_word(each) in verbs]
    if _MAY_BE_A_HEADING.match(asked):
        repeating = list(
            filter(only_repeats_question, repeating)
        )  # "Cache in memory" is one backend.
    go_aheads = [each for each in labels if _GO_AHEAD.match(each) and each != "go"]
    return 0 < len({*repeating, *go_aheads}) < len(labels)


def wants_yes_or_no(question: str, labels: Sequence[str]) -> bool:
    """Whether it asks for a go-ahead, and not which of several alternatives to take."""
    has_a_yes = any(_YES.match(_normalize_label(label)) for label in labels)
    without_asides = re.sub(r"\([^()]*\)", "", _asking_sentence(question))
    return has_a_yes or not _ALTERNATIVES.search(without_asides)


def meanings(
    question: str, labels: Sequence[str], kind: Kind, approve: Collection[int]
) -> tuple[Meaning, ...]:
    """What each option of a gate means, or `()` for a plain choice.

    `approve` holds the options (from 1) that the asker declared approving. It overrides the
    wording.
    """
    options = {number: _normalize_label(label) for number, label in enumerate(labels, 1)}
    if approve:
        return tuple("approves" if number in approve else "refuses" for number in options)
    yes_or_no = wants_yes_or_no(question, labels)
    yeses = {number for number, label in options.items() if _YES.match(label)}
    # In "Cancel all subscriptions?" with no Yes or OK on offer, the option "Cancel" is the yes.
    asked = _asking_sentence(question)
    own_verbs = set[str]()
    verbs = set[str]()
    if yes_or_no and not yeses and not any(map(_GO_AHEAD.match, options.values())):
        own_verbs = _opening_verbs(asked)
        verbs = _all_verbs(asked)
    refusing = {n for n, label in options.items() if _refuses(label, yes_or_no, own_verbs)}
    # A Yes beside any other option makes a gate, since choosing the other withholds the yes.
    has_a_yes = 0 < len(yeses) < len(labels)
    if yes_or_no and not yeses:
        has_a_yes = _has_an_implied_yes(asked, options.values(), verbs)
    can_be_refused = len(labels) > 1 and (refusing or has_a_yes)
    if kind not in GATE_KINDS and not can_be_refused:
        return ()

    by_option: dict[int, Meaning] = dict.fromkeys(options, "unclear")
    if _ASKS_FOR_OBJECTIONS.search(asked):
        return tuple(by_option.values())  # There a yes refuses, and a no may approve.
    others = {number: label for number, label in options.items() if number not in refusing}
    if yeses:
        approving = {number for number in yeses if not _HESITATES.search(options[number])}
    elif not yes_or_no and kind != "destructive":
        approving = set(others)  # Each alternative is a way to go ahead.
    else:
        approving = _implied_yeses(others, verbs, bool(refusing), kind)
    by_option |= dict.fromkeys(approving, "approves")
    by_option |= dict.fromkeys(refusing, "refuses")
    return tuple(by_option.values())


def _refuses(label: str, yes_or_no: bool, own_verbs: Collection[str]) -> bool:
    """Whether the label refuses. "Cancel" does not if that verb is what the question proposes."""
    verb = _CANCEL_OR_STOP.match(label) or (_DECLINES.match(label) if yes_or_no else None)
    return bool(_REFUSAL.match(label) or (verb and verb[1] not in own_verbs))


def _implied_yeses(
    others: Mapping[int, str], own_verbs: Collection[str], has_refusal: bool, kind: Kind
) -> set[int]:
    """Picks the approving options when none says "Yes". `others` are those that do not refuse."""
    firm = {
        number: label
        for number, label in others.items()
        if not (_HESITATES.search(label) or ", keep" in label)
    }
    numbers = {
        number
        for number, label in firm.items()
        if _GO_AHEAD.match(label) or _first_word(label) in own_verbs
    }
    if not numbers and has_refusal:
        numbers = set(firm)
    # With two ways to do something destructive, the work cannot know which was approved.
    return set() if kind == "destructive" and len(numbers) > 1 else numbers


def is_a_refusal(label: str) -> bool:
    """Whether the label says no, whatever the question."""
    return bool(_REFUSAL.match(_normalize_label(label)))
