"""Tells from the text of a path where it lies, and whether it is a secret or protected."""

import posixpath
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from decide.domain.tool_calls import knowledge
from decide.domain.tool_calls.findings import Zone

_ANY_HOME = re.compile(r"/(?:(?:home|users)/[^/]+|root|var/root)(?=/|$)")  # /home/ana, /root
_TEMPORARY = re.compile(r"(?:/private)?/(?:tmp|var/tmp|var/folders/[^/]+/[^/]+/T)(?:/([^/]+)|$)")
"""A system's temporary folder. Group 1 is the first name inside it: `a` in `/tmp/a/b`."""
_AGENTS_WORKTREE = re.compile(r"^\.claude/worktrees/[^/]+/")
WILDCARD = re.compile(r"[*?\[]")


class Workspace(NamedTuple):
    """The working directory (`folder`), project root, home and git branch of a call.

    If the root is not known it is `.`, and paths in the project stay relative.
    """

    folder: str = "."
    root: str = "."
    home: str = "/home/~"
    branch: str | None = None

    @classmethod
    def of(
        cls, folder: str | None, root: str | None, home: str | None, branch: str | None = None
    ) -> "Workspace":
        """Builds a workspace from what an agent reported, normalising paths and filling gaps."""
        top = resolved(root or ".", ".")
        start = resolved(folder or ".", top) if root else "."
        return cls(start, top, resolved(home or cls().home, "/"), branch)


def resolved(path: str, folder: str) -> str:
    """The path as seen from that folder, without `.`, `..` or repeated slashes."""
    return re.sub("^//", "/", posixpath.normpath(posixpath.join(folder, path)))


def with_home(path: str, workspace: Workspace) -> str:
    """The path with the home in place of a leading `~`."""
    return workspace.home + path[1:] if path == "~" or path.startswith("~/") else path


def below(path: str, folder: str) -> str | None:
    """The path relative to the folder: empty for the folder itself, and None if outside it."""
    if path == folder:
        return ""
    if folder == ".":
        return None if path.partition("/")[0] in ("", "..") else path
    start = folder.rstrip("/") + "/"
    return path.removeprefix(start) if path.startswith(start) else None


def before_any_wildcard(glob: str) -> str:
    """The folder that holds all that a glob matches, or the whole of a plain path."""
    names = takewhile(lambda name: not WILDCARD.search(name), glob.split("/"))
    return "/".join(names) or ("/" if glob.startswith("/") else ".")


def in_project(path: str, workspace: Workspace) -> str | None:
    """The path relative to the project's root, or None if it is outside the project."""
    return below(path, workspace.root)


def zone(path: str, workspace: Workspace) -> Zone:
    if (inside := in_project(path, workspace)) is not None:
        return "build output" if _is_build_output(inside) else "project"
    if (in_home := below(path, workspace.home)) is not None:
        is_scratch = _starts_listed("scratch_in_home", posixpath.dirname(in_home))
        return "temporary" if is_scratch else "outside"
    if not (temporary := _TEMPORARY.match(path)):
        return "outside"
    if temporary[1] is None:
        return "temporary"
    # Where a project or a home is itself in the temporary folder, its neighbours are not scratch:
    # with the project in `$TMPDIR/run/shop`, `$TMPDIR/run/blog` is outside.
    for folder in (workspace.root, workspace.home):
        if (top := _TEMPORARY.match(folder)) and _name_matches(temporary[1], top[1] or ""):
            return "outside"
    return "temporary"


def _is_build_output(inside: str) -> bool:
    return _is_listed("build_output", inside) or _listed_outside_source("usual_output", inside)


def is_all_temporary(path: str) -> bool:
    """Whether it is like `/tmp` or `/tmp/*`, which includes other programs' files."""
    match = _TEMPORARY.match(path)
    return bool(match and not re.search(r"\w", match[1] or ""))


def is_private(path: str, workspace: Workspace) -> bool:
    """Whether it is in a folder where programs keep credentials, such as `~/.ssh` or `/proc`."""
    if in_project(path, workspace) is not None and not _is_a_checkout_of_settings(workspace):
        return False
    in_home = below(path, workspace.home)
    if in_home is None and (match := _ANY_HOME.match(path.lower())):
        in_home = path[match.end() + 1 :]
    if in_home is None:
        return _starts_listed("private_in_system", path[1:]) or _has_a_wildcard_near_the_top(path)
    is_settings = _starts_listed("private_in_home", in_home) or bool(WILDCARD.match(in_home))
    return is_settings and not _starts_listed("public_in_home", in_home)


def _is_a_checkout_of_settings(workspace: Workspace) -> bool:
    """Whether the project is the home, or a folder like `~/.claude` that someone keeps in git."""
    if below(workspace.home, workspace.root) is not None:
        return True
    in_home = below(workspace.root, workspace.home) or ""
    # A deeper root, like `~/.codex/worktrees/a`, is an agent's checkout of an ordinary project.
    return in_home.startswith(".") and in_home.count("/") < 2 and "worktrees" not in in_home


def _has_a_wildcard_near_the_top(path: str) -> bool:
    """Whether it could stand for a home or a system folder, as `/ho*/a` does."""
    return path.startswith("/") and bool(WILDCARD.search(path.split("/")[1]))


def may_be_below(path: str, folder: str) -> bool:
    """Whether a path, which may be a glob, is that folder or could be inside it."""
    names = path.lower().split("/")
    wanted = folder.lower().split("/")
    return len(names) >= len(wanted) and all(map(_name_matches, names, wanted))


def _name_matches(pattern: str, name: str) -> bool:
    return pattern == name or bool(WILDCARD.search(pattern) and fnmatchcase(name, pattern))


def holds_private_folders(path: str, workspace: Workspace) -> bool:
    """Whether reading all that is below it would read the home's settings, or the system's."""
    holders = (workspace.home, "/etc")
    is_a_home = bool(_ANY_HOME.fullmatch(path.lower()))
    return is_a_home or any(below(each, path) is not None for each in holders if path != ".")


def is_secret(path: str, workspace: Workspace, *, is_glob: bool = False) -> bool:
    if is_private(path, workspace):
        return True
    if is_glob and (braces := re.search(r"\{([^{}]*)\}", path)):  # As in rg's `*.{js,pem}`.
        start, end = (
            re.sub(r"\{.*\}|[{}]", "*", e) for e in (path[: braces.start()], path[braces.end() :])
        )
        choices = (start + each + end for each in set(braces[1].split(",")))
        return any(is_secret(each, workspace, is_glob=True) for each in choices)
    name = in_project(path, workspace)
    name = path if name is None else name
    if _is_listed("secret_folders", name):
        return True
    if _is_listed("not_secret", posixpath.basename(name)):
        return False
    if _is_listed("secret", name) or _listed_outside_source("usually_secret", name):
        return True
    return is_glob and _glob_targets_list("secret", name)


def is_protected(path: str, workspace: Workspace, *, is_glob: bool = False) -> bool:
    """Whether a project path configures an agent or runs by itself, or contains one that does."""
    inside = _AGENTS_WORKTREE.sub("", in_project(path, workspace) or "")
    if (
        not inside
        or _is_listed("protected", inside)
        or _is_listed("holds_protected", inside.split("/")[-1])
    ):
        return True
    if not is_glob:
        return False
    if _is_listed("holds_protected", before_any_wildcard(inside).split("/")[-1]):
        return True
    return _glob_targets_list("protected", inside) or _glob_targets_list("holds_protected", inside)


def may_overlap(glob: str, path: str) -> bool:
    """Whether the path, which may be a glob, could contain or lie inside a match of `glob`."""
    pairs = zip(before_any_wildcard(glob).lower().split("/"), path.lower().split("/"), strict=False)
    return all(_name_matches(name, wanted) for wanted, name in pairs)


def matches(glob: str, path: str) -> bool:
    """Whether a rule's glob matches the path, or a folder that holds it. `**` is any folders."""
    names = path.split("/")
    reached = {0}  # How many of the path's names the glob so far may have matched.
    for pattern in glob.rstrip("/").split("/"):
        if pattern == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {
                n + 1 for n in reached if n < len(names) and _name_matches(pattern, names[n])
            }
        if not reached:
            return False
    return True


def _list_entries(name: str) -> Sequence[str]:
    return knowledge.words("paths", name)


@cache
def _list_pattern(name: str) -> re.Pattern[str]:
    choices = (re.escape(each).replace(r"\*", "[^/]*") for each in _list_entries(name))
    return re.compile(rf"(?:^|/)(?:{'|'.join(choices)})(?=/|$)")


def _is_listed(name: str, path: str) -> bool:
    """Whether any part of the path matches the named list of `paths.toml`, ignoring case."""
    return bool(_list_pattern(name).search(path.lower()))


def _listed_outside_source(name: str, path: str) -> bool:
    """Like `_is_listed`, but not below a source folder: `src/build` is not build output."""
    match = _list_pattern(name).search(path.lower())
    return bool(match and not _is_listed("source_folders", path[: match.start()]))


def _starts_listed(name: str, path: str) -> bool:
    return bool(_list_pattern(name).match(path.lower()))


def _glob_targets_list(name: str, glob: str) -> bool:
    """Whether a glob seems aimed at a name in the list, as `.e*` is at `.env`. `*.py` never is."""
    examples = ["..", *(each.partition("/")[0].replace("*", "") for each in _list_entries(name))]
    for part in glob.lower().split("/"):
        if not WILDCARD.search(part) or re.fullmatch(r"\*+(?:\.\w+)?", part):
            continue
        # A shell's wildcard skips hidden names. A glob with `**` comes from `find`, which does not.
        sees_hidden = part.startswith(".") or "**" in glob
        visible = (each for each in examples if sees_hidden or not each.startswith("."))
        if any(fnmatchcase(each, part) for each in visible):
            return True
    return False
