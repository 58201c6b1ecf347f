"""AskUserQuestion: sent to a person who is away, or recorded when they answered on the spot."""

import contextlib
import re

from decide.agents.claude_code.session import Json, Session, sendable, summary
from decide.client import DecideError, Decision, place
from decide.client.operations import change, held_despite_a_yes, unanswered
from decide.client.transport import Call
from decide.domain import limits
from decide.domain.text import shorten

_RECOMMENDED = re.compile(r"\s*\(recommended\)\s*$", re.IGNORECASE)


def _request(session: Session, number: int, asked: Json) -> Json:
    options, recommended = [], []
    for position, option in enumerate(asked["options"], 1):
        label, description = _RECOMMENDED.sub("", option["label"]), option.get("description", "")
        if label != option["label"]:
            recommended.append(position)
        if len(label) > limits.OPTION_LABEL_CHARS:
            description = f"{label}\n{description}"
            label = shorten(label, limits.OPTION_LABEL_CHARS)
        options.append({"label": label, "description": description})
    too_long = len(asked["question"]) > limits.QUESTION_CHARS
    call_id = session.event.get("tool_use_id")
    return place.here() | {
        "question": shorten(asked["question"], 500) if too_long else asked["question"],
        "context": asked["question"] if too_long else "",
        "options": options,
        "recommend": next(iter(recommended), None),
        "multiple": bool(asked.get("multiSelect")),
        "labels": [session.label],
        # A hook that fires again for the same call finds the same decisions.
        "key": call_id and f"{session.label}:{call_id}:{number}"[-limits.NAME_CHARS :],
    }


def forward(session: Session, defer: bool) -> Json:
    """Sends the tool's questions to the service, and hands the answers back as its input."""
    tool_input = session.event["tool_input"]
    bodies = [sendable(_request(session, *each)) for each in enumerate(tool_input["questions"])]
    records: list[Decision] = []
    try:
        for body in bodies:
            records.append(session.client.run(change(Call("POST", "/v1/decisions", body=body))))
    except DecideError:
        for record in records:
            with contextlib.suppress(DecideError):
                session.client.cancel(record.id, "It is asked at the agent's own prompt instead.")
        raise
    for position, record in enumerate(records):
        records[position] = session.outcome(record)
        if unanswered(records[position]) and records[position].status == "pending":
            defer = False  # The model has to reply before anyone answers.
            break
    waiting = [record.id for record in records if record.status == "pending"]
    if all(record.answer for record in records):
        pairs = zip(tool_input["questions"], records, strict=True)
        answers = {asked["question"]: _answer(asked, record) for asked, record in pairs}
        output = {"permissionDecision": "allow", "updatedInput": tool_input | {"answers": answers}}
        if any(record.rationale or held_despite_a_yes(record) for record in records):
            output["additionalContext"] = "\n".join(map(summary, records))
        return session.output(**output)
    if defer and waiting:
        return session.output(permissionDecision="defer")
    lines = [*map(summary, records), "Do not assume an answer, and do not ask again."]
    lines += [f"Go on with other work, or wait: decide wait {each}" for each in waiting]
    return session.output(permissionDecision="deny", permissionDecisionReason="\n".join(lines))


def _answer(asked: Json, record: Decision) -> str:
    parts = [asked["options"][number - 1]["label"] for number in record.chosen]
    return ", ".join([*parts, record.free_text] if record.free_text else parts)


def record(session: Session) -> None:
    """Reports the answers that the user gave at Claude Code's own prompt."""
    response = session.event.get("tool_response")
    if not isinstance(response, dict) or response.get("afkTimeoutMs"):
        return
    for number, asked in enumerate(session.event["tool_input"]["questions"]):
        if (said := (response.get("answers") or {}).get(asked["question"], "")).strip():
            body = {"question": _request(session, number, asked), "reply": _reply(asked, said)}
            session.client.call("POST", "/v1/reports", sendable(body))


def _reply(asked: Json, said: str) -> Json:
    """Reads the user's answer. Several labels arrive joined by commas, and may hold commas too."""
    rest, chosen = f", {said}, ", []
    labels = {option["label"]: number for number, option in enumerate(asked["options"], 1)}
    if not asked.get("multiSelect"):
        return {"choice": labels[said]} if said in labels else {"answer": said}
    for label in sorted(labels, key=len, reverse=True):
        if f", {label}, " in rest:
            rest = rest.replace(f", {label}, ", ", ", 1)
            chosen.append(labels[label])
    return {"choice": chosen, "answer": rest.strip(", ") or None}
