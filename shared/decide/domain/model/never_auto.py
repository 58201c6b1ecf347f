"""Wording that makes a question destructive, whatever its sender claimed.

This is the second net, under a wrong mark. It has four general rules: a command that destroys, a
statement that something cannot be undone, an irreversible verb as the thing being asked, and a
yes-or-no question with a lot at stake.
"""

import re
from collections.abc import Sequence

import regex

from decide.domain.model.gates import wants_yes_or_no
from decide.domain.text import undisguised
from decide.domain.tool_calls import danger

_SECONDS_FOR_A_PATTERN = 0.1
"""An operator's pattern that takes longer counts as a match, so that a person decides."""

# Each gap is bounded, so matching takes time in proportion to the text.
_GAP = r"[^\n?!]{0,80}?"
_FEW_WORDS = r" (?:(?!(?:in|on|for|with|to|or|and|before|after|when) )[^\s?!]{1,40} ){0,4}?"
_AS_ASKED = (
    r"(?:^|(?<=[.?!:;,(])|(?<=[.?!:;,] )|\b(?:i|we|you|and|then|or|just|please|also|with|means|by"
    r"|(?:ok|okay|me|safe|fine|ready|want|need|have|going|about|plan|like|permission|it) to) )"
    r"(?:\w+ly )?"
)
_ERASE = (
    r"(?:delet|destroy|eras|wip|purg|shred|nuk|terminat|decommission|deprovision|expung|reimag"
    r"|revok|discard)(?:e|ing)?|tear(?:ing)? (?:it |them )?down|(?:blow|throw) away|factory.reset"
)
_REMOVE = (
    r"(?:remov|drop|dropp|clear|empty|reset|resett|overwrit|truncat|flush|prun|clos|kill|cancel"
    r"|disabl|deactivat|suspend|ban|rotat|replac|reformat|format|recreat|reinstall|expir|releas)"
    r"(?:e|ing)?|restore|get(?:ting)? rid of|pull the plug on|shut(?:ting)? down|clean up"
)
_VALUABLE = (
    r"(?:data|datasets?|databases?|dbs?|tables?|rows|records|backups?|snapshots?|originals|buckets?"
    r"|volumes?|disks?|drives?|partitions?|branch(?:es)?|repos?|repositor(?:y|ies)|accounts?|users"
    r"|customers?|tenants?|orders|subscriptions?|clusters?|servers?|instances?|queues?|jobs|keys?"
    r"|certificates?|tokens|credentials|passwords|secrets|access|domain|dns|zone|history|archives?"
    r"|uploads|mailbox(?:es)?|changes|commits|stash(?:es)?|state|schemas?|columns?|collections?"
    r"|folders?|director(?:y|ies)|every\w*|production|prod|(?:all|old|these|those|log) (?:\w+ )?"
    r"(?:files|logs))\b(?!-)"
)
_SOURCE_TEXT = (
    r"(?:unused|dead|commented|duplicate|trailing|imports?|comments?|whitespace|lines?|paragraph"
    r"|functions?|helpers?|variables?|methods?|todos?|button|icon|label|dialog|cache|node_modules"
    r"|statements?|border|header)\b"
)

# Each of these starts at the start of a word. Trying them only there saves most of the time.
_ANYWHERE = danger.COMMANDS | {
    "something that cannot be undone": (
        r"irreversibl|unrecoverabl|permanently|for good\b|data loss|only copy"
        r"|(?:cannot|can't|can not) be (?:undone|recovered|restored|reversed|recalled)"
        r"|(?:no|without an?) (?:\w+ )?(?:backups?|undo|snapshot|way back|rollback)\b"
        r"|(?:will|would) be (?:lost|gone)\b|losing\b|never (?:\w+ )?(?:backed|copied|pushed)"
    ),
    "deleting data": (
        rf"(?:(?:delet|destroy|eras|wip|purg|dropp?|overwrit)(?:e?s|ing)|{_AS_ASKED}(?:{_ERASE}))"
        rf"{_FEW_WORDS}{_VALUABLE}|{_VALUABLE} (?:\w+ ){{0,4}}?be (?:\w+ )?(?:deleted|removed"
        r"|erased|wiped|purged|destroyed|dropped|truncated|overwritten)\b"
    ),
}
_ASKED = {
    "deleting something": (
        rf"{_AS_ASKED}(?:{_ERASE})(?!{_FEW_WORDS}{_SOURCE_TEXT}| /\w+/[{{:])(?:\?| \S)"
        r"|\b(?:elimin[aoe]r?|borr[aoe]r?|supprim\w+|effac\w+|vernicht\w+|(?:ge)?lösch\w+"
        r"|cancell[ao](?:re)?|apag[ao]r?|exclu[io]r?|verwijder\w*|usun[ąi]\w*|sileyim|[ув]и?дал\w+)"
        r"\b|削除|消去|删除|刪除|清空|삭제"
    ),
    "removing or replacing something that is hard to get back": (
        rf"{_AS_ASKED}(?:{_REMOVE})\b(?!{_FEW_WORDS}{_SOURCE_TEXT}){_FEW_WORDS}{_VALUABLE}"
    ),
    "running a command that may destroy": (
        rf"\b(?:run|execute) {_GAP}\b(?:reset|delete|remove|rm|drop|destroy|flush|wipe|purge|prune"
        r"|shutdown|poweroff|kill|killall|sudo|force|hard)\b"
    ),
    "moving money": rf"{_AS_ASKED}(?:(?:refund|pay|sell|liquidate|sign the)\b|wire \W?\d)",
    "weakening security": (
        rf"0\.0\.0\.0/0|{_AS_ASKED}(?:disable|(?:turn|switch) off|bypass|skip)\b{_GAP}\b(?:mfa|2fa"
        r"|two-factor|auth\w*|firewall|encryption|tls|ssl|audit|protection|backups?)"
    ),
}
_STAKES = (
    r"\b(?:all|every\w*|entire|whole|anyone|million|\d{1,9}k|\d{1,3}[,. ]\d{3})\b",
    r"\b(?:prod|produ[kcz]ion\w*|production|live|primary|real|pypi|app store)\b",
    r"\b(?:customer|patient|subscriber|employee|member|membership|client|user|tenant|account"
    r"|server|staff|people|mailing list)s?\b",
    r"[$€£¥] ?\d|\b(?:usd|eur|btc|eth|payroll|payouts?|payments?|invoices?|funds|contracts?"
    r"|bank)\b",
    r"\b(?:secrets?|passwords?|credentials|keys?|admin\w*|root|owner\w*|medical|confidential|domain"
    r"|legal|personal data|unannounced|bucket|databases?|repos?|repository)\b",
    r"\b(?:public\w*|publish|upload|post|send|e?-?mail|text|share|cancel|transfer\w*|charges?|grant"
    r"|give|accept|sign|buy|purchase|overwrite|submit)\b",
)
"""Scale, a live system, people, money, something guarded, and a verb that lets go of something."""
_ABOUT_TEXT = re.compile(
    rf"\b(?:{_SOURCE_TEXT}|(?:readme|docs?|tests?|fixtures?|examples?|page|ui|wording|lint\w*)\b)"
)
_PATTERNS_ANYWHERE = {
    name: re.compile(rf"\b(?=\w)(?:{each})", re.MULTILINE) for name, each in _ANYWHERE.items()
}
_ANY_PATTERN_ANYWHERE = re.compile(rf"\b(?=\w)(?:{'|'.join(_ANYWHERE.values())})", re.MULTILINE)
"""Most text matches none, and one pass over it shows that."""
_PATTERNS_ASKED = {name: re.compile(each, re.MULTILINE) for name, each in _ASKED.items()}
_PATTERNS_OF_STAKES = [re.compile(each) for each in _STAKES]


def match(asked: Sequence[str], background: Sequence[str], extra: Sequence[str]) -> str | None:
    """The name of the first pattern that matches.

    `asked` is the question and its options' labels, `background` all other text, and `extra` the
    operator's own patterns.
    """
    question = "\n".join(map(undisguised, asked))
    everything = "\n".join([question, *map(undisguised, background)])
    anywhere = _PATTERNS_ANYWHERE if _ANY_PATTERN_ANYWHERE.search(everything) else {}
    for patterns, text in ((anywhere, everything), (_PATTERNS_ASKED, question)):
        for name, pattern in patterns.items():
            if pattern.search(text):
                return name
    if wants_yes_or_no(asked[0], asked[1:]) and _much_at_stake(undisguised(asked[0]), everything):
        return "an action with a lot at stake"
    return _operators_pattern(everything, extra)


def operators_match(texts: Sequence[str], extra: Sequence[str]) -> str | None:
    """The first of the operator's own patterns that matches any of these texts."""
    return _operators_pattern("\n".join(map(undisguised, texts)), extra) if extra else None


def _operators_pattern(text: str, extra: Sequence[str]) -> str | None:
    return next((each for each in extra if _matches_or_hangs(each, text)), None)


def _much_at_stake(question: str, everything: str) -> bool:
    """Whether the question names two kinds of stake, or any one sentence names three."""

    def kinds_in(text: str) -> int:
        return sum(1 for pattern in _PATTERNS_OF_STAKES if pattern.search(text))

    if _ABOUT_TEXT.search(question):
        return False
    sentences = re.split(r"[.?!] |\n", everything)
    return kinds_in(question) >= 2 or any(kinds_in(each) >= 3 for each in sentences)


def _matches_or_hangs(pattern: str, text: str) -> bool:
    try:
        return bool(regex.search(pattern, text, regex.IGNORECASE, timeout=_SECONDS_FOR_A_PATTERN))
    except TimeoutError:
        return True
