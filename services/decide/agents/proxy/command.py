"""`decide proxy`: its flags."""

import os
import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from urllib.parse import urlsplit

import click

from decide.client import BadInput
from decide.client.steps import seconds

_LAUNCHER = re.compile(
    r"(?:npx|npm|pnpm|bunx?|node|deno|uvx?|pipx|python[\d.]*|docker|env|run|dlx|exec)"
)
_FLAGS_WITHOUT_A_VALUE = ("-y", "--yes", "-m", "-i", "--rm")


@click.command(
    context_settings={"allow_interspersed_args": False},
    epilog="""\b
Examples:
  decide proxy --name files -- npx -y @modelcontextprotocol/server-filesystem .
  decide proxy --name shop --url https://shop.example.com/mcp --header 'X-Key: ${SHOP_KEY}'
  decide proxy --name shop --url http://localhost:9000/mcp --listen 9001""",
)
@click.option("--name", help="Its tools are then mcp__NAME__TOOL. [default: its program or host]")
@click.option(
    "--hold",
    default="50s",
    show_default=True,
    metavar="TIME",
    help="How long a call waits before the model is told to repeat it.",
)
@click.option("--url", help="The server's Streamable HTTP endpoint, in place of a command.")
@click.option(
    "--header",
    "headers",
    multiple=True,
    metavar="'NAME: VALUE'",
    help="Send this to the URL. ${VARIABLE} is filled in. Repeatable.",
)
@click.option(
    "--listen", metavar="[HOST:]PORT", help="Serve HTTP, on loopback if no host is named."
)
@click.option(
    "--allow-origin", "origins", multiple=True, metavar="URL", help="Let this site's pages connect."
)
@click.argument("command", nargs=-1, type=click.UNPROCESSED)
def proxy(
    name: str | None,
    hold: str,
    url: str | None,
    headers: Sequence[str],
    listen: str | None,
    origins: Sequence[str],
    command: Sequence[str],
) -> int:
    """Put an MCP server behind decide, so that each tool call needs approval."""
    from decide.agents.proxy import running

    if bool(url) == bool(command):
        raise BadInput("Give the server's command after --, or its --url, but not both.")
    if not url and (listen or headers):
        raise BadInput("--listen and --header go with --url.")
    if url and not re.match(r"https?://[^/\s]", url):
        raise BadInput("--url should read like https://HOST/mcp.")
    if name is not None and not re.fullmatch(r"[\w.-]{1,64}", name):
        raise BadInput("--name takes up to 64 letters, digits, dots, hyphens and underscores.")
    if seconds(hold) <= 0:
        raise BadInput("--hold leaves no time for an answer. Give a duration like 50s.")
    options = running.Options(
        name=name or default_name(url, command),
        hold=seconds(hold),
        command=command,
        url=url,
        headers=dict(map(_parse_header, headers)),
        listen=_parse_address(listen) if listen else None,
        origins=[origin.rstrip("/") for origin in origins],
    )
    return running.run(options)


def default_name(url: str | None, command: Sequence[str]) -> str:
    """The URL's host, or the program that the command starts: `npx -y @a/files@2` gives `files`."""
    if url:
        return re.sub(r"[^\w.-]", "-", urlsplit(url).hostname or "server")
    for before, word in zip(("", *command), command, strict=False):
        is_a_value = before.startswith("-") and before not in _FLAGS_WITHOUT_A_VALUE
        program = PurePosixPath(word).name
        if not (is_a_value or word.startswith("-") or "=" in word or _LAUNCHER.fullmatch(program)):
            return re.split(r"[^\w-]", program)[0][:64] or "server"
    return "server"


def _parse_header(written: str) -> tuple[str, str]:
    def filled_in(variable: re.Match[str]) -> str:
        if variable[1] not in os.environ:
            raise BadInput(f"--header: the environment variable {variable[1]} is not set.")
        return os.environ[variable[1]].strip()

    name, colon, value = re.sub(r"\$\{(\w+)\}", filled_in, written).partition(":")
    if not (colon and re.fullmatch(r"[\w-]+", name) and value.isprintable()):
        raise BadInput("--header should read like 'Authorization: Bearer ${TOKEN}'.")
    return name, value.strip()


def _parse_address(written: str) -> tuple[str, int]:
    host, _, port = written.rpartition(":")
    if not (re.fullmatch(r"[0-9]{1,5}", port) and int(port) < 2**16):
        raise BadInput("--listen takes a port, or HOST:PORT.")
    return host.strip("[]") or "127.0.0.1", int(port)
