"""Words what follows from a change to a person: before it is confirmed, and after it is made."""

from collections.abc import Sequence

from decide.api.staff import Consequences
from decide.domain.model.decision import Decision
from decide.domain.model.people import Person
from decide.domain.model.team import Team
from decide.domain.text import counted, shorten
from decide.domain.times import iso
from decide.domain.views.schemas import RemovedJson

_QUESTIONS_NAMED = 6
_ROLES = {
    "viewer": "can read questions, but not answer them",
    "human": "can answer questions, and make rules",
    "admin": "can see every project, and manage people",
}


def before_a_change(team: Team, planned: Consequences) -> list[str]:
    """Empty if the change only does what its form says, as new quiet hours do."""
    old, new, ends_links, revoked, _ = planned.change
    lines = []
    if old and old.email and old.email.lower() != new.email.lower():
        lines.append(f"The address changes from {old.email} to {new.email or 'none'}.")
    if unknown := [group for group in new.groups if not team.is_group(group)]:
        lines.append(f"There is no group {', '.join(unknown)} yet, so this starts a new one.")
    if old and old.role != new.role:
        lines.append(f"{new.name} gets the role {new.role}, and {_ROLES[new.role]}.")
    if old and old.generation != new.generation:
        lines.append(
            "They lose their tokens, chat accounts and pending votes. Their rules end too."
        )
    if old and (left := [group for group in old.groups if group not in new.groups]):
        lines.append(
            f"They leave {', '.join(left)}. They keep any open question that they can still answer."
        )
    if old and (joined := [group for group in new.groups if group not in old.groups]):
        lines.append(f"They join {', '.join(joined)}, and get new questions that are put there.")
    if ends_links:
        lines.append(f"The links in earlier messages to {new.name} stop working.")
    if devices := sum(credential.use == "session" for credential in revoked):
        lines.append(f"{counted(devices, 'device')} will be signed out.")
    if planned.lost_projects:
        lines.append(f"They no longer see the private projects {', '.join(planned.lost_projects)}.")
    if planned.gained_projects:
        lines.append(f"They see the private projects {', '.join(planned.gained_projects)}.")
    if planned.invitation_goes_to:
        lines.append(f"An invitation is mailed to {planned.invitation_goes_to}.")
    elif planned.invites:
        lines.append("You get a link that signs them in, to pass on yourself.")
    if planned.questions:
        lines.append(f"{counted(len(planned.questions), 'open question')} will be handed on:")
    return lines


def after_a_change(done: Consequences) -> list[str]:
    lines = _handed_on([(each.question, each.assignment.assignees) for each in done.questions])
    return [*lines, invited(done.invitation_goes_to)] if done.invites else lines


def invited(address: str | None) -> str:
    if address is None:
        return "No invitation can be mailed, so pass the link on yourself."
    return f"An invitation is queued for {address}. Their page says whether it was delivered."


def _handed_on(questions: Sequence[tuple[str, Sequence[str]]]) -> list[str]:
    lines = [
        f"{shorten(question, 80)} is now for {shorten(', '.join(assignees), 40) or 'anyone'}"
        for question, assignees in questions[:_QUESTIONS_NAMED]
    ]
    more = len(questions) - len(lines)
    return [*lines, f"And {more:,} more."] if more else lines


def after_a_removal(removed: RemovedJson) -> list[str]:
    questions = [(each["question"], each["assignees"]) for each in removed["questions"]]
    lines = [f"{removed['name']} is removed, and had {counted(len(questions), 'open question')}."]
    lines += _handed_on(questions)
    if denials := removed["denials"]:
        ids = shorten(", ".join(rule["id"] for rule in denials), 200)
        lines.append(
            f"Their {counted(len(denials), 'denial')} of tool calls will stay in force until "
            f"revoked on the Rules page: {ids}"
        )
    return lines


def before_a_cover(team: Team, person: Person, questions: Sequence[Decision]) -> list[str]:
    assert person.cover
    cover = person.cover.by
    last_day = iso(person.cover.until - 1)[:10]
    lines = [
        f"Through {last_day}, {cover} also gets {person.name}'s questions, and may answer them."
    ]
    if uncovered := team.projects_closed_to(cover, open_to=person.name):
        named = ", ".join(uncovered)
        lines.append(f"These private projects stay uncovered, since {cover} is no member: {named}.")
    waiting = counted(len(questions), "waiting question")
    return [*lines, f"{cover} is sent {waiting} at once{':' if questions else '.'}"]
