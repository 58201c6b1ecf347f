"""Converts an agent's Markdown to plain text, for channels that do not render Markdown."""

from html.parser import HTMLParser

from decide.domain.views.markup import markdown

_PARAGRAPHS = ("p", "pre", "table", "blockquote", "h3", "h4", "h5", "h6")


class _TextExtractor(HTMLParser):
    """Extracts the text from the HTML of `markup.markdown`, which never drops a word."""

    def __init__(self) -> None:
        super().__init__()
        self.lines = [""]
        self._open_tags: list[str] = []
        self._after_a_bullet = False
        self._is_right_to_left = False

    def _new_line(self) -> None:
        if self.lines[-1] and not self._after_a_bullet:
            self.lines.append("")

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        depth = self._open_tags.count("li")
        if tag in _PARAGRAPHS or tag in ("ul", "ol", "hr"):
            self._new_line()
            if len(self.lines) > 1 and self.lines[-2] and not depth:
                self.lines.append("")
        elif tag in ("br", "tr", "li"):
            self._new_line()
        if tag == "li":
            number = dict(attrs).get("value")
            self.lines[-1] += "  " * depth + (f"{number}. " if number else "• ")
            self._after_a_bullet = True
        elif tag in ("td", "th") and self.lines[-1]:
            self.lines[-1] += " | "
        elif tag == "s":
            self.lines[-1] += "~~"  # Plain text has no other way to say that words are struck out.
        self._is_right_to_left |= ("dir", "rtl") in attrs
        self._isolate_code(tag)
        if tag not in ("br", "hr"):
            self._open_tags.append(tag)

    def _isolate_code(self, tag: str) -> None:
        """Keeps `./deploy.sh` in its order among words that run from right to left."""
        if tag == "code" and self._is_right_to_left and "pre" not in self._open_tags:
            self.lines[-1] += "\N{LEFT-TO-RIGHT MARK}"

    def handle_endtag(self, tag: str) -> None:
        self._open_tags.pop()
        self._isolate_code(tag)
        if tag == "s":
            self.lines[-1] += "~~"
        elif tag == "li":
            self._after_a_bullet = False

    def handle_data(self, data: str) -> None:
        first, *more = (data if "pre" in self._open_tags else data.replace("\n", "")).split("\n")
        self.lines[-1] += first
        self.lines += more
        if first or more:
            self._after_a_bullet = False


def without_markdown(text: str) -> str:
    reader = _TextExtractor()
    reader.feed(str(markdown(text)))
    reader.close()
    return "\n".join(reader.lines).strip("\n")
