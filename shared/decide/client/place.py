"""Where a question is being asked."""

import os
import socket
from pathlib import Path

from decide.client import claude_sessions
from decide.domain import limits
from decide.domain.text import well_formed

_REMOTES = r"^remote\..*\.url$"


def git(*args: str) -> list[str]:
    """The lines that git prints here. Outside a repository there are none, and git is not run."""
    folder = Path(os.curdir).absolute()
    if not any((each / ".git").exists() for each in (folder, *folder.parents)):
        return []
    import subprocess

    try:
        result = subprocess.run(["git", *args], capture_output=True)
    except OSError:
        return []
    return result.stdout.decode(errors="replace").splitlines()


def _checkout() -> dict[str, str]:
    """A git repository's common folder and top. Once it has a commit, that and its branch too."""
    asked = ["--git-common-dir", "--show-toplevel", "--revs-only", "HEAD", "--abbrev-ref", "HEAD"]
    lines = git("rev-parse", "--path-format=absolute", *asked)
    return dict(zip(("common", "root", "commit", "branch"), lines, strict=False))


def _main_folder(checkout: dict[str, str]) -> Path:
    """Where the repository lies. It is the same for every worktree."""
    common = Path(checkout["common"])
    return common.parent if common.name.startswith(".") else common


def _basics(checkout: dict[str, str]) -> dict[str, str]:
    basics = {name: checkout.get(name, "") for name in ("commit", "branch")} | _session()
    if checkout:
        basics["project"] = _main_folder(checkout).name.removesuffix(".git")
    short = {name: value[: limits.NAME_CHARS] for name, value in basics.items() if value}
    return {"host": socket.gethostname()} | short


def here() -> dict[str, str]:
    """The host; any agent's session; and in a git repository its project, branch and commit."""
    return _basics(_checkout())


def of_a_call() -> dict[str, str]:
    """The same, with what it takes to tell where a tool call's paths lead."""
    checkout = _checkout()
    where = {"home": os.path.expanduser("~")}  # noqa: PTH111
    if "root" in checkout:
        remotes = dict(line.partition(" ")[::2] for line in git("config", "--get-regexp", _REMOTES))
        remote = remotes.get("remote.origin.url") or next(iter(remotes.values()), None)
        repository = remote or str(_main_folder(checkout))
        where |= {"folder": str(Path.cwd()), "root": checkout["root"], "repository": repository}
    paths = {name: well_formed(value) for name, value in where.items() if value != "~"}
    return _basics(checkout) | paths


def _session() -> dict[str, str]:
    # After /clear an MCP server's variables are out of date, while Claude Code's file is not.
    state = claude_sessions.current()
    named_by_a_person = state.get("nameSource") == "user"
    return {
        "session": str(state.get("sessionId") or os.environ.get("CODEX_THREAD_ID", "")),
        "session_name": well_formed(str(state.get("name", ""))) if named_by_a_person else "",
    }
