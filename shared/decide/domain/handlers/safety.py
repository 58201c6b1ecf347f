"""The two safety rules: whether a question needs a person, and whether its work is released.

Every path that answers, cancels or reverses a question calls `why_a_person` and `effect`. The
latter is defined in the model, where previews can use it too. An authority is the source of an
answer: `auto` is the default option, and `link` a signed link. An action is a tool call.

`REASONS`, in `model/decision.py`, puts each reason that is returned here into words.
"""

from decide.domain.model.decision import REASONS, Decision
from decide.domain.model.endings import Ending, effect, ending_of
from decide.domain.model.field_groups import Reason
from decide.domain.model.kinds import Authority

__all__ = ["Ending", "advice", "effect", "ending_of", "why_a_person"]

_WHEN_LOW_RISK_IS_HONEST = (
    "A question is low-risk only if every option is cheap to undo, and none deletes, spends, "
    "sends, publishes or grants anything. If you are sure of that, mark it with --low-risk "
    "(`low_risk` in JSON). If not, leave out the deadline or default, and wait for a person"
)


def why_a_person(decision: Decision, authority: Authority) -> Reason | None:
    """Why this authority may not answer the question, or None if it may."""
    if authority == "person":
        return None
    if authority == "auto":
        return _why_no_default(decision)
    if decision.kind == "destructive":
        return "destructive"
    if authority == "rule" and decision.policy:
        return "policy"
    if authority in ("rule", "policy"):
        return _why_no_rule_allows(decision)
    if decision.action:
        return "action"
    if decision.not_by and authority == "agent":
        return "not_by"
    if authority in ("link", "reported"):
        return None
    if authority == "agent" and decision.kind != "confirmation":
        return None  # An agent answers only what was assigned to it by name.
    return None if decision.low_risk else "unmarked"


def _why_no_default(decision: Decision) -> Reason | None:
    """Why the default option may not be applied. A tool call may default only to rejection."""
    default = decision.default_option or 1
    approves = decision.meaning(default) == "approves"
    if decision.action:
        if approves:
            return "action"
    elif decision.kind == "destructive":
        return "destructive"
    elif not decision.low_risk:
        return "unmarked"
    if approves and decision.quorum:
        return "quorum"
    if approves and decision.assignment.project_has_assignees:
        return "project"
    if decision.has_a_persons_comment:
        return "comment"
    if any(vote.choice != default or vote.args is not None for vote in decision.voting.votes):
        return "vote"
    return _what_has_changed(decision)


def _why_no_rule_allows(decision: Decision) -> Reason | None:
    """`fresh` means that the asker wants a person's answer, and not one given in advance."""
    return "fresh" if decision.fresh else _what_has_changed(decision)


def _what_has_changed(decision: Decision) -> Reason | None:
    """Whether a redaction or an earlier decision's outcome has voided any default or rule."""
    if decision.args_redacted:
        return "erased"
    # A premise is a decision that this one follows. It `went_against` if it was refused,
    # cancelled or answered in a person's own words, and it changed if it was reversed.
    if decision.premise_changed or any(premise.went_against for premise in decision.after):
        return "premise"
    return None


def advice(reason: Reason) -> str:
    """The reason in words, for an asker whose deadline or default is refused."""
    if reason == "unmarked":
        return f"{REASONS[reason]}. {_WHEN_LOW_RISK_IS_HONEST}"
    if reason == "action":
        return f"{REASONS[reason]}. Leave out --recommend, and the deadline rejects the call"
    if reason in ("quorum", "project"):
        return f"{REASONS[reason]}. Recommend an option that refuses, or leave the deadline out"
    return REASONS[reason]
