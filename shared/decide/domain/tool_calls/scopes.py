"""A scope says which tool calls, or which of their effects, a standing rule applies to."""

import re
import shlex
from functools import lru_cache
from typing import Any

from decide.domain import limits
from decide.domain.errors import BadInput
from decide.domain.fields import Data, Location
from decide.domain.immutable import Immutable
from decide.domain.stored import digest
from decide.domain.text import folded, shorten
from decide.domain.tool_calls import agent_tools
from decide.domain.tool_calls.findings import Preset, Words

_WORDS_OF_A_PREFIX = re.compile(r"""(?:[\w@%+=:,./^ \t-]|'[^']*'|"[^"\\$`]*")+""")
"""Plain or quoted words with nothing for a shell to expand, like `git commit -m 'a b'`."""


class Scope(Immutable, frozen=True):
    """It has one of `prefix`, `args`, `any_args`, `domain`, `path` and `preset`.

    A path may also have the preset `read`, and is then only about reading.
    """

    tool: str = ""
    """Empty for any tool."""
    project: Location | None = None
    all_projects: bool = False
    repository: Location | None = None
    """Limits the rule to one repository, since several may share a project's name."""
    prefix: tuple[str, ...] = ()
    args: Data[dict[str, Any] | None] = None
    branch: str | None = None
    """For exact arguments that publish: the branch on which they were approved."""
    any_args: bool = False
    domain: str | None = None
    path: str | None = None
    preset: Preset | None = None

    @property
    def key(self) -> str:
        """The key under which calls look up the rule. Scopes can share one, as all paths do."""
        project = None if self.all_projects else folded(self.project or "")
        if self.prefix:
            return prefix_key(project, self.tool, self.prefix)
        if self.args is not None:
            return exact_key(project, self.tool, self.args)
        if self.path:
            return named_key(project, "path", "")
        if self.any_args:
            return named_key(project, "tool", self.tool)
        return named_key(project, "preset" if self.preset else "domain", self.preset or self.domain)

    @property
    def id(self) -> str:
        """Equal for scopes that match the same calls."""
        repository = same_repository_key(self.repository)
        return digest(self.key, self.tool, repository, self.branch, self.path, self.preset)[:12]

    @property
    def written_prefix(self) -> str:
        return shlex.join(self.prefix)


# Below, `project` is a name normalised by `folded`, "" for no project, or None for all projects.


@lru_cache(maxsize=4096)
def prefix_key(project: str | None, tool: str, prefix: Words) -> str:
    return digest(tool, project, prefix, None)


def exact_key(project: str | None, tool: str, args: dict[str, Any]) -> str:
    return digest(tool, project, (), agent_tools.without_remarks(tool, args))


@lru_cache(maxsize=1024)
def named_key(project: str | None, kind: str, name: str) -> str:
    return digest(project, kind, name)


@lru_cache(maxsize=256)
def same_repository_key(address: str | None) -> str | None:
    """Equal for the ways to write one remote: `git@host:a/b.git` and `https://host/a/b`."""
    if not address or address.startswith("/"):
        return address or None
    bare = re.sub(r"^(?:[\w+]+://)?(?:[^@/]+@)?", "", address.lower()).rstrip("/")
    return re.sub(r"^([^/:]+):(?:\d+/|/)?", r"\1/", bare).removesuffix(".git")


def prefix_in(written: str) -> Words:
    """Splits a prefix that a person wrote into words. Raises `BadInput` unless it is plain."""
    words = tuple(shlex.split(written)) if _WORDS_OF_A_PREFIX.fullmatch(written.strip()) else ()
    if 0 < len(words) <= limits.PREFIX_WORDS and "=" not in words[0]:
        return words
    raise BadInput(
        f"The prefix {shorten(written, 60)!r} must be the first words of one command, like "
        f"'npm test': {limits.PREFIX_WORDS} at most, with no *, $, redirection, assignment or "
        "operator. It covers whatever words follow."
    )
