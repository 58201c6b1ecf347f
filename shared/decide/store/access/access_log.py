"""The audit log of changes to people, tokens, membership, rules and policies, kept for ever."""

import json

from decide.domain.model.people import AccessChange, ChangeType, PrivateProject
from decide.domain.model.policies import PolicySet
from decide.domain.model.team import Team
from decide.domain.times import iso
from decide.domain.tool_calls.rules import Rule
from decide.domain.views.schemas import AccessChangeJson, Page
from decide.store import keys
from decide.store.decisions.records import VERSION_LENGTH, new_version
from decide.store.queues import pages
from decide.store.server import commit as commits
from decide.store.server.client import Redis
from decide.store.server.commit import Commit
from decide.store.server.connection import now

OPERATOR = "(operator)"
"""Who is credited with a change that is made on Redis itself, or in the settings."""


def note(
    commit: Commit, kind: ChangeType, at: float, actor: str, subject: str, detail: str = ""
) -> None:
    entry = AccessChange(type=kind, at=at, actor=actor, subject=subject, detail=detail)
    commit.write("XADD", keys.ACCESS_LOG, "*", "json", entry.stored())


def note_rule(commit: Commit, before: Rule | None, rule: Rule, actor: str, at: float) -> None:
    """Logs a rule's change. Its prefix or arguments are left out, since they may be redacted."""
    if before and rule == before.but(expired=True):
        return  # The log already says when it expires.
    kind: ChangeType = "rule_added" if before is None else "rule_changed"
    if rule.revoked_at == at:
        kind = "rule_revoked"
    duration = f"until {iso(rule.expires_at)}" if rule.expires_at else "until revoked"
    where = "all projects" if rule.scope.all_projects else rule.scope.project or "no project"
    effect = f"{'denies' if rule.deny else 'allows'} calls in {where}"
    note(commit, kind, at, actor, rule.id, effect if rule.revoked_at else f"{effect}, {duration}")


def note_privacy(
    commit: Commit, at: float, actor: str, name: str, project: PrivateProject | None
) -> None:
    detail = "no longer a private project"
    if project:
        members = ", ".join(project.members) or "none"
        agents = ", ".join(project.agents) or "none"
        detail = f"private project: members {members}; agents {agents}"
    note(commit, "members_changed", at, actor, name, detail)


def note_policies(commit: Commit, at: float, before: PolicySet, after: PolicySet) -> None:
    """Logs each policy that is new, changed or gone, and any change of their order."""
    old = {policy.name: policy for policy in before.policies}
    new = {policy.name: policy for policy in after.policies}
    for name, policy in new.items():
        if policy != old.get(name):
            terms = policy.model_dump_json(exclude={"name"}, exclude_defaults=True)
            note(
                commit,
                "policy_changed" if name in old else "policy_added",
                at,
                OPERATOR,
                name,
                terms,
            )
    for name in sorted(old.keys() - new.keys()):
        note(commit, "policy_removed", at, OPERATOR, name)
    if [name for name in old if name in new] != [name for name in new if name in old]:
        note(commit, "policy_changed", at, OPERATOR, "policies", f"new order: {', '.join(new)}")


async def note_groups(client: Redis, team: Team) -> None:
    """Logs how the settings' groups differ from when they were last logged."""
    current = {name: f"group: {', '.join(members)}" for name, members in team.groups.items()}
    stored = await client.get(keys.MEMBERSHIP) or ""
    if (before := json.loads(stored[VERSION_LENGTH:] or "{}")) == current:
        return
    commit = Commit(expected=[(keys.MEMBERSHIP, stored[:VERSION_LENGTH])])
    moment = await now(client)
    commit.write("SET", keys.MEMBERSHIP, new_version() + json.dumps(current))
    for name in sorted(before.keys() | current.keys()):
        if before.get(name) != current.get(name):
            detail = current.get(name, "no longer a group")
            note(commit, "members_changed", moment, OPERATOR, name, detail)
    await commits.apply(client, [commit])  # If it is stale, another scheduler has logged it.


async def page(client: Redis, limit: int, cursor: str | None) -> Page[AccessChangeJson]:
    """One page of the log, newest first."""
    return await pages.page(client, keys.ACCESS_LOG, limit, cursor, _row)


def _row(_entry_id: str, fields: dict[str, str]) -> AccessChangeJson:
    entry = AccessChange.model_validate_json(fields["json"])
    return {
        "type": entry.type,
        "at": iso(entry.at),
        "actor": entry.actor,
        "subject": entry.subject,
        "detail": entry.detail,
    }
