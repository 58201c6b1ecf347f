"""Finds the service, and chooses the credential that this process may use."""

import os
import sys
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from decide.client import place
from decide.domain.errors import BadInput, NotAllowed, Unauthenticated, Unreachable
from decide.domain.model.names import PERSON_ROLES, token_role
from decide.settings import home

_ADDRESS_VARIABLES = ("DECIDE_ACTOR", "BD_ACTOR")
RUNTIMES = {
    "GT_ROLE": "gastown",
    "CLAUDECODE": "claude-code",
    "CODEX_THREAD_ID": "codex",
    "CODEX_SANDBOX": "codex",
    "CODEX_MCP": "codex",  # Codex sets none for an MCP server, so `decide setup` does.
    "CODEX_SANDBOX_NETWORK_DISABLED": "codex",
    "GEMINI_CLI": "gemini-cli",
    "CURSOR_AGENT": "cursor",
    "OPENCODE": "opencode",
    "CLINE_ACTIVE": "cline",
    "AI_AGENT": "agent",
}
"""Variables that agents' runtimes set for the commands that they run."""


class NoService(Unreachable):
    """No service is configured, as opposed to one that is configured and does not answer."""


class Target(NamedTuple):
    """Where calls go, and the headers that say who makes them."""

    url: str
    headers: dict[str, str]
    is_local: bool
    """Whether it is the service that `decide up` runs on the data folder."""

    def has_stopped(self) -> bool:
        """Whether the local service has let go of its port, which anything may since have taken."""
        return self.is_local and not home.is_serving()


def agent_mark() -> str | None:
    """The name of the environment variable that marks this process as an agent, if one is set."""
    return next(filter(os.environ.get, _ADDRESS_VARIABLES), runtime_mark())


def runtime_mark() -> str | None:
    """The name of the variable that shows an agent runtime started this process, if one is set."""
    return next(filter(os.environ.get, RUNTIMES), None)


def checked_url(url: str) -> str:
    try:
        url = url.strip().rstrip("/")
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isascii() or " " in url:
        raise BadInput("The service's address must be a URL, like https://decide.example.com.")
    return url


def _read_credentials(url: str | None, file: str) -> dict[str, str]:
    """A file's credentials, unless they were stored for another service than the one named."""
    stored = home.read(file)
    return stored if stored.get("url") and url in (None, "", stored["url"]) else {}


class Identity(NamedTuple):
    """What the caller said about the service and itself. The environment supplies the rest."""

    url: str | None = None
    token: str | None = None
    actor: str | None = None
    runtime: str = "python"
    """The fallback name for an agent with no `actor` and no variable from `RUNTIMES`."""
    may_be_person: bool = False
    """Whether a stored person's credential may be used. Only the CLI sets it."""
    always_agent: bool = False
    """Whether to refuse a person's token even where it is given explicitly."""

    def target(self) -> Target:
        """Resolves the URL and token from these fields, the environment or stored files."""
        url = self.url or os.environ.get("DECIDE_URL")
        url = url and checked_url(url)
        token = (self.token or os.environ.get("DECIDE_TOKEN") or "").strip()
        mark = agent_mark()
        stored: dict[str, str] = {}
        is_local = False
        if not (url and token):
            stored = _read_credentials(url, home.LOGIN)
            if not stored:
                stored = _read_credentials(url, home.SERVICE)
                is_local = bool(stored)
        if is_local and not home.is_serving():
            raise NoService(
                f"The decide service at {stored['url']} has stopped. {home.how_to_start()}"
            )
        if not (url := url or stored.get("url")):
            raise NoService(
                f"No decide service is running. {home.how_to_start()} To use one elsewhere, run "
                "`decide login URL` or set DECIDE_URL."
            )
        use_person_token = not token and self.may_be_person and not mark
        token = token or stored.get("person_token" if use_person_token else "agent_token", "")
        if not token:
            raise Unauthenticated(f"There is no token for {url}. Set DECIDE_TOKEN, or log in.")
        if not (token.isascii() and token.isprintable()):
            raise Unauthenticated("That is not a decide token. Was all of it copied?")
        headers = {"Authorization": f"Bearer {token}"}
        if token_role(token) not in PERSON_ROLES:
            headers |= self._agent_headers()
        elif self.always_agent or self.actor or (mark and not self.token):
            why = f" ({mark} is set)" if mark else ""
            raise NotAllowed(
                f"This process is an agent's{why}, and the token is a person's. "
                "Unset DECIDE_TOKEN, or give it an agent's token."
            )
        # With no terminal this may be an unrecognised agent, so the service restricts the token.
        if use_person_token and not (sys.stdin and sys.stdin.isatty()):
            headers["Decide-Unattended"] = "1"
        return Target(url, headers, is_local)

    def _agent_headers(self) -> dict[str, str]:
        if address := self.actor or next(
            filter(None, map(os.environ.get, _ADDRESS_VARIABLES)), None
        ):
            return {"Decide-Actor": quote(address, errors="replace")}
        runtime = RUNTIMES.get(agent_mark() or "", self.runtime)
        project = "-".join(place.here().get("project", "local")[:100].split())
        return {"Decide-Runtime": quote(f"{project}/{runtime}")}
