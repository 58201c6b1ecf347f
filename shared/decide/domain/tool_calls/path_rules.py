"""Matches a rule for a path, such as `docs/**`, against the file effects of a tool call."""

import posixpath
from collections.abc import Iterable

from decide.domain.text import REDACTED
from decide.domain.tool_calls import agent_tools, paths
from decide.domain.tool_calls.findings import Finding
from decide.domain.tool_calls.paths import Workspace
from decide.domain.tool_calls.scopes import Scope

_OVERRIDABLE_GUARDS = ("secret", "protected", "outside")
"""Reasons to require a person that a rule overrides by naming the file, with no wildcard."""


def covers(scope: Scope, finding: Finding, workspace: Workspace) -> bool:
    """Whether an allowing rule with this scope allows the effect."""
    written = scope.path or ""
    glob = _resolve_glob(written, workspace)
    kinds = ("read",) if _is_for_reading(scope) else ("read", "write")
    if not (finding.zone and finding.kind in kinds):
        return False
    names_exact_file = glob == finding.target and not paths.WILDCARD.search(written)
    is_top_folder = glob in (workspace.root, workspace.home, "/")
    if finding.guard in _OVERRIDABLE_GUARDS and names_exact_file and not is_top_folder:
        return True
    if finding.guard == "outside":
        # A rule may allow a folder outside the project, unless it contains the home or the project.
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
    glob = _denied_glob(scope, workspace)
    return any(_is_denied_access(scope, e) and paths.matches(glob, e.target) for e in findings)


def may_deny(scope: Scope, findings: Iterable[Finding], workspace: Workspace) -> bool:
    """Whether any effect could reach the denied path, as `mv db old` does `db/migrations`."""
    glob = _denied_glob(scope, workspace)
    is_anywhere = paths.before_any_wildcard(glob) == workspace.root
    for each in findings:
        is_given_to_a_tool = each.zone and not each.needs_a_rule  # A formatter would rewrite it.
        if not (is_given_to_a_tool or _is_denied_access(scope, each)):
            continue
        may_contain_it = not (is_given_to_a_tool or is_anywhere or each.target == workspace.root)
        if paths.matches(glob, each.target) or (
            may_contain_it and paths.may_overlap(glob, each.target)
        ):
            return True
    return False


def _is_for_reading(scope: Scope) -> bool:
    return scope.preset == "read" or scope.tool in agent_tools.READERS


def _is_denied_access(denial: Scope, finding: Finding) -> bool:
    kinds = ("read",) if _is_for_reading(denial) else ("write", "delete")
    return finding.zone is not None and finding.kind in kinds


def _denied_glob(scope: Scope, workspace: Workspace) -> str:
    """A denying rule's glob. Text that was redacted from it matches anything."""
    return _resolve_glob((scope.path or "").replace(REDACTED, "*"), workspace)


def _resolve_glob(glob: str, workspace: Workspace) -> str:
    """A rule's glob, resolved from the project's root. As in git, `*.md` matches at any depth."""
    if "/" not in glob and paths.WILDCARD.search(glob):
        glob = posixpath.join("**", glob)
    return paths.resolved(paths.with_home(glob, workspace), workspace.root)
