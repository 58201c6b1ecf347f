"""Chooses offers: the rules suggested to an approver, so that similar calls pass unasked."""

import posixpath
from collections.abc import Sequence

from decide.domain import limits
from decide.domain.tool_calls import agent_tools, danger, paths
from decide.domain.tool_calls.calls import Call
from decide.domain.tool_calls.findings import Finding, Words
from decide.domain.tool_calls.scopes import Scope

_SHALLOWEST_FOLDER = 2
_DEEPEST_FOLDER = 3
"""A folder that is offered for reading lies 2 to 3 levels below the home, or below `/`."""


def for_effects(call: Call, uncovered: Sequence[Finding], narrower: Sequence[Words]) -> list[Scope]:
    """The scopes of rules that together allow these effects. Empty if any must go to a person.

    `narrower` are prefixes that the agent proposes. One is used if it extends the prefix found
    here.
    """
    if any(each.guard or not (each.presets or each.offer) for each in uncovered):
        return []
    offered: list[Scope] = []
    for finding in uncovered:
        if any(call.is_allowed_by(each, finding) for each in offered):
            continue
        scope = _choose_scope(call, finding, narrower)
        if scope is None or not call.is_allowed_by(scope, finding) or scope.key not in call.keys:
            return _offer_exact_call(call)
        offered.append(scope)
    return offered if len(offered) <= limits.OFFERS else _offer_exact_call(call)


def for_a_described_tool(call: Call, offered: list[Scope], *, is_read_only: bool) -> list[Scope]:
    """Widens the offer of one call to its whole tool, for a tool that its server has described.

    A tool that seems to destroy things or to run commands is widened only if it is said to be
    read-only.
    """
    has_one_effect = len(call.analysis.findings) == 1 and not call.analysis.commands
    is_mild = is_read_only or danger.intent(call.tool.rpartition("__")[2]) == "publishes"
    if offered and has_one_effect and is_mild:
        return [call.scope(tool=call.tool, any_args=True)]
    return offered


def _offer_exact_call(call: Call) -> list[Scope]:
    """The fallback: these exact arguments, unless the call publishes or is a one-off edit."""
    publishes = any(each.kind == "publish" for each in call.analysis.findings)
    return [] if publishes or call.tool in agent_tools.WRITING else [call.exactly]


def _choose_scope(call: Call, finding: Finding, narrower: Sequence[Words]) -> Scope | None:
    if finding.presets:
        return call.scope(preset=finding.presets[0])
    match finding.offer:
        case tuple(prefix):
            longer = (each for each in narrower if each[: len(prefix)] == prefix)
            return call.scope(tool=call.tool, prefix=next(filter(call.starts_with, longer), prefix))
        case "tool":
            return call.scope(tool=call.tool, any_args=True)
        case "domain":
            return call.scope(domain=finding.target)
        case "folder" if folder := _folder_to_read(finding.target, call.workspace.home):
            return call.scope(preset="read", path=folder)
    return None


def _folder_to_read(path: str, home: str) -> str | None:
    """The folder around a path outside the project. None if that would be much of the machine."""
    path = paths.before_any_wildcard(path)
    top = home if paths.below(path, home) is not None else "/"
    names = (paths.below(path, top) or "").split("/")
    if len(names) < _SHALLOWEST_FOLDER or not path.startswith("/"):
        return None
    if posixpath.splitext(path)[1] and len(names) > _SHALLOWEST_FOLDER:
        names.pop()
    return posixpath.join(top, *names[:_DEEPEST_FOLDER])
