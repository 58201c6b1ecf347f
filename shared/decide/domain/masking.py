"""Masks credentials in text that leaves the service: notices, logs, beads and exports.

A mask covers one word, and stops at whatever a shell would run, so it cannot hide a command.
"""

import re
from typing import Any, TypeVar, cast

T = TypeVar("T")

MASK = "[masked]"

_NO_SUBSTITUTION = r"(?<=\w)\$(?![({])"
_VALUE = rf"""(?:[^\s'"`$;|&<>()\[\]{{}},\\]|{_NO_SUBSTITUTION})"""
_QUOTED = rf"""(?!\[)(?:[^\s'"`$]|{_NO_SUBSTITUTION}){{4,200}}(?=['"])"""
_SECRET_NAME = (
    r"(?:passw(?:or)?d|passphrase|secret|token|credentials?"
    r"|(?:api|access|secret|private|account|auth|license)[_-]?key(?:[_-]base)?|[_-]pass|[_-]pwd)"
)
_HAS_A_DIGIT = rf"(?={_VALUE}{{0,200}}\d)"

# In each pattern, the group is what stays in front of the mask.
_PATTERNS = [
    re.compile(each, re.IGNORECASE)
    for each in (
        r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n){0,4})"
        r"(?:[\w+/=]{16,}(?:\s|\\n){1,9})+[\w+/=]*",
        rf"""(authorization['"]?: {{0,3}}['"]?(?:bearer|basic|token|bot|apikey) ){_VALUE}{{4,}}""",
        rf"""((?:authorization|cookie)['"]?: {{0,3}}['"]?){_HAS_A_DIGIT}{_VALUE}{{12,}}""",
        rf"(\bbearer ){_HAS_A_DIGIT}{_VALUE}{{12,}}",
        rf"(://[^\s:/@]{{0,200}}:)(?:[^\s/`$;|<>\[]|{_NO_SUBSTITUTION}){{1,200}}(?=@)",
        rf"""((?<!\S)(?:-u|--user)[ =]['"]?[^\s:]{{1,200}}:)(?!\d{{1,6}}\b){_VALUE}{{4,}}""",
        rf"(\bmysql\w{{0,6}} [^\n]{{0,200}}?(?<= )-p){_VALUE}{{4,}}",
        rf"""({_SECRET_NAME}['"]? {{0,3}}[:=] {{0,3}}['"]){_QUOTED}""",
        rf"""({_SECRET_NAME}=['"]?|--[\w-]{{0,30}}{_SECRET_NAME} ['"]?(?!-)){_VALUE}{{4,}}""",
        # "token: required" is prose, so after a colon or spaces a value must look made up.
        rf"""({_SECRET_NAME}['"]? {{0,3}}[:=] {{0,3}}){_HAS_A_DIGIT}{_VALUE}{{6,}}""",
        rf"([?&](?:key|sig|signature|x-amz-signature)=){_VALUE}{{16,}}",
        r"(hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/)[\w/-]{16,}",
        r"()(?<![\w-])(?-i:(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|npm_|pypi-|hf_"
        r"|whsec_|AIza|ya29\.|SG\.|eyJ|decide_(?:admin|human|agent|viewer)_)"
        r"(?=[\w.-]{0,200}[\dA-Z])[\w.-]{15,}\w|A[KS]IA[0-9A-Z]{16}|\d{8,10}:AA[\w-]{30,})",
    )
]


def masked(text: str) -> str:
    """The text, with each credential that it recognises replaced by a mask."""
    for pattern in _PATTERNS:
        text = pattern.sub(rf"\1{MASK}", text)
    return text


def masked_json(value: T) -> T:
    """A JSON value with every string in it masked."""
    found: Any = value
    if isinstance(value, str):
        found = masked(value)
    elif isinstance(value, list):
        found = [masked_json(each) for each in value]
    elif isinstance(value, dict):
        found = {name: masked_json(each) for name, each in value.items()}
    return cast(T, found)
