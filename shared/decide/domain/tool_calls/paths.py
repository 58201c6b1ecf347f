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

_ANY_HOME = re.compile(r"/(?:(?:home|users)/[^/]+|root|var/root)(?=/|$)")
_TEMPORARY = re.compile(r"(?:/private)?/(?:tmp|var/tmp|var/folders/[^/]+/[^/]+/T)(?:/([^/]+)|$)")
_AGENTS_WORKTREE = re.compile(r"^\.claude/worktrees/[^/]+/")
WILDCARD = re.compile(r"[*?\[]")


class Workspace(NamedTuple):
    """Where a call is made. With no root, the project is `.`, and paths in it stay relative."""

    folder: str = "."
    root: str = "."
    home: str = "/home/~"
    branch: str | None = None

    @classmethod
    def of(
        cls,
        folder: str | None,
        root: str | None,
        home: str | None,
        branch: str | None = None,
    ) -> "Workspace":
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
    """The path from that folder on, or None if it lies elsewhere. Empty for the folder itself."""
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
    return below(path, workspace.root)


def zone(path: str, workspace: Workspace) -> Zone:
    if (inside := in_project(path, workspace)) is not None:
        return "build output" if _is_build_output(inside) else "project"
    if (in_home := below(path, workspace.home)) is not None:
        is_scratch = _starts_with("scratch_in_home", posixpath.dirname(in_home))
        return "temporary" if is_scratch else "outside"
    if not (temporary := _TEMPORARY.match(path)):
        return "outside"
    if temporary[1] is None:
        return "temporary"
    # Where a project or a home is itself in the temporary folder, its neighbours are not scratch:
    # with the project in `$TMPDIR/run/shop`, `$TMPDIR/run/blog` is outside.
    for folder in (workspace.root, workspace.home):
        if (top := _TEMPORARY.match(folder)) and _may_be(temporary[1], top[1] or ""):
            return "outside"
    return "temporary"


def _is_build_output(inside: str) -> bool:
    return _has("build_output", inside) or _has_outside_source("usual_output", inside)


def is_all_temporary(path: str) -> bool:
    """Whether it is the temporary folder itself, or all that it holds, which is not ours alone."""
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
        return _starts_with("private_in_system", path[1:]) or _has_a_wildcard_near_the_top(path)
    is_settings = _starts_with("private_in_home", in_home) or bool(WILDCARD.match(in_home))
    return is_settings and not _starts_with("public_in_home", in_home)


def _is_a_checkout_of_settings(workspace: Workspace) -> bool:
    """Whether the project is the home, or a folder like `~/.claude` that someone keeps in git."""
    if below(workspace.home, workspace.root) is not None:
        return True
    in_home = below(workspace.root, workspace.home) or ""
    # Deeper down, agents keep their worktrees.
    return in_home.startswith(".") and in_home.count("/") < 2 and "worktrees" not in in_home


def _has_a_wildcard_near_the_top(path: str) -> bool:
    """Whether it could stand for a home or a system folder, as `/ho*/a` does."""
    return path.startswith("/") and bool(WILDCARD.search(path.split("/")[1]))


def may_be_below(path: str, folder: str) -> bool:
    """Whether a path, which may be a glob, is that folder or could be inside it."""
    names = path.lower().split("/")
    wanted = folder.lower().split("/")
    return len(names) >= len(wanted) and all(map(_may_be, names, wanted))


def _may_be(pattern: str, name: str) -> bool:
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
    if _has("secret_folders", name):
        return True
    if _has("not_secret", posixpath.basename(name)):
        return False
    if _has("secret", name) or _has_outside_source("usually_secret", name):
        return True
    return is_glob and _may_match("secret", name)


def is_protected(path: str, workspace: Workspace, *, is_glob: bool = False) -> bool:
    """Whether this path of the project controls an agent or runs by itself, or holds what does."""
    inside = _AGENTS_WORKTREE.sub("", in_project(path, workspace) or "")
    if not inside or _has("protected", inside) or _has("holds_protected", inside.split("/")[-1]):
        return True
    if not is_glob:
        return False
    if _has("holds_protected", before_any_wildcard(inside).split("/")[-1]):
        return True
    return _may_match("protected", inside) or _may_match("holds_protected", inside)


def may_overlap(glob: str, path: str) -> bool:
    """Whether a path or a glob could hold, or be held by, what a rule's glob names."""
    pairs = zip(before_any_wildcard(glob).lower().split("/"), path.lower().split("/"), strict=False)
    return all(_may_be(name, wanted) for wanted, name in pairs)


def matches(glob: str, path: str) -> bool:
    """Whether a rule's glob matches the path, or a folder that holds it. `**` is any folders."""
    names = path.split("/")
    reached = {0}
    for pattern in glob.rstrip("/").split("/"):
        if pattern == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(names) and _may_be(pattern, names[n])}
        if not reached:
            return False
    return True


def _listed(name: str) -> Sequence[str]:
    return knowledge.words("paths", name)


@cache
def _pattern(name: str) -> re.Pattern[str]:
    choices = (re.escape(each).replace(r"\*", "[^/]*") for each in _listed(name))
    return re.compile(rf"(?:^|/)(?:{'|'.join(choices)})(?=/|$)")


def _has(name: str, path: str) -> bool:
    """Whether a pattern of that list matches any of the path's parts. macOS ignores case."""
    return bool(_pattern(name).search(path.lower()))


def _has_outside_source(name: str, path: str) -> bool:
    """The same, but not below a folder of source code: `src/build` is no build output."""
    match = _pattern(name).search(path.lower())
    return bool(match and not _has("source_folders", path[: match.start()]))


def _starts_with(name: str, path: str) -> bool:
    return bool(_pattern(name).match(path.lower()))


def _may_match(name: str, glob: str) -> bool:
    """Whether a shell's glob seems to be after a name in that list, as `.e*` is after `.env`."""
    examples = ["..", *(each.partition("/")[0].replace("*", "") for each in _listed(name))]
    for part in glob.lower().split("/"):
        if not WILDCARD.search(part) or re.fullmatch(r"\*+(?:\.\w+)?", part):
            continue
        # A shell's wildcard does not match a leading dot. What `find` gives has `**`, and does.
        sees_hidden = part.startswith(".") or "**" in glob
        visible = (each for each in examples if sees_hidden or not each.startswith("."))
        if any(fnmatchcase(each, part) for each in visible):
            return True
    return False
