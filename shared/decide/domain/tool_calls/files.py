"""Judges reading, writing or deleting a path, as seen from a command's working directory."""

import re
from dataclasses import replace
from typing import Literal, NamedTuple

from decide.domain import limits
from decide.domain.tool_calls import paths
from decide.domain.tool_calls.arguments import HARMLESS_WORD, Argument
from decide.domain.tool_calls.findings import Finding, Preset
from decide.domain.tool_calls.paths import Workspace

Access = Literal["list", "search", "read", "write", "delete"]
"""To `list` is to read only names and sizes. To `search` is to read matching lines."""

_DEVICE = re.compile(r"/dev/(?:null|zero|u?random|std(?:in|out|err)|fd/[012]|fd/63)")
_BEFORE_DOT_DOT = re.compile(r"(?:.*?/)??(?!\.\.?/)[^/]+(?=(?:/\.?)*/\.\.(?:/|$))")
"""The path up to the first name that `..` follows: `a/b` in `a/b/../c`."""


class WorkDir(NamedTuple):
    """The working directory of a command."""

    path: str | None
    """None if it cannot be determined, as after `cd "$dir"`."""
    workspace: Workspace

    def resolve(self, argument: Argument) -> str | None:
        """The whole path that an argument names, or None if that is not known."""
        text = argument.text
        is_known = argument.known and f"/{HARMLESS_WORD}" not in f"/{text}"
        if not is_known or len(text) > limits.PATH_CHARS:
            return None
        if self.path is None and not text.startswith("/"):
            return None
        path = paths.resolved(text, self.path or "/")
        return path if len(path) <= limits.PATH_CHARS else None

    def entered(self, argument: Argument) -> "WorkDir":
        return self._replace(path=None if argument.is_glob else self.resolve(argument))

    def effects(self, access: Access, argument: Argument) -> list[Finding]:
        """The effects of that access. One with a `guard` always needs a person's approval."""
        path = self.resolve(argument)
        if path is None:
            return [self._judge_unknown_path(access, argument.text)]
        # Writing to `/dev/stdin` would change the file that is read.
        is_stdin = path in ("/dev/stdin", "/dev/fd/0")
        if _DEVICE.fullmatch(path) and access != "delete" and not (is_stdin and access == "write"):
            return []
        if access == "write":
            findings = [self._judge_write(path, argument.is_glob)]
        elif access == "delete":
            findings = [self._judge_deletion(path, argument.is_glob)]
        else:
            findings = [self._judge_read(access, path, argument.is_glob)]
        # If `a` is a symbolic link, `a/../b` is not `b`. Report `a`, so the client checks it.
        if ".." in argument.text and (passed := _BEFORE_DOT_DOT.match(argument.text)):
            findings += self.judge_entering(Argument(passed[0]))
        return findings

    def judge_entering(self, argument: Argument) -> list[Finding]:
        """The effect of entering a directory. It needs no rule unless secret or unknown."""
        findings = self.effects("list", argument)
        return [
            e if e.guard or e.kind == "unknown" else replace(e, needs_a_rule=False)
            for e in findings
        ]

    def _judge_unknown_path(self, access: Access, text: str) -> Finding:
        if access == "delete":
            says = f"deletes “{text}”"
            return Finding("delete", text, says, guard="destructive", danger="deleting files")
        is_secret = access != "list" and paths.is_secret(text[-limits.PATH_CHARS :], self.workspace)
        verb = "writes" if access == "write" else "reads"
        says = f"{verb} “{text}”, a path that only the shell knows"
        return Finding("unknown", text, says, guard="secret" if is_secret else None)

    def _judge_read(self, access: Access, path: str, is_glob: bool) -> Finding:
        workspace = self.workspace
        zone = paths.zone(path, workspace)
        holds_secrets = paths.holds_private_folders(path, workspace)
        if access == "list":
            is_secret = paths.is_private(path, workspace)
        else:
            is_secret = holds_secrets or paths.is_secret(path, workspace, is_glob=is_glob)
        if is_secret:
            return Finding("read", path, zone=zone, guard="secret")
        if access == "read" and (path == workspace.root or re.search(r"\*\*/?\**$", path)):
            return Finding("unknown", path, "reads every file, hidden ones too")
        if zone == "outside":
            return Finding("read", path, zone=zone, offer="exact" if holds_secrets else "folder")
        presets: tuple[Preset, ...] = ("read", "edit") if zone == "temporary" else ("read",)
        return Finding("read", path, zone=zone, presets=presets)

    def _judge_write(self, path: str, is_glob: bool) -> Finding:
        workspace = self.workspace
        zone = paths.zone(path, workspace)
        if paths.is_secret(path, workspace, is_glob=is_glob):
            return Finding("write", path, zone=zone, guard="secret")
        if zone == "outside" or paths.is_all_temporary(path):
            return Finding("write", path, zone=zone, guard="outside")
        if zone != "temporary" and paths.is_protected(path, workspace, is_glob=is_glob):
            return Finding("write", path, zone=zone, guard="protected")
        if zone != "temporary" and is_glob and "**" in path:
            return self._judge_unknown_path("write", path)  # It may reach into hidden folders.
        return Finding("write", path, zone=zone, presets=("edit",))

    def _judge_deletion(self, path: str, is_glob: bool) -> Finding:
        """Deleting temporary files or build output counts as a write. All else is destructive."""
        as_a_write = self._judge_write(path.replace("**", "*"), is_glob)
        if as_a_write.zone in ("temporary", "build output") and not as_a_write.guard:
            return replace(as_a_write, target=path)
        zone = as_a_write.zone
        return Finding("delete", path, zone=zone, guard="destructive", danger="deleting files")
