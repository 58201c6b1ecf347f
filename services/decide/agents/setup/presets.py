"""Offers to create presets: ready-made standing rules that approve an agent's routine calls."""

import click

from decide.cli.common import client, note
from decide.cli.output import standing_rules
from decide.client import DecideError, place
from decide.client.prompts import person_at_terminal
from decide.domain.text import one_line, visible
from decide.domain.views.standing_rules import PRESETS

_EVERYDAY = ("read", "edit", "build")
_CAVEATS = (
    "Secrets, the agent's settings, CI files, new packages, pushes and anything destructive still "
    "come to you.\nWith edit and build, an agent can run code that it wrote. They guard against "
    "its mistakes, and are no sandbox."
)


def offer(*, all_projects: bool, may_ask: bool) -> list[str]:
    """At a terminal, creates the presets if the person agrees. Returns the lines to print."""
    project = None if all_projects else place.here().get("project")
    if not (project or all_projects):
        return []
    flag = " --all-projects" if all_projects else ""
    hint = (
        f"To be asked less: decide rules add --preset read{flag}, and the same for edit and build."
    )
    if not (may_ask and person_at_terminal()):
        return [hint]
    try:
        wanted = _missing_presets(project)
        if not wanted:
            return []
        where = "all your projects" if all_projects else visible(one_line(project or ""))
        note(f"Most of an agent's calls are routine. Rules can approve these in {where}:")
        note(*(f"  {each:<6} {PRESETS[each]}" for each in wanted), _CAVEATS)
        if not click.confirm("Allow them?", err=True):
            return [hint]
        made = [client().add_rule(preset=each, all_projects=all_projects) for each in wanted]
    except DecideError as error:
        return [f"⚠ No rule was made. {error}", hint]
    return [line for rule in made for line in standing_rules.format_created(rule)]


def _missing_presets(project: str | None) -> list[str]:
    repositories = (None, place.for_tool_call().get("repository"))
    made = {
        rule["preset"]
        for rule in client().list_rules(project=project)
        if (project or rule["all_projects"])
        and rule["repository"] in repositories
        and not rule["path"]
    }
    return [each for each in _EVERYDAY if each not in made]
