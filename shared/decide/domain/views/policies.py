"""Words a policy, and what a person should know of a tool call besides its arguments.

The CLI imports this file as it starts, so it imports the model only for type checking.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from decide.domain.text import one_line, shorten, visible
from decide.domain.times import age, to_the_second
from decide.domain.views import calls, effects

if TYPE_CHECKING:
    from decide.domain.views.record import DecisionJson
    from decide.domain.views.schemas import BudgetJson, PolicyJson

_DESCRIPTION_CHARS = 400


def call_facts(record: DecisionJson) -> dict[str, str]:
    """Maps captions to what the call does, what is claimed of it, its policy, and any edit."""
    if record.action is None:
        return {}
    facts = effects.facts(record.effects_in_words)
    if description := record.action.get("description"):
        facts["Its server claims"] = visible(shorten(description, _DESCRIPTION_CHARS))
    if record.action.get("read_only"):
        facts["Its server marks it"] = "read-only (decide has not checked that)"
    if record.policy:
        why = ", since a condition could not be evaluated for this call"
        facts["Policy"] = record.policy + (why if record.policy_is_fallback else "")
    if edit := record.edit:
        changes = calls.change_lines(edit["asked_args"], edit["args"]) or ["back as it was asked"]
        facts[f"Edited by {edit['by']}"] = "; ".join(map(one_line, [*changes, edit["rationale"]]))
    return {caption: text.removesuffix("; ") for caption, text in facts.items()}


def handed_on(record: DecisionJson) -> str | None:
    """What to tell a person whose approval has just sent the call on to others, if it has."""
    if record.status != "pending" or not record.policy:
        return None
    people = shorten(", ".join(record.assignees), 200) or "anyone"
    need = f"{record.quorum} votes from {people}" if (record.quorum or 1) > 1 else people
    return f"Not approved yet: it needs {need}, by the policy “{record.policy}”."


def run_of(record: DecisionJson) -> str | None:
    """What came of an approved call, as in "failed: No such order (used at …)"."""
    if not record.used_at:
        return None
    summary = record.outcome and record.outcome["summary"]
    detail = f": {one_line(summary)}" if summary else ""
    return f"{record.run_state}{detail} (used at {to_the_second(record.used_at)})"


def described(policy: PolicyJson) -> str:
    """A policy on one line, as in "Ask 2 of finance about *refund*"."""
    people = ", ".join(policy["assignees"])
    if policy["quorum"] > 1:
        people = f"{policy['quorum']} of {people}" if people else f"{policy['quorum']} people"
    verb = {"allow": "Allow", "deny": "Deny", "ask": f"Ask {people or 'a person'} about"}
    tools = "every tool" if policy["tool"] == ["*"] else ", ".join(policy["tool"])
    words = [verb[policy["then"]], tools]
    if policy["agents"] != ["*"]:
        words.append(f"from {', '.join(policy['agents'])}")
    if policy["project"] != ["*"]:
        words.append(f"in {', '.join(policy['project'])}")
    if policy["when"]:
        words.append(f"when {policy['when']}")
    lasts = f". An approval lasts {age(policy['valid_for'])}" if policy["valid_for"] else ""
    return visible(one_line(" ".join(words))) + lasts


def budget_left(budget: BudgetJson) -> str:
    unit = "" if budget["sum"] else " calls"
    return f"{budget['left']:,.15g} of {budget['max']:,.15g}{unit} left, per {age(budget['per'])}"
