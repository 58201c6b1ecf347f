"""An agent's context as Markdown that can neither run code, load anything nor hide words."""

from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from decide.domain.text import printable

_DIFF_LINES = {"+": "added", "-": "removed", "@": "hunk"}
_HEADINGS_START_AT = 3


def _highlight(code: str, language: str, _attributes: str) -> str:
    if language not in ("diff", "patch"):
        return ""
    line = Markup('<span class="line {}">{}</span>')
    return "".join(line.format(_DIFF_LINES.get(e[:1], ""), e) for e in code.splitlines(True))


def _link(_renderer: Any, tokens: Sequence[Token], at: int, *_: Any) -> str:
    target = escape(tokens[at].attrGet("href"))
    return f'<a href="{target}" title="{target}" rel="noopener noreferrer nofollow">'


# Without `reference`, a line such as `[note]: rm -rf /` is shown and not swallowed.
_MARKDOWN = MarkdownIt("js-default", {"highlight": _highlight, "breaks": True})
_MARKDOWN.disable(["image", "reference"]).add_render_rule("link_open", _link)


def markdown(text: str) -> Markup:
    tokens = _MARKDOWN.parse(printable(text))
    for token in tokens:
        token.attrs.pop("style", None)  # A table's alignment, which the CSP would refuse.
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + _HEADINGS_START_AT - 1, 6)}"
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))
