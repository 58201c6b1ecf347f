"""`decide people`: manages people, their access, and cover (a stand-in during an absence)."""

from typing import Any

import click

from decide.cli import flags
from decide.cli.common import client, show
from decide.cli.output import people as layouts
from decide.client import BadInput
from decide.client.steps import fetch_pages, segment


def _person_path(name: str) -> str:
    return f"/v1/people/{segment(name, 'name')}"


@click.group()
def people() -> None:
    """Add and remove people, and set their cover."""


@people.command("add")
@click.argument("name")
@click.option("--email", metavar="ADDRESS", help="Where notices reach them. '' removes it.")
@click.option(
    "--role",
    type=click.Choice(["human", "admin", "viewer"], False),
    help="[default: the one that they have, or human]",
)
@click.option("--slack", metavar="USER_ID", help="Their Slack account. '' unlinks it.")
@click.option("--telegram", metavar="USER_ID", help="Their Telegram account. '' unlinks it.")
@click.option("--timezone", metavar="ZONE", help="For the times in notices, like Europe/Berlin.")
@click.option("--group", "groups", multiple=True, help="Repeat it for each of theirs. '' for none.")
@flags.as_json
def add_person(name: str, groups: tuple[str, ...], as_json: bool, **fields: Any) -> None:
    """Add and invite a person, or change one.

    Anyone may set their own address: decide people add me --email ADDRESS
    """
    fields["groups"] = list(filter(None, groups)) if groups else None
    person = client().call(
        "PUT", _person_path(name), {k: v for k, v in fields.items() if v is not None}
    )
    if (link := person["invitation"]) and link.startswith("/"):
        person["invitation"] = client().transport.target().url + link
    show(person, as_json, layouts.added)


@people.command("list")
@flags.as_json
def list_people(as_json: bool) -> None:
    """List everyone who has access, or had it."""
    show(client().call("GET", "/v1/people"), as_json, layouts.listing)


@people.command("remove")
@click.argument("name")
@click.option("--to", metavar="NAME", help="Who gets their open questions. [default: the overseer]")
@flags.as_json
def remove_person(name: str, to: str | None, as_json: bool) -> None:
    """End all of a person's access, at once and for good."""
    show(client().call("DELETE", _person_path(name), to=to), as_json, layouts.removed)


@people.command("cover")
@click.argument("name")
@click.option("--by", metavar="NAME", help="Who gets their questions too, and may answer them.")
@click.option("--until", metavar="DATE|14d", help="The last day (in UTC), a time, or a duration.")
@click.option("--end", is_flag=True, help="End the cover now.")
@flags.as_json
def cover(name: str, by: str | None, until: str | None, end: bool, as_json: bool) -> None:
    """Have a colleague cover for a person, or for `me`."""
    if end and not (by or until):
        person = client().call("DELETE", f"{_person_path(name)}/cover")
    elif by and until and not end:
        person = client().call("PUT", f"{_person_path(name)}/cover", {"by": by, "until": until})
    else:
        raise BadInput("Give both --by and --until, or else --end.")
    show(person, as_json, layouts.covered)


@people.command("open-project")
@click.argument("project")
@flags.as_json
def open_project(project: str, as_json: bool) -> None:
    """Open to everyone a private project that the settings no longer name."""
    opened = client().call("DELETE", f"/v1/private-projects/{segment(project, 'project')}")
    show(opened, as_json, lambda _: [f"✓ Every token now reads {opened['project']}"])


@people.command("log")
@flags.limit
@flags.as_json
def log(limit: int, as_json: bool) -> None:
    """List changes of people, tokens, membership and rules. The newest comes last."""
    changes = client().run(fetch_pages("/v1/access-log", limit))
    changes.reverse()
    show(changes, as_json, layouts.changes)
