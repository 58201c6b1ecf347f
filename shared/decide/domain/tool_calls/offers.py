"""The rules to offer a person who approves a call, so that the next one like it needs no one."""

import posixpath
from collections.abc import Sequence

from decide.domain import limits
from decide.domain.tool_calls import agent_tools, paths
from decide.domain.tool_calls.calls import Call
from decide.domain.tool_calls.findings import Finding, Words
from decide.domain.tool_calls.scopes import Scope

_SHALLOWEST_FOLDER = 2
_DEEPEST_FOLDER = 3
"""How far below the home, or below `/`, a folder is that is offered for reading."""


def for_effects(call: Call, uncovered: Sequence[Finding], narrower: Sequence[Words]) -> list[Scope]:
    """The rules that together cover these effects. Empty if any of them is left to a person.

    `narrower` are prefixes that the asker proposes. One is taken if it adds words to ours.
    """
    if any(each.guard or not (each.presets or each.offer) for each in uncovered):
        return []
    offered: list[Scope] = []
    for finding in uncovered:
        if any(call.is_allowed_by(each, finding) for each in offered):
            continue
        scope = _for_one(call, finding, narrower)
        if scope is None or not call.is_allowed_by(scope, finding) or scope.key not in call.keys:
            return _for_the_very_call(call)
        offered.append(scope)
    return offered if len(offered) <= limits.OFFERS else _for_the_very_call(call)


def _for_the_very_call(call: Call) -> list[Scope]:
    publishes = any(each.kind == "publish" for each in call.analysis.findings)
    return [] if publishes or call.tool in agent_tools.WRITING else [call.exactly]


def _for_one(call: Call, finding: Finding, narrower: Sequence[Words]) -> Scope | None:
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
