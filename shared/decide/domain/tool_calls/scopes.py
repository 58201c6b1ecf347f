"""Which scopes hold a call, and which to propose when a person wants to allow more like it."""

import re
import shlex
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from decide.domain import limits
from decide.domain.errors import BadInput
from decide.domain.text import shorten
from decide.domain.tool_calls import agent_tools, shell
from decide.domain.tool_calls.rules import Scope, scope_key
from decide.domain.tool_calls.shell import Words

_BESIDE_A_COMMAND = frozenset(
    ("command", "description", "justification", "timeout", "timeout_ms", "run_in_background")
) | {"cwd", "workdir"}
"""The arguments that a prefix may pass over. Another, such as `env`, could change what runs."""
_LAUNCHES = ("run", "exec", "dlx", "npx", "uvx")
_SUBCOMMAND = re.compile(r"[a-z][\w:-]*", re.ASCII)
_RUNS_ANYTHING = re.compile(
    r"(?:.*/)?(?:(?:ba|z|da|k|c|tc|fi)?sh|pwsh|powershell|busybox|sudo|doas|su|env|exec|eval"
    r"|command|builtin|source|\.|xargs|find|nohup|nice|ionice|timeout|time|watch|stdbuf|setsid"
    r"|flock|chroot|strace|parallel|ssh|awk|sed|curl|wget|rm|trap|alias)"
)
_NEEDS_ANOTHER_WORD = re.compile(
    r"(?:.*[/ ])?(?:python[\d.]*(?: -m)?|node|deno|ruby|perl|php|npx|uvx|git|docker(?: compose)?"
    r"|kubectl|npm|pnpm|yarn|bun|uv|(?:gh|aws|gcloud|az)(?: \S+)?)|.* (?:run|exec|dlx)"
)
_TOO_MUCH_MAY_FOLLOW = re.compile(
    r"(?:\S*/)?(?:git (?:push|reset|clean|checkout|restore|config)"
    r"|(?:docker|podman|kubectl)(?: compose)? (?:exec|run))(?: .*)?|.* -[ce]"
)


class Call(NamedTuple):
    """A tool call in a project."""

    tool: str
    args: dict[str, Any]
    project: str | None

    @property
    def line(self) -> shell.Line:
        """Its argument `command`, which is a line for a shell or a list of words."""
        command = self.args.get("command")
        if isinstance(command, list) and all(isinstance(each, str) for each in command):
            command = shlex.join(command)
        return shell.read(command if isinstance(command, str) else "")

    @property
    def is_plain_command(self) -> bool:
        """Whether prefixes can allow it."""
        others = (value for name, value in self.args.items() if name not in _BESIDE_A_COMMAND)
        return self.line.plain and all(each is None or each is False for each in others)

    @property
    def exactly(self) -> Scope:
        args = agent_tools.without_remarks(self.tool, self.args)
        return Scope(tool=self.tool, project=self.project, args=args)

    def with_prefix(self, prefix: Words) -> Scope:
        return Scope(tool=self.tool, project=self.project, prefix=prefix)

    def keys_by_command(self) -> list[list[str]]:
        """For each command that it runs, the keys of the prefixes that the command starts with."""
        starts = (
            words[: limits.PREFIX_WORDS] for words in self.line.starts[: limits.COMMAND_PARTS]
        )
        return [
            [scope_key(self.tool, self.project, words[:n]) for n in range(len(words), 0, -1)]
            for words in starts
        ]

    def scope_keys(self) -> list[str]:
        """The key of every scope that holds this call, or any command in it."""
        by_prefix = (key for keys in self.keys_by_command() for key in keys)
        return list(dict.fromkeys([self.exactly.key, *by_prefix]))

    def starts_with(self, prefix: Words) -> bool:
        """Whether any of its commands does."""
        return any(words[: len(prefix)] == prefix for words in self.line.starts)

    def proposed_prefixes(self, suggested: Sequence[str]) -> tuple[Words, ...]:
        """A prefix for each of its commands: its asker's suggestion, or a program and verb."""
        if not self.is_plain_command:
            return ()
        offered = [words for each in suggested if (words := _as_prefix(each))]
        found = []
        for words in self.line.starts:
            fitting = (each for each in offered if words[: len(each)] == each)
            prefix = next(filter(_is_narrow, fitting), None) or _program_and_verb(words)
            if _is_narrow(prefix):
                found.append(prefix)
        return tuple(dict.fromkeys(found))[: limits.PROPOSED_PREFIXES]


def _program_and_verb(words: Words) -> Words:
    length = 2 if len(words) > 1 and _SUBCOMMAND.fullmatch(words[1]) else 1
    while length < len(words) and _NEEDS_ANOTHER_WORD.fullmatch(" ".join(words[:length])):
        if words[length].startswith("-") and words[length] != "-m":
            break
        length += 1
    return words[: min(length, limits.PREFIX_WORDS)]


def _is_narrow(prefix: Words) -> bool:
    """Whether to propose it. After `sudo` or `uv run`, any command at all could follow."""
    written = " ".join(prefix)
    if _NEEDS_ANOTHER_WORD.fullmatch(written) or _TOO_MUCH_MAY_FOLLOW.fullmatch(written):
        return False
    launched = (word for before, word in pairwise(prefix) if before in _LAUNCHES)
    return not any(map(_RUNS_ANYTHING.fullmatch, (prefix[0], *launched)))


def _as_prefix(written: str) -> Words | None:
    line = shell.read(written)
    if not line.plain or len(line.commands) > 1 or line.starts != line.commands:
        return None
    return line.commands[0] if len(line.commands[0]) <= limits.PREFIX_WORDS else None


def prefix_in(written: str) -> Words:
    """The words of a prefix that a person wrote."""
    if words := _as_prefix(written):
        return words
    raise BadInput(
        f"The prefix {shorten(written, 60)!r} must be the first words of one command, like "
        f"'npm test': {limits.PREFIX_WORDS} at most, with no *, $, redirection, assignment or "
        "operator. It covers whatever words follow."
    )
