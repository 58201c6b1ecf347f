"""A decision as it is first found in one message, before it is related to any other."""

import re
from dataclasses import dataclass, field, replace

from decide.tracking.language import prose, topics

_BECAUSE = re.compile(r"[,;]?\s*[(—–-]?\s*\b(?:because(?: of)?|since|due to)\b\s*", re.IGNORECASE)


@dataclass
class Finding:
    content: str
    quote: str
    rationale: str | None = None
    reverses: bool = False
    """Whether its wording, such as "instead of", says that it replaces an earlier decision."""
    points_back: bool = False
    """Whether that wording refers to the latest decision, as "scratch that" does."""
    old: str = ""
    """The words that name what it replaces: Y in "use X instead of Y"."""
    menu: str | None = None
    """The question that it answers. A later answer to the same one replaces it."""
    position: int = -1
    """Which of the turn's sentences it was found in."""
    anchor: str = ""
    """The text that is hashed into its ID. If empty, `quote` is used."""
    certain: bool = True
    features: set[str] = field(default_factory=set)
    """The features by which the classifier judges a finding that is not `certain`."""

    def parts(self) -> list["Finding"]:
        """Splits "use X for A and Y for B" into two findings, so that one can be reversed alone."""
        whole = self.reverses or self.menu
        choices = [self.content] if whole else topics.separate_choices(self.content)
        return [replace(self, content=prose.format_statement(each)) for each in choices]


def split_rationale(text: str) -> tuple[str, str | None]:
    """Splits "use X because Y" into ("use X", "Y"). The second is None if no reason is given."""
    if not any(map(text.lower().__contains__, ("because", "since", "due to"))):
        return text, None
    content, *reason = _BECAUSE.split(text, maxsplit=1)
    if not reason or not content.strip():
        return text, None
    return content, reason[0].strip(" .!?)") or None
