"""Streams the messages of a transcript, whose format is recognised from its content."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any

from decide.domain import limits
from decide.domain.errors import BadInput, TooLarge
from decide.domain.text import counted
from decide.settings import text_files
from decide.tracking.transcripts import (
    codex_files,
    edit_logs,
    json_formats,
    json_records,
    text_formats,
)
from decide.tracking.transcripts.messages import Message

_COLOUR = re.compile("\x1b\\[[0-9;]*m")
_FORMATS = (
    "Claude Code (JSONL or /export), Codex, Gemini CLI, ChatGPT, SpecStory, Aider, JSON or JSONL "
    "of {role, content}, and `Name: text` chat"
)
_MAX_FILES = 200
"""How many earlier files of one Codex conversation are followed."""


def too_large(name: str) -> TooLarge:
    return TooLarge(f"{name} is larger than the limit of {limits.TRANSCRIPT_BYTES >> 20} MiB.")


class Transcript:
    """One transcript. Its attributes are complete once its messages have been read."""

    def __init__(self, name: str, path: Path | None = None) -> None:
        self.name = name
        self._path = path
        self._broken_lines: list[int] = []
        self._followed: set[Path] = set()
        self._start_is_missing = False
        self.message_ids: dict[int, str] = {}
        """From each message's number to the runtime's own ID, if the transcript is an edit log."""
        self.taken_back: set[str] = set()
        """The IDs of the messages that a rewind took back."""

    def messages(
        self, file: IO[bytes], progress: Callable[[int], object] = int
    ) -> Iterator[Message]:
        """Yields the messages that no rewind undid. `progress` gets the size of each chunk read."""
        chunks = self._read_chunks(file, progress)
        head = [next(chunks, "")]
        sample = head[0].lstrip()
        parsed: Iterator[Message] = iter(())
        if re.match(r'\[\s*[{\]]|\{\s*"', sample):
            records = json_records.records(sample, chunks, self._broken_lines.append)
            parsed = self.messages_in(records)
        elif read := text_formats.detect_parser(_COLOUR.sub("", sample)):
            parsed = read(json_records.lines(_COLOUR.sub("", each) for each in chain(head, chunks)))
        elif re.search(r'^\{"', sample, re.MULTILINE):  # JSONL whose first line is broken.
            records = json_records.parse_jsonl(chain(head, chunks), self._broken_lines.append)
            parsed = self.messages_in(records)
        if (first := next(parsed, None)) is not None:
            yield first
            yield from parsed
        elif not self.taken_back:
            raise BadInput(
                f"{self.name} holds no conversation in a known format. These are read: {_FORMATS}."
            )

    def messages_in(self, records: Iterable[Any]) -> Iterator[Message]:
        """Yields the messages in JSON records, except those that a later record undoes."""
        log: edit_logs.EditLog | None = None
        conversations = 0
        for record in records:
            if not isinstance(record, dict):
                continue
            if log := log or edit_logs.create_for(record):
                self._replay(record, log)
            elif "mapping" in record or "messages" in record:
                yield from json_formats.conversation(record, conversations)
                conversations += 1
            else:
                yield from json_formats.messages(record)
        if log:
            standing = log.standing()
            self.taken_back |= log.taken_back()
            self.message_ids = dict(enumerate(each.id for each in standing if not each.answers))
            # Drop every other reference, so that each message is freed once it is consumed.
            log = None
            standing.reverse()
            while standing:
                yield standing.pop()

    def remarks(self) -> list[str]:
        """What the user should know about parts that could not be read."""
        found = []
        if self._broken_lines:
            lines = counted(len(self._broken_lines), "line")
            found.append(
                f"Passed over {lines} of broken JSON, the first at line {self._broken_lines[0]}."
            )
        if self._start_is_missing:
            found.append(
                "This conversation starts in an earlier file of Codex's, which was not found. "
                "To read it whole, name the transcript where Codex wrote it."
            )
        return found

    def _replay(self, record: edit_logs.Record, log: edit_logs.EditLog) -> None:
        if start := codex_files.parse_start(record):
            self._replay_earlier_file(start, log)
        log.add(record)

    def _replay_earlier_file(self, start: codex_files.Start, log: edit_logs.EditLog) -> None:
        path = self._path and codex_files.find(start, self._path.absolute())
        if not path or path in self._followed or len(self._followed) == _MAX_FILES:
            self._start_is_missing = True
            return
        self._followed.add(path)
        after_the_cut = edit_logs.CodexLog()
        is_a_fork = False
        with path.open("rb") as file:
            for record in json_records.parse_jsonl(self._read_chunks(file, int), int):
                match record:
                    case {"type": "session_meta", "payload": {"id": thread}}:
                        is_a_fork = thread != start.thread
                        self._replay(record, log)
                    case {"ordinal": int(number)} if number >= start.records:
                        after_the_cut.add(record)
                    case dict():
                        log.add(record)
        if not is_a_fork:  # A rewind undoes the later messages. A fork leaves them standing.
            self.taken_back |= {each.id for each in after_the_cut.standing() if each.id}

    def _read_chunks(self, file: IO[bytes], progress: Callable[[int], object]) -> Iterator[str]:
        size = 0
        with text_files.as_text_stream(file) as text:
            while chunk := text.read(json_records.PIECE):
                if (size := size + len(chunk)) > limits.TRANSCRIPT_BYTES:
                    raise too_large(self.name)
                progress(len(chunk))
                yield chunk.replace("\xa0", " ")
