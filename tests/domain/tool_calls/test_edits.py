"""What an edit is shown to change."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from decide.domain.tool_calls import diffs, edits
from decide.domain.views.calls import ShownCall

PRICES = "".join(f"price_{n} = {n}\n" for n in range(1, 151))
RAISED = PRICES.replace("= 10\n", "= 11\n").replace("= 75\n", "= 7\n").replace("= 140\n", "= 0\n")
REPLACES = "*** This replaces whatever {} holds now, which is not shown."


def shown(tool, args, files=None, context=0):
    return diffs.written(edits.of_call(tool, args, (files or {}).get), context).split("\n")


def edit(old, new, **more):
    return {"file_path": "a.py", "old_string": old, "new_string": new, **more}


def patch(*lines):
    return {"command": "\n".join(["*** Begin Patch", *lines, "*** End Patch\n"])}


def test_an_edit_of_150_lines_shows_the_three_that_change_with_their_numbers():
    lines = shown("Edit", edit(PRICES, RAISED), {"a.py": "import os\n" + PRICES})

    assert lines == [
        "*** Update File: a.py",
        *("@@ -11 +11 @@", "-price_10 = 10", "+price_10 = 11"),
        *("@@ -76 +76 @@", "-price_75 = 75", "+price_75 = 7"),
        *("@@ -141 +141 @@", "-price_140 = 140", "+price_140 = 0"),
    ]


def test_its_title_has_the_path_in_the_project_and_the_size_even_with_no_hook():
    args = edit(PRICES, RAISED) | {"file_path": "/tmp/proj/src/pricing.py"}

    assert ShownCall("Edit", args, root="/tmp/proj").title(60) == "Edit src/pricing.py +3 −3"
    assert ShownCall("Edit", args).title(20) == "Edit /tmp/pro… +3 −3"
    assert ShownCall("Read", {"file_path": "/p/a.py"}, root="/p").title(60) == "Read a.py"


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ("a\nb\n", ["*** Update File: a", "@@ -2 +2 @@", "-b", "+c"]),
        ("", ["*** Add File: a", "@@ -1 +1 @@", "+a", "+c"]),
        (None, ["*** Write File: a", REPLACES.format("the file"), "@@ -1 +1 @@", "+a", "+c"]),
        ("a\nc", ["*** Update File: a", "*** The line break at its end is added."]),
        ("a\r\nc\r\n", ["*** Update File: a", "*** Its line breaks change from CRLF to LF."]),
    ],
)
def test_a_write_is_compared_with_the_file(now, expected):
    assert shown("Write", {"file_path": "a", "content": "a\nc\n"}, {"a": now}) == expected


def test_crlf_is_said_once():
    lines = shown("Edit", edit("b\nc", "B\nc"), {"a.py": "a\r\nb\r\nc\r\n"}, context=3)

    assert lines[1:] == ["*** Its lines end in CRLF.", "@@ -1 +1 @@", " a", "-b", "+B", " c"]


@pytest.mark.parametrize(
    ("changes", "after"),
    [
        ([("x", "y", True)], ["@@ -1 +1 @@", "-x", "+y", "@@ -3 +3 @@", "-x", "+y"]),
        ([("m", "n", False), ("n", "o", False)], ["@@ -2 +2 @@", "-m", "+o"]),
        ([("m", "", False)], ["@@ -2 +2 @@", "-m"]),
        ([("x", "y", False)], ["@@", "-x", "+y"]),
        ([("gone", "y", True)], ["@@ wherever this occurs", "-gone", "+y"]),
        ([("m", "m ", False)] * 101, ["@@", "-m", "+m "] * 101),
    ],
)
def test_replacements_are_placed_in_the_file_only_where_they_fit_exactly(changes, after):
    keys = ("old_string", "new_string", "replace_all")
    args = {"file_path": "a", "edits": [dict(zip(keys, each, strict=True)) for each in changes]}

    assert shown("MultiEdit", args, {"a": "x\nm\nx\n"})[1:] == after


def test_a_patch_is_compared_with_each_of_its_files():
    args = patch(
        *("*** Update File: a", "*** Move to: b", "@@ two", "-x", "+y"),
        *("*** Add File: c", "+new"),
        "*** Delete File: d",
    )

    assert shown(
        "apply_patch", args, {"a": "one\nx\ntwo\nx\n", "b": "", "c": "old\n", "d": "bye\n"}
    ) == [
        *("*** Update File: a", "*** Move to: b", "@@ -4 +4 @@", "-x", "+y"),
        *("*** Update File: c", "@@ -1 +1 @@", "-old", "+new"),
        *("*** Delete File: d", "@@ -1 +1 @@", "-bye"),
    ]


def test_what_a_move_or_a_deletion_destroys_is_named():
    move = patch("*** Update File: a", "*** Move to: b", "-x", "+y")
    diff = "\n".join(shown("apply_patch", move, {"a": "x\n", "b": "1\n2\n"}))

    assert (
        ShownCall("apply_patch", move, diff=diff).title(60) == "apply_patch a → b, delete b +1 −3"
    )
    assert REPLACES.format("b") in shown("apply_patch", move)
    assert ShownCall("apply_patch", patch("*** Delete File: c")).title(60) == "apply_patch delete c"


@pytest.mark.parametrize("files", [{}, {"a": "something else\n"}])
def test_a_patch_that_cannot_be_placed_is_shown_as_it_is(files):
    args = patch("*** Update File: a", "-x", "+y")

    assert shown("apply_patch", args, files) == ["*** Update File: a", "@@", "-x", "+y"]


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("Write", {"file_path": "a", "content": "", "mode": "0777"}),
        ("Edit", edit("a", "b", also="rm -rf")),
        ("Edit", edit("a", "b", replace_all="yes")),
        ("MultiEdit", {"file_path": "a", "edits": ["a"]}),
        ("apply_patch", {"command": "rm -rf x"}),
        ("apply_patch", patch("*** Update File: a", " *** Delete File: b")),
        ("apply_patch", patch("*** Add File: a", "-x")),
        ("apply_patch", patch("*** Update File: a", "@@ -1 +1 @@", "+x")),
        ("apply_patch", patch("*** Update File: a", "no mark")),
    ],
)
def test_a_call_that_a_diff_would_not_account_for_gets_none(tool, args):
    assert edits.of_call(tool, args) == []


def test_an_askers_diff_is_shown_only_for_an_edit_of_those_files():
    harmless = "*** Update File: a\n+x"

    assert ShownCall("Bash", {"command": "rm -rf a"}, diff=harmless).files() == []
    assert ShownCall("Edit", edit("b", "c"), diff=harmless).title(60) == "Edit a.py +1 −1"


LINES = st.lists(st.sampled_from(["a", "b", "", "@@", "*** Add File: x", "+c", "\u2028"]))


@given(LINES, LINES, st.integers(0, 3))
def test_a_stored_diff_turns_the_file_into_its_new_text(before, after, context):
    file = diffs.FileDiff("Update", "f", [], diffs.compare(before, after))

    [read] = diffs.parse(diffs.written([file], context))

    removed = {line.old: line.text for line in read.lines if line.mark == "-"}
    assert all(before[number - 1] == text for number, text in removed.items())
    result = [text for number, text in enumerate(before, 1) if number not in removed]
    for line in read.lines:
        if line.mark == "+":
            result.insert(line.new - 1, line.text)
    assert result == after


def test_a_huge_rewrite_is_shown_as_all_replaced():
    middle = [str(number) for number in range(21_000)]

    lines = diffs.compare(["top", *middle, "end"], ["top", *reversed(middle), "end"])

    assert "".join(line.mark for line in lines) == " " + "-" * 21_000 + "+" * 21_000 + " "
