"""Checks the policies in the settings, and decides whether they replace those in force.

The policies in force are stored. They stay while the file has none, or has one with a mistake.
"""

from collections.abc import Callable, Iterator

from decide.domain.errors import BadInput, WorkerProblem
from decide.domain.model import conditions
from decide.domain.model.policies import Policy, PolicySet, place_of
from decide.domain.model.team import Team
from decide.settings.model import Settings


def must_compile(policies: list[Policy]) -> None:
    """Refuses a bad expression, and names its place."""

    def check(place: str, expression: str | None, must_fit: Callable[[str], None]) -> None:
        try:
            if expression:
                must_fit(expression)
        except BadInput as error:
            raise BadInput(f"{place}: {error}") from None

    for position, policy in enumerate(policies):
        place = place_of(position, policy)
        check(f"{place}.when", policy.when, conditions.must_be_a_condition)
        if policy.budget:
            check(f"{place}.budget.sum", policy.budget.sum, conditions.must_be_a_number)


def mistakes(settings: Settings) -> list[str]:
    """What is wrong with the policies' assignees, given the people that there are now."""
    return [
        f"{place_of(position, policy)}.{mistake}"
        for position, policy in enumerate(settings.policies or ())
        for mistake in _mistakes_in(policy, settings.team)
    ]


def _mistakes_in(policy: Policy, team: Team) -> Iterator[str]:
    unknown = [name for name in policy.assignees if not (team.is_group(name) or team.person(name))]
    for name in unknown:
        similar = team.similar_names(name)
        hint = f" (did you mean {similar[0]!r}?)" if similar else ""
        yield f"assignees: unknown group or person {name!r}{hint}"
    able = len(team.able_among(policy.assignees))
    if policy.assignees and not unknown and able < policy.quorum:
        people = ", ".join(policy.assignees)
        yield f"quorum: it needs {policy.quorum} of {people}, and only {able} can answer"


def to_store(settings: Settings) -> PolicySet | None:
    """The file's policies, if they are to replace those in force.

    With none in force they do so despite a mistake in their assignees. Their calls then wait for an
    admin, and do not go to whomever the asker names.
    """
    if settings.policies is None or (settings.team.policies.policies and mistakes(settings)):
        return None
    return PolicySet.of(settings.policies, settings.groups)


def problems(settings: Settings) -> list[WorkerProblem]:
    """What `decide status` and `decide doctor` say about the policies."""
    if settings.policies is None and settings.team.policies.policies:
        what = "The settings no longer have `policies`, so the last good ones stay in force."
        return [WorkerProblem(what, 'Put them back. To have none, write "policies": [].')]
    in_force = settings.team.policies.policies
    is_refused = in_force and in_force != tuple(settings.policies or ())
    effect = " The last good policies stay in force." if is_refused else ""
    return [
        WorkerProblem(f"decisions.json: {mistake}.{effect}", "Mend that policy, or its group.")
        for mistake in mistakes(settings)
    ]


def warnings(settings: Settings) -> list[str]:
    """What is valid in the policies, and probably wrong."""
    policies = settings.policies or []
    messages = []
    for position, policy in enumerate(policies):
        if earlier := next((each for each in policies[:position] if _hides(each, policy)), None):
            place = place_of(position, policy)
            messages.append(f"{place} is never reached, since {earlier.name!r} has no `when`.")
    members = settings.team.members(name for policy in policies for name in policy.assignees)
    if unknown := [name for name in members if not settings.team.person(name)]:
        messages.append(f"The policies name people who are nobody yet: {', '.join(unknown)}.")
    return messages


def _hides(earlier: Policy, later: Policy) -> bool:
    """Whether the earlier policy takes every call that the later one could."""
    if earlier.when or earlier.then == "allow":  # An `allow` is sometimes passed over.
        return False
    return (
        all(map(earlier.is_for_tool, later.tool))
        and all(map(earlier.is_for_agent, later.agents))
        and all(map(earlier.is_for_project, later.project))
    )
