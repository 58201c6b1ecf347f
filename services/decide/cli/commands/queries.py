"""Read-only commands: list, show, history, dashboard, blocked, ready and mail."""

from typing import Any

import click

from decide.cli import flags
from decide.cli.common import client, say, say_json, show
from decide.cli.output import layouts, listings
from decide.client.steps import decision_path


@click.command("list")
@click.option("--all", "everything", is_flag=True, help="Settled decisions too, newest first.")
@flags.filters
@flags.limit
@flags.as_json
def list_decisions(everything: bool, status: str | None, as_json: bool, **filters: Any) -> None:
    """List pending decisions, oldest first."""
    status = status or ("all" if everything else None)
    rows = client().list(status=status, **filters)
    filter_spans_statuses = any(
        map(filters.get, ("search", "resolver", "authority", "rule", "policy", "held"))
    )
    may_include_settled = status not in (None, "pending") or filter_spans_statuses
    only_pending = not may_include_settled and all(row.status == "pending" for row in rows)
    show(rows, as_json, lambda listed: listings.listing(listed, only_pending))


@click.command("show")
@flags.decision_id("all")
@click.option(
    "--format",
    "layout",
    type=click.Choice(["text", "bead", "json"], False),
    default="text",
    help="bead is the YAML form that the Beads issue tracker uses.",
)
@flags.as_json
def show_decision(decision_id: str, layout: str, as_json: bool) -> None:
    """Show one decision in full. An ID may be a unique prefix or suffix."""
    record = client().get(decision_id)
    if layout == "bead" and not as_json:
        from decide.domain.masking import masked_json
        from decide.domain.views import bead

        say(bead.as_yaml(masked_json(record)).removesuffix("\n"))
    elif as_json or layout == "json":
        say_json(record)
    else:
        say(*layouts.details(record))
        if record.supersedes or record.superseded_by:
            say(*layouts.chain(client().call("GET", decision_path(record.id, "chain"))))


@click.command()
@flags.decision_id("all")
@flags.as_json
def history(decision_id: str, as_json: bool) -> None:
    """Show what happened to a decision, and who was told."""
    show(client().history(decision_id), as_json, listings.history)


@click.command()
@flags.as_json
def dashboard(as_json: bool) -> None:
    """Sum up what is pending, stale and recently resolved."""
    show(client().call("GET", "/v1/dashboard"), as_json, listings.dashboard)


@click.command()
@click.argument("work", required=False)
@flags.limit
@flags.as_json
def blocked(work: str | None, limit: int, as_json: bool) -> None:
    """List blocked work, and what blocks it."""
    rows = client().blocked(work, limit=limit)
    if work and not rows and not as_json:
        say(f"Nothing blocks {work}.")
    else:
        show(rows, as_json, lambda listed: listings.work_rows(listed, "🚫 Blocked Work"))


@click.command()
@flags.limit
@flags.as_json
def ready(limit: int, as_json: bool) -> None:
    """List released work, with the answers that released it."""
    show(
        client().ready(limit=limit), as_json, lambda rows: listings.work_rows(rows, "✓ Ready Work")
    )


@click.command()
@flags.limit
@flags.as_json
def mail(limit: int, as_json: bool) -> None:
    """Read your mailbox. The newest comes last."""
    show(client().mail(limit=limit), as_json, listings.mailbox)
