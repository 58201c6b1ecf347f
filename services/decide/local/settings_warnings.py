"""Warns of settings that are valid but probably wrong, such as routes that notify nobody."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from decide.delivery import recipients
from decide.domain.model.events import Requested
from decide.domain.model.kinds import URGENCIES
from decide.settings import home, policies
from decide.settings.model import Settings
from decide.store.operations.problems import missing_project


def _is_local_url(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def warnings(settings: Settings, public_url: str | None) -> list[str]:
    missing = map(missing_project, settings.team.missing_projects)
    messages = [f"{each.what} {each.next_step}" for each in missing]
    messages += [f"{each.what} {each.next_step}" for each in policies.problems(settings)]
    messages += policies.warnings(settings)
    unrouted_urgencies = [
        urgency
        for urgency in URGENCIES
        if not any(map(settings.channel, recipients.preview(settings, Requested(), urgency)))
    ]
    if not any(settings.channels_of(each.name) for each in settings.team.everyone()):
        messages.append(
            "Nobody has a contact, so questions reach only the inbox and `decide mail`. "
            "For your phone, run `decide connect telegram` (or `slack`). For e-mail and more, "
            f"edit {home.settings_folder() / 'decisions.json'} (docs/guides/notifications.md)."
        )
    elif unrouted_urgencies:
        messages.append(
            f"No contact hears of a new question of {' or '.join(unrouted_urgencies)} urgency. "
            "Name one in notify_on_request, like email:human."
        )
    for name, project in settings.projects.items():
        members = settings.team.members(project.members or ())
        if unknown := [each for each in members if not settings.team.person(each)]:
            messages.append(
                f"The project {name} has members who are nobody yet: {', '.join(unknown)}."
            )
    if not public_url or _is_local_url(public_url):
        state = f"point to {public_url}" if public_url else "are left out"
        if not settings.platforms:  # A chat's buttons need no link.
            messages.append(
                f"Links in notices {state}, so they will not work from a phone or another machine. "
                "Set DECIDE_PUBLIC_URL (docs/guides/deploying.md)."
            )
    elif public_url.startswith("http://"):
        messages.append("DECIDE_PUBLIC_URL is not HTTPS, so links and sign-ins can be overheard.")
    return messages
