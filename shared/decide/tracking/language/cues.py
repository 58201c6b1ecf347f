"""Classes of words, which with its mood are all that the classifier sees of a sentence."""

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


def classes(sentence: str) -> set[str]:
    words = prose.words(sentence)
    starts = [at for at, word in enumerate(words) if word in _OPENERS]
    phrases = [" ".join(words[at : at + length]) for at in starts for length in (2, 3)]
    return {_CLASS[each] for each in _CLASS.keys() & {*words, *phrases}}


def size(name: str, amount: float, *bounds: int) -> str:
    return f"{name}<{next((bound for bound in bounds if amount < bound), 'more')}"
