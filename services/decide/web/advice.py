"""Rewords a message for a page. The service's own messages give their advice as commands."""

import re

from markupsafe import Markup, escape

from decide.domain.text import printable

_ON_A_PAGE = {
    "agents stop": "“Stop” on the agent's page",
    "agents tell": "the agent's page",
    "agents": "the Agents page",
    "assign": "“Hand it over” on the question's page",
    "cancel": "“Cancel this question”",
    "dead-letters": "the list of dead letters on the Ops page",
    "list": "the History page",
    "mark": "the Tracked page",
    "people add": "the People page",
    "people list": "the People page",
    "release": "“Release the held work”",
    "resolve": "the question's page",
    "reverse": "“Reverse this decision”",
    "rules": "the Rules page",
    "show": "the question's page",
    "status --retry": "“Retry deliveries now” on the Ops page",
    "status": "the Ops page",
    "vote": "the question's page",
}
"""What does the same on a page as each command. A longer command stands before its own start."""

_COMMANDS = "|".join(map(re.escape, _ON_A_PAGE))
_ADVICE = re.compile(
    rf"""
    (?P<run>\b[Rr]uns?:?\ )?
    (?: `decide\ (?P<quoted>{_COMMANDS})\b[^`]*`   # See `decide rules list`.
      | (?<=:\ )decide\ (?P<last>{_COMMANDS})(\ \S+){{0,3}}$  # Or: decide cancel ID
    )""",
    re.VERBOSE,
)
_FLAGS = {
    r"with --not-by": "for someone else to approve",
    r"--var ([\w-]+)=\.\.\.": r"“\1”",
    r" \(--(choice N|answer)\)": "",
}


def _reworded(match: re.Match[str]) -> str:
    verb = (match["run"] or "").replace("Run", "Use").replace("run", "use").replace(":", "")
    return verb + _ON_A_PAGE[match["quoted"] or match["last"]] + ("." if match["last"] else "")


def for_a_page(message: str) -> Markup:
    """A command that no page replaces, such as starting a worker, is shown as code."""
    message = _ADVICE.sub(_reworded, printable(message))
    for flag, words in _FLAGS.items():
        message = re.sub(flag, words, message)
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(message))))
