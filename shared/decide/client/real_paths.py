"""Checks what a tool call would really touch on the agent's machine.

The service derives a call's effects (read, write, run and so on) from its text alone. It cannot see
where a symlink leads, what a glob matches or which branch is the default.
"""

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


def find_surprises(effects: Iterable[EffectJson], where: Mapping[str, str]) -> list[str]:
    """Describes each way in which a call would do more than its effects say.

    `where` has the call's working directory (`folder`), project `root` and `home`.
    """
    workspace = Workspace.of(where.get("folder"), where.get("root"), where.get("home"))
    complaints: list[str] = []
    for effect in effects:
        kind = effect["kind"]
        target = effect["target"]
        if kind in ("read", "write", "delete") and target.startswith("/"):
            complaints += _check_path(target, workspace, changes_it=kind != "read")
        elif kind == "run" and target.startswith(_CHECKOUT):
            complaints += _check_git_checkout(target.removeprefix(_CHECKOUT))
        elif kind == "publish" and _is_the_default_branch(target):
            complaints.append(f"{target} is the default branch")
    return complaints


def _check_git_checkout(name: str) -> Iterator[str]:
    """Warns if NAME in `git checkout NAME` is a path. The service assumed that it is a branch."""
    is_tracked = place.git("ls-files", "--", f":(top,glob)**/{name}", f":(top,glob)**/{name}/**")
    if is_tracked and not place.git("rev-parse", "--verify", "--quiet", name):
        yield f"{name} is a file or a folder, so this discards the changes to it"


def _is_the_default_branch(branch: str) -> bool:
    heads = place.git("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD")
    return branch in heads


def _check_path(target: str, workspace: Workspace, *, changes_it: bool) -> Iterator[str]:
    matches = _expand_glob(target)
    if len(matches) > _MAX_MATCHES:
        yield f"{target} matches too many files to check"
    data_folder = home.folder().resolve()
    for path in matches:
        real = os.path.realpath(path)
        expected = _expected_real_path(path, workspace)
        if Path(real).is_relative_to(data_folder):
            yield f"{path} is in decide's own data folder"
        elif path != target and _is_sensitive(path, workspace, changes_it=changes_it):
            yield f"{target} matches {path}"
        elif real != expected and (changes_it or not _is_an_ordinary_file(real, workspace)):
            yield f"{path} leads to {real}"


def _expand_glob(target: str) -> list[str]:
    """Lists the files that match a target. "/src/**/*.py" is checked only as "/src"."""
    if not paths.WILDCARD.search(target) or os.path.lexists(target):
        return [target]
    pattern = re.sub(r"/\*\*(?:/.*)?$", "", target)
    found = list(islice(glob.iglob(pattern), _MAX_MATCHES + 1))  # noqa: PTH207
    return found or [paths.before_any_wildcard(target)]


def _expected_real_path(path: str, workspace: Workspace) -> str:
    """Resolves only the harmless symlinks: the project root, home, or a top directory like /tmp."""
    top = "/" + path.lstrip("/").partition("/")[0]
    for folder in (workspace.root, workspace.home, top):
        if (inside := paths.below(path, folder)) is not None:
            return os.path.normpath(Path(os.path.realpath(folder), inside))
    return os.path.realpath(path)


def _is_sensitive(path: str, workspace: Workspace, *, changes_it: bool) -> bool:
    """Whether a glob's match is secret, is protected from changes, or has a name like a flag."""
    is_inside = paths.in_project(path, workspace) is not None
    is_protected = changes_it and is_inside and paths.is_protected(path, workspace)
    is_secret = paths.is_secret(path, workspace) and not os.path.isdir(path)  # noqa: PTH112
    return is_protected or is_secret or Path(path).name.startswith("-")


def _is_an_ordinary_file(real: str, workspace: Workspace) -> bool:
    """Whether a link ends inside the project, at something that is not secret and not git's."""
    real_workspace = workspace._replace(root=os.path.realpath(workspace.root))
    inside = paths.in_project(real, real_workspace)
    return (
        inside is not None
        and not paths.is_secret(real, real_workspace)
        and ".git" not in inside.split("/")
    )
