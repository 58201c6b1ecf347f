"""The fixed vocabularies of a decision: its kind, urgency and status, and who answered it."""

from typing import Literal, get_args

Kind = Literal["destructive", "confirmation", "configuration", "informational"]
Authority = Literal["person", "link", "agent", "auto", "precedent", "reported"]
Urgency = Literal["high", "medium", "low"]
Status = Literal["pending", "resolved", "cancelled", "superseded"]

KINDS: tuple[Kind, ...] = get_args(Kind)
"""Strictest first."""
GATE_KINDS: tuple[Kind, ...] = ("destructive", "confirmation")
URGENCIES: tuple[Urgency, ...] = get_args(Urgency)
STATUSES: tuple[Status, ...] = get_args(Status)
PRIORITY: dict[Urgency, int] = {"high": 1, "medium": 2, "low": 3}
