"""The names and arguments of the built-in tools of Claude Code and Codex."""

import re
from collections.abc import Mapping
from typing import Any

from decide.domain.masking import masked
from decide.domain.text import shorten

SHELL = "Bash"
PLAN = "ExitPlanMode"
PATCH = "apply_patch"
SHELLS = (SHELL, "shell", "local_shell", "shell_command", "exec_command", "run_shell_command")
"""The tools that run a command on the agent's own machine."""
READERS = ("Read", "Grep", "Glob", "LS")
EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit", PATCH)
WRITING = (*EDITORS, PLAN)
"""The tools whose arguments are text to be saved, so that no two calls are alike."""
KNOWN = (*SHELLS, *READERS, *WRITING, "WebFetch", "WebSearch")
"""The tools whose effects are known, so that their words are not searched for danger."""

_SUBJECTS = {
    **dict.fromkeys((SHELL, PATCH), "command"),
    **dict.fromkeys(("Edit", "MultiEdit", "Write", "Read"), "file_path"),
    "NotebookEdit": "notebook_path",
    "WebFetch": "url",
    PLAN: "plan",
}
"""For each tool, the argument that says what it acts on."""
_PATCHED_FILE = re.compile(r"^\*\*\* (\w+ File: .*)", re.MULTILINE)
_WIDTH = 200


def subject_of(tool: str, args: Mapping[str, Any]) -> str | None:
    """What a known tool would act on: its command, file or address, or a plan's heading."""
    subject = args.get(_SUBJECTS[tool]) if tool in _SUBJECTS else None
    if not isinstance(subject, str):
        return None
    if tool == PATCH:
        return ", ".join(_PATCHED_FILE.findall(subject))
    return subject.strip("# \n").partition("\n")[0] if tool == PLAN else subject


def question(tool: str, args: Mapping[str, Any]) -> str | None:
    """A question that names what a known tool would act on, such as "Allow Bash: npm test?"."""
    if (subject := subject_of(tool, args)) is None:
        return None
    # Masked first, since a credential that is cut short is no longer recognised.
    return f"Allow {tool}: {shorten(masked(subject), _WIDTH)}?"


def without_remarks(tool: str, args: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments without the model's description of a command, which it words anew each time."""
    return {name: each for name, each in args.items() if (tool, name) != (SHELL, "description")}
