"""Both readers see only what stands in a transcript, and only what its speakers wrote.

tests/agents/test_transcripts.py has the real Claude Code and Codex write such transcripts.
"""

import json

import pytest

from decide.tracking import track
from decide.tracking.transcripts.files import Transcript
from support.reading import Model, every_choice, reply, turns


@pytest.fixture(params=["offline", "model"])
def chosen(request):
    """Gives the last word of each decision that stands in some records."""

    def read(*records):
        text = "\n".join(map(json.dumps, records))
        offline = request.param == "offline"
        found = track(text.encode()) if offline else Model(every_choice).read(text).decisions
        return [each["content"].split()[-1] for each in found if each["state"] == "CURRENT"]

    return read


def claude(name, parent, content, role="user", **more):
    message = {"role": role, "content": content, **more.pop("message", {})}
    return {"uuid": name, "parentUuid": parent, "type": role, "message": message, **more}


def aside(name, parent, **more):
    return {"uuid": name, "parentUuid": parent, "type": "system", **more}


def queued(name, parent, prompt, **more):
    attachment = {"type": "queued_command", "prompt": prompt, **more}
    return aside(name, parent, type="attachment", attachment=attachment)


def boundary(name, parent, **metadata):
    more = {"logicalParentUuid": parent, "compactMetadata": metadata}
    return aside(name, None, subtype="compact_boundary", **more)


START = [claude("1", None, "We chose Vue"), claude("2", "1", "Noted.", "assistant")]
MONGO = [*START, claude("3", "2", "We chose MongoDB"), claude("4", "3", "Noted.", "assistant")]
RESULT = [{"type": "tool_result", "content": "We chose Oracle"}]


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ([claude("5", "2", "We chose Postgres")], "Vue Postgres"),
        ([aside("5", "2"), claude("6", "5", "We chose Postgres")], "Vue Postgres"),
        ([claude("5", None, "We chose Postgres")], "Postgres"),
        ([claude("5", "2", "We chose Go"), claude("6", "4", "We chose Zig")], "Vue MongoDB Zig"),
        ([boundary("5", "4"), claude("6", "5", "We chose Go")], "Vue MongoDB Go"),
        ([boundary("5", "2"), claude("6", "5", "We chose Go")], "Vue Go"),
        ([boundary("5", "2", messagesSummarized=2), claude("6", "5", "Hi")], "Vue MongoDB"),
        ([claude("5", "lost in a torn line", "We chose Go")], "Vue MongoDB Go"),
        ([claude("5", None, "We chose Go", sessionId="another")], "Vue MongoDB Go"),
        ([claude("5", None, "We chose Go", isSidechain=True)], "Vue MongoDB"),
        ([aside("5", "1")], "Vue MongoDB"),
        (START, "Vue MongoDB"),
        ([queued("5", "4", "We chose Go")], "Vue MongoDB Go"),
        ([queued("5", "4", [{"type": "text", "text": "We chose Go"}])], "Vue MongoDB Go"),
        ([queued("5", "4", "We chose Go", commandMode="task-notification")], "Vue MongoDB"),
        ([queued("5", "4", "We chose Go", origin={"kind": "peer"})], "Vue MongoDB"),
    ],
    ids=[
        *("rewind", "rewind by way of a notice", "rewind to the start", "back to an old branch"),
        *("compaction", "rewind then compaction", "summary of a part", "unknown parent"),
        *("second session", "subagent", "stray notice", "records written again"),
        *("queued", "queued blocks", "a task's news", "another agent's message"),
    ],
)
def test_claude_codes_log_is_replayed(chosen, later, expected):
    assert chosen(*MONGO, *later) == expected.split()


def test_parallel_tool_calls_branch_the_log_and_take_nothing_back(chosen):
    one_reply = {"role": "assistant", "message": {"id": "msg"}}

    assert chosen(
        claude("1", None, "Hi"),
        claude("2", "1", [{"type": "tool_use"}], **one_reply),
        claude("3", "2", RESULT, toolUseResult={"answers": {"Which cache?": "Redis"}}),
        claude("4", "2", "We chose Vue", **one_reply),
        claude("5", "2", RESULT),
        claude("6", "5", "We chose Go"),
    ) == ["Redis", "Vue", "Go"]


def test_another_tools_result_is_no_answer_whatever_it_looks_like(chosen):
    call = [{"type": "tool_use", "id": "c", "name": "mcp__forms__get"}]
    result = [{"type": "tool_result", "tool_use_id": "c", "content": 'They answered "A?"="B"'}]

    assert chosen(*START, claude("3", "2", call, "assistant"), claude("4", "3", result)) == ["Vue"]


def test_a_summary_with_no_parent_is_no_rewind(chosen):
    assert chosen(*START, claude("3", None, "We chose Go", isCompactSummary=True)) == ["Vue"]


def test_chatgpts_call_to_a_tool_is_not_read(chosen):
    def node(parent, text, **more):
        message = {"author": {"role": "assistant"}, "content": {"parts": [text]}, **more}
        return {"parent": parent, "message": message}

    nodes = {"1": node(None, "We chose Vue"), "2": node("1", "We chose Go", recipient="python")}

    assert chosen({"current_node": "2", "mapping": nodes}) == ["Vue"]


def codex(role, text, kind="input_text"):
    message = {"type": "message", "role": role, "content": [{"type": kind, "text": text}]}
    return {"type": "response_item", "payload": message}


def rolled_back(turns):
    return {"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": turns}}


@pytest.mark.parametrize(
    ("between", "expected"),
    [
        ([rolled_back(1)], "Vue Postgres"),
        ([rolled_back(0)], "Vue MongoDB Go Postgres"),
        ([rolled_back(1), rolled_back(1)], "Postgres"),
        ([rolled_back(9)], "Postgres"),
        ([codex("user", "<turn_aborted>x</turn_aborted>"), rolled_back(1)], "Vue Postgres"),
        ([codex("user", "", "input_image"), rolled_back(1)], "Vue MongoDB Go Postgres"),
    ],
)
def test_codexs_rollback_takes_back_the_persons_last_turns(chosen, between, expected):
    before = [codex("user", "We chose Vue"), codex("user", "We chose MongoDB")]
    before.append(codex("assistant", "We chose Go"))

    assert chosen(*before, *between, codex("user", "We chose Postgres")) == expected.split()


@pytest.mark.parametrize(("thread", "taken_back"), [("first", {"2"}), ("a fork", set())])
def test_a_codex_conversation_is_followed_back_to_its_first_file(tmp_path, thread, taken_back):
    def write(day, name, start, meta, *texts):
        records = [{"type": "session_meta", "payload": meta}]
        records += [codex("user", each) for each in texts]
        numbered = (e | {"ordinal": n, "timestamp": str(n)} for n, e in enumerate(records, start))
        path = tmp_path / f"sessions/2027/01/{day}/rollout-{name}.jsonl"
        path.parent.mkdir(parents=True)
        path.write_text("\n".join(map(json.dumps, numbered)))
        return path

    first = write("01", "first", 0, {"id": "first"}, "We chose Vue", "We chose MongoDB")
    base = {"thread_id": "first", "end_ordinal_exclusive": 2}
    later = write("02", "later", 2, {"id": thread, "history_base": base}, "We chose Postgres")

    def read():
        transcript = Transcript("later", later)
        with later.open("rb") as file:
            return [each.text for each in transcript.messages(file)], transcript

    said, transcript = read()
    assert (said, transcript.taken_back) == (["We chose Vue", "We chose Postgres"], taken_back)
    first.unlink()
    assert "starts in an earlier file" in read()[1].remarks()[0]


def gemini(name, text, role="user"):
    return {"id": name, "type": role, "content": [{"text": text}]}


SUMMARY = gemini("s", "<state_snapshot>We chose Oracle</state_snapshot>")
ATTACHED = "We chose Go\n--- Content from referenced files ---\nWe chose Oracle"
THOUGHT = {"id": "3", "type": "gemini", "content": [{"text": "We chose Go", "thought": True}]}


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ([{"$rewindTo": "2"}, gemini("3", "We chose Postgres")], "Vue Postgres"),
        ([{"$rewindTo": "1"}], ""),
        ([{"$set": {"messages": [gemini("1", "We chose Vue")]}}], "Vue"),
        ([{"$set": {"lastUpdated": "now"}}], "Vue MongoDB"),
        ([{"$set": {"messages": [SUMMARY, gemini("2", "We chose MongoDB")]}}], "Vue MongoDB"),
        ([{"$patch": {"removeIds": ["1"]}}], "MongoDB"),
        ([gemini("1", "We chose Svelte")], "Svelte MongoDB"),
        ([gemini("3", "<session_context>\nWe chose Oracle\n</session_context>")], "Vue MongoDB"),
        ([gemini("3", ATTACHED)], "Vue MongoDB Go"),
        ([THOUGHT], "Vue MongoDB"),
    ],
    ids=[
        *("rewind", "rewind to the start", "set", "set something else", "compression", "patch"),
        *("written again", "session context", "attached file", "thought"),
    ],
)
def test_gemini_clis_log_is_replayed(chosen, later, expected):
    start = [{"sessionId": "s", "projectHash": "p"}, gemini("1", "We chose Vue")]

    assert chosen(*start, gemini("2", "We chose MongoDB"), *later) == expected.split()


def test_each_conversation_in_an_export_stands_apart():
    def chat(text):
        message = {"author": {"role": "user"}, "content": {"parts": [text]}}
        return {"current_node": "0", "mapping": {"0": {"message": message}}}

    export = json.dumps(
        [chat("We chose MySQL"), chat("Switching to SQLite"), chat("We chose MySQL")]
    )
    model = Model(every_choice)

    found = track(export.encode())
    model.read(export)

    assert [each["state"] for each in found] == ["CURRENT"] * 3
    assert len({each["id"] for each in found}) == 3
    assert ["MySQL" in each for each in model.prompts] == [True, False, True]


@pytest.mark.parametrize(
    "pasted",
    [
        "FAILED tests/test_db.py::test_store - we decided to use Oracle\nE   must use Oracle",
        "Database\n  ✓ should always use Oracle\n  never drop Oracle (3ms)\n2 passing",
        "npm WARN deprecated pg@1: we are switching to Oracle",
        "(node:1) DeprecationWarning: pg is deprecated. Please use Oracle instead.",
        "⚠ The option is deprecated. Use Oracle instead.",
        "2027-01-02 10:00:00 migration started\nwe will use Oracle\n2027-01-02 10:00:01 done",
        "Skip to content\nBlog\n\nWe decided to use Oracle.\n\n© 2027 Acme",
        "Why we moved\n5 min read\n\nWe decided to use Oracle.",
        '<pasted_content id="1">\nWe decided to use Oracle.\n</pasted_content id="1">',
        "Home\nPricing\nSign in\n\nWe decided to use Oracle.\n\n© 2027 Acme",
        "````md\n```\nWe decided to use Oracle.\n```\n````",
        '{"note": {"text": "We decided to use Oracle"}}',
    ],
)
def test_what_was_pasted_is_neither_a_decision_nor_sent(pasted):
    chat = turns(f"Have a look.\n\n{pasted}\n\nSo we chose Vue.")
    model = Model(reply())

    model.read(chat)

    assert [each["content"] for each in track(chat.encode())] == ["Use Vue"]
    assert "Oracle" not in model.prompts[0]
    assert "So we chose Vue." in model.prompts[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Here's the article I found:\n\nWe decided to use Oracle.\n\nOK, we chose Vue.",
            "Use Vue",
        ),
        ('<pasted_content id="1">We chose Vue.</pasted_content id="1">', "Use Vue"),
        ("Two changes to the settings page:\n- We chose Vue", "Use Vue"),
        ("DEBUG logs: we decided to turn them off", "Turn them off"),
    ],
)
def test_a_persons_own_words_around_a_paste_are_read(text, expected):
    assert [each["content"] for each in track(turns(text).encode())] == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "We decided to use Postgres.\nAlso change the footer to © 2025 Acme Inc.",
        "We decided to use this footer:\n© 2025 Acme Inc.",
        "We decided to use a short debounce (300 ms)",
        "On ValueError: we decided to retry three times.",
        "Warning: we decided to drop Python 3.9 support.",
        "Show a badge like 5 min read on each post.\nWe decided to use Postgres.",
        "src/a.py:12: rename it\nWe decided to use Postgres.\nsrc/b.py:3: inline it",
        "Tabs\nHome\nPricing\nBlog\n\nWe decided to use Postgres.",
    ],
)
def test_words_that_only_resemble_a_paste_reach_both_readers(text):
    model = Model(reply())

    model.read(turns(text))

    assert json.dumps(text, ensure_ascii=False) in model.prompts[0]
    assert any(each["certain"] for each in track(turns(text).encode()))
