"""What a model is told of a call that was refused or edited."""

from decide.client.approvals import ToolCall
from decide.client.results import Approval
from decide.domain import json_values


def refusal_message(approval: Approval) -> str:
    """What the model reads in place of the result of a call that was not approved."""
    return f"This call was not approved, and was not run. Reason: {approval.reason}"


def edit_note(call: ToolCall, approval: Approval) -> str | None:
    """What the model has to know if its call ran with other arguments than it gave."""
    if not approval or json_values.same(call.args, approval.args):
        return None
    why = f" They said: {approval.reason}" if approval.reason else ""
    ran_with = json_values.written(approval.args)
    return f"A person edited your call to {call.tool}, and approved it with {ran_with}.{why}"
