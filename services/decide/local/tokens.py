"""`decide token`: manages tokens through the API, or directly in Redis given DECIDE_REDIS_URL."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from decide.cli import flags
from decide.cli.common import client, note, show
from decide.client.steps import segment
from decide.domain.model.names import ROLES
from decide.domain.text import one_line
from decide.domain.times import to_the_second
from decide.local.direct import goes_to_redis, on_redis, with_people

if TYPE_CHECKING:
    from decide.domain.views.schemas import TokenJson
    from decide.store.server.client import Redis


@click.group()
def token() -> None:
    """Create, list and revoke tokens."""


@token.command("create")
@click.argument("name")
@click.option("--role", required=True, type=click.Choice(ROLES, False))
@click.option(
    "--pattern",
    help="Whom an agent's token speaks for, like 'shop/*'. [default: NAME, NAME/*]",
)
@click.option("--project", help="The only project in which an agent's token asks.")
@click.option("--add", is_flag=True, help="Give NAME a further token, as when rotating.")
@flags.as_json
def create_token(as_json: bool, **new: Any) -> None:
    """Make a token. It is shown this once."""
    if goes_to_redis():
        made = on_redis(lambda redis: _create(redis, new))
    else:
        made = client().call("POST", "/v1/tokens", new)
    show(made, as_json, lambda _: [made["token"]])
    note(f"That is the token of {made['name']} ({made['role']}). It cannot be shown again.")


@token.command("list")
@flags.as_json
def list_tokens(as_json: bool) -> None:
    """List who holds a token."""
    if goes_to_redis():
        from decide.store.access import credentials

        rows = on_redis(credentials.listed)
    else:
        rows = client().call("GET", "/v1/tokens")
    show(rows, as_json, _token_lines)


@token.command("revoke")
@click.argument("name")
@click.option("--keep-newest", is_flag=True, help="Finish a rotation: revoke all but the last.")
@flags.as_json
def revoke_token(name: str, keep_newest: bool, as_json: bool) -> None:
    """Revoke every credential of a name, at once."""
    if goes_to_redis():
        revoked = on_redis(lambda redis: _revoke(redis, name, keep_newest))
    else:
        revoked = client().call(
            "DELETE", f"/v1/tokens/{segment(name, 'name')}", keep_newest=keep_newest
        )
    show(revoked, as_json, lambda rows: [f"✓ Revoked {len(rows)}", *_token_lines(rows)])


async def _create(redis: Redis, new: dict[str, Any]) -> TokenJson:
    from decide.store.access import grants

    return await grants.create(redis, **new)


async def _revoke(redis: Redis, name: str, keep_newest: bool) -> list[TokenJson]:
    from decide.store.access import grants
    from decide.store.access.access_log import OPERATOR
    from decide.use_cases import offboarding

    team = (await with_people(redis)).team
    revoked = await grants.revoke(
        redis, name, by=OPERATOR, contacts=team.contacts, keep_newest=keep_newest
    )
    if not keep_newest and (person := team.person(name)):
        await offboarding.drop_votes(redis, person.name, OPERATOR)
    return revoked


def _token_lines(rows: list[TokenJson]) -> list[str]:
    return [
        f"{each['name']:24} {each['role']:7} {each['use']:10} {to_the_second(each['created_at'])}"
        + (f"  speaks for {each['pattern']}" if each["pattern"] else "")
        + (f"  asks only in {one_line(each['project'])}" if each["project"] else "")
        for each in rows
    ]
