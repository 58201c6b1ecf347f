"""Runs `bd`, the CLI of the Beads issue tracker, on one database. A bead is an issue.

Text goes in a file, on stdin or after `--flag=`, and never through a shell.
"""

import asyncio
import contextlib
import csv
import io
import json
import os
import signal
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from decide.domain.text import shorten

Bead = dict[str, Any]

_IDS_AT_ONCE = 200


class BdFailed(Exception):
    pass


def unwrapped(value: Any) -> Any:
    """The data in `bd`'s output, which newer versions wrap in an object of their own."""
    enveloped = isinstance(value, dict) and {"schema_version", "data"} <= value.keys()
    return value["data"] if enveloped else value


def flags(**values: Any) -> list[str]:
    return [f"--{name.replace('_', '-')}={value}" for name, value in values.items()]


def as_csv(labels: Iterable[str]) -> str:
    """A list of labels as `bd` reads it: one row of CSV."""
    row = io.StringIO()
    csv.writer(row, lineterminator="").writerow(labels)
    return row.getvalue()


class Bd:
    def __init__(self, program: str, beads_dir: Path, timeout: float) -> None:
        self._program = program
        self._beads_dir = beads_dir
        self._timeout = timeout

    async def run(self, *arguments: str, stdin: str = "", actor: str = "decide") -> str:
        # BD_ACTOR would win over the flag in some versions, and BEADS_DB over BEADS_DIR.
        inherited = {k: v for k, v in os.environ.items() if k not in ("BD_ACTOR", "BEADS_DB")}
        try:
            # A file, since uvloop fails on writing to the pipe of a bd that has already exited.
            with tempfile.TemporaryFile(buffering=0) as stdin_file:
                stdin_file.write(stdin.encode())
                stdin_file.seek(0)
                process = await asyncio.create_subprocess_exec(
                    *(self._program, *arguments, f"--actor={actor}"),
                    cwd=self._beads_dir.parent,
                    env=inherited | {"BEADS_DIR": str(self._beads_dir), "BD_DISABLE_METRICS": "1"},
                    stdin=stdin_file,
                    stdout=asyncio.subprocess.PIPE,
                    stderr=asyncio.subprocess.PIPE,
                    start_new_session=True,
                )
        except OSError as error:
            raise BdFailed(
                f"cannot run {self._program} in {self._beads_dir.parent}: {error.strerror}"
            ) from None
        try:
            out, err = await asyncio.wait_for(process.communicate(), self._timeout)
        except TimeoutError:
            raise BdFailed(f"bd {arguments[0]} gave no answer in {self._timeout:g} s") from None
        finally:
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        if process.returncode:
            raise BdFailed(
                f"bd {arguments[0]}: {shorten((err + out).decode(errors='replace'), 300)}"
            )
        return out.decode(errors="replace")

    async def json(self, *arguments: str) -> Any:
        try:
            return unwrapped(json.loads(await self.run(*arguments, "--json")))
        except ValueError:
            raise BdFailed(f"bd {arguments[0]} did not print JSON") from None

    async def prefix(self) -> str:
        return str((await self.json("config", "get", "issue_prefix"))["value"]).rstrip("-")

    async def _list_beads(self, **filters: str) -> dict[str, Bead]:
        listed = await self.json("list", "--all", "--limit=0", *flags(**filters))
        return {each["id"]: each for each in listed or ()}

    async def beads(self, ids: Iterable[str]) -> dict[str, Bead]:
        """The beads with exactly these IDs. `bd show` would take part of an ID for another bead."""
        wanted = [each for each in dict.fromkeys(ids) if "," not in each]
        by_id: dict[str, Bead] = {}
        for at in range(0, len(wanted), _IDS_AT_ONCE):
            by_id |= await self._list_beads(id=",".join(wanted[at : at + _IDS_AT_ONCE]))
        return {each: by_id[each] for each in wanted if each in by_id}

    async def with_descendants(self, beads: Mapping[str, Bead]) -> dict[str, Bead]:
        """Returns the beads, plus the descendants of those that are epics."""
        expanded = dict(beads)
        parents = [k for k, each in beads.items() if is_epic(each)]
        while parents:
            children = await self._list_beads(parent=parents.pop())
            parents += [
                k
                for k, each in children.items()
                if k not in expanded and each["status"] != "closed"
            ]
            expanded |= children
        return expanded

    async def export_all(self) -> dict[str, Bead]:
        try:
            lines = (await self.run("export", "--all")).split("\n")
            rows = [unwrapped(json.loads(line)) for line in lines if line.strip()]
        except ValueError:
            raise BdFailed("bd export did not print JSONL") from None
        return {each["id"]: each for each in rows if "id" in each}


def is_epic(bead: Bead) -> bool:
    return bead.get("issue_type") == "epic"
