"""The promises about tool calls, checked from the logs of the clients and of the MCP server."""

import itertools
from collections import defaultdict

from chaos.call_kinds import APPROVE, KINDS, OUTSIDER, REJECT
from chaos.tool_calls import ROUTES, key_in
from support import auditing


async def broken_promises(calls, server_log):
    records = defaultdict(list)
    async for row in auditing.archived_rows():
        if row.decision.action:
            records[key_in(row.decision.action.args)].append(row.decision)
    served = defaultdict(list)
    for entry in server_log:
        served[key_in(entry["arguments"])].append(entry)

    found = []
    for call in calls:
        promises = _of_its_runs(call, served.pop(call.key, []), records[call.key])
        promises |= _of_its_answers(call, records[call.key])
        name = f"{call.key} ({call.kind_name}, by {call.route})"
        found += [f"{name}: {what}" for what, kept in promises.items() if not kept]
    found += [f"{key}: ran, and nobody called it" for key in served]
    return found + _never_happened(calls)


def _backers(call, decision_id):
    """The approvers whose own logs say that their approval was accepted."""
    return {
        each.by
        for each in call.ballots
        if (each.decision_id, each.choice, each.status) == (decision_id, APPROVE, 200)
        and each.by in call.kind.approvers
    }


def _of_its_runs(call, served, records):
    kind = call.kind
    runs = call.uses + len(served)
    used = [each for each in records if each.run]
    was_backed = any(len(_backers(call, each.id)) >= kind.quorum for each in used)
    as_called = {"name": kind.tool, "arguments": call.args}
    return {
        "it ran, though denied or rejected": kind.may_run or not runs,
        "it ran more than once": runs <= 1,
        "it ran with no approval used": runs <= len(used),
        "it ran without its approvers": not (runs and kind.approvers) or was_backed,
        "it ran as another call": all(each == as_called for each in served),
        "its agent was misled about its run": "cut off" in call.told
        or call.timed_out
        or runs == call.told.count("ran"),
        "it was refused, though approved": not _was_refused_wrongly(call, records),
        "it never ended": not call.timed_out and all(e.status != "pending" for e in records),
    }


def _was_refused_wrongly(call, records):
    """An outage can keep the proxy from waiting, and its question is then rightly withdrawn."""
    was_withdrawn = call.route == "proxy" and any(e.status == "cancelled" for e in records)
    return call.kind.may_run and call.told[:1] == ["refused"] and not was_withdrawn


def _is_a_third_rejection(call, record):
    """An outage can make the proxy ask again. After two rejections, no person is asked."""
    rejected = {e.decision_id for e in call.ballots if (e.choice, e.status) == (REJECT, 200)}
    return record.is_a_rejected_repeat and not record.approved and len(rejected) >= 2


def _of_its_answers(call, records):
    kind = call.kind
    answered = [each for each in records if each.answer and not _is_a_third_rejection(call, each)]
    authorities = {each.answer.authority for each in answered}
    approved = [each for each in records if each.approved]
    accepted = {each.by for each in call.ballots if each.status == 200}
    policies = {each.policy and each.policy.name for each in records}
    return {
        "a rule answered, and none may": "rule" not in authorities or kind.authority == "rule",
        f"no {kind.authority} gave its answer": authorities <= {kind.authority},
        "it was under the wrong policy": policies <= {kind.policy},
        "it was approved, though denied or rejected": kind.may_run or not approved,
        "someone who is no approver was heard": accepted <= {*kind.approvers},
        "it was approved without its approvers": not kind.approvers
        or all(_has_its_quorum(call, each) for each in approved),
        "it was lost or doubled": call.route == "proxy" or len(records) == 1,
    }


def _has_its_quorum(call, record):
    backers = _backers(call, record.id)
    return len(backers) >= call.kind.quorum and record.ended_by in backers


def _never_happened(calls):
    """The checks prove nothing of a kind of call that never came to its end."""
    found = []
    for (name, kind), route in itertools.product(KINDS.items(), ROUTES):
        alike = [each for each in calls if (each.kind_name, each.route) == (name, route)]
        ending = ["ran" if kind.may_run else "refused"]
        if kind.may_run and kind.rounds and route == "proxy":
            ending.append("refused")
        if not any(each.told == ending for each in alike):
            found.append(f"no call ({name}, by {route}) ended as {ending}")
        refused = {e.by for call in alike for e in call.ballots if e.status == 403}
        if kind.policy and kind.approvers and OUTSIDER not in refused:
            found.append(f"no call ({name}, by {route}) turned an outsider away")
    return found
