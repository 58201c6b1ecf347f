"""Checks a call's effects against the agent's machine, since the service sees only their text."""

import glob
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from decide.client import Decision, place
from decide.domain.text import shorten, visible, well_formed
from decide.domain.tool_calls import paths
from decide.domain.tool_calls.paths import Workspace
from decide.settings import home

_MOST_MATCHES, _MOST_SAID = 2_000, 5
_CHECKOUT = "git checkout "


def surprises(record: Decision) -> list[str]:
    """Each way in which the call would do something else than its effects say."""
    workspace = Workspace.of(record.folder, record.root, record.home)
    found: list[str] = []
    for effect in record.effects:
        kind, target = effect["kind"], effect["target"]
        if kind in ("read", "write", "delete") and _is_a_path(target, record):
            found += _of_a_path(target, workspace, changes_it=kind != "read")
        elif kind == "run" and target.startswith(_CHECKOUT):
            found += _of_a_checkout(target.removeprefix(_CHECKOUT))
        elif kind == "publish" and _is_the_default_branch(target):
            found.append(f"{target} is the default branch")
    return found


def as_context(found: list[str], first: Decision) -> str:
    lines = [shorten(visible(well_formed(each)), 400) for each in found[:_MOST_SAID]]
    code = "\n".join(f"    {each}" for each in lines)
    why = f"The call's text does not show that, so it is asked in place of {first.id}."
    return f"On the agent's machine:\n\n{code}\n\n{why}"


def _of_a_checkout(name: str) -> Iterator[str]:
    """`git checkout NAME` was taken for a switch of branches."""
    is_tracked = place.git("ls-files", "--", f":(top,glob)**/{name}", f":(top,glob)**/{name}/**")
    if is_tracked and not place.git("rev-parse", "--verify", "--quiet", name):
        yield f"{name} is a file or a folder, so this discards the changes to it"


def _is_a_path(target: str, record: Decision) -> bool:
    return target.startswith("/") or (record.root is None and not target.startswith("$"))


def _is_the_default_branch(branch: str) -> bool:
    heads = place.git("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD")
    return branch in heads


def _of_a_path(target: str, workspace: Workspace, *, changes_it: bool) -> Iterator[str]:
    matches = _matches(target)
    if len(matches) > _MOST_MATCHES:
        yield f"{target} matches too many files to check"
    for path in matches:
        real = os.path.realpath(path)
        expected = _with_usual_links_followed(path, workspace)
        if Path(real).is_relative_to(home.folder().resolve()):
            yield f"{path} is in decide's own data folder"
        elif path != target and _is_guarded(path, workspace, changes_it=changes_it):
            yield f"{target} matches {path}"
        elif real != expected and (changes_it or not _is_an_ordinary_file(real, workspace)):
            yield f"{path} leads to {real}"


def _matches(target: str) -> list[str]:
    """The files that a target stands for. What lies deeper than a `**` is not looked at."""
    if not paths.WILDCARD.search(target) or os.path.lexists(target):
        return [target]
    pattern = re.sub(r"/\*\*(?:/.*)?$", "", target)
    found = list(islice(glob.iglob(pattern), _MOST_MATCHES + 1))  # noqa: PTH207
    return found or [paths.before_any_wildcard(target)]


def _with_usual_links_followed(path: str, workspace: Workspace) -> str:
    """Where the path should lead. The project, the home and `/tmp` may themselves be links."""
    top = "/" + path.lstrip("/").partition("/")[0]
    for folder in (workspace.root, workspace.home, top):
        if (inside := paths.below(path, folder)) is not None:
            return os.path.normpath(Path(os.path.realpath(folder), inside))
    return os.path.realpath(path)


def _is_guarded(path: str, workspace: Workspace, *, changes_it: bool) -> bool:
    """Whether a file that a glob matches is one that no rule covers, or would pass for a flag."""
    is_inside = paths.in_project(path, workspace) is not None
    is_protected = changes_it and is_inside and paths.is_protected(path, workspace)
    is_secret = paths.is_secret(path, workspace) and not os.path.isdir(path)  # noqa: PTH112
    return is_protected or is_secret or Path(path).name.startswith("-")


def _is_an_ordinary_file(real: str, workspace: Workspace) -> bool:
    """Whether a link ends inside the project, at something that is not secret and not git's."""
    really = workspace._replace(root=os.path.realpath(workspace.root))
    inside = paths.in_project(real, really)
    return (
        inside is not None and not paths.is_secret(real, really) and ".git" not in inside.split("/")
    )
