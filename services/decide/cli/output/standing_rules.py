"""Formats standing rules, which allow or deny tool calls in advance, for the terminal."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING

from decide.cli.output.layouts import age_since, describe_outcome, format_fields
from decide.domain.text import counted, one_line, visible
from decide.domain.times import to_the_second
from decide.domain.views import effects, policies
from decide.domain.views.standing_rules import calls_in, described, offer_lines, place_of

if TYPE_CHECKING:
    from decide.domain.views.schemas import (
        GroupJson,
        PolicyJson,
        ReplayJson,
        RuleJson,
        SuggestionJson,
        VerdictJson,
    )


def _describe_status(rule: RuleJson) -> str:
    until = f"until {to_the_second(rule['expires_at'])}" if rule["expires_at"] else "until revoked"
    state = {"active": until, "expired": "expired", "ended": "ended when its maker left"}
    lasts = state.get(rule["status"], f"revoked by {rule['revoked_by']}")
    return f"By {rule['by']} · {lasts} · {counted(rule['uses'], 'use')}"


def format_created(rule: RuleJson) -> list[str]:
    lines = [f"✓ {rule['id']}: {described(rule)}", f"  {_describe_status(rule)}"]
    return [*lines, f"  To end it: decide rules revoke {rule['id']}"]


def format_revoked(rule: RuleJson) -> list[str]:
    return [f"✓ Revoked {rule['id']}: {described(rule)}"]


def listing(rules: list[RuleJson]) -> list[str]:
    lines = [f"📋 Rules ({len(rules):,})"]
    for each in rules:
        lines += ["", f"  {each['id']} {described(each)}", f"    {_describe_status(each)}"]
    return lines


def policy_listing(in_force: list[PolicyJson]) -> list[str]:
    lines = [f"📋 Policies ({len(in_force):,}). The first that matches a call decides."]
    for policy in in_force:
        figures = [counted(policy["uses"], "use")]
        figures += [policies.budget_left(policy["budget"])] if policy["budget"] else []
        lines += [
            "",
            f"  {policy['name']}: {policies.described(policy)}",
            f"    {' · '.join(figures)}",
        ]
    return lines


def suggestions(suggested: list[SuggestionJson]) -> list[str]:
    if not suggested:
        return ["No rule is suggested. It takes five approvals of like calls, and no rejection."]
    lines = [f"📋 Suggested Rules ({len(suggested):,})"]
    for each in suggested:
        lines += ["", f"  Allow {calls_in(each)} {place_of(each)}"]
        lines.append(f"    {counted(each['approvals'], 'approval')} and no rejection. The latest:")
        lines += [
            f"      {row['decision_id']} {row['call']} ({row['by']}, {age_since(row['at'])} ago)"
            for row in each["evidence"]
        ]
        lines.append(f"    To accept: decide rules suggest --accept {each['id']}")
        lines.append(f"    To dismiss: decide rules suggest --dismiss {each['id']}")
    return lines


def _describe_cause(cause: RuleJson | PolicyJson) -> str:
    if "id" in cause:
        return f"{cause['id']} {described(cause)}"
    return f"The policy “{cause['name']}”: {policies.described(cause)}"


def verdict(tested: VerdictJson) -> list[str]:
    meaning = {"allow": "it is approved", "deny": "it is rejected", "ask": "a person is asked"}
    lines = [f"Verdict: {tested['verdict']} ({meaning[tested['verdict']]})"]
    people = {"Assigned to": ", ".join(tested["assignees"]), "Votes needed": tested["quorum"]}
    lines += format_fields(people)
    if tested["policy_is_fallback"]:
        lines.append(
            "⚠ A `when` or `sum` cannot be evaluated for this call, so the strictest applies."
        )
        lines.append("  Check the names and types of the arguments that the policies use.")
    lines += format_fields(effects.facts(tested["effects_in_words"]))
    if tested["destructive"]:
        lines.append(f"Destructive: {tested['destructive']}")
    lines += ["", "Effects:"]
    lines += [f"  {e['kind']:<8} {visible(one_line(e['target']))}" for e in tested["effects"]]
    if tested["by"]:
        lines += ["", "By:", *(f"  {_describe_cause(each)}" for each in tested["by"])]
    return [*lines, "", *offer_lines(tested["offers"])] if tested["offers"] else lines


def replay(replayed: ReplayJson, subject: str = "This rule") -> list[str]:
    changed = replayed["changed"]
    looked_at = (
        f"the last {replayed['calls']:,} calls"
        if replayed["more"]
        else counted(replayed["calls"], "call")
    )
    lines = [f"{subject} would change the verdict on {len(changed):,} of {looked_at}."]
    if rejected := sum(e["was"] == "rejected" and e["verdict"] == "allow" for e in changed):
        lines.append(f"⚠ It would have allowed {rejected:,} that a person rejected.")
    for each in changed:
        people = ", ".join(each.get("assignees", ())) or "a person"
        votes = f" for {each['quorum']} votes" if each.get("quorum") else ""
        outcomes = {"allow": "be allowed", "deny": "be denied", "ask": f"go to {people}{votes}"}
        by = f" by the policy “{each['policy']}”" if each.get("policy") else ""
        change = f"was {each['was']}, and would {outcomes[each['verdict']]}{by}"
        lines.append(f"  {each['decision_id']} {each['call']}: {change}")
    return lines


def format_automatic_answers(groups: list[GroupJson]) -> list[str]:
    """Groups answers by what gave them: a rule, a policy, an earlier answer or a deadline."""
    lines = [f"Decided without you (7 days): {sum(each['count'] for each in groups):,}"]
    for group in groups:
        if rule := group["rule"]:
            lines.append(f"  {group['count']:,} by {rule['id']}: {described(rule)}")
            is_active = rule["status"] == "active"
            step = (
                f"To end it: decide rules revoke {rule['id']}"
                if is_active
                else _describe_status(rule)
            )
        elif group["policy"]:
            lines.append(f"  {group['count']:,} by the policy “{group['policy']}”")
            step = f"To see them: decide list --policy {shlex.quote(group['policy'])}"
        elif group["precedent"]:
            lines.append(f"  {group['count']:,} by the precedent {group['precedent']}")
            step = f"To change them all: decide reverse {group['precedent']}"
        else:
            where = f" in {one_line(group['project'])}" if group["project"] else ""
            lines.append(f"  {group['count']:,} by {group['agent'] or 'a deadline'}{where}")
            step = "To change one: decide reverse ID"
        lines += [
            f"    {e['decision_id']}: {describe_outcome(e | {'args': None})}"
            for e in group["latest"]
        ]
        lines.append(f"    {step}")
    return lines
