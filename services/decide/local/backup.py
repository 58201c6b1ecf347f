"""`decide backup` and `decide restore`."""

import os
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import click

from decide.cli import flags
from decide.cli.common import note, show
from decide.client import BadInput, NotAllowed
from decide.client.identity import agent_mark
from decide.domain.text import counted
from decide.local.direct import on_redis


class _Progress:
    """Says on stderr how far it has got, once it has taken a second."""

    def __init__(self) -> None:
        self._said_at = time.monotonic()

    def __call__(self, step: str, count: int) -> None:
        if time.monotonic() - self._said_at >= 1:
            self._said_at = time.monotonic()
            note(f"{step}: {count:,}")


def _on_the_store(action: Callable[[Any], Awaitable[int]]) -> int:
    from decide.local import up

    if mark := agent_mark():
        raise NotAllowed(
            f"Only an operator does this, and {mark} marks this process as an agent's."
        )
    with up.any_redis() as url:
        return on_redis(action, url)


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@flags.as_json
def backup(file: Path, as_json: bool) -> None:
    """Copy the whole store, with its archive, to a file, while the service runs or not."""
    from decide.store.operations import backup as copying

    try:
        if file.exists() and file.stat().st_size and not copying.is_a_backup(file):
            raise BadInput(f"{file} exists and is not a decide backup. Choose another name.")
        # An earlier backup of that name is replaced only by a whole one.
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            draft = Path(folder) / "draft"
            draft.touch(0o600)
            with draft.open("wb") as target:
                count = _on_the_store(lambda redis: copying.write(redis, target, _Progress()))
                target.flush()
                os.fsync(target.fileno())
            draft.replace(file)
    except OSError as error:
        raise BadInput(f"Cannot write {file}: {error.strerror}.") from None
    done = f"✓ Saved {counted(count, 'decision')} to {file}. It holds secrets: keep it private."
    show({"file": str(file), "decisions": count}, as_json, lambda _: [done])


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@flags.as_json
def restore(file: Path, as_json: bool) -> None:
    """Load a backup into an empty store."""
    from decide.store.operations import restore as loading

    count = _on_the_store(lambda redis: loading.load(redis, file, _Progress()))
    show({"decisions": count}, as_json, lambda _: [f"✓ Restored {counted(count, 'decision')}"])
