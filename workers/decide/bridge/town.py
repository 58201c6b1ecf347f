"""Finds the Beads (issue tracker) databases, and which of them holds a given issue, or bead.

A town is the configured root directories, plus the repositories that their routes.jsonl names.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from decide.domain.errors import BadSettings
from decide.domain.model.decision import Decision
from decide.settings import loader

_MAX_REDIRECTS = 5


@dataclass(frozen=True)
class Town:
    roots: dict[str, str]
    """For each root's folder name, its database. A database is named by its path."""
    routes: dict[str, str]
    """For each prefix of bead IDs, its database."""

    @property
    def databases(self) -> set[str]:
        return {*self.roots.values(), *self.routes.values()}

    def candidate_databases(self, work: str) -> list[str]:
        """The databases that may hold a work ID: the one its prefix routes to, else every root."""
        routed = max(filter(work.startswith, self.routes), key=len, default=None)
        return [self.routes[routed]] if routed else list(dict.fromkeys(self.roots.values()))

    def databases_for(self, decision: Decision) -> set[str]:
        """The databases that get a bead for the decision: its work's, or else its project's."""
        if decision.origin != "requested" or not (decision.timing.opening_event or decision.after):
            return set()
        databases = {
            database for work in decision.blocks for database in self.candidate_databases(work)
        }
        sole_root = next(iter(self.roots.values())) if len(self.roots) == 1 else None
        project_database = self.roots.get(decision.place.project or "", sole_root)
        is_minor = decision.routine or decision.ruled_at_once or decision.kind == "informational"
        if not databases and project_database and not is_minor:
            databases.add(project_database)
        return databases | (decision.in_beads.beads.keys() & self.databases)


def discover(roots: Sequence[Path]) -> Town:
    routes = {
        prefix: _resolve_database(root / path)
        for root in roots
        for prefix, path in _read_routes(root)
    }
    named: dict[str, str] = {}
    for root in roots:
        name = str(root) if root.name in named else root.name  # Two folders may share a name.
        named[name] = _resolve_database(root)
    return Town(named, routes)


def _read_routes(root: Path) -> Iterable[tuple[str, str]]:
    path = Path(_resolve_database(root)) / "routes.jsonl"
    lines = loader.read_file(path).split("\n") if path.exists() else []
    for number, line in enumerate(lines, 1):
        if line.strip() and not line.lstrip().startswith("#"):
            with loader.blaming(path):
                row = loader.decoded(line)
            if not isinstance(row, dict) or not all(
                isinstance(row.get(k), str) for k in ("prefix", "path")
            ):
                raise BadSettings(f"{path}: line {number} needs a prefix and a path.")
            yield row["prefix"], row["path"]


def _resolve_database(repository: Path) -> str:
    """Returns the path of a repository's `.beads` directory, following `redirect` files."""
    folder = repository if repository.name == ".beads" else repository / ".beads"
    for _ in range(_MAX_REDIRECTS):
        redirect = folder / "redirect"
        lines = loader.read_file(redirect).split("\n") if redirect.is_file() else []
        targets = [line.strip() for line in lines if line.strip() and not line.startswith("#")]
        if not targets:
            break
        folder = (folder.parent / targets[0]).resolve()
    return str(folder.resolve())
