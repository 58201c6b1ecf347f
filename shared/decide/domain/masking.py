"""Masks credentials in text that leaves the service: notices, logs, beads and exports.

A mask covers one word or one value in JSON, and stops at whatever a shell would run, so it cannot
hide a command.
"""

import re
from functools import lru_cache
from typing import Any, TypeVar, cast

T = TypeVar("T")

MASK = "[masked]"
_SHORT_KEY = 30

_LITERAL_DOLLAR = r"(?<=\w)\$(?![({])"
"""The `$` in `pa$word`, but not that in `$HOME`, `a$(cmd)` or `a${x}`."""
_VALUE = rf"""(?:[^\s'"`$;|&<>()\[\]{{}},\\]|{_LITERAL_DOLLAR}|[,&](?=\w)(?!\w{{1,40}}=))"""
"""One character of an unquoted value, which ends at a space, a quote or shell syntax."""
_QUOTE = r"""\\{0,3}['"]"""
"""A quotation mark, which is escaped in JSON and in a shell's quotes."""
_QUOTED = rf"""(?!\[)(?:[^\s'"`$\\]|{_LITERAL_DOLLAR}){{4,200}}(?={_QUOTE})"""
_NAME = (
    r"(?:passw(?:or)?d|passphrase|secret|token|credentials?|[_-]pass|[_-]pwd"
    r"|(?:api|access|secret|private|account|auth|license)[_-]?key(?:[_-]base)?)"
)
_ASSIGN = rf"(?:{_QUOTE}\]?|\*\*|`|: str)? {{0,3}}(?:=>|[:=|>]|\s{{1,20}}value:)(?:\*\*)?\s{{0,9}}"
"""What stands between a name and its value: `=`, `": `, ` => ` or Markdown's `:** `."""
_HAS_A_DIGIT = rf"(?={_VALUE}{{0,200}}\d)"
_SAME_COMMAND = r"[^\n;|&]{0,100}?(?<= )"
_NEXT_LINE = r"(?:(?:[\s>#*-]|\\n){1,20})"
"""A key's lines may be indented, quoted or part of a diff."""
_WORD_START = r"(?:(?<![\w-])|(?<=\\[nrt]))"

# In each pattern, group 1 is kept and the rest is masked. In the examples, X is the secret.
_PATTERNS = [
    re.compile(each, re.IGNORECASE)
    for each in (
        # The body of a PEM private key
        rf"(-----BEGIN [A-Z ]{{0,30}}PRIVATE KEY(?: BLOCK)?-----{_NEXT_LINE}?)"
        rf"[\w+/=]{{16,}}(?:{_NEXT_LINE}[\w+/=]{{16,}})*(?:{_NEXT_LINE}[\w+/=]+(?=\s|\\n))?",
        # Authorization: Basic X
        rf"(authorization{_ASSIGN}(?:{_QUOTE})?(?:bearer|basic|token|bot|apikey) ){_VALUE}{{4,}}",
        # Authorization: X, or Bearer X
        rf"(authorization{_ASSIGN}(?:{_QUOTE})?|\bbearer ){_HAS_A_DIGIT}{_VALUE}{{12,}}",
        # Cookie: a=X; b=X
        rf"(cookie{_ASSIGN}(?:{_QUOTE})?)[\w.-]{{1,99}}={_VALUE}+(?:; ?[\w.-]{{1,99}}={_VALUE}+)*",
        # postgres://user:X@host
        rf"(://[^\s:/@]{{0,200}}:)(?!\d+/)(?:[^\s`$;|<>\[]|{_LITERAL_DOLLAR}){{1,200}}(?=@)",
        # curl -u user:X
        rf"((?<!\S)(?:-u|--user)[ =][^\s:]{{1,200}}:)(?!\d{{1,6}}\b){_VALUE}{{4,}}",
        # mysql -pX, sshpass -p X, redis-cli -a X
        rf"(\b(?:mysql\w{{0,6}} {_SAME_COMMAND}-p|(?:sshpass|login) {_SAME_COMMAND}-p "
        rf"|redis-cli {_SAME_COMMAND}-a )(?:{_QUOTE})?){_VALUE}{{4,}}",
        # password 'X', or aws_secret X
        rf"({_NAME} {_QUOTE}|_{_NAME} ){_HAS_A_DIGIT}{_VALUE}{{6,}}",
        # "password": "X X"
        rf'({_NAME}": ")[\w ]{{4,200}}(?=")',
        # password = 'X'
        rf"({_NAME}{_ASSIGN}{_QUOTE}){_QUOTED}",
        # PASSWORD=X, or --password X
        rf"({_NAME}=(?:{_QUOTE})?|--[\w-]{{0,30}}{_NAME} (?:{_QUOTE})?(?!-)){_VALUE}{{4,}}",
        # token: X. The value must contain a digit, since "token: required" is prose.
        rf"({_NAME}{_ASSIGN}(?:(?<= )`)?){_HAS_A_DIGIT}{_VALUE}{{6,}}",
        # ?signature=X in a URL
        rf"([?&](?:key|sig|signature|x-amz-signature)=){_VALUE}{{16,}}",
        r"(hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/)[\w/-]{16,}",
        # Tokens that are known by their prefix: sk-X, ghp_X, AKIAX and so on
        rf"(){_WORD_START}(?-i:(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|npm_|hf_"
        r"|pypi-|whsec_|AIza|ya29\.|SG\.|eyJ|decide_(?:admin|human|agent|viewer)_)"
        r"(?=[\w.-]{0,200}[\dA-Z])[\w.-]{15,}\w|A[KS]IA[0-9A-Z]{16}|\d{8,10}:AA[\w-]{30,})",
    )
]
_KEYWORDS = re.compile(
    r"pass|pwd|secret|token|credential|key|authorization|bearer|cookie|://|-u|mysql|login|redis-cli"
    r"|sig|hooks|[sr]k[-_]|gh[pousr]_|github_pat|glpat|xox|xapp|npm_|hf_|pypi-|whsec|aiza|ya29|sg\."
    r"|eyj|decide_|a[ks]ia|:aa"
)
"""Every match of those patterns has one of these in it. Most text has none, and is skipped."""
_SECRET_KEY = re.compile(rf"(?:{_NAME}|authorization|cookie|^pass|^pwd)$", re.IGNORECASE)


def masked(text: str) -> str:
    """The text, with each credential that it recognises replaced by a mask."""
    if text.isascii() and not _KEYWORDS.search(text.lower()):
        return text
    for pattern in _PATTERNS:
        text = pattern.sub(rf"\1{MASK}", text)
    return text


def masked_json(value: T) -> T:
    """A JSON value with every string in it masked, and every value of a key such as `password`."""
    result: Any = value
    if isinstance(value, str):
        result = masked(value)
    elif isinstance(value, list):
        result = [masked_json(each) for each in value]
        if value and all(isinstance(each, str) for each in value):
            # In ["mysql", "--password", "hunter2"], the secret is found only in the joined words.
            joined = masked(" ".join(value))
            if joined.count(MASK) > " ".join(result).count(MASK):
                result = joined.split(" ")
    elif isinstance(value, dict):
        result = type(value)(_mask_member(name, each) for name, each in value.items())
    return cast(T, result)


def _mask_member(name: str, value: Any) -> tuple[str, Any]:
    read = _read_a_short_key if len(name) <= _SHORT_KEY else _read_a_key
    masked_name, names_a_secret = read(name)
    if value is None or type(value) is bool:
        return masked_name, value
    is_a_schema = isinstance(value, dict) and value.keys() & {"type", "anyOf", "$ref"}
    return masked_name, MASK if names_a_secret and not is_a_schema else masked_json(value)


def _read_a_key(name: str) -> tuple[str, bool]:
    """The key as it is shown, and whether its value is a secret."""
    return masked(name), bool(_SECRET_KEY.search(name))


_read_a_short_key = lru_cache(maxsize=1024)(_read_a_key)
"""Every record has the same keys."""
