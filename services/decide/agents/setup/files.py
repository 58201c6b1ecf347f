"""Applies edits to an agent's JSON and TOML settings files, keeping their other content."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import tomlkit

from decide.domain.errors import BadSettings
from decide.settings import home, text_files

Json = dict[str, Any]
Edit = Callable[[Json], None]
"""Changes a file's content in place."""
_Answer = TypeVar("_Answer")


def apply(edits: Mapping[Path, Edit]) -> list[dict[str, str]]:
    """Makes the edits, and says what became of each file."""
    # All are worked out before any is written, so that a broken file changes nothing.
    texts = {}
    for path, edit in edits.items():
        with _errors_explained(path):
            old = _read_text(path)
            texts[path] = old, (_edit_toml if path.suffix == ".toml" else _edit_json)(old, edit)
    return [{"file": str(path), "result": _save(path, *pair)} for path, pair in texts.items()]


def query(path: Path, question: Callable[[Json], _Answer]) -> _Answer:
    """Asks a question of a JSON file's content. A missing file counts as empty."""
    with _errors_explained(path):
        return question(json.loads(_read_text(path).strip() or "{}"))


def _read_text(path: Path) -> str:
    return text_files.as_text(path.read_bytes(), str(path)) if path.exists() else ""


@contextmanager
def _errors_explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (TypeError, AttributeError):
        raise BadSettings(
            f"{path} cannot be merged: its hooks, permissions or servers are not laid out as "
            "the agent reads them. It was not changed."
        ) from None
    except (ValueError, OSError) as error:
        raise BadSettings(f"{path} cannot be merged ({error}). It was not changed.") from None


def _edit_json(text: str, edit: Edit) -> str:
    before = json.loads(text.strip() or "{}")
    content = json.loads(text.strip() or "{}")
    edit(content)
    if content == before:
        return text
    # Keep the file's indentation, taken from its first indented key.
    indent = match[1] if (match := re.search(r'\n([ \t]+)"', text)) else "  "
    return json.dumps(content, indent=indent, ensure_ascii=False) + "\n"


def _edit_toml(text: str, edit: Edit) -> str:
    content = tomlkit.parse(text)
    before = content.unwrap()
    edit(content)
    if content.unwrap() == before:
        return text
    edited = tomlkit.dumps(content).rstrip("\n") + "\n"
    if tomlkit.parse(edited).unwrap() != content.unwrap():
        raise ValueError("its tables are written in a way that this command cannot add to")
    return edited


def _save(path: Path, old: str, new: str) -> str:
    if new == old:
        return "unchanged"
    if new.strip() in ("", "{}") and not path.is_symlink():
        path.unlink()
        return "removed"
    mode = path.stat().st_mode if path.exists() else 0o644
    home.write_privately(path.resolve(), new)
    path.chmod(mode)
    return "updated" if old else "created"


def drop_if_empty(content: Json, key: str) -> None:
    if key in content and not content[key]:
        del content[key]
