"""Offers the presets that make an agent's everyday calls need nobody."""

import click

from decide.cli.common import client, note
from decide.cli.output import standing_rules
from decide.client import DecideError, place
from decide.client.prompts import person_at_terminal
from decide.domain.text import one_line, visible
from decide.domain.views.standing_rules import PRESETS

_EVERYDAY = ("read", "edit", "build")
_LIMITS = (
    "Secrets, the agent's settings, CI files, new packages, pushes and anything destructive still "
    "come to you.\nWith edit and build, an agent can run code that it wrote. They guard against "
    "its mistakes, and are no sandbox."
)


def offer(*, all_projects: bool, may_ask: bool) -> list[str]:
    """At a terminal, makes the presets that the person agrees to. It gives the lines to print."""
    project = None if all_projects else place.here().get("project")
    if not (project or all_projects):
        return []
    flag = " --all-projects" if all_projects else ""
    later = (
        f"To be asked less: decide rules add --preset read{flag}, and the same for edit and build."
    )
    if not (may_ask and person_at_terminal()):
        return [later]
    try:
        wanted = _not_yet_made(project)
        if not wanted:
            return []
        where = "all your projects" if all_projects else visible(one_line(project or ""))
        note(f"Most of an agent's calls are routine. Rules can approve these in {where}:")
        note(*(f"  {each:<6} {PRESETS[each]}" for each in wanted), _LIMITS)
        if not click.confirm("Allow them?", err=True):
            return [later]
        made = [client().add_rule(preset=each, all_projects=all_projects) for each in wanted]
    except DecideError as error:
        return [f"⚠ No rule was made. {error}", later]
    return [line for rule in made for line in standing_rules.made(rule)]


def _not_yet_made(project: str | None) -> list[str]:
    here = (None, place.of_a_call().get("repository"))
    made = {
        rule["preset"]
        for rule in client().list_rules(project=project)
        if (project or rule["all_projects"]) and rule["repository"] in here and not rule["path"]
    }
    return [each for each in _EVERYDAY if each not in made]
