"""Logs a person's answer to a multiple-choice prompt, such as AskUserQuestion, as a decision."""

from decide.domain.masking import masked
from decide.tracking.finders.findings import Finding, split_rationale
from decide.tracking.language import prose
from decide.tracking.log import Entry, Log


def add(log: Log, question: str, answer: str) -> Entry:
    """Logs an answer. It replaces any other answer that the same question has had."""
    finding = _build_finding(question, answer)
    earlier = log.answered(question)
    if earlier and earlier.decision["content"] == finding.content:
        return earlier
    return log.add(finding, earlier)


def quotation(question: str, answer: str) -> str:
    return f"{masked(question)} → {masked(answer)}"


def _build_finding(question: str, answer: str) -> Finding:
    """Builds the statement "QUESTION CHOICE", shortening the question to fit 200 characters."""
    said = prose.plain(masked(answer)).removesuffix(" (Recommended)")
    choice, rationale = split_rationale(said)
    choice = prose.format_statement(choice, 140)
    asked = prose.plain(masked(question))
    if len(asked) > (room := 199 - len(choice)):
        asked = prose.format_statement(asked, room)
    anchor = f"{question} → {answer}"[:1000]
    return Finding(
        f"{asked} {choice}", quotation(question, answer), rationale, menu=question, anchor=anchor
    )
