"""Escapes, shortens and normalises users' text, so that it is safe to show and to compare."""

import re
import unicodedata
from collections import Counter

from decide.domain.masking import masked

PRIVATE = "(private)"
REDACTED = "[redacted]"
"""Replaces text that an admin has erased."""

# Control codes other than tab and newline, and the marks that reorder or break a line unseen.
CONTROLS = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069"
_CONTROL = re.compile(f"[{CONTROLS}]")


def printable(text: str) -> str:
    """The text with each control code spelt out, so that a terminal shows it and does not obey."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


HIDDEN = re.compile(r"[^\n\t -~]")
"""Any character but printable ASCII, tab and newline. Only these can be invisible."""
# These count as printable, and yet show as nothing: fillers, selectors and the blank braille cell.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)


def visible(text: str) -> str:
    """The text with each character that is invisible, or that reorders text, named: ⟨U+202E⟩."""

    def named(match: re.Match[str]) -> str:
        shows = match[0].isprintable() and not _BLANK.match(match[0])
        return match[0] if shows else f"⟨U+{ord(match[0]):04X}⟩"

    return HIDDEN.sub(named, text)


_LONG_GAP = re.compile(r"[ \t]{64,}|\n{16,}")
_WORD = re.compile(r"(?<![\\%\w])[^\W_]+|(?<=_)[^\W_]+")
"""A run of letters and digits. One after a backslash or `%` starts with an escape, and is left."""
_LOOKALIKE_SCRIPTS = ("LATIN", "CYRILLIC", "GREEK", "ARMENIAN", "CHEROKEE")


def revealed(text: str) -> str:
    """Like `visible`, but also names long gaps, and letters that mimic another script's.

    So `pаypal.com` is shown as `p⟨U+0430 Cyrillic а⟩ypal.com`.
    """

    def named_gap(match: re.Match[str]) -> str:
        if match[0][0] == "\n":
            return f"\n⟨{len(match[0]) - 1:,} empty lines⟩\n"
        return f"⟨{len(match[0]):,} spaces⟩"

    text = visible(_LONG_GAP.sub(named_gap, text))
    return text if text.isascii() else _WORD.sub(_name_odd_letters, text)


def _name_odd_letters(word: re.Match[str]) -> str:
    if word[0].isascii():
        return word[0]
    scripts = [unicodedata.name(letter, "").partition(" ")[0] for letter in word[0]]
    counts = Counter(script for script in scripts if script in _LOOKALIKE_SCRIPTS)
    odd = [script for script, _ in counts.most_common()[1:]]
    return "".join(
        f"⟨U+{ord(letter):04X} {script.title()} {letter}⟩" if script in odd else letter
        for letter, script in zip(word[0], scripts, strict=True)
    )


def well_formed(text: str) -> str:
    """The text with each lone surrogate replaced. JavaScript leaves one when it cuts an emoji."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def shorten(text: str, width: int) -> str:
    """One line of at most `width` characters, visibly cut."""
    line = one_line(text)
    return line if len(line) <= width else line[: max(width - 1, 0)].rstrip() + "…"


def last_part(text: str, width: int) -> str:
    """At most `width` characters from the end of a text, visibly cut."""
    return text if len(text) <= width else "…" + text[1 - width :]


def indented(text: str, spaces: int) -> str:
    """Every line indented, so that none can pass for a line of the layout around it."""
    return "\n".join(" " * spaces + line if line else "" for line in printable(text).split("\n"))


def hanging(text: str, spaces: int) -> str:
    """The text with every line but the first indented, to follow a caption."""
    return indented(text, spaces).lstrip()


def folded(text: str) -> str:
    """Normalises case, spacing and Unicode form, for comparing two texts."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def auto_line(question: str, default: str) -> str:
    """The log line for a question that took its default: `[auto] Which port? -> 8080`."""
    return f"[auto] {one_line(masked(question))} -> {one_line(masked(default))}"


def yes_or_no(value: bool | None) -> str:
    """The value as `yes` or `no`. None gives no text, so that its line is left out."""
    return {True: "yes", False: "no", None: ""}[value]


def utf16_length(text: str) -> int:
    """The length of a text as Slack and Telegram count it, where most emoji take two."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def undisguised(text: str) -> str:
    """Normalises text for pattern matching: lower case, one line, no zero-width characters."""
    if not text.isascii():
        dashes_to_hyphen = dict.fromkeys(range(0x2010, 0x2015), "-")
        text = unicodedata.normalize("NFKC", text).translate(dashes_to_hyphen)
        text = "".join(char for char in text if unicodedata.category(char) != "Cf")
    return " ".join(text.lower().replace("’", "'").replace("`", "").split())
