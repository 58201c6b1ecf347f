"""Handles the tools with which a model asks: Claude Code's AskUserQuestion, and Codex's own.

If the person is away, its questions are forwarded to decide. If they answered at Claude Code's own
prompt, the answers are recorded.
"""

import json
import re
import secrets

from decide.agents.hooks import recent_words, steering, waiting
from decide.agents.hooks.hook_run import HookRun, Json, make_encodable, summarize
from decide.client import Decision
from decide.client.operations import held_despite_a_yes, unanswered_comments
from decide.domain import limits
from decide.domain.model import prompt_answers
from decide.domain.text import shorten

TOOL = "AskUserQuestion"
CODEX_TOOL = "request_user_input"

# The suffix in a label like "Use JWT (Recommended)".
_RECOMMENDED = re.compile(r"\s*\(recommended\)\s*$", re.IGNORECASE)
# A JSON string between two ", " separators: the middle item of `, Red, "Tea, hot", Blue, `.
_QUOTED = re.compile(r'(?<=, )"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"(?=, )')
_SHORTENED_QUESTION_CHARS = 500


def _format_preview(caption: str, text: str) -> str:
    fence = "`" * max((len(run) + 1 for run in re.findall("```+", text)), default=3)
    return f"Preview of {caption}:\n\n{fence}\n{text}\n{fence}"


def _build_request(hook: HookRun, number: int, asked: Json) -> Json:
    options = []
    recommended = []
    too_long = len(asked["question"]) > limits.QUESTION_CHARS
    context = [asked["question"]] if too_long else []
    for position, option in enumerate(asked["options"], 1):
        label = _RECOMMENDED.sub("", option["label"])
        description = option.get("description", "")
        if label != option["label"]:
            recommended.append(position)
        if len(label) > limits.OPTION_LABEL_CHARS:
            description = f"{label}\n{description}"
            label = shorten(label, limits.OPTION_LABEL_CHARS)
        options.append({"label": label, "description": description})
        if preview := option.get("preview"):
            context.append(_format_preview(label, preview))
    call_id = hook.event.get("tool_use_id") or secrets.token_hex(12)
    return hook.place | {
        "question": shorten(asked["question"], _SHORTENED_QUESTION_CHARS)
        if too_long
        else asked["question"],
        "context": "\n\n".join(context),
        "options": options,
        "recommend": next(iter(recommended), None),
        "multiple": bool(asked.get("multiSelect")),
        "while_waiting": True,
        # A hook that fires again for the same call finds the same decisions.
        "key": f"{_key_prefix(hook)}{call_id}:{number}"[-limits.NAME_CHARS :],
    }


def _key_prefix(hook: HookRun) -> str:
    return f"prompt:{hook.session_id}:"


def forward(hook: HookRun, defer: bool) -> Json | None:
    """Sends the tool's questions to the service if the person is away, and waits.

    If all are answered, the call is allowed with the answers as its input. Otherwise `defer` has
    Claude Code pause the call until its session is resumed. Without that it is denied, with
    instructions for the model.
    """
    tool_input = hook.event["tool_input"]
    asks_for_a_secret = any(each.get("isSecret") for each in tool_input["questions"])
    if asks_for_a_secret or not waiting.once_the_service_is_up(hook, hook.person_is_away):
        steering.report(hook, "waiting")
        return None
    why = recent_words.request_fields(hook)
    bodies = [_build_request(hook, *each) | why for each in enumerate(tool_input["questions"])]
    records = waiting.keep_open(hook, waiting.ask_and_wait(hook, bodies))
    if hook.runtime == "codex" and all(record.answer for record in records):
        # Codex takes no answers from a hook, only the reason for a denial.
        answered = "\n".join(["Your user answered through decide:", *map(summarize, records)])
        return hook.output(permissionDecision="deny", permissionDecisionReason=answered)
    if all(record.answer for record in records):
        pairs = zip(tool_input["questions"], records, strict=True)
        answers = {asked["question"]: _format_answer(asked, record) for asked, record in pairs}
        output = {"permissionDecision": "allow", "updatedInput": tool_input | {"answers": answers}}
        # An option's label alone would hide a rationale, or a person's "yes, but hold the work".
        if any(record.rationale or held_despite_a_yes(record) for record in records):
            output["additionalContext"] = "\n".join(map(summarize, records))
        return hook.output(**output)
    pending = [record for record in records if record.status == "pending"]
    steering.take(hook, only_a_stop=True, ask=True)
    if stop := steering.pending_stop(hook):
        return steering.deny_the_call(hook, stop)
    # After a comment, the model has to reply before anyone answers.
    if (
        defer
        and hook.runtime == "claude-code"
        and pending
        and not any(map(unanswered_comments, pending))
    ):
        return hook.output(permissionDecision="defer")
    # `keep_open` clears `while_waiting`. Where it failed, the service will withdraw the question.
    if any(each.while_waiting for each in pending):
        lost = "decide could not keep the question open. Assume no answer, and ask again later."
        return hook.output(permissionDecision="deny", permissionDecisionReason=lost)
    lines = [*map(summarize, records), "Do not assume an answer, and do not ask again."]
    lines += [f"Go on with other work, or wait: decide wait {each.id}" for each in pending]
    return hook.output(permissionDecision="deny", permissionDecisionReason="\n".join(lines))


def _format_answer(asked: Json, record: Decision) -> str:
    parts = [asked["options"][number - 1]["label"] for number in record.chosen]
    return ", ".join([*parts, record.free_text] if record.free_text else parts)


def record_answers(hook: HookRun) -> None:
    """Reports the answers that the user gave at Claude Code's own prompt."""
    response = hook.event.get("tool_response")
    given = prompt_answers.answers_in(response) if isinstance(response, dict) else {}
    for number, asked in enumerate(hook.event["tool_input"]["questions"]):
        if said := given.get(asked["question"]):
            question = _build_request(hook, number, asked) | recent_words.request_fields(hook)
            choice = _parse_reply(asked, said.text)
            reply = choice | {"rationale": said.notes}
            stored = _report(hook, question, reply)
            on_record = _format_answer(asked, stored).strip()
            if stored.answer and _parse_reply(asked, on_record) != choice:
                # The inbox gave another answer first. The agent goes by this one, so it is recorded
                # as a new decision.
                _report(hook, waiting.with_next_key(question, stored), reply)


def _report(hook: HookRun, question: Json, reply: Json) -> Decision:
    def send(fields: Json) -> Decision:
        body = make_encodable({"question": fields, "reply": reply})
        return Decision.from_json(hook.client.call("POST", "/v1/reports", body))

    return waiting.send_skipping_withdrawn(send, question)


def _parse_reply(asked: Json, said: str) -> Json:
    """Reads the user's answer. Several labels arrive joined by commas, and may hold commas too."""
    labels = {option["label"]: number for number, option in enumerate(asked["options"], 1)}
    if not asked.get("multiSelect"):
        return {"choice": labels[said]} if said in labels else {"answer": said}
    # Claude Code writes a part that holds a comma or a quotation mark as a JSON string.
    rest = f", {said}, "
    quoted = [json.loads(each) for each in _QUOTED.findall(rest)]
    rest = _QUOTED.sub("", rest)
    chosen = [labels[each] for each in quoted if each in labels]
    for label in sorted(labels, key=len, reverse=True):
        if f", {label}, " in rest:
            rest = rest.replace(f", {label}, ", ", ", 1)
            chosen.append(labels[label])
    own_words = [rest.strip(", "), *(each for each in quoted if each not in labels)]
    return {"choice": chosen, "answer": ", ".join(filter(None, own_words)) or None}


def recorded_quote_prefixes(hook: HookRun) -> tuple[str, ...]:
    """Prefixes that identify this session's recorded answers among a transcript's decisions.

    Transcript tracking quotes an answer as "QUESTION → ANSWER". A question that may have been
    shortened is matched by its start alone.
    """
    project = hook.place.get("project")
    matches = hook.client.list(search=hook.session_id, project=project, routine=False, limit=0)
    asked = (each for each in matches if each.answer and each.session == hook.session_id)
    return tuple(
        each.question[: _SHORTENED_QUESTION_CHARS - 1]
        if len(each.question) >= _SHORTENED_QUESTION_CHARS - 1
        else f"{each.question} → "
        for each in asked
    )
