"""Whether an answer needs a second step before it is sent, and what that step shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from decide.domain.handlers import answers, values
from decide.domain.model.decision import Decision
from decide.domain.model.previews import Preview
from decide.web.forms import Draft


@dataclass(frozen=True)
class Step:
    verb: str
    destructive: bool
    tie: bool = False
    preview: Preview | None = None
    """What the answer will do. A release has none."""
    given: Any = None
    """The edited arguments, or the input's value. The step sends back exactly what it shows."""
    mentions: str | None = None
    """The pattern by which an edit makes its action destructive."""


def needed(
    decision: Decision, verb: str, draft: Draft, tie: bool, patterns: Sequence[str]
) -> Step | None:
    """The step that the person has yet to take, if any. It refuses an edit or value that is bad."""
    destructive = decision.kind == "destructive"
    if verb == "release":
        return Step(verb, destructive=True) if destructive and not draft.confirmed else None
    if not (verb == "reverse" or (verb == "answer" and decision.status == "pending")):
        return None
    answers.must_have_read_it(decision, draft.revision)
    reply = draft.reply(decision)
    value = values.read_value(decision, reply)
    args = values.read_edit(decision, reply, draft.chosen(decision), patterns)
    edited = values.with_kind_of_edit(decision, args, patterns)
    unreviewed = draft.reviewed is None and (args is not None or draft.edit is not None)
    if not (unreviewed or (edited.kind == "destructive" and not draft.confirmed)):
        return None
    return Step(
        verb,
        destructive=edited.kind == "destructive",
        tie=tie,
        preview=draft.preview(decision),
        given=value if decision.action is None else reply.args,
        mentions=None if destructive else edited.never_auto,
    )
