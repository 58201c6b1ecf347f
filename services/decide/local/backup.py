"""`decide backup` and `decide restore`."""

import os
import tempfile
from pathlib import Path

import click

from decide.cli import flags
from decide.cli.common import note, show
from decide.client import BadInput
from decide.domain.text import counted
from decide.local.direct import as_operator
from decide.store.progress import once_a_second


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@flags.as_json
def backup(file: Path, as_json: bool) -> None:
    """Copy the whole store, with its archive, to a file, while the service runs or not."""
    from decide.store.operations import backup as copying

    try:
        if file.exists() and file.stat().st_size and not copying.is_a_backup(file):
            raise BadInput(f"{file} exists and is not a decide backup. Choose another name.")
        # Written to a temporary file first, so that a failure leaves an earlier backup intact.
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            draft = Path(folder) / "draft"
            draft.touch(0o600)
            with draft.open("wb") as target:
                count = as_operator(lambda redis: copying.write(redis, target, once_a_second(note)))
                target.flush()
                os.fsync(target.fileno())
            draft.replace(file)
    except OSError as error:
        raise BadInput(f"Cannot write {file}: {error.strerror}.") from None
    message = f"✓ Saved {counted(count, 'decision')} to {file}. It holds secrets: keep it private."
    show({"file": str(file), "decisions": count}, as_json, lambda _: [message])


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@flags.as_json
def restore(file: Path, as_json: bool) -> None:
    """Load a backup into an empty store."""
    from decide.store.operations import restore as loading

    count = as_operator(lambda redis: loading.load(redis, file, once_a_second(note)))
    show({"decisions": count}, as_json, lambda _: [f"✓ Restored {counted(count, 'decision')}"])
