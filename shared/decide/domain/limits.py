"""Limits on size, count and time. Oversized input is refused, and never truncated."""

from decide.domain.errors import BadInput

KIB = 1024

QUESTION_CHARS = 2_000
CONTEXT_BYTES = 64 * KIB
MIN_OPTIONS = 2
MAX_OPTIONS = 20
OPTION_LABEL_CHARS = 200
OPTION_DESCRIPTION_CHARS = 4_000
RATIONALE_BYTES = 16 * KIB
ARGS_BYTES = 128 * KIB
DIFF_BYTES = 256 * KIB
TASK_CHARS = 2_000
LAST_WORDS_CHARS = 4_000
ATTACHMENTS = 10
ATTACHMENT_BYTES = 10 * KIB * KIB
ATTACHMENT_TOO_LARGE = "An attachment may have at most 10 MiB."
UNREAD_INSTRUCTIONS = 20
SCHEMA_BYTES = 32 * KIB
SCHEMA_OBJECTS = 300
METADATA_BYTES = VALUE_BYTES = 16 * KIB
JSON_DEPTH = 32
BLOCKERS = 1_000
LABELS = 100
ASSIGNEES = 100
COMMENTS = 100
PREDECESSORS = 100
"""Decisions that one question may wait for with `--after`."""
DEPENDENTS = 1_000
JOINED_REQUESTS = 2_000
"""The most requests, or work items, that share one decision on a topic before a new one opens."""
WORDINGS_CHARS = 128 * KIB
OPEN_ON_A_TOPIC = 100
CHANGED_VOTES = 200
NAME_CHARS = 200

# Limits on analysing a tool call. A call that exceeds one is not refused: a person decides it.
COMMAND_CHARS = 8_000
COMMAND_BRACKETS = 200
COMMANDS_IN_A_LINE = 200
WORDS_IN_A_LINE = 1_000
EXPANDED_CHARS = 32_000
"""A command's length with its variables expanded and its loops unrolled."""
NESTED_COMMANDS = 8
"""Commands that start one another, as in `timeout 9 env CI=1 npm test`."""
EFFECTS = 200
PATH_CHARS = 1_024

PREFIX_WORDS = 10
SUGGESTED_PREFIXES = 20
OFFERS = 8
"""Standing rules that are proposed to the person who approves one call."""
CALLS_REPLAYED = 10_000
"""Past calls against which a proposed rule is tested."""
RULES_FOR_A_SCOPE = 100
BODY_BYTES = KIB * KIB
TRANSCRIPT_BYTES = 500 * KIB * KIB
PROSE_FOR_A_MODEL = 10_000_000
"""Characters of one transcript, without its code and tool output."""
READER_OUTPUT_BYTES = 4 * KIB * KIB
TRACKED_AT_ONCE = 50
SHORTEST_SECRET = 4
"""The fewest characters of a truncated secret that a redaction still erases."""
ANSWERED_AT_ONCE = 200
PAGE_ROWS = 500
LONGEST_WAIT = 300.0
"""Seconds that one HTTP call waits. Clients wait longer by calling again."""

DAY = 86_400
MAIL_RETENTION = 30 * DAY
SESSION_RETENTION = 3 * DAY
"""Seconds after its last report for which a session is kept. Its decisions stay."""
RECEIPT_RETENTION = DAY
"""Seconds for which a command's result is kept, so that a retry gets the same reply."""
BRIEF_RECEIPT_RETENTION = 120
"""For a command that had no idempotency key and was answered at once."""
SENDER_WAITS = 1.0
"""Seconds in the queue after which a command's sender may have got a 202, and may retry."""
DEAD_LETTER_RETENTION = 30 * DAY
DEAD_LETTERS_KEPT = 10_000


def at_most(limit: int, actual: int, what: str, unit: str) -> None:
    if actual > limit:
        raise BadInput(f"{what} has {actual:,} {unit}; the limit is {limit:,}. Make it shorter.")


def at_most_bytes(limit: int, text: str, what: str) -> None:
    if (size := len(text.encode())) > limit:
        raise BadInput(
            f"{what} has {size:,} bytes; the limit is {limit // KIB} KiB ({limit:,} bytes). "
            "Make it shorter."
        )


ADRS_AT_ONCE = 10_000
