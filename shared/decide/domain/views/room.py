"""Formats the status report's lines on Redis's memory use and the archive's size."""

from __future__ import annotations

from typing import TYPE_CHECKING

from decide.domain.text import counted

if TYPE_CHECKING:
    from decide.domain.views.schemas import StatusJson


def room_lines(report: StatusJson) -> list[str]:
    memory = report["memory"]
    archive = report["archive"]
    used = f"Redis: {memory['used_bytes'] / 2**20:,.0f} MB"
    if memory["limit_bytes"]:
        room = counted(memory["room_for_decisions"] or 0, "more decision")
        used += f" of {memory['limit_bytes'] / 2**20:,.0f} MB, with room for about {room}"
    else:
        used += ", with no limit. Set `maxmemory`, so that it refuses questions before it is killed"
    lines = [used, "Archive: cannot be read just now"]
    if archive["decisions"] is not None:
        lines = [used, f"Archive: {counted(archive['decisions'], 'decision')}"]
    return [*lines, f"History's head: {archive['head']}"] if archive["head"] else lines
