"""Removes pasted material from a message: a program's output, JSON or a copied web page.

Removed text is never searched for decisions. So a pattern that a person might also type, such as a
timestamp, counts only together with a second sign of pasting.
"""

import re

_PASTE_TAGS = re.compile(
    r"<pasted_content\b[^<>]{0,80}>(.*?)(?:</pasted_content\b[^<>]{0,80}>|\Z)", re.DOTALL
)
"""Claude Code puts these tags around a long paste."""

_HEADER = re.compile(
    r"^(?:(?:Skip|Jump) to (?:main )?content|(?:Skip|Toggle) navigation|Accept all cookies"
    r"|(?:[^\n]{1,50}[·|,•] )?\d+ min read(?: [·|•][^\n]{1,40})?)$",
    re.MULTILINE | re.IGNORECASE,
)
_NAVIGATION_MENU = re.compile(r"(?:^[A-Z]\w{1,15}(?: \w{1,15})?\n){3}", re.MULTILINE)
"""Matches three short capitalised lines in a row, such as "Home", "Pricing", "Sign in"."""
_FOOTER = re.compile(
    r"^(?:(?:Copyright )?©[^\n]{0,120}|[^\n]{0,100}All rights reserved\.?)$", re.MULTILINE
)

_SURELY_OUTPUT = re.compile(
    r"[ \t]{0,40}(?:"
    r"\W{0,4}(?:PASS(?:ED)?|FAIL(?:ED)?|ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL|DEPRECATION)"
    r"(?:[:\]]|\s\s|\s\S{0,200}[/.:_\[]\S|$)"  # Logs.
    r"|npm (?i:warn|err!?|error|notice)\b|(?:warning|error|fatal|hint)(?:\[\w+\])?: "  # Tools.
    r"|(?:Warning:|⚠)[^\n]{0,200}\bdeprecated\b|[\w.]{0,60}[a-z](?:Error|Exception): "
    r"|[\w./\\-]{1,200}\.\w{1,5}(?::\d+:\d+|:\d+: (?:error|warning|note)\b|::\w|\(\d+,\d+\):)"
    r'|Traceback \(most|File "[^"\n]+", line \d|at [^\n]{1,200}:\d+:\d+\)?$'  # Stack traces.
    r"|E {3}|[=_]{4,} |(?:not )?ok \d+ |=== RUN"  # Tests.
    r")"
)
_PERHAPS_OUTPUT = re.compile(
    r"[ \t]{0,40}(?:\[?\d{4}-\d\d-\d\d[ T]\d\d:\d\d|\[?\d\d:\d\d:\d\d|(?:Warning|Error): |⚠"
    r"|[✓✔✕✗✘×●] |\d+ (?:passing|failing|passed|failed)\b|[^\n]{1,200} \(\d+ ?ms\)$|\$ \S)"
)
"""Matches a line that starts with a timestamp, a tick, "3 passed" or a shell's `$`."""
_OWN_WORDS_RESUME = r"(?i:so|ok|okay|anyway|let'?s|can you|given|based on|because of)\b"
_WARNING_WITHIN_A_LINE = re.compile(
    rf"\b[A-Z]\w{{2,40}}Warning: .*?(?=[.,] {_OWN_WORDS_RESUME}|$)", re.MULTILINE
)

_OPENS_JSON = re.compile(r'\{\s{0,40}"[^"\n]{1,80}"\s{0,9}:')
_BRACE = re.compile(r"[{}]")

_INTRODUCES_A_PASTE = re.compile(
    r"\b(?:(?:here(?:'s| is| are)|this is|from|found|read|copied|pasted|look at|according to)\b"
    r"[^\n:.]{0,60}\b(?:web ?page|the page|website|article|blog|post|docs|documentation|changelog"
    r"|release notes|output|logs?|warnings?)\b|I (?:copied|pasted)\b"
    r"|(?:page|article|post|docs|it) (?:says?|said|prints|printed))[^\n:]{0,60}:(?=\s)",
    re.IGNORECASE,
)
_RESUMES = re.compile(rf"\n\n(?={_OWN_WORDS_RESUME})")


def without_pastes(text: str) -> str:
    """Returns the text without tagged pastes, web pages, JSON and programs' output."""
    if "<pasted_content" in text:
        # A message that is nothing but a paste was written elsewhere, and is the person's own.
        text = _PASTE_TAGS.sub("\n", text).strip() or _PASTE_TAGS.sub(r"\1", text)
    if "\n" in text:
        text = _without_a_page(text)
    text = "\n\n".join(map(_without_output, _without_json(text).split("\n\n")))
    return _WARNING_WITHIN_A_LINE.sub("", text) if "Warning: " in text else text


def without_quoted_material(text: str) -> str:
    """The text without what follows a lead-in such as "Here is the article:"."""
    lead_in = _INTRODUCES_A_PASTE.search(text, 0, 1000) if ":" in text else None
    if not lead_in:
        return text
    resumes = _RESUMES.search(text, lead_in.end() + 3)
    return text[: lead_in.end()] + (text[resumes.start() :] if resumes else "")


def _without_a_page(text: str) -> str:
    """Cuts a web page, from its header to its footer or to where the person's words resume."""
    header = _HEADER.search(text)
    if not (top := header or _NAVIGATION_MENU.search(text)):
        return text
    before = text[: max(text.rfind("\n\n", 0, top.start()), 0)]
    if footer := _FOOTER.search(text, top.end()):
        return before + text[footer.end() :]
    if not header:  # Some short lines alone may be the person's own list.
        return text
    resumes = _RESUMES.search(text, header.end())
    return before + (text[resumes.start() :] if resumes else "")


def _without_output(paragraph: str) -> str:
    """Cuts from the first line of output to the last, and any indented lines that follow it."""
    lines = paragraph.split("\n")
    surely = [at for at, line in enumerate(lines) if _SURELY_OUTPUT.match(line)]
    output = sorted({*surely, *(at for at, e in enumerate(lines) if _PERHAPS_OUTPUT.match(e))})
    if not surely and len(output) < 2:
        return paragraph
    end = output[-1] + 1
    while end < len(lines) and lines[end].startswith((" ", "\t")):
        end += 1
    return "\n".join([*lines[: output[0]], *lines[end:]])


def _without_json(text: str) -> str:
    """Cuts each JSON object. One that is never closed is cut to the end of its paragraph."""
    kept = []
    position = 0
    paragraph_end = 0
    while opening := _OPENS_JSON.search(text, position):
        kept.append(text[position : opening.start()])
        if paragraph_end < opening.end():
            blank_line = text.find("\n\n", opening.end())
            paragraph_end = len(text) if blank_line < 0 else blank_line
        position = paragraph_end
        depth = 0
        for brace in _BRACE.finditer(text, opening.start(), position):
            depth += 1 if brace[0] == "{" else -1
            if depth == 0:
                position = brace.end()
                break
    return "[data]".join([*kept, text[position:]])
