"""The effects of setting a variable, for one command or for the rest of the line."""

import re
from fnmatch import translate
from functools import cache

from decide.domain.tool_calls import danger, knowledge
from decide.domain.tool_calls.arguments import Argument
from decide.domain.tool_calls.files import Folder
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
def _harmless() -> dict[str, str]:
    by_role = knowledge.table("words")["harmless_variables"]
    return {name: role for role, names in by_role.items() for name in names.split()}


@cache
def _pattern(listed: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, knowledge.words("words", listed))))


def assigned(name: str, value: Argument, folder: Folder) -> list[Finding]:
    """Setting a variable of the shell's own. If it was exported before, programs see that too."""
    if name == "TMPDIR" or _pattern("controlling_variables").match(name):
        return exported(name, value, folder)
    return []


def exported(name: str, value: Argument, folder: Folder) -> list[Finding]:
    """Setting a variable that programs see."""
    if role := _harmless().get(name):
        parts = value.text.split(":") if role == "source" else [value.text]
        values = (Value(role, value._replace(text=each), name) for each in parts)
        return [finding for each in values for finding in roles.effects(each, folder)]
    written = f"{name}={value.text}"
    is_plain = value.known and _PLAIN_VALUE.fullmatch(value.text)
    is_alarming = danger.intent(f"{name} {value.text}")
    lists = ("controlling_variables", "controlling_when_exported")
    if is_plain and not (is_alarming or any(_pattern(each).match(name) for each in lists)):
        return [Finding("run", written, f"sets “{name}”", presets=("build",))]
    return [Finding("unknown", written, f"sets “{name}”, which may change what runs")]
