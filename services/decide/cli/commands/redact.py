"""`decide redact`."""

import sys

import click

from decide.cli import flags
from decide.cli.common import client, note, read_text, show
from decide.cli.terminal import at_terminal
from decide.client.steps import decision_path


@click.command()
@flags.decision_id("all")
@click.option("--text", metavar="SECRET", help="Erase only this. - reads it from stdin.")
@flags.as_json
def redact(decision_id: str, text: str | None, as_json: bool) -> None:
    """Erase a secret, or all text, from a decision and its copies."""
    if text == "-":
        text = read_text(sys.stdin.buffer, "The secret").strip()
    if text is None and at_terminal():
        click.confirm(
            "Erase all the text of this decision? --text erases less.", abort=True, err=True
        )
    record = client().call("POST", decision_path(decision_id, "redact"), {"text": text})
    show(record, as_json, lambda _: [f"✓ Redacted {record['id']}"])
    note("Sent notices, logs, backups and any issue tracker still hold it. Change the secret.")
