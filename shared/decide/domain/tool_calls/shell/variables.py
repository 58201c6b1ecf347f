"""The effects of setting a variable, for one command or for the rest of the line."""

import re
from fnmatch import translate
from functools import cache

from decide.domain.tool_calls import danger, knowledge
from decide.domain.tool_calls.arguments import Argument
from decide.domain.tool_calls.files import WorkDir
from decide.domain.tool_calls.findings import Finding
from decide.domain.tool_calls.shell import roles
from decide.domain.tool_calls.shell.options import Value

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.ASCII | re.DOTALL)
_PLAIN_VALUE = re.compile(
    r"""(?:\w[\w,.-]{0,60})?                                       # 1, true, shop.settings
      | \w+://(?:[\w:]+@)?(?:localhost|127\.0\.0\.1)(?::\d+)?(?:/[\w/-]*)?  # On this machine
      | (?:sqlite:///)?(?::memory:|/tmp/\w[\w-]*(?:\.\w+)?)      # A scratch database
    """,
    re.VERBOSE,
)


@cache
def _harmless_variables() -> dict[str, str]:
    """The variables that are safe to set, each with the role (the kind of value) it must have."""
    by_role = knowledge.table("words")["harmless_variables"]
    return {name: role for role, names in by_role.items() for name in names.split()}


@cache
def _name_pattern(list_name: str) -> re.Pattern[str]:
    """Matches the variable names in a list of `words.toml`, which has globs like `GIT_*`."""
    return re.compile("|".join(map(translate, knowledge.words("words", list_name))))


def judge_assignment(name: str, value: Argument, cwd: WorkDir) -> list[Finding]:
    """The effects of a bare `NAME=value`: none, unless programs see it anyway, like `PATH`."""
    if name == "TMPDIR" or _name_pattern("controlling_variables").match(name):
        return judge_export(name, value, cwd)
    return []


def judge_export(name: str, value: Argument, cwd: WorkDir) -> list[Finding]:
    """The effects of `export NAME=value` or `NAME=value command`, which programs see."""
    if role := _harmless_variables().get(name):
        parts = value.text.split(":") if role == "source" else [value.text]
        values = (Value(role, value._replace(text=each), name) for each in parts)
        return [finding for each in values for finding in roles.judge_value(each, cwd)]
    written = f"{name}={value.text}"
    is_plain = value.known and _PLAIN_VALUE.fullmatch(value.text)
    is_alarming = danger.intent(f"{name} {value.text}")
    lists = ("controlling_variables", "controlling_when_exported")
    if is_plain and not (is_alarming or any(_name_pattern(each).match(name) for each in lists)):
        return [Finding("run", written, f"sets “{name}”", presets=("build",))]
    return [Finding("unknown", written, f"sets “{name}”, which may change what runs")]
