"""Formats a tool call for a person: commands as shell, edits as diffs, the rest as name: value.

All that a call changes is shown, and no character in it is left invisible. A record is a decision's
JSON, and its action is the call. The CLI imports this file as it starts, so it imports no pydantic.
"""

import shlex
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from decide.domain import json_values
from decide.domain.errors import BadValue
from decide.domain.json_values import Path
from decide.domain.masking import masked, masked_json
from decide.domain.text import indented, one_line, revealed, shorten, visible
from decide.domain.tool_calls import agent_tools, diffs, edits
from decide.domain.tool_calls.diffs import FileDiff
from decide.domain.views.record import DecisionJson

if TYPE_CHECKING:
    from decide.domain.model.decision import Decision

Args = Mapping[str, Any]

_COMMANDS = ("command", "cmd")
_PATCHES = ("patch", "diff")
_CODEX_PATCH = "*** Begin Patch\n"
_NEW_KEY_BY_OLD_KEY = {
    f"old{end}": f"new{end}" for end in ("", "_string", "_str", "_text", "Text", "_content")
}
"""Pairs of arguments that are shown as one diff, such as `old_string` and `new_string`."""
CONTEXT_LINES = 3
"""The unchanged lines that are shown on each side of a change."""
_MAX_PARTS = 500
_LONGEST_NAME = 200


class Part(NamedTuple):
    """One argument of a call, ready to display."""

    name: str
    style: Literal["command", "diff", "markdown", "text", "value"]
    """`text` has several lines, and a `value` has one."""
    text: str


def _format_value(value: Any) -> str:
    """A value on one line. A string is quoted only if it is ambiguous, like `"true"` or `" a"`."""
    if not isinstance(value, str) or value != value.strip() or "\n" in value or not value:
        return json_values.written(value)
    try:
        json_values.parse(value[:100], "")
    except BadValue:
        return revealed(value)
    return json_values.written(value)


def _diff(old: str, new: str) -> str:
    """Every line of both texts, each marked as kept, removed or added."""
    file = diffs.between("Update", "", old, new)
    return revealed("\n".join([*file.notes, *(line.mark + line.text for line in file.lines)]))


def _flatten_args(*calls: Args) -> list[dict[Path, Any]]:
    """Maps each call's leaf values by path, or only its top level if there are too many to name."""
    leaves = [dict(json_values.leaves(each)) if each else {} for each in calls]
    paths = [path for each in leaves for path in each]
    if len(paths) > _MAX_PARTS or any(len(str(path)) > _LONGEST_NAME for path in paths):
        return [{(name,): value for name, value in each.items()} for each in calls]
    return leaves


def _format_argument(path: Path, value: Any) -> Part:
    name = json_values.name_of(path)
    key = path[-1]
    is_argv = isinstance(value, list) and value and all(isinstance(e, str) for e in value)
    if isinstance(value, str) and value.startswith(_CODEX_PATCH):
        return Part(name, "diff", revealed(value))
    if path == ("plan",) and isinstance(value, str) and "\n" in value:
        return Part(name, "markdown", revealed(value))
    if key in _COMMANDS and (is_argv or isinstance(value, str)):
        return Part(name, "command", revealed(shlex.join(value) if is_argv else value))
    if isinstance(value, str) and "\n" in value:
        name += " (its lines end in CRLF)" if diffs.has_crlf(value) else ""
        return Part(name, "diff" if key in _PATCHES else "text", revealed(diffs.with_lf(value)))
    return Part(name, "value", _format_value(value))


def _default_parts(args: Args, schema: Args | None) -> list[Part]:
    """The arguments that are left out, and for which the tool will use a value of its own."""
    properties = (schema or {}).get("properties")
    return [
        Part(
            json_values.name_of((name,)), "value", f"{_format_value(each['default'])} (by default)"
        )
        for name, each in (properties.items() if isinstance(properties, dict) else ())
        if name not in args and isinstance(each, dict) and each.get("default") is not None
    ]


def parts(args: Args, schema: Args | None = None) -> list[Part]:
    """The arguments in their order, and then the schema's defaults for those that are left out."""
    [leaves] = _flatten_args(args)
    by_path: dict[Path, Part] = {
        path: _format_argument(path, value) for path, value in leaves.items()
    }
    for path, old in leaves.items():
        new_path = (*path[:-1], _NEW_KEY_BY_OLD_KEY.get(str(path[-1]), ""))
        if new_path[-1] and isinstance(old, str) and isinstance(new := leaves.get(new_path), str):
            by_path[path] = Part(f"{by_path[path].name} → {new_path[-1]}", "diff", _diff(old, new))
            del by_path[new_path]
    return [*by_path.values(), *_default_parts(args, schema)]


def changes(asked: Args, edited: Args | None) -> list[Part]:
    """One part for each argument that an edit changes, adds or removes."""
    if edited is None:
        return []
    old, new = _flatten_args(asked, edited)
    changed = []
    for path in old | new:
        if path in old and path in new and json_values.same(old[path], new[path]):
            continue
        name = json_values.name_of(path)
        texts = (old.get(path), new.get(path))
        if isinstance(texts[0], str) and isinstance(texts[1], str) and "\n" in texts[0] + texts[1]:
            changed.append(Part(name, "diff", _diff(texts[0], texts[1])))
        else:
            before, after = (
                _format_value(e[path]) if path in e else "(not given)" for e in (old, new)
            )
            changed.append(Part(name, "value", f"{before} → {after}"))
    return changed


def _as_lines(parts: list[Part]) -> list[str]:
    return [
        f"{each.name}:\n{indented(each.text, 2)}"
        if "\n" in each.text
        else f"{each.name}: {each.text}"
        for each in parts
    ]


class ShownCall(NamedTuple):
    """A tool call, with what is needed to show it. Make one with `of_decision` or `of_record`."""

    tool: str
    args: Args
    schema: Args | None = None
    diff: str = ""
    """What its hook found that it changes in the files."""
    root: str | None = None

    def files(self) -> list[FileDiff]:
        """What it changes in each file. Empty if it is no edit."""
        files = edits.shown(self.tool, self.args, self.diff)
        return [file._replace(path=self._relative(file.path)) for file in files]

    def _relative(self, path: str) -> str:
        return path.removeprefix(f"{self.root}/") if self.root else path

    def _describe(self, file: FileDiff) -> str:
        if file.moved_to:
            return f"{file.path} → {self._relative(file.moved_to)}"
        return f"delete {file.path}" if file.verb == "Delete" else file.path

    def title(self, width: int) -> str:
        """The call in a few words: `Edit src/pricing.py +3 −3`, or `Bash npm test`."""
        size = ""
        if files := self.files():
            subject = ", ".join(map(self._describe, files))
            size = f" {size_of(files)}".rstrip()
        elif (subject := agent_tools.subject_of(self.tool, self.args) or "") == "":
            return summary(self.tool, self.args, width)
        elif self.tool != agent_tools.SHELL:
            subject = self._relative(subject)
        return shorten(revealed(masked(f"{self.tool} {subject}")), width - len(size)) + size

    def lines(self) -> list[str]:
        """The whole call in plain text."""
        if files := self.files():
            shown = [revealed(diffs.written(files, CONTEXT_LINES))]
        else:
            shown = _as_lines(parts(self.args, self.schema))
        return [f"Call: {revealed(self.tool)}", *(indented(each, 2) for each in shown)]


def of_decision(decision: "Decision", args: Args | None = None) -> ShownCall:
    """A decision's action, as it stands or with other arguments."""
    action = decision.action
    assert action
    is_as_it_stands = args is None or args == action.args
    diff = decision.current_diff if is_as_it_stands else ""
    shown_args = action.args if args is None else args
    return ShownCall(action.tool, shown_args, action.args_schema, diff, decision.place.root)


def of_record(record: DecisionJson) -> ShownCall:
    action = record.action
    assert action
    return ShownCall(action["tool"], action["args"], action.get("schema"), record.diff, record.root)


def size_of(files: list[FileDiff]) -> str:
    """How many lines are added and removed: `+3 −3`."""
    added = sum(file.lines_marked(diffs.ADDED) for file in files)
    removed = sum(file.lines_marked(diffs.REMOVED) for file in files)
    if any(file.verb == "Write" or (file.verb == "Delete" and not file.lines) for file in files):
        return f"+{added:,}" if added else ""  # What is removed is not known.
    return f"+{added:,} −{removed:,}"


def title_of(decision: "Decision", width: int) -> str:
    """A decision on one line: its call's title if its asker wrote no question."""
    if decision.has_only_a_call:
        return of_decision(decision, decision.approved_args).title(width)
    return shorten(decision.question, width)


def question_of(decision: "Decision") -> str:
    """The question in full. For a bare edit it has the edit's title, and not a long path."""
    if decision.has_only_a_call and (call := of_decision(decision)).files():
        return f"Allow {call.title(_LONGEST_NAME)}?"
    return decision.question


def change_lines(asked: Args, edited: Args | None) -> list[str]:
    return _as_lines(changes(asked, edited))


def edit_in(record: DecisionJson) -> str:
    """What the approval of a record's action changed in it. Empty if there was no edit."""
    return "\n".join(change_lines(record.action["args"], record.args)) if record.action else ""


def of_vote(record: DecisionJson, vote: Mapping[str, Any]) -> str:
    """What one of a record's votes is for: an option, with any edit, or a value."""
    if vote["value"] is not None:
        return _format_value(vote["value"])
    edit = change_lines(record.action["args"], vote["args"]) if record.action else []
    return "; ".join([one_line(record.options[vote["choice"] - 1]["label"]), *edit])


def summary(tool: str, args: Args, width: int) -> str:
    """The call on one line. It is masked first, as a truncated credential is not recognised."""
    named = (f"{name}: {json_values.as_text(each)}" for name, each in masked_json(args).items())
    return shorten(revealed(f"{tool}({', '.join(named)})"[: width * 2]), width)


def wanted(schema: Mapping[str, Any]) -> str:
    """Describes the value that a question's schema asks for: `Asks for: a whole number`."""
    kinds = {
        "string": "text",
        "integer": "a whole number",
        "number": "a number",
        "boolean": "yes or no",
    }
    if set(schema) <= {"type", "pattern"} and (kind := kinds.get(str(schema.get("type")))):
        matching = f" that matches {visible(schema['pattern'])}" if "pattern" in schema else ""
        return f"Asks for: {kind}{matching}"
    return f"Asks for a value that fits: {json_values.written(schema)}"
