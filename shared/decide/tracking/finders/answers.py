"""A person's answer at a structured prompt, such as AskUserQuestion, which is always a decision."""

from decide.domain.masking import masked
from decide.tracking.finders.findings import Finding, split_rationale
from decide.tracking.language import prose
from decide.tracking.log import Entry, Log


def add(log: Log, question: str, answer: str) -> Entry:
    """Logs an answer. It replaces any other answer that the same question has had."""
    finding = _finding(question, answer)
    earlier = log.answered(question)
    if earlier and earlier.decision["content"] == finding.content:
        return earlier
    return log.add(finding, earlier)


def quotation(question: str, answer: str) -> str:
    return f"{masked(question)} → {masked(answer)}"


def _finding(question: str, answer: str) -> Finding:
    said = prose.plain(masked(answer)).removesuffix(" (Recommended)")
    choice, rationale = split_rationale(said)
    choice = prose.fitted(choice, 140)
    asked = prose.plain(masked(question))
    if len(asked) > (room := 199 - len(choice)):
        asked = prose.fitted(asked, room)
    anchor = f"{question} → {answer}"[:1000]
    return Finding(
        f"{asked} {choice}", quotation(question, answer), rationale, menu=question, anchor=anchor
    )
