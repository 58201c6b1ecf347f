"""Who or what may answer each kind of question. Every path that answers asks `may_answer`."""

from typing import Literal, get_args

Kind = Literal["destructive", "confirmation", "configuration", "informational"]
Authority = Literal["person", "link", "agent", "auto", "precedent", "reported"]
Urgency = Literal["high", "medium", "low"]
Status = Literal["pending", "resolved", "cancelled", "superseded"]

KINDS: tuple[Kind, ...] = get_args(Kind)
"""Strictest first."""
URGENCIES: tuple[Urgency, ...] = get_args(Urgency)
STATUSES: tuple[Status, ...] = get_args(Status)
PRIORITY: dict[Urgency, int] = {"high": 1, "medium": 2, "low": 3}


def may_answer(authority: Authority, kind: Kind, low_risk: bool) -> bool:
    if authority == "person":
        return True
    if kind == "destructive":
        return False
    if authority in ("link", "reported"):
        return True
    if authority == "precedent":
        return kind == "configuration"
    return kind != "confirmation" or low_risk


def why_a_person(kind: Kind) -> str:
    """The reason to give when `may_answer` says no."""
    if kind == "destructive":
        return "a destructive question is answered only by a person who is signed in"
    return "a confirmation needs a person unless it is marked low-risk"
