"""Parses text transcripts: SpecStory, Aider, Claude Code's /export and `Name: text` chat."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from decide.tracking.language import prose
from decide.tracking.transcripts.messages import ASSISTANTS, MACHINES, USERS, Message, spoken

Lines = Iterable[str]
LabelledLines = Iterator[tuple[str | None, str]]
"""Pairs of (speaker, line). The speaker is None if the line continues the previous message.

The speaker "tool" labels text to discard, such as tool calls, their output and file headers.
"""

_SPECSTORY_HEADING = re.compile(
    r"^_\*\*(User|Assistant|Agent)\b([^\n]{0,200})\*\*_\s*$", re.MULTILINE
)
"""Matches `_**User**_` or `_**Agent (model, mode)**_`."""
_TOOL_CALL = re.compile(r"[\w:.-]+(?: [\w-]+){0,3}(?: \(MCP\))?\(")
"""Matches the start of `Bash(ls)` or `github - search (MCP)(…)`."""
_SPEAKER_PREFIX = re.compile(
    r"(?:[\[(][^\])]{1,30}[\])] *)?"  # An optional timestamp: "[10:02] ".
    r"\**([^\W\d][\w.'-]{0,24}(?: [\w.'-]{1,24}){0,2})"  # A name of 1 to 3 words: "**Ana Li".
    r"(?: [\[(][^\])]{1,30}[\])])?"  # An optional note: " (10:02)".
    r"\**:\**(?: +|$)"  # The colon, inside or outside any bold: ":** ".
)
_CAPTIONS = frozenset(
    ("note", "from", "to", "cc", "subject", "date", "title", "error", "warning", "info", "debug"),
) | {"todo", "example", "usage", "summary", "decision", "rationale", "reason", "options", "name"}
"""Words that come before a colon without being a speaker, as in "Note: …"."""


def detect_parser(sample: str) -> Callable[[Lines], Iterator[Message]] | None:
    """Returns the parser for a file that starts with `sample`, or None for an unknown format."""
    if _SPECSTORY_HEADING.search(sample):
        return lambda lines: filter(_has_prose, _join_into_messages(_label_specstory(lines)))
    if re.search(r"^# aider chat started", sample, re.MULTILINE):
        return lambda lines: _join_into_messages(_label_aider(lines))
    if re.search(r"^[⏺●] ", sample, re.MULTILINE) and re.search(r"^[>❯] ", sample, re.MULTILINE):
        return lambda lines: _join_into_messages(_label_claude_export(lines))
    if is_speaker := _detect_chat(sample):
        return lambda lines: _join_into_messages(_label_chat(lines, is_speaker))
    return None


def _join_into_messages(labelled: LabelledLines) -> Iterator[Message]:
    speaker = "tool"
    lines = list[str]()
    for new_speaker, line in labelled:
        if new_speaker:
            yield from spoken(speaker, "".join(lines))
            speaker = new_speaker
            lines = []
        if speaker != "tool":
            lines.append(line)
    yield from spoken(speaker, "".join(lines))


def _has_prose(message: Message) -> bool:
    """Whether a section holds more than a code block, which in SpecStory is a tool's result."""
    return message.by_person or bool(prose.without_code(message.text).strip())


def _label_specstory(lines: Lines) -> LabelledLines:
    for line in lines:
        if match := _SPECSTORY_HEADING.match(line):
            yield "tool" if "sidechain" in match[2].lower() else match[1], ""
        elif line.strip() not in ("---", "_****_"):
            yield None, line


def _label_aider(lines: Lines) -> LabelledLines:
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


def _label_claude_export(lines: Lines) -> LabelledLines:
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


def _detect_chat(sample: str) -> Callable[[str], bool] | None:
    """If the sample is `Name: text` chat, returns a test of whether a name is a speaker."""
    lines = [line for line in sample.splitlines() if line.strip()]
    matches = [
        each
        for each in map(_SPEAKER_PREFIX.match, lines)
        if each and each[1].lower() not in _CAPTIONS
    ]
    names = Counter(each[1].lower() for each in matches)
    roles = USERS | ASSISTANTS | MACHINES
    if not any(map(_SPEAKER_PREFIX.match, lines[:5])) or not matches:
        return None
    if names.keys() & USERS and names.keys() & ASSISTANTS:
        # In a "User:" and "Assistant:" chat, any other name must be one word that starts three
        # or more lines. That excludes headings inside a reply, such as "Next steps:".
        return lambda name: name.lower() in roles or (names[name.lower()] > 2 and name.isalpha())
    has_a_known_role = bool(names.keys() & (USERS | ASSISTANTS))
    if has_a_known_role or _looks_like_chat(matches, names, len(lines)):
        return lambda name: (
            name.lower() not in _CAPTIONS
            and (name.lower() in names or name.istitle() or name.isupper())
        )
    return None


def _looks_like_chat(prefixes: list[re.Match[str]], names: Counter[str], line_count: int) -> bool:
    """Tells chat ("Ana: let's use Redis") from other `key: value` text ("port: 6379")."""
    # A quarter of the lines must start with a name, and at least two unless there is only one line.
    if len(prefixes) < max(line_count / 4, min(line_count, 2)):
        return False
    # A third of those lines must go on with a sentence, meaning three words or more.
    sentence_count = sum(len(each.string[each.end() :].split()) >= 3 for each in prefixes)
    if sentence_count < len(prefixes) / 3:
        return False
    first_names = [each[1] for each in prefixes[:2]]
    names_are_plausible = all(name[0].isupper() or names[name.lower()] > 1 for name in first_names)
    return names_are_plausible or sentence_count == line_count


def _label_chat(lines: Lines, is_speaker: Callable[[str], bool]) -> LabelledLines:
    fenced = False
    for line in lines:
        if not fenced and (match := _SPEAKER_PREFIX.match(line)) and is_speaker(match[1]):
            yield match[1], line[match.end() :]
        else:
            yield None, line
        if line.count("```") % 2 == 1:
            fenced = not fenced
