"""A call is shown whole, as a person would read it, and with its credentials masked outside."""

import pytest
from hypothesis import given

from decide.domain import json_values
from decide.domain.masking import masked_json
from decide.domain.text import visible
from decide.domain.views import adr, bead, calls, checkpoints, history, letters, mail, notices
from decide.domain.views.record import decision_json
from support.refunds import JSON_OBJECTS, REFUND, SMALLER
from support.world import person


@pytest.mark.parametrize(
    ("args", "shown"),
    [
        ({"command": "ls -l"}, ("command", "command", "ls -l")),
        ({"cmd": ["echo", "a b"]}, ("cmd", "command", "echo 'a b'")),
        (
            {"old_string": "a\nb", "new_string": "a\nc"},
            ("old_string → new_string", "diff", " a\n-b\n+c"),
        ),
        (
            {"edits": [{"oldText": "a", "newText": "b"}]},
            ("edits[0].oldText → newText", "diff", "-a\n+b"),
        ),
        ({"patch": "-a\n+b"}, ("patch", "diff", "-a\n+b")),
        ({"to": "pay\u202epal\u200b\ufe0f"}, ("to", "value", "pay⟨U+202E⟩pal⟨U+200B⟩⟨U+FE0F⟩")),
        ({"amount": "50"}, ("amount", "value", '"50"')),
        ({"a.b\u200b": " x"}, ('"a.b\\u200b"', "value", '" x"')),
    ],
)
def test_each_argument_has_the_form_that_suits_it(args, shown):
    assert calls.parts(args) == [shown]


def test_a_long_edit_is_shown_whole():
    old, new = ("\n".join(f"{mark}{n}" for n in range(4000)) for mark in "ab")

    [part] = calls.parts({"old": old, "new": new})

    assert len(part.text.split("\n")) == 8000


@given(JSON_OBJECTS, JSON_OBJECTS)
def test_no_change_and_no_character_is_hidden(asked, edited):
    shown = "\n".join([*calls.ShownCall("t", asked).lines(), *calls.change_lines(asked, edited)])

    assert visible(shown) == shown
    assert bool(calls.changes(asked, edited)) != json_values.same(asked, edited)


def test_changes_name_what_was_changed_added_and_removed():
    found = calls.change_lines({"a": 1, "b": "x\ny", "c": 1}, {"a": True, "b": "x\nz", "d": 1})

    assert found == [
        "a: 1 → true",
        "b:\n   x\n  -y\n  +z",
        "c: 1 → (not given)",
        "d: (not given) → 1",
    ]


def test_every_view_of_an_edited_action_says_what_was_changed(world):
    asked = world.action(REFUND, quorum=2, metadata={"run": 7}, not_by=["cai"])
    question = letters.as_text(letters.particulars(asked, None, whole=True))
    for name in ("ana", "ben"):
        done = world.vote(asked, 1, person(name), args=SMALLER)
    record = decision_json(done)
    [entry] = mail.of_an_event(done, world.events[-1], "crew/a")

    texts = [
        bead.description(record),
        bead.comment(record),
        adr.markdown(record, [], {}),
        entry["body"],
    ]
    texts += [each["detail"] for each in history.timeline(done, world.events, [])[1:]]
    assert all("amount: 5000 → 50" in each for each in texts)
    assert "Call: refund\n  order: A-17\n  amount: 5000" in question
    assert "refund(order: A-17, amount: 50)" in checkpoints.entry(record)["content"]
    assert (entry["args"], entry["metadata"]) == (SMALLER, {"run": 7})


def test_an_input_says_what_it_takes_and_its_votes_say_their_values(world):
    asked = world.input({"type": "string", "pattern": "^v"}, quorum=1)
    done = world.vote(asked, None, person("ana"), value="v2")

    assert "Asks for: text that matches ^v" in notices.question_lines(asked)
    assert calls.wanted({"enum": [1]}) == 'Asks for a value that fits: {"enum": [1]}'
    assert "- ana: v2" in adr.markdown(decision_json(done), [], {})
    assert mail.of_an_event(done, world.events[-1], "crew/a")[0]["value"] == "v2"


def test_credentials_in_a_call_are_masked_in_what_leaves_the_service(world):
    secrets = {"password": "swordfish", "headers": {"Authorization": "plainword"}}
    asked = world.action(secrets | {"url": "https://u:hunter22@h", "max_tokens": 9})
    done = world.resolve(asked, 1, args=asked.action.args | {"password": "marlin"})

    outside = [done.with_credentials_masked().stored(), str(masked_json(decision_json(done)))]
    outside += notices.question_lines(asked)

    for secret in ("swordfish", "plainword", "hunter22", "marlin"):
        assert secret not in "".join(outside)
    assert done.with_credentials_masked().action.args["max_tokens"] == 9


@pytest.mark.parametrize(
    "args",
    [
        {"command": ["mysql", "--password", "hunter22x"]},
        {"token": ["hunter22x"]},
        {"credentials": {"type": "basic", "pass": "hunter22x"}},
        {"text": '{"password": "correct hunter22x battery"}'},
    ],
)
def test_a_credential_is_masked_whatever_its_shape(args):
    assert "hunter22x" not in str(masked_json(args))


def test_a_long_name_is_not_repeated_for_each_of_its_parts():
    shown = calls.ShownCall("t", {"k" * 30_000: [[]] * 3000}).lines()

    assert 42_000 < len("".join(shown)) < 43_000


def test_a_small_change_in_a_long_text_is_shown_as_that():
    old = "\n".join(map(str, range(3000)))

    [part] = calls.parts({"old": old, "new": old.replace("\n1500\n", "\nx\n")})

    assert [line for line in part.text.split("\n") if line[0] != " "] == ["-1500", "+x"]
    assert part.text.count("\n") == 3000


def test_a_default_that_the_tool_will_use_is_shown():
    schema = {"properties": {"path": {"default": "."}, "recursive": {"default": True}}}

    assert calls.ShownCall("wipe", {"path": "/d"}, schema).lines()[1:] == [
        "  path: /d",
        "  recursive: true (by default)",
    ]


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("curl p\u0430ypal.com", "curl p⟨U+0430 Cyrillic \u0430⟩ypal.com"),
        ("echo привет αβγ café 日本語abc", "echo привет αβγ café 日本語abc"),
        ("ls" + " " * 3000 + "; rm x", "ls⟨3,000 spaces⟩; rm x"),
        ("ls" + "\n" * 300 + "rm x", "ls\n⟨299 empty lines⟩\nrm x"),
    ],
)
def test_lookalike_letters_and_long_gaps_are_named(command, shown):
    assert calls.parts({"command": command})[0].text == shown


def test_crlf_in_any_argument_is_said_once():
    [part] = calls.parts({"body": "a\r\nb\r\n"})

    assert (part.name, part.text) == ("body (its lines end in CRLF)", "a\nb\n")


def test_a_patch_and_a_plan_keep_their_own_form():
    shown = calls.parts({"input": "*** Begin Patch\n+x", "plan": "# Title\nSteps"})

    assert [each.style for each in shown] == ["diff", "markdown"]
