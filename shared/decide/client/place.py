"""Where a question is being asked."""

import os
import socket
from pathlib import Path

from decide.client import claude_sessions
from decide.domain.text import well_formed


def _git(folder: Path) -> list[str]:
    if not any((each / ".git").exists() for each in (folder, *folder.parents)):
        return []
    import subprocess

    asked = ["--path-format=absolute", "--git-common-dir", "HEAD", "--abbrev-ref", "HEAD"]
    try:
        found = subprocess.run(["git", "rev-parse", *asked], cwd=folder, capture_output=True)
    except OSError:
        return []
    # A repository with no commit yet has a folder, but no HEAD.
    lines = found.stdout.decode(errors="replace").splitlines()
    return lines[:1] if found.returncode else lines


def here(folder: str | None = None) -> dict[str, str]:
    """The host; any agent's session; and in a git repository its project, branch and commit."""
    place = {"host": socket.gethostname()}
    found = dict(
        zip(
            ("project", "commit", "branch"),
            _git(Path(folder or os.curdir).absolute()),
            strict=False,
        )
    )
    if "project" in found:
        # The common folder, so that every worktree of a repository is one project.
        shared = Path(found["project"])
        name = shared.parent.name if shared.name.startswith(".") else shared.name
        found["project"] = name.removesuffix(".git")
    return place | {name: value[:200] for name, value in (found | _session()).items() if value}


def _session() -> dict[str, str]:
    # After /clear an MCP server's variables are out of date, while Claude Code's file is not.
    state = claude_sessions.current()
    named_by_a_person = state.get("nameSource") == "user"
    return {
        "session": str(state.get("sessionId") or os.environ.get("CODEX_THREAD_ID", "")),
        "session_name": well_formed(str(state.get("name", ""))) if named_by_a_person else "",
    }
