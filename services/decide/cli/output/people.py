"""Formats the output of `decide people`: people, and the log of changes to their access."""

from __future__ import annotations

from typing import TYPE_CHECKING

from decide.domain.text import counted, one_line, shorten
from decide.domain.times import to_the_second
from decide.domain.views import standing_rules

if TYPE_CHECKING:
    from decide.domain.views.schemas import (
        AccessChangeJson,
        HandedOnJson,
        InvitedJson,
        PersonJson,
        RemovedJson,
    )


def _describe_person(person: PersonJson) -> str:
    """A person's contact channels, groups and cover (who stands in for them), on one line."""
    channels = [person["email"]] if person["email"] else []
    channels += [each for each in person["channels"] if each != "email" or not channels]
    details = [", ".join(channels) or "no address"]
    if person["groups"]:
        details.append(f"in {', '.join(person['groups'])}")
    if cover := person["cover"]:
        details.append(f"covered by {cover['by']} until {to_the_second(cover['until'])}")
    return "; ".join(details)


def listing(people: list[PersonJson]) -> list[str]:
    lines = []
    for each in people:
        role_or_status = each["role"] if each["status"] == "active" else each["status"]
        details = "" if each["status"] == "removed" else _describe_person(each)
        lines.append(f"{each['name']:20} {role_or_status:8} {details}".rstrip())
    return lines


def _describe_hand_over(handed_on: HandedOnJson) -> str:
    question = shorten(one_line(handed_on["question"]), 60)
    return f"  {handed_on['id']}  {question} → {', '.join(handed_on['assignees']) or 'anyone'}"


def added(person: InvitedJson) -> list[str]:
    name = person["name"]
    lines = [f"✓ {name} ({person['role']}): {_describe_person(person)}"]
    if person["questions"]:
        lines += ["Handed on:", *map(_describe_hand_over, person["questions"])]
    if person["invitation_sent"]:
        lines.append(f"→ Queued an invitation by email for {name}")
    if person["invitation"]:
        lines += ["This link signs them in, once, within 7 days:", person["invitation"]]
    accounts = {"slack": person["slack"], "telegram": person["telegram"]}
    if not_connected := [
        e for e, account in accounts.items() if account and e not in person["channels"]
    ]:
        lines.append(
            f"⚠ No chat message can be sent until you run: decide connect {not_connected[0]}"
        )
    elif person["email"] and "email" not in person["channels"]:
        lines.append(
            "⚠ No e-mail can be sent until the settings have `smtp` (docs/guides/people.md)."
        )
    elif not person["channels"] and person["role"] != "viewer":
        lines.append(f"⚠ No notice reaches {name}. Add --email ADDRESS.")
    return lines


def removed(person: RemovedJson) -> list[str]:
    questions = person["questions"]
    lines = [f"✓ Removed {person['name']}, who had {counted(len(questions), 'open question')}"]
    lines += map(_describe_hand_over, questions)
    if person["denials"]:
        lines.append("Their denials stay in force until an admin runs `decide rules revoke ID`:")
    for rule in person["denials"]:
        lines.append(f"  {rule['id']}  {one_line(standing_rules.calls_in(rule))}")
    return lines


def covered(person: PersonJson) -> list[str]:
    if not (cover := person["cover"]):
        return [f"✓ Nobody covers for {person['name']}"]
    lines = [f"✓ {cover['by']} covers for {person['name']} until {to_the_second(cover['until'])}"]
    if uncovered := ", ".join(cover["uncovered_projects"]):
        lines.append(f"⚠ Not covered, since {cover['by']} is no member: {one_line(uncovered)}")
    return lines


def changes(rows: list[AccessChangeJson]) -> list[str]:
    return [
        f"{to_the_second(each['at'])}  {each['actor']:12} {each['type']:15} {each['subject']}"
        + (f": {each['detail']}" if each["detail"] else "")
        for each in rows
    ]
