"""Says on Claude Code's terminal that a background subagent waits for a person.

Claude Code shows neither its dialog nor a hook's message for such a prompt until the hook has
ended. So the hook writes one line over the top row of the screen.
"""

import contextlib
import os
from pathlib import Path

from decide.client import Decision
from decide.domain.text import shorten
from decide.domain.views import calls

_SAVE_CURSOR_AND_GO_TO_THE_TOP = "\x1b7\x1b[H\x1b[2K\x1b[7m"
_RESTORE_CURSOR = "\x1b8"


def show(asked: Decision) -> None:
    import psutil

    with contextlib.suppress(psutil.Error, OSError, KeyError):
        terminal = psutil.Process(int(os.environ["CLAUDE_PID"])).terminal()
        if terminal and os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "cli":
            with Path(terminal).open("w", encoding="utf-8") as screen:
                title = calls.of_record(asked).title(40)
                line = f"decide: a subagent waits for you in the inbox: {title}"
                line += ". To be asked here: decide away off"
                width = os.get_terminal_size(screen.fileno()).columns
                screen.write(
                    _SAVE_CURSOR_AND_GO_TO_THE_TOP + shorten(line, width) + _RESTORE_CURSOR
                )
