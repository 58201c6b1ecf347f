"""A tool call with its context, and how the scopes of standing rules match it.

A scope says what a rule is about, such as a command prefix, a path or a domain. A rule that allows
is matched against each effect (`Finding`). A rule that denies is matched against the whole call.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from decide.domain.text import REDACTED, folded
from decide.domain.tool_calls import agent_tools, effects, path_rules, paths
from decide.domain.tool_calls.effects import Analysis
from decide.domain.tool_calls.findings import Finding
from decide.domain.tool_calls.paths import Workspace
from decide.domain.tool_calls.scopes import (
    Scope,
    exact_key,
    named_key,
    prefix_key,
    same_repository_key,
)


@dataclass(frozen=True)
class Call:
    tool: str
    args: dict[str, Any]
    project: str | None = None
    repository: str | None = None
    workspace: Workspace = Workspace()  # noqa: RUF009
    data_folder: str | None = None
    """The folder of decide's own data. It holds tokens, so it is a secret wherever it lies."""

    @cached_property
    def analysis(self) -> Analysis:
        analysed = effects.analyse(self.tool, self.args, self.workspace)
        folder = self.data_folder
        # The agent may be on another machine, where that path holds its project.
        if folder is None or paths.below(self.workspace.root, folder) is not None:
            return analysed
        findings = (self._guard_data_folder(folder, each) for each in analysed.findings)
        return analysed._replace(findings=tuple(findings))

    def _guard_data_folder(self, folder: str, finding: Finding) -> Finding:
        """Marks the effect as touching a secret if its path is in the folder, or contains it."""
        if finding.guard or not finding.zone:
            return finding
        is_above = finding.zone != "project" and paths.below(folder, finding.target) is not None
        if (is_above and finding.needs_a_rule) or paths.may_be_below(finding.target, folder):
            return replace(finding, guard="secret", needs_a_rule=True)
        return finding

    def scope(self, **fields: Any) -> Scope:
        """A scope in this call's project and repository."""
        return Scope(project=self.project, repository=self.repository, **fields)

    @property
    def exactly(self) -> Scope:
        """The scope of this very call. `git push` on another branch is another call."""
        publishes = any(each.kind == "publish" for each in self.analysis.findings)
        args = agent_tools.without_remarks(self.tool, self.args)
        branch = self.workspace.branch if publishes else None
        return self.scope(tool=self.tool, args=args, branch=branch)

    def starts_with(self, prefix: tuple[str, ...]) -> bool:
        """Whether any command that the call runs starts with these words."""
        return any(words[: len(prefix)] == prefix for words in self.analysis.commands)

    @cached_property
    def keys(self) -> list[str]:
        """The lookup keys of all rules that could apply, in this project or in all projects."""
        scope_keys = [*self._project_keys(folded(self.project or "")), *self._project_keys(None)]
        return list(dict.fromkeys(scope_keys))

    def _project_keys(self, project: str | None) -> Iterator[str]:
        yield exact_key(project, self.tool, self.args)
        yield named_key(project, "tool", self.tool)
        for words in self.analysis.commands:
            yield from (prefix_key(project, self.tool, words[:n]) for n in range(len(words), 0, -1))
        for finding in self.analysis.findings:
            yield from (named_key(project, "preset", each) for each in finding.presets)
            if finding.zone:
                yield named_key(project, "path", "")
            if finding.kind == "network":
                yield from (named_key(project, "domain", e) for e in _domains_of(finding.target))

    def is_denied_by(self, scope: Scope) -> bool:
        """Whether a denial that was found under one of the call's keys is about any part of it."""
        if not self.may_be_denied_by(scope):
            return False
        return not scope.path or path_rules.denies(scope, self.analysis.findings, self.workspace)

    def may_be_denied_by(self, scope: Scope) -> bool:
        """Like `is_denied_by`, but it is enough that the call could touch a denied path."""
        # A repository or tool name that was redacted from the rule matches anything.
        can_compare_repositories = self.repository and REDACTED not in (scope.repository or "")
        if can_compare_repositories and not self._matches_repository(scope):
            return False
        if not (REDACTED in scope.tool or self._matches_tool(scope)):
            return False
        return not scope.path or path_rules.may_deny(scope, self.analysis.findings, self.workspace)

    def is_allowed_by(self, scope: Scope, finding: Finding) -> bool:
        """Whether a rule that was found under one of the call's keys covers this effect."""
        if not (self._matches_repository(scope) and self._matches_tool(scope)):
            return False
        if scope.path:
            is_here = self._is_on_the_agents_machine
            return is_here and path_rules.covers(scope, finding, self.workspace)
        if finding.guard:
            return False
        if scope.prefix:
            length = len(scope.prefix)
            return any(
                length >= each.shortest and each.words[:length] == scope.prefix
                for each in finding.invocations
            )
        if scope.preset:
            return scope.preset in finding.presets
        if scope.domain:
            is_a_fetch = finding.kind == "network" and self._is_on_the_agents_machine
            return is_a_fetch and scope.domain in _domains_of(finding.target)
        return scope.branch in (None, self.workspace.branch)

    def _matches_repository(self, scope: Scope) -> bool:
        wanted = same_repository_key(scope.repository)
        return wanted in (None, same_repository_key(self.repository))

    def _matches_tool(self, scope: Scope) -> bool:
        """For a path, the tools that edit files count as one."""
        both_edit = scope.path and {scope.tool, self.tool} <= set(agent_tools.EDITORS)
        return scope.tool in ("", self.tool) or bool(both_edit)

    @property
    def _is_on_the_agents_machine(self) -> bool:
        return self.tool in agent_tools.SHELLS or effects.command_in(self.tool, self.args) is None


def _domains_of(host: str) -> list[str]:
    """The ways for a rule to name a host: with its port, without, or as `*.example.com`."""
    name = host if host.endswith("]") else host.rsplit(":", 1)[0]
    labels = name.split(".")
    return [host, name, *("*." + ".".join(labels[n:]) for n in range(1, len(labels) - 1))]
