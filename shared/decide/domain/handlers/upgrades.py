"""Converts decisions and queued commands from earlier storage formats to the current one.

Format 1 did not record whether the asker named a kind, and took every `configuration` question to
be safe. So that kind alone does not make an upgraded question low-risk, but a deadline does.
"""

import re
from typing import Any

from decide.domain.handlers import drafts, safety, topics
from decide.domain.immutable import Immutable
from decide.domain.model.decision import Decision
from decide.domain.model.field_groups import Assignment, InBeads, Lineage, Timing, Voting
from decide.domain.model.options import split
from decide.domain.stored import FORMAT

Json = dict[str, Any]

_GROUPS: dict[str, type[Immutable]] = {
    "timing": Timing,
    "assignment": Assignment,
    "voting": Voting,
    "lineage": Lineage,
    "in_beads": InBeads,
}
"""Up to format 3, the fields of these groups were the decision's own."""


def decision_fields(old: Json) -> Json:
    """The JSON of a decision in any earlier format, with its fields where they are today."""
    new = old | {"format": FORMAT}
    if made_rule := new.pop("made_rule", None):
        new["made_rules"] = [made_rule]
    if unknown := new.pop("strangers", None):
        new["unknown_assignees"] = unknown
    for name, group in _GROUPS.items():
        new[name] = {field: new.pop(field) for field in group.model_fields if field in new}
    return new


def decision(old: Decision) -> Decision:
    """Upgrades a format 1 decision, by inferring the fields that it did not record."""
    # `timing.window` is set if the question has a deadline.
    is_marked_low_risk = (
        old.low_risk or old.kind == "informational" or old.timing.window is not None
    )
    automatic = old.answer is not None and old.answer.authority in ("auto", "precedent")
    new = drafts.with_meanings(old.but(format=FORMAT, low_risk=is_marked_low_risk or automatic))
    if "permission" in old.labels and any(label.startswith("session:") for label in old.labels):
        new = new.but(routine=True)  # That is how the hook labelled a permission prompt.
    if new.topic_key:
        new = new.but(topic_key=topics.key(new))
    if new.status == "pending" or new.origin == "tracked":
        return new
    if new.work("held"):
        answer = new.answer and new.answer.but(release=False)
        return new.but(approved=False, answer=answer)
    return new.but(approved=_infer_approval(new)) if new.is_gate else new


def _infer_approval(gate: Decision) -> bool:
    """Whether the answer to a gate (a question that can be refused) approved.

    Released work proves nothing: format 1 released after a no.
    """
    if gate.answer is None:
        return False
    if safety.effect(gate, safety.ending_of(gate.answer)).releases:
        return True
    # Without approving options, a destructive question's work went ahead only on a person's word.
    refused = any(gate.meanings[number - 1] == "refuses" for number in gate.answer.chosen)
    let_through = gate.kind == "destructive" and gate.status == "resolved" and bool(gate.blocks)
    return let_through and not (gate.approve or refused or gate.releasers)


def command(old: Json) -> Json:
    """Upgrades a queued command. Format 1 wrote a kind into it even if the sender named none."""
    action = dict(old["action"])  # The stored key of the command itself. It is not a tool call.
    if asked := action.get("question"):
        if asked.get("kind") == "configuration" and action["verb"] == "ask":
            asked = asked | {"kind": None}
        action["question"] = request(asked)
    if (reply := action.get("reply")) and reply.get("choice") is not None:
        action["reply"] = reply | {"choice": _positions(reply["choice"])}
    return old | {"format": FORMAT, "action": action}


def request(old: Json) -> Json:
    """Upgrades a question that was sent, and not yet applied."""
    new = dict(old)
    if old.get("deadline") is not None and not (old.get("kind") or old.get("template")):
        new["kind"] = "configuration"
    options = old.get("options") or ()
    labels = [
        split(option)[0] if isinstance(option, str) else option["label"] for option in options
    ]
    if any(label.isdecimal() for label in labels):
        new |= {name: _positions(old[name]) for name in ("recommend", "approve") if name in old}
    return new


def _positions(choice: Any) -> Any:
    """Turns a number that is text into an integer, since in format 1 it was always a position."""
    if isinstance(choice, list):
        return [_positions(each) for each in choice]
    if isinstance(choice, str) and re.fullmatch(r"\s*\d{1,2}\s*", choice):
        return int(choice)
    return choice
