"""Collects the request fields that say where a question is asked: host, session and git state."""

import os
import socket
from functools import lru_cache
from pathlib import Path

from decide.client import claude_sessions
from decide.domain import limits
from decide.domain.text import well_formed

_REMOTES = r"^remote\..*\.url$"  # Git config keys such as remote.origin.url.


def _nearest_dot_git() -> Path | None:
    cwd = Path(os.curdir).absolute()
    return next(filter(Path.exists, (each / ".git" for each in (cwd, *cwd.parents))), None)


def git(*args: str) -> list[str]:
    """Runs git in the working directory, and returns its lines. Empty outside a repository."""
    if not _nearest_dot_git():
        return []
    import subprocess

    try:
        result = subprocess.run(["git", *args], capture_output=True)
    except OSError:
        return []
    return result.stdout.decode(errors="replace").splitlines()


def _read_checkout() -> dict[str, str]:
    """The shared git directory (`common`) and worktree `root`, and any `commit` and `branch`.

    Running git takes longer than asking a question, so it runs again only once HEAD has moved.
    """
    if not (directory := _nearest_dot_git()):
        return {}
    try:
        if directory.is_file():  # In a linked worktree, it reads "gitdir: PATH".
            directory = directory.parent / os.fsdecode(directory.read_bytes()[8:].rstrip())
        stats = [(directory / name).stat() for name in ("HEAD", "logs/HEAD")]
    except OSError:  # Without a reflog, nothing shows a new commit.
        return _ask_git()
    stamps = ((stat.st_ino, stat.st_mtime_ns, stat.st_size) for stat in stats)
    if not (checkout := _ask_git_once(Path.cwd(), *stamps)):
        _ask_git_once.cache_clear()  # Git has failed, and may not fail again.
    return checkout


@lru_cache(maxsize=1)
def _ask_git_once(*_cache_key: object) -> dict[str, str]:
    return _ask_git()


def _ask_git() -> dict[str, str]:
    asked = ["--git-common-dir", "--show-toplevel", "--revs-only", "HEAD", "--abbrev-ref", "HEAD"]
    lines = git("rev-parse", "--path-format=absolute", *asked)
    return dict(zip(("common", "root", "commit", "branch"), lines, strict=False))


def _repository_directory(checkout: dict[str, str]) -> Path:
    """Where the repository lies. It is the same for every worktree."""
    common = Path(checkout["common"])
    return common.parent if common.name.startswith(".") else common


def in_the_main_checkout() -> Path:
    """The working directory, or in a linked worktree the same folder of the main checkout."""
    checkout = _read_checkout()
    if "root" not in checkout or Path(checkout["common"]).name != ".git":
        return Path.cwd()
    return _repository_directory(checkout) / Path.cwd().relative_to(checkout["root"])


def _common_fields(checkout: dict[str, str]) -> dict[str, str]:
    basics = {name: checkout.get(name, "") for name in ("commit", "branch")} | _session_fields()
    if checkout:
        basics["project"] = _repository_directory(checkout).name.removesuffix(".git")
    short = {name: value[: limits.NAME_CHARS] for name, value in basics.items() if value}
    return {"host": socket.gethostname()} | short


def here() -> dict[str, str]:
    """Returns the host, the agent's session if any, and the git project, branch and commit."""
    return _common_fields(_read_checkout())


def for_tool_call() -> dict[str, str]:
    """Returns the fields of `here`, and those needed to resolve a tool call's paths.

    They are `home`, and in a git repository `folder` (the working directory), `root` and
    `repository`.
    """
    checkout = _read_checkout()
    where = {"home": os.path.expanduser("~")}  # noqa: PTH111
    if "root" in checkout:
        remotes = dict(line.partition(" ")[::2] for line in git("config", "--get-regexp", _REMOTES))
        remote = remotes.get("remote.origin.url") or next(iter(remotes.values()), None)
        repository = remote or str(_repository_directory(checkout))
        where |= {"folder": str(Path.cwd()), "root": checkout["root"], "repository": repository}
    # `expanduser` returns "~" unchanged when there is no home directory.
    paths = {name: well_formed(value) for name, value in where.items() if value != "~"}
    return _common_fields(checkout) | paths


def _session_fields() -> dict[str, str]:
    # After /clear an MCP server's variables are out of date, while Claude Code's file is not.
    state = claude_sessions.current()
    named_by_a_person = state.get("nameSource") == "user"
    return {
        "session": str(state.get("sessionId") or os.environ.get("CODEX_THREAD_ID", "")),
        "session_name": well_formed(str(state.get("name", ""))) if named_by_a_person else "",
    }
