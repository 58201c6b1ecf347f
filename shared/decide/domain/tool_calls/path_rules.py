"""Which effects a rule for a path covers or denies."""

import posixpath
from collections.abc import Iterable

from decide.domain.text import REDACTED
from decide.domain.tool_calls import agent_tools, paths
from decide.domain.tool_calls.findings import Finding
from decide.domain.tool_calls.paths import Workspace
from decide.domain.tool_calls.scopes import Scope

_CAN_BE_NAMED = ("secret", "protected", "outside")
"""The guards that give way to a rule which names the file outright."""


def covers(scope: Scope, finding: Finding, workspace: Workspace) -> bool:
    written = scope.path or ""
    glob = _whole(written, workspace)
    kinds = ("read",) if _is_for_reading(scope) else ("read", "write")
    if not (finding.zone and finding.kind in kinds):
        return False
    names_it = glob == finding.target and not paths.WILDCARD.search(written)
    is_a_whole_place = glob in (workspace.root, workspace.home, "/")
    if finding.guard in _CAN_BE_NAMED and names_it and not is_a_whole_place:
        return True
    if finding.guard == "outside":
        # A folder elsewhere can be named too, unless it holds the home or the project.
        start = paths.before_any_wildcard(glob)
        if any(paths.below(each, start) is not None for each in (workspace.root, workspace.home)):
            return False
    elif finding.guard:
        return False
    is_relative = not written.startswith(("/", "~", ".."))
    if is_relative and paths.in_project(finding.target, workspace) is None:
        return False
    return paths.matches(glob, finding.target)


def denies(scope: Scope, findings: Iterable[Finding], workspace: Workspace) -> bool:
    glob = _of_a_denial(scope, workspace)
    return any(_is_of_the_kind(scope, e) and paths.matches(glob, e.target) for e in findings)


def may_deny(scope: Scope, findings: Iterable[Finding], workspace: Workspace) -> bool:
    """Whether any effect could reach the denied path, as `mv db old` does `db/migrations`."""
    glob = _of_a_denial(scope, workspace)
    is_anywhere = paths.before_any_wildcard(glob) == workspace.root
    for each in findings:
        is_given_to_a_tool = each.zone and not each.needs_a_rule  # A formatter would rewrite it.
        if not (is_given_to_a_tool or _is_of_the_kind(scope, each)):
            continue
        may_hold_it = not (is_given_to_a_tool or is_anywhere or each.target == workspace.root)
        if paths.matches(glob, each.target) or (
            may_hold_it and paths.may_overlap(glob, each.target)
        ):
            return True
    return False


def _is_for_reading(scope: Scope) -> bool:
    return scope.preset == "read" or scope.tool in agent_tools.READERS


def _is_of_the_kind(denial: Scope, finding: Finding) -> bool:
    kinds = ("read",) if _is_for_reading(denial) else ("write", "delete")
    return finding.zone is not None and finding.kind in kinds


def _of_a_denial(scope: Scope, workspace: Workspace) -> str:
    """A gap that a redaction has left in a denial stands for anything."""
    return _whole((scope.path or "").replace(REDACTED, "*"), workspace)


def _whole(glob: str, workspace: Workspace) -> str:
    """A rule's glob from the top of the file system. As in git, `*.md` is at any depth."""
    if "/" not in glob and paths.WILDCARD.search(glob):
        glob = posixpath.join("**", glob)
    return paths.resolved(paths.with_home(glob, workspace), workspace.root)
