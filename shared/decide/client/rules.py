"""The operations on standing rules."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from decide.client.steps import Duration, Steps, segment
from decide.client.transport import Call

if TYPE_CHECKING:
    from decide.domain.views.schemas import RuleJson, SuggestionJson


def add_rule(
    tool: str,
    *,
    project: str,
    prefix: str | None = None,
    args: Mapping[str, Any] | None = None,
    agent: str | None = None,
    duration: Duration | None = None,
    deny: bool = False,
) -> Steps[RuleJson]:
    """Allows or denies commands that start with `prefix`, or the call with exactly these `args`.

    It answers the calls that are waiting too. With no `duration` it lasts until it is revoked.
    """
    body = {"tool": tool, "project": project, "prefix": prefix, "args": args, "agent": agent}
    made: RuleJson = yield Call(
        "POST", "/v1/rules", body=body | {"duration": duration, "deny": deny}
    )
    return made


def list_rules(*, project: str | None = None, ended: bool = False) -> Steps[list[RuleJson]]:
    """The rules in force, newest first. With `ended`, those that have lately ended too."""
    return list((yield Call("GET", "/v1/rules", {"project": project, "ended": ended})))


def get_rule(rule_id: str) -> Steps[RuleJson]:
    """One rule, in force or not."""
    found: RuleJson = yield Call("GET", f"/v1/rules/{segment(rule_id)}")
    return found


def revoke_rule(rule_id: str) -> Steps[RuleJson]:
    """Ends a rule. Once this returns, it answers nothing more."""
    revoked: RuleJson = yield Call("DELETE", f"/v1/rules/{segment(rule_id)}")
    return revoked


def suggest_rules() -> Steps[list[SuggestionJson]]:
    """The rules that people's approvals speak for, each with its evidence."""
    return list((yield Call("GET", "/v1/rule-suggestions")))
