"""Three tiers of refunds: under 50 alone, up to 1,000 a lead, and above that two from finance."""

GROUPS = {"leads": ["lea", "leo"], "finance": ["fay", "fin", "flo"]}


def tiers(tool="issue_refund", others="*refund*", amount="args.amount"):
    budget = {"sum": amount, "max": 100, "per": "1d"}
    small = {"when": f"{amount} > 0 && {amount} < 50", "then": "allow", "budget": budget}
    medium = {"when": f"{amount} <= 1000", "then": "ask", "assignees": ["leads"]}
    large = {"then": "ask", "assignees": ["finance"], "quorum": 2, "valid_for": "1h"}
    return [
        {"name": "small refunds", "tool": tool, **small},
        {"name": "refunds", "tool": others, **medium},
        {"name": "large refunds", "tool": others, **large},
    ]
