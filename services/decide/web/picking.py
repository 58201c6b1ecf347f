"""The list from which a form picks people and groups."""

from collections.abc import Sequence

from decide.domain.errors import BadInput
from decide.domain.model import names
from decide.domain.model.team import Team
from decide.domain.text import shorten


def choices(team: Team, project: str | None) -> dict[str, str]:
    """Each person and group that could answer in a project. A group comes with its members."""
    people = [
        person.name
        for person in team.everyone()
        if person.may_answer and team.visibility_of(person.name).sees_project(project)
    ]
    members = {group: team.able_among([group]) for group in team.group_names}
    groups = {
        group: shorten(", ".join(able), 80)
        for group, able in members.items()
        if able and set(able) <= set(people)
    }
    return groups | dict.fromkeys(people, "")


def checked(team: Team, picked: Sequence[str]) -> list[str]:
    """Refuses a name that is no person's or group's, since nobody would get the question."""
    for name in picked:
        if not (team.person(name) or team.is_group(name)):
            raise BadInput(f"Nobody is called {shorten(name, 60)!r}. Pick from the list.")
    return [names.address(name) for name in picked]
