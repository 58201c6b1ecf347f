"""Messages in transcripts that are Markdown or plain text."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from decide.tracking.language import prose
from decide.tracking.transcripts.messages import ASSISTANTS, MACHINES, USERS, Message, spoken

Lines = Iterable[str]
Marked = Iterator[tuple[str | None, str]]
"""Each line, with the speaker if it starts a message. `tool` starts what nobody said."""

_SPECSTORY = re.compile(r"^_\*\*(User|Assistant|Agent)\b([^\n]{0,200})\*\*_\s*$", re.MULTILINE)
_TOOL_CALL = re.compile(r"[\w:.-]+(?: [\w-]+){0,3}(?: \(MCP\))?\(")
_NAMED = re.compile(
    r"(?:[\[(][^\])]{1,30}[\])] *)?\**([^\W\d][\w.'-]{0,24}(?: [\w.'-]{1,24}){0,2})"
    r"(?: [\[(][^\])]{1,30}[\])])?\**:\**(?: +|$)"
)
_CAPTIONS = frozenset(
    ("note", "from", "to", "cc", "subject", "date", "title", "error", "warning", "info", "debug"),
) | {"todo", "example", "usage", "summary", "decision", "rationale", "reason", "options", "name"}


def reader(sample: str) -> Callable[[Lines], Iterator[Message]] | None:
    if _SPECSTORY.search(sample):
        return lambda lines: filter(_has_prose, _gathered(_specstory(lines)))
    if re.search(r"^# aider chat started", sample, re.MULTILINE):
        return lambda lines: _gathered(_aider(lines))
    if re.search(r"^[⏺●] ", sample, re.MULTILINE) and re.search(r"^[>❯] ", sample, re.MULTILINE):
        return lambda lines: _gathered(_claude_export(lines))
    if is_speaker := _speakers(sample):
        return lambda lines: _gathered(_chat(lines, is_speaker))
    return None


def _gathered(marked: Marked) -> Iterator[Message]:
    speaker = "tool"
    lines = list[str]()
    for starts, line in marked:
        if starts:
            yield from spoken(speaker, "".join(lines))
            speaker = starts
            lines = []
        if speaker != "tool":
            lines.append(line)
    yield from spoken(speaker, "".join(lines))


def _has_prose(message: Message) -> bool:
    """Whether a section holds more than a code block, which in SpecStory is a tool's result."""
    return message.by_person or bool(prose.without_code(message.text).strip())


def _specstory(lines: Lines) -> Marked:
    for line in lines:
        if match := _SPECSTORY.match(line):
            yield "tool" if "sidechain" in match[2].lower() else match[1], ""
        elif line.strip() not in ("---", "_****_"):
            yield None, line


def _aider(lines: Lines) -> Marked:
    previous = "tool"
    for line in lines:
        speaker = "assistant" if line.strip() else previous
        if line.startswith("####"):
            speaker = "user"
            line = line[5:]
        elif line.startswith(("> ", ">\n", "# aider chat started")):
            speaker = "tool"
        yield speaker if speaker != previous else None, line
        previous = speaker


def _claude_export(lines: Lines) -> Marked:
    speaker = "tool"
    for line in lines:
        if line.startswith(("> ", "❯ ")):
            speaker = "user"
            yield speaker, line[2:].strip() + " "
        elif line.startswith(("⏺ ", "● ")):
            speaker = "tool" if _TOOL_CALL.match(line, 2) else "assistant"
            yield speaker, line[2:]
        elif line.lstrip().startswith("⎿"):
            speaker = "tool"
            yield speaker, ""
        elif speaker == "user":
            yield None, line.strip() + " "  # The terminal wrapped it.
        else:
            yield None, line.removeprefix("  ")


def _speakers(sample: str) -> Callable[[str], bool] | None:
    """Tells a speaker from a caption such as `Note:`. None if this is not `Name: text` chat."""
    lines = [line for line in sample.splitlines() if line.strip()]
    matches = [
        each for each in map(_NAMED.match, lines) if each and each[1].lower() not in _CAPTIONS
    ]
    names = Counter(each[1].lower() for each in matches)
    roles = USERS | ASSISTANTS | MACHINES
    if not any(map(_NAMED.match, lines[:5])) or not matches:
        return None
    if names.keys() & USERS and names.keys() & ASSISTANTS:
        # Someone else may join in, but a caption inside a reply is rarely one capitalised word
        # that comes back.
        return lambda name: name.lower() in roles or (names[name.lower()] > 2 and name.isalpha())
    sentences = sum(len(each.string[each.end() :].split()) >= 3 for each in matches)
    named = all(each[1][0].isupper() or names[each[1].lower()] > 1 for each in matches[:2])
    enough_speakers = len(matches) >= max(len(lines) / 4, min(len(lines), 2))
    chatty = enough_speakers and sentences >= len(matches) / 3
    if names.keys() & (USERS | ASSISTANTS) or (chatty and (named or sentences == len(lines))):
        return lambda name: (
            name.lower() not in _CAPTIONS
            and (name.lower() in names or name.istitle() or name.isupper())
        )
    return None


def _chat(lines: Lines, is_speaker: Callable[[str], bool]) -> Marked:
    fenced = False
    for line in lines:
        if not fenced and (match := _NAMED.match(line)) and is_speaker(match[1]):
            yield match[1], line[match.end() :]
        else:
            yield None, line
        if line.count("```") % 2 == 1:
            fenced = not fenced
