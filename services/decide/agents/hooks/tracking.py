"""Saves a conversation's decisions in a process of its own, so that compaction need not wait.

Nobody sees that process's output. It leaves a note, which a later hook shows to the person.
"""

import contextlib
import hashlib
import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from decide.agents.hooks import questions
from decide.agents.hooks.hook_run import TIMEOUT, HookRun
from decide.client import Client, DecideError
from decide.client.identity import Identity
from decide.domain.masking import masked
from decide.settings import home


def start(hook: HookRun) -> None:
    from decide.tracking.model_reader import readers

    path = Path(hook.event["transcript_path"]).expanduser()
    with tempfile.TemporaryFile() as job:
        job.write(json.dumps([hook.runtime, hook.event, str(path)]).encode())
        job.seek(0)
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],  # -P keeps the project's own modules out.
            stdin=job,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    # Offline extraction (no model) is quick. Wait for it, so that the briefing which follows
    # compaction includes its decisions.
    if readers.chosen() in (None, readers.OFFLINE):
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(TIMEOUT)


def take_note() -> str | None:
    """Returns and deletes the message left by the last save in this working directory, if any."""
    try:
        text = _note_path().read_text(encoding="utf-8")
        _note_path().unlink()
    except FileNotFoundError:
        return None
    return text


def _note_path() -> Path:
    return home.folder() / "tracking-notes" / hashlib.sha256(bytes(Path.cwd())).hexdigest()[:16]


def _save(hook: HookRun, path: Path) -> list[str]:
    """Saves the transcript's decisions, and returns any warnings about the model's replies."""
    from filelock import FileLock

    from decide.client import tracked
    from decide.tracking import cache
    from decide.tracking.finders import offline
    from decide.tracking.model_reader import readers
    from decide.tracking.model_reader.reading import Reading
    from decide.tracking.transcripts.files import Transcript

    recorded = tuple(map(masked, questions.recorded_quote_prefixes(hook)))
    reader = readers.chosen() or readers.OFFLINE
    transcript = Transcript(path.name, path)
    if reader == readers.OFFLINE:
        with path.open("rb") as file:
            decisions = offline.read(transcript.messages(file))
            remarks = []
    else:
        # A second compaction waits for the first one's reading, and then finds it in the cache.
        lock = FileLock(_note_path().with_suffix(".lock"))
        with cache.opened() as replies, lock, path.open("rb") as file:
            reading = Reading(transcript.messages(file), reader, replies)
            for _ in reading.go_on():
                pass
        decisions = reading.decisions
        remarks = reading.remarks()
    # Skip the answers that the AskUserQuestion hook has already recorded.
    decisions = [each for each in decisions if not each["quote"].startswith(recorded)]
    tracked.save(hook.client, decisions, transcript, hook.place.get("project"))
    return remarks


def _main() -> None:
    runtime, event, path = json.load(sys.stdin.buffer)
    client = Client(identity=Identity(runtime=runtime, always_agent=True))
    try:
        remarks = _save(HookRun(runtime, client, event, give_up=0), Path(path))
    except Exception as error:
        cause = (
            str(error) if isinstance(error, DecideError) else f"{type(error).__name__}: {error}."
        )
        remarks = [
            f"The conversation's decisions were not saved. {cause}",
            f"The next compaction tries again. Or run: decide track {shlex.quote(path)} --save",
        ]
    if remarks:
        home.write_privately(_note_path(), f"decide: {' '.join(remarks)}")


if __name__ == "__main__":
    _main()
