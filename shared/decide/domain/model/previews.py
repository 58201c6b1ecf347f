"""What a person's answer will do, worked out before they give it.

The CLI, the inbox, the chat cards and the notices all draw a `Preview`. It comes from
`endings.effect`, which the handlers apply, so what is shown is what happens.

The CLI imports this file as it starts, so it imports the model only for type checking.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from decide.domain.model.endings import Ending, effect

if TYPE_CHECKING:
    from decide.domain.model.decision import Decision

Verdict = Literal["releases", "holds", "unclear"]
"""An `unclear` answer is neither a yes nor a no. It holds, unless the person says to go ahead."""

Affected = Literal["work", "agent"]
"""What waits for the approval: blocked work, or else the agent that asked for a yes or no."""


class Preview(NamedTuple):
    verdict: Verdict
    can_release: bool
    """Whether the answer lets the work go ahead when the person says that it should."""
    affects: Affected | None
    """None for a plain choice that blocks nothing."""

    @property
    def releases(self) -> bool:
        return self.verdict == "releases"

    @property
    def in_words(self) -> str:
        """A phrase such as "keeps the work held". It is empty if the answer affects nothing."""
        if self.affects == "work":
            return "lets the work go ahead" if self.releases else "keeps the work held"
        if self.affects == "agent":
            return "approves" if self.releases else "does not approve"
        return ""

    def beside(self, label: str) -> str:
        """`in_words` for an option, or nothing if its label already says as much."""
        is_plain = label == ("Approve" if self.releases else "Reject")
        return "" if is_plain and self.affects == "agent" else self.in_words

    def given(self, release: bool | None) -> Preview:
        """The preview of the same answer, sent with --release (True) or --hold (False)."""
        if release is False:
            return self._replace(verdict="holds", affects=self.affects or "agent")
        if release and self.can_release:
            return self._replace(verdict="releases")
        return self


def preview(
    decision: Decision, chosen: tuple[int, ...] = (), *, own_words: bool = False, value: Any = None
) -> Preview:
    """Previews an answer: chosen options (from 1), free text, or a requested value."""
    affects = _affected_by(decision)
    if effect(decision, Ending(chosen, own_words, value=value)).releases:
        return Preview("releases", True, affects)
    can_release = effect(decision, Ending(chosen, own_words, release=True, value=value)).releases
    says_no = value is False or any(decision.meaning(number) == "refuses" for number in chosen)
    return Preview("unclear" if can_release and not says_no else "holds", can_release, affects)


def of_option(decision: Decision, number: int) -> Preview:
    return preview(decision, (number,))


def of_own_words(decision: Decision) -> Preview:
    return preview(decision, own_words=True)


def _affected_by(decision: Decision) -> Affected | None:
    if decision.blocks:
        return "work"
    return "agent" if decision.is_gate else None
