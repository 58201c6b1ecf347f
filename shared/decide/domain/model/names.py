"""Validates and normalises the names of people, agents and work, and lists the roles."""

import re
from typing import Literal, get_args

from decide.domain import limits
from decide.domain.errors import BadInput
from decide.domain.masking import masked
from decide.domain.text import CONTROLS, shorten

Role = Literal["viewer", "agent", "human", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
PERSON_ROLES: tuple[Role, ...] = ("human", "admin")

OWNER = "human"
"""The person who runs the service, and who gets the questions that are assigned to nobody."""
AUTO = "auto"
"""The name that is recorded when the service answers, with a default or an earlier answer."""
RESERVED = frozenset({OWNER, "overseer", AUTO})
"""Names that no agent may use."""

STATE_LABELS = ("gt:decision", "decision:", "chosen:", "resolved_by:", "requested_by:", "urgency:")
"""Prefixes of the labels that the service sets on a decision. Users may not set them."""

_SESSION_CHARS = 16
_WORD = re.compile(rf"[^\s{CONTROLS}]+")


def checked(name: str, what: str) -> str:
    """Strips and returns a name, which must be one word. `what` names it in the error message."""
    name = name.strip()
    limits.at_most(limits.NAME_CHARS, len(name), what, "characters")
    if not _WORD.fullmatch(name):
        raise BadInput(f"{what} {shorten(name, 60)!r} must be one word, with no spaces in it.")
    return name


def address(name: str) -> str:
    """The address that a name stands for: `overseer` is another name for `human`."""
    return OWNER if name == "overseer" else name


def key(name: str) -> str:
    """Normalises a name for comparison, so that `Human` and `human/` are the same."""
    return name.casefold().strip("/@")


def of_group(provided: str) -> str:
    """The name of an identity provider's group as one word: `Team Leads` gives `Team-Leads`."""
    return "-".join(_WORD.findall(provided))[: limits.NAME_CHARS]


def as_pattern(name: str) -> str:
    """Escapes a name, for use as a glob that matches only that name."""
    return re.sub(r"[*?\[]", r"[\g<0>]", name)


def short_session_id(session_id: str) -> str:
    """Both ends are kept, as Codex's IDs start with the time."""
    is_long = len(session_id) > _SESSION_CHARS
    return f"{session_id[:4]}…{session_id[-4:]}" if is_long else session_id


def session(
    session_id: str | None, title: str | None, branch: str | None, task: str, task_chars: int = 40
) -> str:
    """A session's name: its title or branch, and the first words of its task or its short ID."""
    if not session_id:
        return ""
    start = shorten(title or branch or "", 40)
    if not task:
        return shorten(f"{start} {short_session_id(session_id)}", 60)
    words = shorten(masked(task), task_chars)
    return f"{start}: {words}" if start else words


def token_role(token: str) -> str:
    """The role in a token's prefix: `decide_agent_…` gives `agent`. No request is needed."""
    return token.removeprefix("decide_").partition("_")[0]
