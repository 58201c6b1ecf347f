"""Commands that run the service's processes."""

import gc
import os
import socket
from collections.abc import Callable, Coroutine
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from typing import Any

import click

from decide.domain.model.kinds import WORKERS
from decide.local.listener import DEFAULT_PORT, LISTENER_VARIABLE, listen, raise_file_limit

_file = click.Path(exists=True, dir_okay=False)
_port = click.IntRange(0, 65535)


def _run(role: str, main: Callable[[str], Coroutine[Any, Any, None]]) -> None:
    import uvloop

    from decide.runtime import logs, tracing
    from decide.settings.environment import environment

    variables = environment()
    logs.configure(role, variables.log_level)
    # Exempt imported objects from garbage collection, which runs many times a second under load.
    gc.freeze()
    gc.set_threshold(20_000)
    with ExitStack() as cleanup:
        tracing.configure(role, cleanup)
        uvloop.run(main(variables.redis()))


@click.command()
@click.option(
    "--port", type=_port, help=f"0 picks a free one. [default: the last, or {DEFAULT_PORT}]"
)
@click.option("--at-login", is_flag=True, help="Run it in the background, now and at each login.")
@click.option("--in-background", is_flag=True, hidden=True, help="As the system runs it.")
def up(port: int | None, at_login: bool, in_background: bool) -> None:
    """Run Redis, the API and the workers.

    Data lives in DECIDE_HOME. With DECIDE_REDIS_URL, it uses that Redis. Ctrl-C or `decide down`
    stops it all. After an upgrade it restarts by itself.
    """
    from decide.local import background, launching, up, welcome
    from decide.local.installation_watch import restarting_after_an_upgrade

    launching.prepare_to_fork()
    if at_login:
        background.install(port)
    elif in_background:
        with restarting_after_an_upgrade("up", "--in-background"):
            background.run()
    else:
        with restarting_after_an_upgrade("up"):
            up.run(port, welcome.in_the_foreground)


@click.command()
@click.option("--forever", is_flag=True, help="Also stop it from starting at login.")
def down(forever: bool) -> None:
    """Stop what `decide up` runs. Its data stays."""
    from decide.local import background

    background.down(forever)


@click.command()
@click.option("--port", type=_port, default=0, help="[default: a free one]")
def demo(port: int) -> None:
    """Try it out: a throwaway service with simulated agents."""
    from decide.local import demo as simulation
    from decide.local import launching

    launching.prepare_to_fork()
    simulation.run(port)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=_port, default=DEFAULT_PORT, show_default=True)
@click.option("--certfile", type=_file, help="Serve HTTPS with this certificate chain.")
@click.option("--keyfile", type=_file, help="Its key, unless that is in the same file.")
def serve(host: str, port: int, certfile: str | None, keyfile: str | None) -> None:
    """Run the API alone, on the Redis at DECIDE_REDIS_URL."""
    from decide.api import app

    raise_file_limit()
    inherited = os.environ.get(LISTENER_VARIABLE)
    listener = socket.socket(fileno=int(inherited)) if inherited else listen(host, port)
    _run("api", lambda redis_url: app.run(redis_url, listener, certfile, keyfile))


@click.command()
@click.argument("roles", metavar="ROLE...", type=click.Choice(WORKERS), nargs=-1, required=True)
def worker(roles: tuple[str, ...]) -> None:
    """Run workers, on the Redis at DECIDE_REDIS_URL.

    Each ROLE is beads, notifier, scheduler, archive, chat or bridge. Those that are named together
    share a process. Run as many of each as you like.
    """
    from decide.runtime.process import run_until_stopped

    mains = {role: import_module(f"decide.{role}.main").run for role in roles}
    _run(
        "+".join(roles),
        lambda url: run_until_stopped({role: partial(mains[role], url) for role in roles}),
    )
