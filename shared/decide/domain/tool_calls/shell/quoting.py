"""Reads the text of a word as bash does: bare, in double quotes, or in a here-document."""

import regex  # Before Python 3.11.5, `re` matches possessive groups wrongly.

from decide.domain.tool_calls.shell.syntax import Part, Text, Unsupported, Variable, Word

VARIABLE = regex.compile(r"\$(?:([A-Za-z_]\w*|[\d?$!#])|\{([A-Za-z_]\w*)\})", regex.ASCII)
"""A plain expansion: `$name`, `$1`, `$?` or `${name}`."""
EDITED_VARIABLE = regex.compile(
    r"\$\{#?([A-Za-z_]\w*)(?:\[\d\]|(?::?[-+]|[#%/])[\w #%/*.,:-]*|(?::\d+)+)?\}", regex.ASCII
)
"""The forms of `${…}` that run and set nothing, like `${#a}`, `${a:-b}` or `${a%.txt}`."""

_BARE = regex.compile(r"""(?:[^\0- "'`$&|;<>()\\]|\\[^\n])*+\$?""")
"""Unquoted text in which every blank, quote and operator is escaped. It may end in `$`."""
_LITERAL_DOLLAR = r"\$(?![\w{(\[@*#?$!=~^+-]|\\\n)"
"""A `$` that starts no expansion in bash or zsh, as in `"5$ each"`."""
_IN_DOUBLE_QUOTES = regex.compile(rf'(?:[^"`$\\]|\\.|{_LITERAL_DOLLAR})*+', regex.DOTALL)
_IN_A_HERE_DOCUMENT = regex.compile(
    rf"((?:[^`$\\]|\\[^\n]|{_LITERAL_DOLLAR})++)|{VARIABLE.pattern}", regex.ASCII
)
_DELIMITER = regex.compile(r"""(['"]?)([\w.-]+)\1""", regex.ASCII)
"""The word after `<<`: `EOF`, `'EOF'` or `"EOF"`."""


class Unreadable(Exception):
    """A command line cannot be judged."""

    def __init__(self, why: str = "it does not parse") -> None:
        super().__init__(why)


def read_unquoted(source: str) -> Word:
    if not _BARE.fullmatch(source):
        raise Unreadable
    pieces = regex.split(r"\\(.)", source)  # Escaped characters get the odd indexes.
    return tuple(Text(each, quoted=bool(n % 2)) for n, each in enumerate(pieces) if each)


def read_double_quoted(source: str) -> Text:
    """Text between double quotes, in which the parser has found no expansion."""
    if not _IN_DOUBLE_QUOTES.fullmatch(source):
        raise Unreadable
    return Text(regex.sub(r'\\(?:([$`"\\])|\n)', r"\1", source), quoted=True)


def read_here_document(opening: str, following: str, strips_tabs: bool) -> tuple[Word, int]:
    """A here-document's text, and how much of `following` it takes up with its closing line.

    `opening` is the word after `<<`, and `following` starts at the end of that line.
    """
    delimiter = _DELIMITER.fullmatch(opening)
    if not delimiter:
        raise Unreadable
    tabs = r"\t*" if strips_tabs else ""
    closing = rf"(?m:^{tabs}{regex.escape(delimiter[2])}$)"
    match = regex.match(rf"[ \t]*\n(.*?){closing}", following, regex.DOTALL)
    if not match:
        raise Unreadable
    is_quoted = bool(delimiter[1])
    word = (Text(match[1], quoted=True),) if is_quoted else _read_here_document_body(match[1])
    return word, match.end()


def _read_here_document_body(body: str) -> Word:
    if "\\\n" in body:  # Joining two lines could make the closing line.
        raise Unreadable
    parts: list[Part] = []
    position = 0
    while match := _IN_A_HERE_DOCUMENT.match(body, position):
        if match[1]:
            parts.append(Text(regex.sub(r"\\([$`\\])", r"\1", match[1]), quoted=True))
        else:
            parts.append(Variable(match[2] or match[3], quoted=True))
        position = match.end()
    if position < len(body):
        parts.append(Unsupported(body[position:], ()))
    return tuple(parts)
