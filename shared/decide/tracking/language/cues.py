"""Classes of words, which with its mood are all that the classifier sees of a sentence."""

from decide.tracking.language import prose

_CLASSES = {
    "opinion": "i think, i feel, i guess, i believe, makes sense, fine, better, simpler, simple",
    "rule": "should, must, always, never, only, by default, default, has to, needs to, make sure, "
    "ensure, every, each, shouldn't",
    "prohibit": "do not, don't, dont, no need, without, avoid, stop",
    "choose": "use, using, go with, stick, keep, switch, migrate, adopt, replace, replaced",
    "reshape": "rename, move, split, merge, change, convert, extract, separate, make it, make the, "
    "store, support, allow, configurable, extend",
    "add": "add, create, build, implement, introduce, include, show, have",
    "drop": "remove, drop, get rid, getting rid, delete, skip, leave, deprecate",
    "defer": "for now, later, follow up, future, out of scope, separate task, separate pr",
    "contrast": "instead, rather, but, no longer, anymore",
    "undo": "go back, revert, put it back, undo, change in plan, change of plan, or no, "
    "misspoke, never mind, nevermind, changed my mind, roll back, rollback",
    "chore": "commit, push, rebase, pr, run, rerun, test, tests, lint, continue, retry, restart, "
    "review, check, look, read, investigate, verify, analyze, readme, docs, todo, sync, deploy, "
    "install, proceed, summarize, task, update",
    "fault": "fix, error, errors, bug, fail, fails, failed, failing, broken, issue, problem, "
    "still, doesn't, didn't, isn't, not working, wrong, crash, getting, i get, i see, "
    "missing, seems",
    "looks": "color, colors, colour, font, padding, margin, align, aligned, spacing, bigger, "
    "smaller, typo, wording, gradient, border",
    "design": "api, interface, config, configuration, option, flag, command, format, schema, "
    "module, package, library, approach, architecture, design, structure, field, endpoint, mode, "
    "name, type, database, folder, setting, settings, ui, cli",
    "condition": "if, when, unless, whenever",
    "doubt": "maybe, might, perhaps, not sure, possibly",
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
