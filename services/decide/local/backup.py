"""Operators' commands for the stored data."""

import os
import sys
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import click

from decide.cli.common import at_terminal, client, id_argument, json_flag, note, read_text, show
from decide.client import BadInput, NotAllowed
from decide.client.identity import agent_mark
from decide.client.steps import about
from decide.domain.text import counted
from decide.local.status import on_redis


def _on_the_store(action: Callable[[Any], Awaitable[int]]) -> int:
    from decide.local import up

    if mark := agent_mark():
        raise NotAllowed(
            f"Only an operator does this, and {mark} marks this process as an agent's."
        )
    with up.any_redis() as url:
        return int(on_redis(action, url))


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@json_flag
def backup(file: Path, as_json: bool) -> None:
    """Copy the whole store to a file, while the service runs or not."""
    from decide.store.operations import backup as copying

    try:
        if file.exists() and file.stat().st_size and not copying.is_one(file):
            raise BadInput(f"{file} exists and is not a decide backup. Choose another name.")
        # An earlier backup of that name is replaced only by a whole one.
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            draft = Path(folder) / "draft"
            draft.touch(0o600)
            with draft.open("wb") as target:
                count = _on_the_store(lambda redis: copying.write(redis, target))
                target.flush()
                os.fsync(target.fileno())
            draft.replace(file)
    except OSError as error:
        raise BadInput(f"Cannot write {file}: {error.strerror}.") from None
    done = f"✓ Saved {counted(count, 'decision')} to {file}. It holds secrets: keep it private."
    show({"file": str(file), "decisions": count}, as_json, lambda _: [done])


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@json_flag
def restore(file: Path, as_json: bool) -> None:
    """Load a backup into an empty store."""
    from decide.store.operations import restore as loading

    count = _on_the_store(lambda redis: loading.load(redis, file))
    show({"decisions": count}, as_json, lambda _: [f"✓ Restored {counted(count, 'decision')}"])


@click.command()
@id_argument("all")
@click.option("--text", metavar="SECRET", help="Erase only this. - reads it from stdin.")
@json_flag
def redact(decision_id: str, text: str | None, as_json: bool) -> None:
    """Erase a secret, or all text, from a decision and its copies."""
    if text == "-":
        text = read_text(sys.stdin.buffer, "The secret").strip()
    if text is None and at_terminal():
        click.confirm(
            "Erase all the text of this decision? --text erases less.", abort=True, err=True
        )
    record = client().call("POST", about(decision_id, "redact"), {"text": text})
    show(record, as_json, lambda _: [f"✓ Redacted {record['id']}"])
    note("Notices that were sent, logs, backups and bd's history still hold it. Change the secret.")
