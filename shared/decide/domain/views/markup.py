"""Shows an agent's context as Markdown that can neither run code, load anything nor hide words.

Markdown drops text in many ways: spare table cells, link titles, the numbers of a list. So each
block is rendered and then compared with its source, and one that lost a word is shown as written.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from decide.domain.text import printable, shorten

_DIFF_LINES = {"+": "added", "-": "removed", "@": "hunk"}
_HEADINGS_START_AT = 3
_MAX_LINES = 3_000
_MAX_TABLE_CELLS = 10_000
_MAX_BRACKETS = 1_000
_DEEPEST_NESTING = 12
_NOT_A_WORD = re.compile(r"[\W_]+")
_WORD = re.compile(r"[^\W\d_]+")
_EMPHASIS = ("em", "strong", "s")
_MAX_COLUMNS_ON_A_PHONE = 3
NAMED = re.compile(r"⟨(?:U\+[0-9A-F]{4,6}(?: \w+ \w)?|[\d,]+ (?:spaces|empty lines))⟩")
"""What `text.revealed` puts in place of something that would go unseen."""


def marked(text: str) -> Markup:
    """The text with each name of an invisible character, such as ⟨U+202E⟩, made to stand out."""
    return Markup(NAMED.sub(r"<mark>\g<0></mark>", str(escape(text))))


def with_code_isolated(text: str) -> Markup:
    """Plain text in which `code` keeps its left-to-right order, even in Hebrew or Arabic."""
    escaped = str(escape(printable(text)))
    return Markup(re.sub(r"`[^`\n]+`", r'<bdi dir="ltr">\g<0></bdi>', escaped))


def diff(text: str) -> Markup:
    line = Markup('<span class="line {}">{}</span>')
    lines = text.splitlines(keepends=True)
    return Markup().join(line.format(_DIFF_LINES.get(e[:1], ""), marked(e)) for e in lines)


def _highlight(code: str, language: str, _attributes: str) -> str:
    return str(diff(code)) if language in ("diff", "patch") else ""


def _render_fence(renderer: Any, tokens: Sequence[Token], at: int, *more: Any) -> str:
    caption = tokens[at].info.strip()
    heading = f'<p class="quiet caption">{escape(caption)}</p>' if caption else ""
    return heading + str(renderer.fence(tokens, at, *more))


_OPTIONS = {"highlight": _highlight, "breaks": True, "maxNesting": _DEEPEST_NESTING}
# These rules would swallow `[note]: rm -rf /`, the word in `&amp;`, and the backslash in `C:\*`.
_MARKDOWN = MarkdownIt("js-default", _OPTIONS).disable(["image", "reference", "entity", "escape"])
_MARKDOWN.add_render_rule("fence", _render_fence)
_MARKDOWN.disable(["inline", "text_join"])  # `_render_block` parses inline text, block by block.


@lru_cache(maxsize=64)
def markdown(text: str) -> Markup:
    """Renders text as HTML. Input that would be slow to parse is shown verbatim."""
    lines = printable(text).split("\n")
    if len(lines) > _MAX_LINES or _max_table_cells(lines) > _MAX_TABLE_CELLS:
        return _render_verbatim(lines)
    blocks = list(_split_blocks(_MARKDOWN.parse("\n".join(lines))))
    brackets = sum(t.content.count("[") for block in blocks for t in block if t.type == "inline")
    if not blocks or brackets > _MAX_BRACKETS:  # The parser looks ahead from each bracket.
        return _render_verbatim(lines)
    starts = [block[0].map[0] for block in blocks[1:] if block[0].map]
    sources = (lines[start:end] for start, end in zip([0, *starts], [*starts, None], strict=True))
    return Markup().join(map(_render_block, blocks, sources))


def _max_table_cells(lines: list[str]) -> int:
    """The most cells that tables could have. A short row is padded to its table's width."""
    cells = width = 0
    for line in lines:
        width = max(width, line.count("|")) if line.strip() else 0
        cells += width
    return cells


def _render_verbatim(lines: list[str]) -> Markup:
    return Markup("<pre>{}</pre>").format("\n".join(lines).strip("\n"))


def _split_blocks(tokens: list[Token]) -> Iterator[list[Token]]:
    """The tokens of each outermost paragraph, list, table and so on."""
    block: list[Token] = []
    for token in tokens:
        block.append(token)
        if token.level == 0 and token.nesting != 1:
            yield block
            block = []


def _render_block(block: list[Token], source: list[str]) -> Markup:
    for token in block:
        token.attrs.pop("style", None)  # A table's alignment, which the CSP would refuse.
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + _HEADINGS_START_AT - 1, 6)}"
        elif token.type == "list_item_open" and token.info:
            token.attrSet("value", token.info)  # A browser would number the items itself.
        elif token.type == "inline":
            token.children = list(
                _rewrite_inline(_MARKDOWN.inline.parse(token.content, _MARKDOWN, {}, []))
            )
    shown = "".join(_words_shown(token) for token in block)
    if _NOT_A_WORD.sub("", shown) != _NOT_A_WORD.sub("", "".join(source)) or _splits_code(block):
        return _render_verbatim(source)
    if not all(map(str.isascii, source)):
        _set_directions(block)
    _label_wide_tables(block)
    html = Markup(_MARKDOWN.renderer.render(block, _MARKDOWN.options, {}))
    if any(token.type == "table_open" for token in block):
        return Markup('<div class="scrolls" tabindex="0">{}</div>').format(html)
    return html


def _label_wide_tables(block: list[Token]) -> None:
    """Gives each cell of a wide table its column's heading, so that a phone can stack the cells."""
    headings: list[str] = []
    cells = 0
    for token, following in pairwise(block):
        if token.type == "table_open":
            headings = []
            cells = 0
        elif token.type == "th_open":
            headings.append(shorten(following.content, 40))
        elif token.type == "td_open" and len(headings) > _MAX_COLUMNS_ON_A_PHONE:
            token.attrSet("data-label", headings[cells % len(headings)])
            cells += 1


def direction(text: str) -> str:
    """`rtl` or `ltr`, by most of the words. A browser goes by the first, which may be a name."""
    if text.isascii():
        return "ltr"
    kinds = Counter(unicodedata.bidirectional(word[0]) for word in _WORD.findall(text))
    right_to_left = kinds["R"] + kinds["AL"]
    return "rtl" if right_to_left and right_to_left * 2 >= kinds["L"] else "ltr"


def _set_directions(block: list[Token]) -> None:
    """Gives each paragraph, list, cell and so on the direction of its own text."""
    opened: list[tuple[Token, list[str]]] = []
    for token in block:
        if token.nesting == 1:
            opened.append((token, []))
        elif token.nesting == -1:
            opening, texts = opened.pop()
            opening.attrSet("dir", direction(" ".join(texts)))
        elif token.type == "inline":
            for _, texts in opened:
                texts.append(token.content)


def _rewrite_inline(tokens: list[Token]) -> Iterator[Token]:
    """Shows each link's URL after its text, and keeps `*` and `_` that are not emphasis."""
    address = ""
    literal_stack = list[bool]()
    before = " "
    for token in tokens:
        if token.tag in _EMPHASIS:
            if token.nesting == 1:
                # As in `__init__.py`, `2*3*4` and `rm /a/*/b/*/c`.
                literal_stack.append("_" in token.markup or before not in ' ("')
            is_literal = literal_stack[-1] if token.nesting == 1 else literal_stack.pop()
            if is_literal:
                token = Token("text", "", 0, content=token.markup)
        elif token.type == "link_open":
            token.attrSet("rel", "noopener noreferrer nofollow")
            address = "" if token.markup == "autolink" else str(token.attrGet("href"))
        yield token
        if token.type == "link_close" and address:
            yield Token("text", "", 0, content=f" ({address})")
        before = " " if token.type.endswith("break") else token.content[-1:] or before


def _words_shown(token: Token) -> str:
    if token.type == "inline":
        return "".join(child.content for child in token.children or ())
    return token.info + token.content


def _splits_code(block: list[Token]) -> bool:
    """Whether a pipe inside backticks was taken for the edge of a table cell."""
    has_table = any(token.type == "table_open" for token in block)
    return has_table and any(token.content.count("`") % 2 for token in block)
