"""Computes features of a sentence for the classifier: its classes of cue words, and sizes."""

from decide.tracking.language import prose

_CLASSES = {
    "reshape": "rename, move, split, merge, change, convert, extract, separate, make it, make the, "
    "store, support, allow, configurable, extend",
    "defer": "for now, later, follow up, future, out of scope, separate task, separate pr",
    "contrast": "instead, rather, but, no longer, anymore",
    "undo": "go back, revert, put it back, undo, change in plan, change of plan, or no, "
    "misspoke, never mind, nevermind, changed my mind, roll back, rollback",
    "looks": "color, colors, colour, font, padding, margin, align, aligned, spacing, bigger, "
    "smaller, typo, wording, gradient, border",
}
NAMES = frozenset(_CLASSES)
_CLASS = {phrase: name for name, listed in _CLASSES.items() for phrase in listed.split(", ")}
_OPENERS = frozenset(phrase.split()[0] for phrase in _CLASS if " " in phrase)


def find_classes(sentence: str) -> set[str]:
    """Returns the classes whose phrases occur: "rename it later" has `reshape` and `defer`."""
    words = prose.words(sentence)
    starts = [at for at, word in enumerate(words) if word in _OPENERS]
    phrases = [" ".join(words[at : at + length]) for at in starts for length in (2, 3)]
    return {_CLASS[each] for each in _CLASS.keys() & {*words, *phrases}}


def size_feature(name: str, amount: float, *bounds: int) -> str:
    """Names the bucket that an amount falls in: ("words", 3, 2, 4, 8) gives "words<4"."""
    return f"{name}<{next((bound for bound in bounds if amount < bound), 'more')}"
