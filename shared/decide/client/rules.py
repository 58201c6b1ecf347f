"""Client operations on standing rules, which allow or deny tool calls in advance."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from decide.client import place
from decide.client.steps import Duration, Steps, seconds, segment
from decide.client.transport import Call
from decide.domain.text import folded

if TYPE_CHECKING:
    from decide.domain.views.schemas import (
        PolicyJson,
        ReplayJson,
        RuleJson,
        SuggestionJson,
        VerdictJson,
    )


def add_rule(
    tool: str | None = None,
    *,
    project: str | None = None,
    all_projects: bool = False,
    repository: str | None = None,
    preset: str | None = None,
    prefix: str | None = None,
    path: str | None = None,
    domain: str | None = None,
    any_args: bool = False,
    args: Mapping[str, Any] | None = None,
    agent: str | None = None,
    duration: Duration | None = None,
    deny: bool = False,
) -> Steps[RuleJson]:
    """Allows or denies calls by one of `preset`, `prefix`, `path`, `domain`, `any_args`, `args`.

    In a checkout, `project` is that checkout's unless it is given, and a rule for that project
    keeps to its repository. It answers the calls that are waiting too. With no `duration` it lasts
    until it is revoked.
    """
    body = {
        "tool": tool,
        "project": project,
        "all_projects": all_projects,
        "repository": repository,
    }
    body |= {"preset": preset, "prefix": prefix, "path": path, "domain": domain}
    terms = {"any_args": any_args, "args": args, "agent": agent, "duration": duration, "deny": deny}
    made: RuleJson = yield Call("POST", "/v1/rules", body=_scope_to_checkout({**body, **terms}))
    return made


def _scope_to_checkout(rule: dict[str, Any]) -> dict[str, Any]:
    """Defaults the rule's project to this git checkout's, and then limits it to this repository.

    A rule that names another project, a repository or all projects keeps that scope.
    """
    if rule.get("all_projects") or rule.get("repository"):
        return rule
    here = place.for_tool_call()
    project = here.get("project") if rule.get("project") is None else rule["project"]
    is_here = project and folded(project) == folded(here.get("project", ""))
    return rule | {"project": project, "repository": here.get("repository") if is_here else None}


def test_call(
    tool: str, args: Mapping[str, Any], *, project: str | None = None, agent: str | None = None
) -> Steps[VerdictJson]:
    """What a call would do if it were made here, and what the rules would say. It asks nothing."""
    here = place.for_tool_call()
    body = {name: here.get(name) for name in ("repository", "branch", "folder", "root", "home")}
    call = {"tool": tool, "args": args, "project": project or here.get("project"), "agent": agent}
    verdict: VerdictJson = yield Call("POST", "/v1/rule-tests/call", body=body | call)
    return verdict


def test_rule(since: Duration = "7d", **rule: Any) -> Steps[ReplayJson]:
    """The past calls that a rule would have decided otherwise. It takes `add_rule`'s arguments."""
    body = {"since": _as_text(since), "rule": _scope_to_checkout(rule)}
    replay: ReplayJson = yield Call("POST", "/v1/rule-tests/rule", body=body)
    return replay


def test_settings(settings: str, since: Duration = "7d") -> Steps[ReplayJson]:
    """The past calls that the policies in a settings file's text would have decided otherwise."""
    body = {"since": _as_text(since), "settings": settings}
    replay: ReplayJson = yield Call("POST", "/v1/rule-tests/settings", body=body, timeout=300)
    return replay


def _as_text(since: Duration) -> str:
    return since if isinstance(since, str) else f"{seconds(since)}s"


def list_policies() -> Steps[list[PolicyJson]]:
    """The operator's policies in their order, with their uses and what is left of each budget."""
    return list((yield Call("GET", "/v1/policies")))


def list_rules(*, project: str | None = None, ended: bool = False) -> Steps[list[RuleJson]]:
    """The rules in force, newest first. With `ended`, those that have lately ended too."""
    return list((yield Call("GET", "/v1/rules", {"project": project, "ended": ended})))


def get_rule(rule_id: str) -> Steps[RuleJson]:
    """One rule, in force or not."""
    rule: RuleJson = yield Call("GET", f"/v1/rules/{segment(rule_id)}")
    return rule


def revoke_rule(rule_id: str) -> Steps[RuleJson]:
    """Ends a rule. Once this returns, it answers nothing more."""
    revoked: RuleJson = yield Call("DELETE", f"/v1/rules/{segment(rule_id)}")
    return revoked


def suggest_rules() -> Steps[list[SuggestionJson]]:
    """Lists rules suggested by people's repeated approvals, each with its evidence."""
    return list((yield Call("GET", "/v1/rule-suggestions")))


def accept_suggestion(suggestion_id: str) -> Steps[RuleJson]:
    """Makes the rule that is suggested, until it is revoked."""
    made: RuleJson = yield Call("POST", f"/v1/rule-suggestions/{segment(suggestion_id)}/accept")
    return made


def dismiss_suggestion(suggestion_id: str) -> Steps[None]:
    """Stops suggesting that rule, for everyone and for good."""
    yield Call("DELETE", f"/v1/rule-suggestions/{segment(suggestion_id)}")
