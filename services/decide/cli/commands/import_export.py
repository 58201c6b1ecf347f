"""`decide import`, which reads tasks (beads) from the Beads tracker, and `decide export`."""

import io
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import click

from decide.cli import flags
from decide.cli.common import client, json_line, say_json, show
from decide.client import BadInput, Decision
from decide.domain.masking import masked_json
from decide.domain.text import counted
from decide.domain.views import adr, bead

_BATCH_BYTES = 100_000
"""Batches are small because the API blocks other requests while it parses one."""


@click.command("import")
@click.argument("file", type=click.File("rb"))
@flags.as_json
def import_work(file: IO[bytes], as_json: bool) -> None:
    """Learn which work depends on which, from the Beads tracker.

    FILE is the output of `bd export`; - is stdin.
    """
    # Every line is checked before any is sent, so a bad file changes nothing.
    nodes = {each["id"]: each for each in _parse_work_nodes(file)}
    if not nodes:
        raise BadInput(f"{file.name} holds no work beads. Make one with `bd export`.")
    changed = 0
    batch = []
    size = 0
    for position, node in enumerate(nodes.values(), 1):
        batch.append(node)
        size += len(json.dumps(node))
        if size > _BATCH_BYTES or position == len(nodes):
            body = {"beads": batch, "last": position == len(nodes)}
            changed += client().call("POST", "/v1/graph", body)["changed"]
            batch = []
            size = 0
    result = {"beads": len(nodes), "changed": changed}
    show(
        result,
        as_json,
        lambda _: [f"✓ Imported {counted(len(nodes), 'bead')}; {changed:,} changed"],
    )


def _parse_work_nodes(file: IO[bytes]) -> Iterator[dict[str, Any]]:
    from pydantic import ValidationError

    from decide.domain.model import work_graph
    from decide.domain.validation import explain
    from decide.settings import text_files

    for number, line in enumerate(io.StringIO(text_files.as_text(file.read(), file.name)), 1):
        try:
            row = json.loads(line) if line.strip() else {"_type": "blank"}
            if row.get("_type", "issue") == "issue" and not work_graph.decision_of(row):
                yield work_graph.node(row).model_dump(exclude_defaults=True)
            continue
        except ValidationError as error:
            cause = explain(error.errors())
        except KeyError as error:
            cause = f"it has no {error.args[0]}"
        except (ValueError, RecursionError) as error:
            cause = f"not one JSON object, as `bd export` writes ({getattr(error, 'msg', error)})"
        except (TypeError, AttributeError):
            cause = "not a bead as `bd export` writes one"
        raise BadInput(f"{file.name}, line {number}: {cause}. Nothing was imported.")


@click.command()
@click.argument(
    "folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path)
)
@click.option(
    "--format", "layout", type=click.Choice(["beads", "adr", "csv"], False), default="beads"
)
@click.option("--prefix", default="hq", show_default=True, help="Of the database that will import.")
@flags.filters
@flags.as_json
def export(folder: Path | None, layout: str, prefix: str, as_json: bool, **filters: Any) -> None:
    """Write decisions for an auditor, a repository or the Beads tracker.

    \b
    --format csv      prints the audit: who did what to each, and when
    --format adr DIR  writes a Markdown file for each decision
    --format beads    prints the JSONL that `bd import` reads
    """
    if (layout == "adr") != (folder is not None):
        raise BadInput("Only --format adr takes a folder, and it needs one. For the others: > FILE")
    if layout == "csv" and as_json:
        raise BadInput("Pass either --format csv or --json.")
    filters["status"] = filters["status"] or "all"
    if layout == "csv":
        sys.stdout.buffer.write(client().export("csv", **filters))
        return
    if folder:
        lines = map(json.loads, client().export("jsonl", **filters, routine=False).splitlines())
        audited = [(Decision.from_json(line["decision"]), line["audit"]) for line in lines]
        audited.sort(key=lambda pair: pair[0].created_at)
        names = _write_adr_files(audited, folder)
        show(names, as_json, lambda _: [f"✓ {counted(len(names), 'record')} in {folder}"])
        return
    records = [masked_json(each) for each in client().list(**filters, limit=0)]
    records.sort(key=lambda each: each.created_at)
    beads = [bead.as_bead(each, bead.local_id(each["id"], prefix.rstrip("-"))) for each in records]
    if as_json:
        say_json(beads)
    else:
        sys.stdout.writelines(f"{json_line(each)}\n" for each in beads)


def _write_adr_files(records: list[adr.Audited], folder: Path) -> list[str]:
    files = adr.files(records)
    exported = {record.id for record, _ in records}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path in folder.glob("????-??-??-*hq-dec-*.md"):
            # Delete a decision's outdated file: a redaction has changed its name, or it has been
            # marked as not a decision.
            decision_id = path.stem[path.stem.rindex("hq-dec-") :]
            if decision_id in exported and path.name not in files:
                path.unlink()
        for name, text in files.items():
            path = folder / name
            if not path.exists() or path.read_bytes() != text.encode():
                path.write_bytes(text.encode())
    except OSError as error:
        raise BadInput(f"Cannot write to {folder}: {error.strerror}.") from None
    return list(files)
