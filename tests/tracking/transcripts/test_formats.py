import json

import pytest

from decide.domain.errors import BadInput
from decide.tracking import track

FIRST, NOISE, LAST = "We chose MySQL for Zoë", "We chose Oracle", "Switching to SQLite"
TURNS = [("user", FIRST), ("assistant", "Noted."), ("user", LAST)]
PLAIN = [{"role": role, "content": text} for role, text in TURNS]


def jsonl(*records):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in records)


def claude(role, content, **more):
    return {"type": role, "message": {"role": role, "content": content}, **more}


def codex(role, text):
    message = {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}
    return {"type": "response_item", "payload": message}


def node(number, role, text):
    return {
        "parent": str(number - 1),
        "message": {"author": {"role": role}, "content": {"parts": [text]}},
    }


FORMATS = {
    "array": json.dumps(PLAIN, indent=2),
    "array, torn": json.dumps([*PLAIN, {"role": "user", "content": NOISE}])[:-9],
    "jsonl, torn": jsonl(*PLAIN) + '{"role": "user", "cont',
    "claude code": jsonl(
        {"type": "unknown"},
        claude("user", NOISE, isMeta=True),
        claude("user", f"<system-reminder>{NOISE}</system-reminder>{FIRST}"),
        claude("assistant", [{"type": "thinking", "thinking": NOISE}]),
        claude("user", [{"type": "tool_result", "content": NOISE}]),
        claude("assistant", [{"type": "text", "text": "Noted."}]),
        claude("user", LAST),
    ),
    "codex": jsonl(
        codex("developer", NOISE),
        codex("user", f"<environment_context>{NOISE}</environment_context>"),
        {"type": "event_msg", "payload": {"type": "user_message", "message": FIRST}},
        *(codex(*each) for each in TURNS),
    ),
    "gemini": json.dumps(
        {"messages": [{"type": r.replace("assistant", "gemini"), "content": t} for r, t in TURNS]},
        indent=2,
    ),
    "chatgpt": json.dumps(
        [{"current_node": "2", "mapping": {str(n): node(n, *e) for n, e in enumerate(TURNS)}}]
    ),
    "specstory": f"# T\n\n_**User**_\n\n{FIRST}\n\n---\n\n_**Agent (m)**_\n\n"
    f"<think>{NOISE}</think>\n\n---\n\n_**Agent (m)**_\n\nNoted.\n\n---\n\n_**User**_\n\n{LAST}\n",
    "aider": f"# aider chat started at 1\n\n> {NOISE}\n\n#### {FIRST}\n\nNoted.\n\n#### {LAST}\n",
    "export": f"> {FIRST}\n\n⏺ Bash(ls)\n  ⎿  {NOISE}\n\n⏺ Noted.\n\n> Switching to\nSQLite\n",
    "roles": f"User: {FIRST}\nAssistant: Noted.\nNote: more\nUser: {LAST}\n",
    "coloured": f"\x1b[1mUser:\x1b[0m\xa0{FIRST}\nAssistant: Noted.\nUser: {LAST}\n",
    "names": f"Ana: {FIRST}\nBen: Noted.\nAna: {LAST}\n",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_as_people_save_it_gives_the_same_decisions(name, encoding):
    found = track(FORMATS[name].replace("\n", "\r\n").encode(encoding))
    assert [(each["content"], each["message_index"], each["state"]) for each in found] == [
        ("Use MySQL for Zoë", 0, "SUPERSEDED"),
        ("Use SQLite", 2, "CURRENT"),
    ]


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"[]",
        b"# Title\n\nWe chose X.",
        b"name: x\nversion: 2\n",
        b'{"a": 1}',
        b"a,b\n1,2",
        b"\x89PNG\0\xff",
    ],
)
def test_an_unrecognised_file_is_an_error(data):
    with pytest.raises(BadInput, match="no conversation in a known format"):
        track(data)


def test_json_that_breaks_in_the_middle_is_an_error():
    with pytest.raises(BadInput, match="broken"):
        track(json.dumps(PLAIN).replace('"Noted."', "Noted").encode())


def test_structured_answers_are_decisions_outright():
    result = [
        {"type": "tool_result", "content": 'User has answered your questions: "Cache?"="None"'}
    ]
    text = jsonl(
        claude("user", "Hi"),
        claude("user", result, toolUseResult={"answers": {"Auth?": "JWT (Recommended)", "X?": ""}}),
        claude("user", result),
        claude("user", result, toolUseResult={"answers": {"Name?": "[No preference]"}}),
    )
    assert [each["content"] for each in track(text.encode())] == ["Auth? JWT", "Cache? None"]


@pytest.mark.parametrize("layout", [jsonl, lambda *records: json.dumps(records)])
def test_a_decision_in_the_middle_of_one_huge_message_is_found(layout):
    filler = 'Some "quoted" text\\ é.\n' * 60_000
    text = layout({"role": "assistant", "content": f"{filler}{FIRST}.\n{filler}"}, PLAIN[2])
    assert [each["state"] for each in track(text.encode())] == ["SUPERSEDED", "CURRENT"]


def test_code_in_one_huge_message_hides_only_itself():
    lines, filler = "x = 1\n" * 120_000, "It was quiet. " * 60_000
    code = f"```python\n{lines}We chose Redis.\n{lines}```\n"
    text = jsonl({"role": "assistant", "content": f"{filler}\n{code}We chose SQLite.\n{filler}"})
    assert [each["content"] for each in track(text.encode())] == ["Use SQLite"]
