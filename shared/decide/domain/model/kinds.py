"""The fixed vocabularies of a decision: its kind, urgency and status, and who answered it."""

from typing import Literal, get_args

Kind = Literal["destructive", "confirmation", "configuration", "informational"]
Authority = Literal["person", "link", "agent", "auto", "precedent", "rule", "policy", "reported"]
"""What gave an answer. `link` is a person using a signed link, and `auto` the default option.

`precedent` is an earlier answer on the same topic, `rule` a standing rule, `policy` one of the
operator's policies, and `reported` an agent's unverified report of what a person told it.
"""
Verdict = Literal["allow", "deny", "ask"]
"""What rules or a policy make of a tool call."""
RunState = Literal["ran", "failed", "outcome unknown"]
"""What came of a tool call whose approval was used."""
Channel = Literal["api", "inbox", "link", "slack", "telegram"]
"""The way by which a person or an agent reached the service. The CLI uses the API."""
Urgency = Literal["high", "medium", "low"]
Status = Literal["pending", "resolved", "cancelled", "superseded"]
Origin = Literal["requested", "tracked", "instruction", "notice"]
"""How a decision came about: it was asked, or was found in a transcript.

An `instruction` is what a person told a session. A `notice` tells a person that one has finished.
"""
SessionState = Literal["working", "waiting", "idle", "ended", "lost"]
MarkState = Literal["current", "superseded", "not-a-decision"]
"""The states that a person can give to a decision that was found in a transcript."""

KINDS: tuple[Kind, ...] = get_args(Kind)
"""From the strictest kind to the laxest."""
GATE_KINDS: tuple[Kind, ...] = ("destructive", "confirmation")
"""The kinds that always ask for approval, and so can be refused."""
AUTHORITIES: tuple[Authority, ...] = get_args(Authority)
URGENCIES: tuple[Urgency, ...] = get_args(Urgency)
STATUSES: tuple[Status, ...] = get_args(Status)
PRIORITY: dict[Urgency, int] = {"high": 1, "medium": 2, "low": 3}

WORKERS = ("beads", "notifier", "scheduler", "bridge", "chat", "archive")
"""The processes that `decide worker` runs. Each is a package of that name."""
