"""Spots danger in text: destructive commands in code, and alarming words in names."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from decide.domain.text import undisguised
from decide.domain.tool_calls import knowledge
from decide.domain.tool_calls.findings import Words

_GAP = r"[^\n?!]{0,80}?"
"""Any text between two parts of a command. Its bound keeps matching linear in time."""
COMMANDS = {
    # rm -rf build, rm a --force
    "rm -rf": rf"(?<!-)rm (?:{_GAP} )?(?:-[a-z]{{0,5}}[rf][a-z]{{0,5}}|--recursive|--force)\b",
    "force-push": (  # git push -f, git push origin +main
        rf"force[-_ ]?push|push\b{_GAP}(?:--force|--mirror|\s-[a-z]?f\b|\s\+\w|\bwith force\b)"
    ),
    "discarding work in git": (  # git reset --hard, git checkout -- ., rewrite the history
        r"git (?:reset --hard|clean -\w{0,5}f|branch -d|stash (?:drop|clear)|filter-|reflog exp"
        r"|(?:checkout|restore) (?:-- )?\.)|rewrit\w+ (?:\w+ ){0,2}history"
    ),
    "a statement that drops or overwrites data": (  # drop table a, db:reset, users.drop()
        r"(?:drop|truncate) (?:table|database|schema|column)\b|delete from\b|dropdb\b"
        r"|truncate [\w.\"]{1,80} ?(?:;|cascade\b)|update [\w.\"]{1,80} set\b|flush(?:all|db)"
        r"|(?:db|migrate)[: ](?:reset|drop|fresh|flush)\b|(?<=\.)(?:drop\w*|delete_?many)\("
    ),
    "a command that destroys": (  # terraform destroy, kubectl delete, mkfs, rsync --delete
        r"(?:terraform|tofu|pulumi|cdk|helm|docker|aws|gcloud|gsutil|az|gh|heroku|fly|zfs|ceph|cli"
        r"|vault|\w++(?<=\wctl|dmin))(?: [\w.-]{1,40}){0,4}? (?:destroy|del|delete|terminate"
        r"|uninstall|prune|purge|drain|rb|rm|down (?:-v|--vol|--yes))\b|[1-9]\d{0,9} to destroy"
        rf"|mkfs|wipefs|[lp]vremove|mdadm|userdel|shred -|unpublish|dd {_GAP}of=/dev/"
        r"|(?:xargs rm|ch(?:mod|own) -r|crontab -r|iptables -f)\b|(?<=-)deletion\b"
        r"|(?<=[ -]-)(?:delete|purge|auto-approve|accept-data-loss)(?![\w-])"
    ),
    "running a download": rf"(?:curl|wget) {_GAP}\| ?(?:sudo )?(?:ba|z)?sh\b",
}
"""Patterns for lower-case text, by the category of danger. Each is matched at a word's start."""
_PATTERNS = {name: re.compile(rf"\b(?=\w)(?:{each})") for name, each in COMMANDS.items()}
_BARE_SHELL = re.compile(r"(?:sudo )?(?:ba|z|da)?sh(?: -s?(?: .*)?)?")
"""A shell that reads its script from standard input: `sh`, `sudo bash -s -- -y`."""


def named_in(text: str) -> str | None:
    """The name of the first destructive command in inline code, or in words that are unknown."""
    # Empty quotes are removed, so that `--for''ce` matches as `--force`.
    plain = undisguised(text.replace("''", "").replace('""', ""))
    return next((name for name, pattern in _PATTERNS.items() if pattern.search(plain)), None)


def runs_a_download(commands: Sequence[Words]) -> bool:
    """Whether a shell directly follows a download, as in `curl URL | sh`."""
    return any(
        before[:1] in (("curl",), ("wget",)) and _BARE_SHELL.fullmatch(" ".join(after))
        for before, after in pairwise(commands)
    )


def words_in(name: str) -> set[str]:
    """The words of a name such as `db:dropAll` or `--force-delete`, in lower case."""
    return {each.lower() for each in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z][a-z\d]*", name)}


def has_a_word(name: str, list_name: str) -> bool:
    """Whether a name has a word from that list of `words.toml`."""
    return not words_in(name).isdisjoint(knowledge.words("words", list_name))


def intent(name: str) -> Literal["destroys", "publishes"] | None:
    """What a subcommand's, flag's or tool's name suggests: `purge` destroys, `deploy` publishes."""
    if has_a_word(name, "destroys"):
        return "destroys"
    return "publishes" if has_a_word(name, "publishes") or has_a_word(name, "ships") else None


def intent_of_a_task(name: str) -> Literal["destroys", "publishes", "builds"] | None:
    """Like `intent`, for a project's task or script, whose name may also suggest a build."""
    guess = intent(name)
    only_tests = guess == "publishes" and name.startswith("test") and not has_a_word(name, "ships")
    if guess and not only_tests:  # `test-login` is a test, despite the word `login`.
        return guess
    words = words_in(name)
    is_plain = bool(words) and words <= set(knowledge.words("words", "builds_if_alone"))
    return "builds" if is_plain or has_a_word(name, "builds") else None
