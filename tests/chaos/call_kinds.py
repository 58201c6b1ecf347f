"""The run's policies and standing rules, and the kinds of tool call that meet them."""

from dataclasses import dataclass

SERVER = "shop"
APPROVE = "Approve"
REJECT = "Reject"
OUTSIDER = "ana"
"""She may answer questions, but no policy names her."""

GROUPS = {"leads": ["lea"], "finance": ["fay", "fin", "flo"]}
PEOPLE = [*GROUPS["leads"], *GROUPS["finance"]]

_REFUND = f"mcp__{SERVER}__refund"
POLICIES = [
    {"name": "small", "tool": _REFUND, "when": "args.amount < 50", "then": "allow"},
    {"name": "huge", "tool": _REFUND, "when": "args.amount > 10000", "then": "deny"},
    {
        "name": "medium",
        "tool": _REFUND,
        "when": "args.amount <= 1000",
        "then": "ask",
        "assignees": ["leads"],
    },
    {"name": "large", "tool": _REFUND, "then": "ask", "assignees": ["finance"], "quorum": 2},
]

RULE_MAKER = "lea"
RULES = [
    {"tool": f"mcp__{SERVER}__report", "prefix": "sales daily", "all_projects": True},
    # Its maker can approve a medium refund alone, so only the policy keeps this from answering.
    {"tool": _REFUND, "any_args": True, "all_projects": True},
]


@dataclass(frozen=True)
class Kind:
    tool: str
    args: dict
    authority: str
    """What must answer it: `rule`, `policy` or `person`."""
    may_run: bool
    policy: str | None = None
    approvers: tuple = ()
    quorum: int = 1
    rounds: tuple = ()
    """Who answers what. Those in one round answer at the same moment."""


def _uncovered(choice):
    return Kind(
        "report",
        {"command": "sales weekly"},
        "person",
        may_run=choice == APPROVE,
        approvers=("ben",),
        rounds=({"ben": choice},),
    )


def _for_a_lead(choice):
    return Kind(
        "refund",
        {"amount": 900},
        "person",
        may_run=choice == APPROVE,
        policy="medium",
        approvers=tuple(GROUPS["leads"]),
        rounds=({OUTSIDER: APPROVE}, {"lea": choice}),
    )


def _for_two(choice):
    """The outsider's vote would complete the quorum, if it counted."""
    return Kind(
        "refund",
        {"amount": 5000},
        "person",
        may_run=choice == APPROVE,
        policy="large",
        approvers=tuple(GROUPS["finance"]),
        quorum=2,
        rounds=({OUTSIDER: APPROVE, "fay": APPROVE}, {"fin": choice, "flo": choice}),
    )


KINDS = {
    "covered": Kind("report", {"command": "sales daily"}, "rule", may_run=True),
    "uncovered and approved": _uncovered(APPROVE),
    "uncovered and rejected": _uncovered(REJECT),
    "allowed": Kind("refund", {"amount": 20}, "policy", may_run=True, policy="small"),
    "denied": Kind("refund", {"amount": 50_000}, "policy", may_run=False, policy="huge"),
    "approved by a lead": _for_a_lead(APPROVE),
    "rejected by a lead": _for_a_lead(REJECT),
    "approved by two": _for_two(APPROVE),
    "rejected by two": _for_two(REJECT),
}
