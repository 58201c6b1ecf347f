"""The `Message` that every transcript format is parsed into, and the cleaning of its text."""

import re
from typing import NamedTuple

from decide.domain.text import well_formed

ASSISTANTS = frozenset(
    ("assistant", "agent", "ai", "bot", "model", "claude", "gemini", "chatgpt", "gpt", "codex")
)
USERS = frozenset(("user", "human", "me", "you"))
MACHINES = frozenset(("system", "developer", "tool", "function"))

# Matches the opening tag of text that a runtime inserts, such as `<system-reminder>`.
_WRAPPER = re.compile(
    r"<(think|thinking|tool-use|details|system-reminder|task-notification|teammate-message"
    r"|(?:local-)?command-\w+|bash-\w+|ide_\w+|environment_context|user_instructions|turn_aborted"
    r"|INSTRUCTIONS|skill|image|session_context|hook_context|state_snapshot|hook_prompt"
    r"|user_shell_command|subagent_notification)\b[^<>]{0,300}>"
)
_CODEX_REQUEST = "## My request for Codex:"
"""Codex puts this heading between the editor's list of open files and what the person typed."""
_NOTICES = ("[Request interrupted", "# AGENTS.md instructions", "Caveat: The messages below")


class Message(NamedTuple):
    speaker: str
    text: str
    answers: tuple[tuple[str, str], ...] = ()
    """Questions answered at a structured prompt. Such a record is not a text message."""
    id: str = ""
    """The runtime's own name for it, in an edit log."""
    opens: str | None = None
    """The name of the conversation that it opens, in a file that may hold several."""

    @property
    def by_person(self) -> bool:
        return self.speaker not in ASSISTANTS


def spoken(speaker: str, text: str) -> list[Message]:
    """Strips the text that runtimes insert, and returns a list of one message or of none.

    The list is empty if no text is left, or if the speaker is the system or a tool.
    """
    kept = []
    position = 0
    unclosed = set()
    while match := _WRAPPER.search(text, position):
        closing = f"</{match[1]}>"
        end = -1 if match[1] in unclosed else text.find(closing, match.end())
        if end < 0:
            unclosed.add(match[1])
        kept.append(text[position : match.end() if end < 0 else match.start()])
        position = match.end() if end < 0 else end + len(closing)
    text = "".join([*kept, text[position:]]).strip()
    speaker = speaker.strip().lower()
    text = text.rpartition(_CODEX_REQUEST)[2].strip()
    is_skipped = not text or text.startswith(_NOTICES) or speaker in MACHINES
    return [] if is_skipped else [Message(well_formed(speaker), well_formed(text))]
