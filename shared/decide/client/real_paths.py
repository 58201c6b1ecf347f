"""Checks a call's effects against the agent's machine, since the service sees only their text."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from decide.client import place
from decide.domain.tool_calls import paths
from decide.domain.tool_calls.paths import Workspace
from decide.settings import home

if TYPE_CHECKING:
    from decide.domain.views.record_parts import EffectJson

_MAX_MATCHES = 2_000
_CHECKOUT = "git checkout "


def surprises(effects: Iterable[EffectJson], where: Mapping[str, str]) -> list[str]:
    """Each way in which a call would do more than its effects say. `where` is its place."""
    workspace = Workspace.of(where.get("folder"), where.get("root"), where.get("home"))
    complaints: list[str] = []
    for effect in effects:
        kind = effect["kind"]
        target = effect["target"]
        if kind in ("read", "write", "delete") and target.startswith("/"):
            complaints += _of_a_path(target, workspace, changes_it=kind != "read")
        elif kind == "run" and target.startswith(_CHECKOUT):
            complaints += _of_a_checkout(target.removeprefix(_CHECKOUT))
        elif kind == "publish" and _is_the_default_branch(target):
            complaints.append(f"{target} is the default branch")
    return complaints


def _of_a_checkout(name: str) -> Iterator[str]:
    """`git checkout NAME` was taken for a switch of branches."""
    is_tracked = place.git("ls-files", "--", f":(top,glob)**/{name}", f":(top,glob)**/{name}/**")
    if is_tracked and not place.git("rev-parse", "--verify", "--quiet", name):
        yield f"{name} is a file or a folder, so this discards the changes to it"


def _is_the_default_branch(branch: str) -> bool:
    heads = place.git("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD")
    return branch in heads


def _of_a_path(target: str, workspace: Workspace, *, changes_it: bool) -> Iterator[str]:
    matches = _matches(target)
    if len(matches) > _MAX_MATCHES:
        yield f"{target} matches too many files to check"
    data_folder = home.folder().resolve()
    for path in matches:
        real = os.path.realpath(path)
        expected = _with_usual_links_followed(path, workspace)
        if Path(real).is_relative_to(data_folder):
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
    found = list(islice(glob.iglob(pattern), _MAX_MATCHES + 1))  # noqa: PTH207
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
