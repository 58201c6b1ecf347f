"""Validates the JSON in questions and answers.

That is the arguments of an action (a tool call), a person's edit of them, and the value that
answers an input (a question that has a JSON Schema in place of options). `patterns` are the
operator's extra danger patterns, from the settings.
"""

from collections.abc import Sequence
from typing import Any

from decide.domain import json_values, limits
from decide.domain.errors import BadInput, BadValue, Conflict, Unconfirmed
from decide.domain.handlers import drafts
from decide.domain.model import value_forms
from decide.domain.model.actions import Action
from decide.domain.model.bodies import Reply
from decide.domain.model.decision import Decision
from decide.domain.model.question import Question

Args = dict[str, Any]


def must_be_askable(question: Question) -> None:
    """Refuses an unusable schema, and a call whose arguments do not match its schema."""
    if question.action:
        must_fit_the_tool(question.action, question.action.args)
    elif question.input is not None:
        from decide.domain.model import json_schemas

        json_schemas.must_be_usable(question.input)


def must_fit_the_tool(action: Action, args: Args) -> None:
    """Checks arguments against the schema. With none, each has to keep the type that it had."""
    if action.args_schema is None:
        json_values.must_keep_types(action.args, args, ("args",))
    else:
        from decide.domain.model import json_schemas

        json_schemas.must_match(args, action.args_schema, "args")


def read_value(decision: Decision, reply: Reply) -> Any:
    """The value that a reply gives to an input, or None for any other question."""
    if decision.input is None:
        if reply.value is not None:
            raise BadInput("value: this question asks for none. Choose one of its options.")
        return None
    from decide.domain.model import json_schemas

    value = reply.value
    if reply.answer is not None:
        if value is not None:
            raise BadInput("Give `value`, or the same as text in `answer`, but not both.")
        value = value_forms.read_text(reply.answer.strip(), decision.input)
        json_values.must_fit(value, "value", limits.VALUE_BYTES)
    if value is None:
        raise BadValue("value: null is no answer. To give none, cancel the question.")
    json_schemas.must_match(value, decision.input, "value")
    return value


def read_edit(
    decision: Decision, reply: Reply, chosen: Sequence[int], patterns: Sequence[str]
) -> Args | None:
    """The edited arguments that a reply approves, or None if it changes nothing."""
    action = decision.action
    if action is None or not decision.approves(chosen) or reply.release is False:
        if reply.args is not None:
            raise BadInput("args: only the approval of an action takes arguments.")
        return None
    if decision.has_gaps(action.args if reply.args is None else reply.args):
        raise Conflict(
            f"Text was erased from the arguments of {decision.id}, so they cannot be run. "
            "Reject it, or edit what was erased."
        )
    if reply.args is None or json_values.same(reply.args, action.args):
        return None
    if not action.editable:
        raise BadInput("args: its asker can run this call only as it is. Approve or reject it.")
    must_fit_the_tool(action, reply.args)
    edited = with_kind_of_edit(decision, reply.args, patterns)
    # The sender has asked to confirm first if their edit makes the call destructive.
    if reply.unless_destructive and edited.kind != decision.kind:
        raise Unconfirmed(
            f"This edit is destructive: it mentions {edited.never_auto}. "
            "Confirm it in the inbox, or at a terminal."
        )
    return reply.args


def with_kind_of_edit(decision: Decision, args: Args | None, patterns: Sequence[str]) -> Decision:
    """The decision, made destructive if the edited arguments match a danger pattern."""
    if args is None or decision.action is None:
        return decision
    edited = decision.but(action=decision.action.model_copy(update={"args": args}), comments=())
    pattern = drafts.matching_pattern(edited, patterns)
    return drafts.as_destructive(decision, pattern) if pattern else decision
