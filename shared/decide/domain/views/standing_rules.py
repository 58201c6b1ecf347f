"""Renders standing rules, which allow or deny tool calls in advance, as JSON and in words.

A scope is the set of calls that a rule matches, and a preset is a named scope. An offer is a rule
that is proposed for one pending call. A suggestion is one drawn from past approvals.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from decide.domain.masking import masked
from decide.domain.text import shorten, visible
from decide.domain.times import iso
from decide.domain.tool_calls import agent_tools
from decide.domain.views import calls

if TYPE_CHECKING:
    from decide.domain.model.decision import Decision
    from decide.domain.model.team import Team
    from decide.domain.tool_calls.rules import Rule
    from decide.domain.tool_calls.scopes import Scope
    from decide.domain.views.record_parts import OfferJson
    from decide.domain.views.schemas import RuleJson, ScopeJson, SuggestionJson

_WIDTH = 200


PRESETS = {
    "read": "reading the project, with programs that only look",
    "edit": "changing the project's files, and the temporary folder",
    "build": "the project's tests, linters and builds, and local git",
    "publish": "pushing a side branch, and opening and commenting on pull requests",
}


def scope_json(scope: Scope) -> ScopeJson:
    return {
        "tool": scope.tool or None,
        "project": scope.project,
        "all_projects": scope.all_projects,
        "repository": scope.repository,
        "preset": scope.preset,
        "prefix": scope.written_prefix or None,
        "path": scope.path,
        "domain": scope.domain,
        "any_args": scope.any_args,
        "args": scope.args,
        "branch": scope.branch,
    }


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
        "id": scope.id,
        **scope_json(scope),
        "approvals": approvals,
        "evidence": [
            {
                "decision_id": each.id,
                "call": calls.of_decision(each).title(_WIDTH),
                "by": each.answer.by,
                "at": iso(each.answer.at),
            }
            for each in latest
            if each.action and each.answer
        ],
    }


def _quoted(text: str) -> str:
    return f"“{shorten(visible(masked(text)), _WIDTH)}”"


def calls_in(scope: ScopeJson | OfferJson) -> str:
    """Describes the calls that a rule matches: `Bash commands that start with “git push”`."""
    tool = visible(scope.get("tool") or "")
    by = f", by {tool}" if tool else ""
    if prefix := scope.get("prefix"):
        return f"{tool} commands that start with {_quoted(prefix)}"
    if path := scope.get("path"):
        only_reads = scope.get("preset") == "read" or tool in agent_tools.READERS
        return f"{'reading' if only_reads else 'edits of'} {_quoted(path)}{by}"
    if preset := scope.get("preset"):
        return f"{preset} ({PRESETS[preset]}){by}"
    if domain := scope.get("domain"):
        return f"fetches from {visible(domain)}{by}"
    if scope.get("any_args"):
        return f"every call of {tool}, whatever its arguments"
    return f"exactly {calls.summary(scope.get('tool') or '', scope.get('args') or {}, _WIDTH)}"


def offered(offer: OfferJson) -> str:
    """An offer in words, for someone who is looking at its call."""
    return "this exact call" if "args" in offer else calls_in(offer)


def place_of(scope: ScopeJson | OfferJson) -> str:
    """Describes where a rule applies, and to which agent: `in shop, for shop/backend`."""
    where = "outside any project"
    if scope.get("all_projects"):
        where = "in all projects"
    elif project := scope.get("project"):
        where = f"in {shorten(visible(project), 60)}"
    if repository := scope.get("repository"):
        where += f" ({shorten(visible(repository), 100)})"
    if branch := scope.get("branch"):
        where += f", on the branch {shorten(visible(str(branch)), 60)}"
    return f"{where}, for {agent}" if (agent := scope.get("agent")) else where


def described(rule: RuleJson) -> str:
    """Describes the whole rule on one line, except for its expiry."""
    return f"{'Deny' if rule['deny'] else 'Allow'} {calls_in(rule)} {place_of(rule)}"


def offer_lines(offers: Sequence[OfferJson]) -> list[str]:
    """A record's offers, numbered, under a line that says where they would hold."""
    numbered = [f"  {number}. {offered(each)}" for number, each in enumerate(offers, 1)]
    return [f"Rules that would allow it {place_of(offers[0])}:", *numbered] if offers else []
