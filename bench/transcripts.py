"""Time and peak memory of `decide track` on large transcripts of several shapes."""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

OFFLINE = os.environ | {"DECIDE_READER": "offline", "DECIDE_READER_COMMAND": ""}
REPLY = "I looked at the handler and found that the retry path drops its second argument. " * 8
REQUESTS = (
    "Can you run the tests for module {n} and tell me why the second one fails?",
    "Let's store the settings of service {n} in one file, because two are hard to keep in step.",
    "Actually, let's use queue {n} instead.",
    "yes, do that",
)


def prose():
    for n in count():
        yield {"role": "user", "content": REQUESTS[n % len(REQUESTS)].format(n=n)}
        yield {"role": "assistant", "content": REPLY}


def session():
    """Mostly tool output, as a coding agent's transcript is."""
    result = [{"type": "tool_result", "content": "def line(of, code): ...\n" * 200}]
    for message in prose():
        yield {"type": message["role"], "message": message}
        yield {"type": "user", "message": {"content": result}}


def edit_log():
    """Each record names its parent, as Claude Code's do, so all are held until the last."""
    for n, message in enumerate(prose()):
        names = {"uuid": f"{n + 1:036}", "parentUuid": f"{n:036}"}
        yield {"type": message["role"], "message": message, **names}


def write(file, shape, size):
    if shape == "one long message":
        file.write('{"role": "user", "content": "We chose SQLite. ')
        while file.tell() < size:
            file.write(f"{REPLY}\\n" * 100)
        file.write('Switching to Postgres."}\n')
        return
    array = shape == "array on one line"
    file.write("[" if array else "")
    for record in {"agent session": session, "edit log": edit_log}.get(shape, prose)():
        size -= file.write(json.dumps(record))
        if size <= 0:
            break
        file.write("," if array else "\n")
    file.write("]" if array else "")


def main():
    print("| Shape | Size | Seconds | Peak memory |\n|---|---|---|---|")
    for shape in (
        "agent session",
        "prose only",
        "array on one line",
        "edit log",
        "one long message",
    ):
        for megabytes in (25, 100):
            with tempfile.NamedTemporaryFile("w") as file:
                write(file, shape, megabytes * 10**6)
                file.flush()
                command = [Path(sys.executable).with_name("decide"), "track", file.name, "--json"]
                started = time.monotonic()
                process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=OFFLINE)
                _, status, usage = os.wait4(process.pid, 0)
                assert status == 0
            seconds, memory = time.monotonic() - started, usage.ru_maxrss / 1000
            print(f"| {shape} | {megabytes} MB | {seconds:.1f} | {memory:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
