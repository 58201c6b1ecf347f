"""A standing rule, or a suggestion for one, as JSON and in words."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from decide.domain import json_values
from decide.domain.masking import masked
from decide.domain.text import shorten, visible
from decide.domain.times import iso
from decide.domain.views import calls

if TYPE_CHECKING:
    from decide.domain.model.decision import Decision
    from decide.domain.model.team import Team
    from decide.domain.tool_calls.rules import Rule, Scope
    from decide.domain.views.schemas import RuleJson, ScopeJson, SuggestionJson

_WIDTH = 200


def scope_json(scope: Scope) -> ScopeJson:
    prefix = scope.written_prefix or None
    return {"tool": scope.tool, "project": scope.project, "prefix": prefix, "args": scope.args}


def rule_json(
    rule: Rule, team: Team, now: float, uses: int, last_used_at: float | None
) -> RuleJson:
    status: Literal["active", "revoked", "expired", "ended"] = "active"
    if rule.revoked_at is not None:
        status = "revoked"
    elif not team.upholds(rule):
        status = "ended"
    elif not rule.stands_at(now):
        status = "expired"
    return {
        "id": rule.id,
        **scope_json(rule.scope),
        "agent": rule.agent,
        "deny": rule.deny,
        "status": status,
        "by": rule.by,
        "created_at": iso(rule.created_at),
        "expires_at": iso(rule.expires_at) if rule.expires_at else None,
        "source": rule.source,
        "revoked_by": rule.revoked_by,
        "revoked_at": iso(rule.revoked_at) if rule.revoked_at else None,
        "uses": uses,
        "last_used_at": iso(last_used_at) if last_used_at else None,
    }


def suggestion_json(scope: Scope, approvals: int, latest: Sequence[Decision]) -> SuggestionJson:
    return {
        **scope_json(scope),
        "approvals": approvals,
        "evidence": [
            {
                "decision_id": each.id,
                "call": calls.summary(each.action.tool, each.action.args, _WIDTH),
                "by": each.answer.by,
                "at": iso(each.answer.at),
            }
            for each in latest
            if each.action and each.answer
        ],
    }


def calls_in(scope: ScopeJson) -> str:
    """The calls that a rule is about, on one line."""
    if scope["prefix"] is None:
        return f"exactly {calls.summary(scope['tool'], scope['args'] or {}, _WIDTH)}"
    prefix = shorten(visible(masked(scope["prefix"])), _WIDTH)
    return f"{visible(scope['tool'])} commands that start with “{prefix}”"


def described(rule: RuleJson) -> str:
    """All that a rule says, but for its expiry."""
    where = f" in {shorten(rule['project'], 60)}" if rule["project"] else " outside any project"
    who = f", for {rule['agent']}" if rule["agent"] else ""
    return f"{'Deny' if rule['deny'] else 'Allow'} {calls_in(rule)}{where}{who}"


def command_to_accept(suggestion: SuggestionJson) -> str:
    what = ["--prefix", suggestion["prefix"] or ""]
    if suggestion["prefix"] is None:
        what = ["--args", json_values.written(suggestion["args"])]
    project = suggestion["project"] or ""
    return shlex.join(
        ["decide", "rules", "add", "--tool", suggestion["tool"], *what, "--project", project]
    )
