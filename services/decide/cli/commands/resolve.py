"""`decide resolve`, `release` and `comment`: the commands for answering a question."""

import sys
from functools import partial
from typing import Any

import click

from decide.cli import flags
from decide.cli.common import client, read_text, say, say_json, show
from decide.cli.output import changes, layouts, standing_rules
from decide.cli.terminal import (
    at_terminal,
    release_or_ask,
    send_confirming_edit,
)
from decide.client import BadInput
from decide.domain import errors


def _parse_offers(_context: click.Context, _param: click.Parameter, given: tuple[str, ...]) -> Any:
    """Parses --offer, which picks among the standing rules proposed for a tool call."""
    if "all" in given:
        return "all"
    if not all(each.isdecimal() and len(each) < 10 for each in given):
        raise BadInput("--offer takes an offer's number, from 1, or `all`.")
    return [int(each) for each in given]


@click.command(
    epilog="""\b
Examples:
  decide resolve abc123 --choice 1 --rationale "Fits our scaling goals"
  decide resolve abc123 def456 --choice PostgreSQL
  decide resolve abc123 --choice Approve --args '{"order": "A-17", "amount": 50}'
  decide resolve abc123 --choice Approve --offer all --for 8h
  decide resolve abc123 --answer "Neither: use the company's SSO\""""
)
@flags.decision_id(several=True)
@flags.choices
@flags.own_words
@flags.edited_args
@flags.rationale
@flags.release
@click.option(
    "--offer",
    "offers",
    metavar="N|all",
    multiple=True,
    callback=_parse_offers,
    help="Also make a rule that `decide show` offers. Repeatable.",
)
@click.option("--always", is_flag=True, help="Also make a rule for exactly this call.")
@click.option("--prefix", metavar="WORDS", help="Make that rule for commands that start like this.")
@flags.duration
@click.option("--stop", is_flag=True, help="With the rejection of a call: end the agent's turn.")
@click.option("--break-tie", is_flag=True, help="As an admin, settle a deadlocked vote.")
@flags.as_json
def resolve(decision_ids: tuple[str, ...], as_json: bool, **reply: Any) -> None:
    """Answer a pending question. The first answer wins.

    With neither --choice nor --answer, it offers a picker on a terminal. Several questions with
    the same options can take one --choice, unless they are destructive.
    """
    if len(decision_ids) > 1:
        _resolve_several(decision_ids, as_json, reply)
        return
    if reply["break_tie"] and (reply["always"] or reply["offers"]):
        raise BadInput("A vote makes no rule. Leave out --always and --offer.")
    record = client().get(decision_ids[0])
    if not reply["choice"] and reply["answer"] is None:
        if reply["args"] is not None:
            raise BadInput("--args goes with the option that approves. Add --choice Approve.")
        if not at_terminal():
            raise BadInput("Give --choice N, or --answer TEXT if none of the options fits.")
        from decide.cli import picking

        reply |= picking.prompt_for_reply(
            record, reply["rationale"], reply["release"], with_offers=True
        )
    if record.status == "pending":
        reply["release"] = release_or_ask(
            record, reply["choice"], reply["answer"], reply["release"]
        )
    send = partial(client().resolve, record.id, revision=record.revision, **reply)
    record = send_confirming_edit(send)
    changes.print_change(record, as_json)
    if not as_json:
        for rule_id in record.made_rules:
            say("", *standing_rules.format_created(client().get_rule(rule_id)))


def _resolve_several(decision_ids: tuple[str, ...], as_json: bool, reply: dict[str, Any]) -> None:
    """Prints each question's result, and exits with the code of the first that was refused."""
    has_other_flags = any(
        reply[name] is not None for name in ("answer", "args", "prefix", "duration")
    )
    if (
        has_other_flags
        or reply["break_tie"]
        or reply["stop"]
        or reply["always"]
        or reply["offers"]
        or not reply["choice"]
    ):
        raise BadInput("Several questions take only --choice. For anything else, name one.")
    results = client().resolve_many(
        decision_ids, reply["choice"], rationale=reply["rationale"], release=reply["release"]
    )
    show(results, as_json, lambda _: [line for each in results for line in layouts.result(each)])
    if codes := [each["code"] for each in results if each["code"]]:
        raise errors.named(codes[0])(f"{len(codes)} of {len(results)} could not be answered.")


@click.command()
@flags.decision_id("all")
@flags.as_json
def release(decision_id: str, as_json: bool) -> None:
    """Let work go ahead that a "no" or a cancellation kept held."""
    record = client().release(decision_id)
    done = f"✓ Released the work held by {record.id}"
    asked = f"✓ Noted. It takes {record.quorum} people to release the work held by {record.id}"
    changes.print_change(record, as_json, [asked if layouts.work_ids(record, "held") else done])


@click.command(context_settings={"ignore_unknown_options": True})
@flags.decision_id("all")
@click.argument("text")
@flags.as_json
def comment(decision_id: str, text: str, as_json: bool) -> None:
    """Ask the agent something, or reply. A TEXT of - is read from stdin."""
    said = read_text(sys.stdin.buffer, "The comment") if text == "-" else text
    record = client().comment(decision_id, said)
    if as_json:
        say_json(record)
    else:
        say(f"✓ Commented on {record.id}", *changes.notices(record, record.revision))
