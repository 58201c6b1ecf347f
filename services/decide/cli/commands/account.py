"""`decide login`, `logout`, `whoami` and `away`."""

import os
import sys

import click

from decide.cli import flags
from decide.cli.common import client, note, say, show
from decide.cli.terminal import at_terminal
from decide.client import BadInput, Client, NotAllowed, Unreachable, last_away
from decide.client.identity import agent_mark, checked_url
from decide.settings import home


@click.command()
@click.argument("url")
@click.option("--token", help="Your token. Safer: leave it out, and type or pipe it in.")
@flags.as_json
def login(url: str, token: str | None, as_json: bool) -> None:
    """Use a remote service from now on.

    Stores your token, and a new one for the agents on this machine.
    """
    url = checked_url(url)
    if mark := agent_mark():
        raise NotAllowed(f"Only a person logs in, and {mark} marks this process as an agent's.")
    token = token or os.environ.get("DECIDE_TOKEN")
    if not token:
        token = (
            click.prompt("Token", hide_input=True, err=True)
            if at_terminal()
            else sys.stdin.readline()
        )
    if not (token := token.strip()):
        raise BadInput("No token given. An admin makes one: decide token create NAME --role human")
    with Client(url, token) as remote:
        me = remote.call("GET", "/v1/whoami") | {"url": url}
        agent_token = (
            token
            if me["role"] in ("agent", "viewer")
            else remote.call("POST", "/v1/login")["token"]
        )
    home.write(home.LOGIN, {"url": url, "person_token": token, "agent_token": agent_token})
    show(me, as_json, lambda _: [f"✓ Logged in to {url} as {me['name']} ({me['role']})"])
    if url.startswith("http://") and not url.startswith(("http://127.", "http://localhost")):
        note("This address is not HTTPS, so your token crosses the network unprotected.")


@click.command()
def logout() -> None:
    """Forget the remote service, and use the local one again."""
    (home.folder() / home.LOGIN).unlink(missing_ok=True)
    say("✓ Logged out")


@click.command()
@flags.as_json
def whoami(as_json: bool) -> None:
    """Show who the service takes you to be."""
    me = client().call("GET", "/v1/whoami") | {"url": client().transport.target().url}
    why = f", because {mark} is set" if (mark := agent_mark()) else ""
    show(me, as_json, lambda _: [f"{me['name']} ({me['role']}{why}) at {me['url']}"])


@click.command()
@click.argument("state", type=click.Choice(["on", "off"], False), required=False)
@flags.as_json
def away(state: str | None, as_json: bool) -> None:
    """Say whether agents' own prompts come to you here."""
    method, body = ("PUT", {"away": state == "on"}) if state else ("GET", None)
    try:
        switch = client().call(method, "/v1/away", body)
    except Unreachable:
        if state == "off" and not agent_mark():
            last_away.remember(False)
            note("Until the service is back, agents on this machine use their own prompts.")
        raise
    last_away.remember(switch["away"])
    on = "on: agents' questions come to you through decide"
    off = "off: agents use their own prompts, and your answers are recorded"
    show(switch, as_json, lambda _: [f"Away is {on if switch['away'] else off}"])
    reach = client().call("GET", "/v1/reach")
    if not reach["has_agents"]:
        note(
            "No agent follows your switch. Those on a machine do once you run `decide login` there."
        )
