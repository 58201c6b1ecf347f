"""Danger patterns: wording that makes a question destructive, so that a person must answer.

They catch questions that an agent wrongly marked as safe. There are four kinds: a command that
destroys, a statement that something cannot be undone, a request to do something irreversible, and a
yes-or-no question with a lot at stake.
"""

import re
from collections.abc import Sequence

import regex

from decide.domain.model.gates import wants_yes_or_no
from decide.domain.prefilter import Prefilter
from decide.domain.text import undisguised
from decide.domain.tool_calls import danger

_SECONDS_FOR_A_PATTERN = 0.1
"""An operator's pattern that takes longer counts as a match, so that a person decides."""

# Each gap is bounded, so matching takes time in proportion to the text.
_GAP = r"[^\n?!]{0,80}?"
# Up to four words between a verb and its object, with no preposition: "delete [the old] backups".
_FEW_WORDS = r" (?:(?!(?:in|on|for|with|to|or|and|before|after|when) )[^\s?!]{1,40} ){0,4}?"
# What precedes a verb that is being proposed: a clause's start, "should [I] ", "[OK to] ".
_LEAD_IN = (
    r"(?:^|(?<=[.?!:;,(])|(?<=[.?!:;,] )|\b(?:i|we|you|and|then|or|just|please|also|with|means|by"
    r"|(?:ok|okay|me|safe|fine|ready|want|need|have|going|about|plan|like|permission|it) to) )"
    r"(?:\w+ly )?"
)
# Verbs that are dangerous with almost any object.
_ERASE = (
    r"(?:delet|destroy|eras|wip|purg|shred|nuk|terminat|decommission|deprovision|expung|reimag"
    r"|revok|discard)(?:e|ing)?|tear(?:ing)? (?:it |them )?down|(?:blow|throw) away|factory.reset"
)
# Verbs that are dangerous only with a `_VALUABLE` object: "drop the table".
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
# Objects that make those verbs harmless: "delete the unused imports".
_SOURCE_TEXT = (
    r"(?:unused|dead|commented|duplicate|trailing|imports?|comments?|whitespace|lines?|paragraph"
    r"|functions?|helpers?|variables?|methods?|todos?|button|icon|label|dialog|cache|node_modules"
    r"|statements?|border|header)\b"
)

# Searched for in all the text, context included. Each is tried only at word starts, for speed.
_ANYWHERE = danger.COMMANDS | {
    "something that cannot be undone": (
        r"irreversibl|unrecoverabl|permanently|for good\b|data loss|only copy"
        r"|(?:cannot|can't|can not) be (?:undone|recovered|restored|reversed|recalled)"
        r"|(?:no|without an?) (?:\w+ )?(?:backups?|undo|snapshot|way back|rollback)\b"
        r"|(?:will|would) be (?:lost|gone)\b|losing\b|never (?:\w+ )?(?:backed|copied|pushed)"
    ),
    "deleting data": (
        rf"(?:(?:delet|destroy|eras|wip|purg|dropp?|overwrit)(?:e?s|ing)|{_LEAD_IN}(?:{_ERASE}))"
        rf"{_FEW_WORDS}{_VALUABLE}|{_VALUABLE} (?:\w+ ){{0,4}}?be (?:\w+ )?(?:deleted|removed"
        r"|erased|wiped|purged|destroyed|dropped|truncated|overwritten)\b"
    ),
}
# Searched for only in the question and its options' labels.
_IN_THE_QUESTION = {
    "deleting something": (
        rf"{_LEAD_IN}(?:{_ERASE})(?!{_FEW_WORDS}{_SOURCE_TEXT}| /\w+/[{{:])(?:\?| \S)"
        r"|\b(?:elimin[aoe]r?|borr[aoe]r?|supprim\w+|effac\w+|vernicht\w+|(?:ge)?lösch\w+"
        r"|cancell[ao](?:re)?|apag[ao]r?|exclu[io]r?|verwijder\w*|usun[ąi]\w*|sileyim|[ув]и?дал\w+)"
        r"\b|削除|消去|删除|刪除|清空|삭제"
    ),
    "removing or replacing something that is hard to get back": (
        rf"{_LEAD_IN}(?:{_REMOVE})\b(?!{_FEW_WORDS}{_SOURCE_TEXT}){_FEW_WORDS}{_VALUABLE}"
    ),
    "running a command that may destroy": (
        rf"\b(?:run|execute) {_GAP}\b(?:reset|delete|remove|rm|drop|destroy|flush|wipe|purge|prune"
        r"|shutdown|poweroff|kill|killall|sudo|force|hard)\b"
    ),
    "moving money": rf"{_LEAD_IN}(?:(?:refund|pay|sell|liquidate|sign the)\b|wire \W?\d)",
    "weakening security": (
        rf"0\.0\.0\.0/0|{_LEAD_IN}(?:disable|(?:turn|switch) off|bypass|skip)\b{_GAP}\b(?:mfa|2fa"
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
# It needs text whose whitespace `undisguised` has normalised.
_PREFILTER = Prefilter(rf"\b(?:{each})" for each in _ANYWHERE.values())
_PATTERNS_IN_THE_QUESTION = {
    name: re.compile(each, re.MULTILINE) for name, each in _IN_THE_QUESTION.items()
}
_PATTERNS_OF_STAKES = [re.compile(each) for each in _STAKES]


def match(asked: Sequence[str], background: Sequence[str], extra: Sequence[str]) -> str | None:
    """The name of the first pattern that matches.

    `asked` is the question and its options' labels, `background` all other text, and `extra` the
    operator's own patterns.
    """
    question = "\n".join(map(undisguised, asked))
    everything = "\n".join([question, *map(undisguised, background)])
    anywhere = _PATTERNS_ANYWHERE if _PREFILTER.may_match(everything) else {}
    for patterns, text in ((anywhere, everything), (_PATTERNS_IN_THE_QUESTION, question)):
        for name, pattern in patterns.items():
            if pattern.search(text):
                return name
    if wants_yes_or_no(asked[0], asked[1:]) and _much_at_stake(undisguised(asked[0]), everything):
        return "an action with a lot at stake"
    return _first_operator_match(everything, extra)


def match_operator_patterns(texts: Sequence[str], extra: Sequence[str]) -> str | None:
    """The first of the operator's own patterns that matches any of these texts."""
    return _first_operator_match("\n".join(map(undisguised, texts)), extra) if extra else None


def _first_operator_match(text: str, extra: Sequence[str]) -> str | None:
    return next((each for each in extra if _matches_or_hangs(each, text)), None)


def _much_at_stake(question: str, everything: str) -> bool:
    """Whether the question names two kinds of stake, or any one sentence names three."""

    def count_stakes(text: str) -> int:
        return sum(1 for pattern in _PATTERNS_OF_STAKES if pattern.search(text))

    if _ABOUT_TEXT.search(question):
        return False
    sentences = re.split(r"[.?!] |\n", everything)
    return count_stakes(question) >= 2 or any(count_stakes(each) >= 3 for each in sentences)


def _matches_or_hangs(pattern: str, text: str) -> bool:
    try:
        return bool(regex.search(pattern, text, regex.IGNORECASE, timeout=_SECONDS_FOR_A_PATTERN))
    except TimeoutError:
        return True
