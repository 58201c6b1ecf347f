"""`decide open` and `decide invite`, which make sign-in links for the web inbox."""

import sys

import click

from decide.cli import flags
from decide.cli.common import client, note, show


@click.command("open")
@click.option("--no-browser", is_flag=True, help="Only print the link.")
@flags.as_json
def open_inbox(no_browser: bool, as_json: bool) -> None:
    """Open the inbox in a browser, signed in. The link works once."""
    url = client().transport.target().url + client().call("POST", "/v1/sign-ins")["path"]
    show({"url": url}, as_json, lambda _: [url])
    if sys.stdout.isatty() and not (no_browser or as_json):
        click.launch(url)


@click.command()
@click.argument("name")
@click.option(
    "--role",
    type=click.Choice(["human", "admin", "viewer"], False),
    help="[default: the one that they have, or human]",
)
@flags.as_json
def invite(name: str, role: str | None, as_json: bool) -> None:
    """Make a link that signs a colleague's phone in for a year."""
    made = client().call("POST", "/v1/invitations", {"name": name, "role": role})
    url = made["url"] or client().transport.target().url + made["path"]
    show({"name": name, "url": url}, as_json, lambda _: [url])
    note(f"It works once, within 7 days. To end their access: decide people remove {name}")
    if "//127." in url or "//localhost" in url:
        note(
            "⚠ A phone cannot reach this address. Set DECIDE_PUBLIC_URL (docs/guides/deploying.md)."
        )
