"""Tells what someone wrote from what they pasted: a program's output, data or a copied page."""

import re

_MARKED = re.compile(
    r"<pasted_content\b[^<>]{0,80}>(.*?)(?:</pasted_content\b[^<>]{0,80}>|\Z)", re.S
)
"""Claude Code puts these tags around a long paste."""
_FOOTER = r"[^\n]{0,80}(?:All rights reserved|© ?\d{4})[^\n]{0,80}"
_ONLY_ON_A_PAGE = re.compile(
    r"^(?:(?:Skip|Jump) to (?:main )?content|(?:Skip|Toggle) navigation|Accept (?:all )?cookies"
    rf"|[^\n]{{0,60}}\b\d+ min read\b[^\n]{{0,40}}|Was this page helpful\?|(?P<footer>{_FOOTER}))$",
    re.MULTILINE | re.IGNORECASE,
)
_OUTPUT_LINE = re.compile(
    r"[ \t]{0,40}(?:"
    r"\W{0,4}(?:PASS(?:ED)?|FAIL(?:ED)?|ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL|DEPRECATION)"
    r"(?:[:\]]|\s\s|\s\S{0,200}[/.:_\[]\S|$)"  # Logs.
    r"|\[?\d{4}-\d\d-\d\d[ T]\d\d:\d\d|\[?\d\d:\d\d:\d\d"
    r"|npm (?i:warn|err!?|error|notice)\b|(?:[Ww]arning|[Ee]rror|fatal|hint)(?:\[\w+\])?: "
    r"|[\w./\\-]{1,200}\.\w{1,5}(?::\d+:|::\w|\(\d+,\d+\):)"
    r'|Traceback \(most|File "[^"\n]+", line \d|at [^\n]{1,200}:\d+:\d+\)?$'  # Stack traces.
    r"|E {3}|[=_]{4,} |(?:not )?ok \d+ |=== RUN|[✓✔✕✗✘×●] |\d+ (?:passing|failing)\b"  # Tests.
    r"|[^\n]{1,200} \(\d+ ?ms\)$|⚠|\$ \S"
    r")"
)
_SPEAKS_AGAIN = r"(?i:so|ok|okay|anyway|let'?s|can you|given|based on|because of)\b"
_OUTPUT_WITHIN_A_LINE = re.compile(
    rf"\b[A-Z]\w{{2,40}}(?:Warning|Error|Exception): .*?(?=[.,] {_SPEAKS_AGAIN}|$)", re.MULTILINE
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
_RESUMES = re.compile(rf"\n\n(?={_SPEAKS_AGAIN})")


def without_pastes(text: str) -> str:
    """The text without the parts that, by their form, its speaker surely did not write."""
    if "<pasted_content" in text:
        # A message that is nothing but a paste was written elsewhere, and is the person's own.
        text = _MARKED.sub("\n", text).strip() or _MARKED.sub(r"\1", text)
    if "\n" in text:
        text = _without_a_page(text)
    text = "\n\n".join(map(_without_output, _without_json(text).split("\n\n")))
    return _OUTPUT_WITHIN_A_LINE.sub("", text) if ": " in text else text


def without_quoted_material(text: str) -> str:
    """The text without what follows a lead-in such as "Here is the article:"."""
    lead_in = _INTRODUCES_A_PASTE.search(text, 0, 1000) if ":" in text else None
    if not lead_in:
        return text
    resumes = _RESUMES.search(text, lead_in.end() + 3)
    return text[: lead_in.end()] + (text[resumes.start() :] if resumes else "")


def _without_a_page(text: str) -> str:
    """Cuts a web page, from the paragraph with its header to its footer or the person's return."""
    if not (signs := list(_ONLY_ON_A_PAGE.finditer(text))):
        return text
    first, last = signs[0], signs[-1]
    if first["footer"]:  # With no header, only a first paragraph can be the person's.
        start = text.find("\n\n", 0, first.start())
    else:
        start = text.rfind("\n\n", 0, first.start())
    resumes = _RESUMES.search(text, last.end())
    end = resumes.start() if resumes else len(text)
    return text[: max(start, 0)] + text[last.end() if last["footer"] else end :]


def _without_output(paragraph: str) -> str:
    """Cuts from the first line of output to the last, and any indented lines that follow it."""
    lines = paragraph.split("\n")
    output = [at for at, line in enumerate(lines) if _OUTPUT_LINE.match(line)]
    if not output:
        return paragraph
    end = output[-1] + 1
    while end < len(lines) and lines[end].startswith((" ", "\t")):
        end += 1
    return "\n".join([*lines[: output[0]], *lines[end:]])


def _without_json(text: str) -> str:
    """Cuts each JSON object. One that is never closed is cut to the end of its paragraph."""
    kept, position, paragraph_end = [], 0, 0
    while opening := _OPENS_JSON.search(text, position):
        kept.append(text[position : opening.start()])
        if paragraph_end < opening.end():
            blank_line = text.find("\n\n", opening.end())
            paragraph_end = len(text) if blank_line < 0 else blank_line
        position, depth = paragraph_end, 0
        for brace in _BRACE.finditer(text, opening.start(), position):
            depth += 1 if brace[0] == "{" else -1
            if depth == 0:
                position = brace.end()
                break
    return "[data]".join([*kept, text[position:]])
