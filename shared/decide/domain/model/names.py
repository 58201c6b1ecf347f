"""Names of people, agents and work."""

import re
from typing import Literal, get_args

from decide.domain import limits
from decide.domain.errors import BadInput
from decide.domain.text import CONTROLS, shorten

Role = Literal["viewer", "agent", "human", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
PERSON_ROLES: tuple[Role, ...] = ("human", "admin")

OWNER = "human"
"""The person who runs the service, and who gets the questions that are assigned to nobody."""
AUTO = "auto"
"""Who is credited with a default or a precedent."""
RESERVED = frozenset({OWNER, "overseer", AUTO})
"""Names that no agent may use."""

STATE_LABELS = ("gt:decision", "decision:", "chosen:", "resolved_by:", "requested_by:", "urgency:")
"""Labels that the service derives from the record."""

_SESSION_CHARS = 16
_WORD = re.compile(rf"[^\s{CONTROLS}]+")


def checked(name: str, what: str) -> str:
    name = name.strip()
    limits.at_most(limits.NAME_CHARS, len(name), what, "characters")
    if not _WORD.fullmatch(name):
        raise BadInput(f"{what} {shorten(name, 60)!r} must be one word, with no spaces in it.")
    return name


def address(name: str) -> str:
    """The address that a name stands for: `overseer` is another name for `human`."""
    return OWNER if name == "overseer" else name


def key(name: str) -> str:
    """The form in which look-alike names (`Human`, `human/`) collide."""
    return name.casefold().strip("/@")


def as_pattern(name: str) -> str:
    """The pattern that matches this name alone."""
    return re.sub(r"[*?\[]", r"[\g<0>]", name)


def session(session_id: str | None, title: str | None) -> str:
    """How a session is shown. Codex's IDs start with the time, so both ends of one are kept."""
    short = session_id or ""
    if len(short) > _SESSION_CHARS:
        short = f"{short[:4]}…{short[-4:]}"
    return shorten(f"{shorten(title or '', 40)} {short}", 60)


def token_role(token: str) -> str:
    """A token spells out its role, so that a client can refuse one without sending it."""
    return token.removeprefix("decide_").partition("_")[0]
