"""The types of the objects that are nested in a decision's JSON (`record.DecisionJson`).

An action is a tool call, and an effect is one thing that it does. An offer is a standing rule that
is proposed for the call. A preview says whether an answer would release the blocked work.
"""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from decide.domain.model.kinds import Authority, Channel, Status
from decide.domain.model.previews import Affected, Verdict
from decide.domain.tool_calls.findings import EffectKind, Preset


class OptionJson(TypedDict):
    label: str
    description: str
    recommended: bool


class PreviewJson(TypedDict):
    verdict: Verdict
    can_release: bool
    affects: Affected | None


class PreviewsJson(TypedDict):
    options: list[PreviewJson]
    own_words: PreviewJson | None
    """For a free-text answer. None if the question asks for a value."""


class ActionJson(TypedDict):
    tool: str
    args: dict[str, Any]
    schema: NotRequired[dict[str, Any]]
    editable: NotRequired[bool]
    description: NotRequired[str]
    read_only: NotRequired[bool]


class EditJson(TypedDict):
    by: str
    at: str
    args: dict[str, Any]
    asked_args: dict[str, Any]
    rationale: str


class OutcomeJson(TypedDict):
    ok: bool
    summary: str
    at: str


class AttachmentJson(TypedDict):
    name: str
    type: str
    size: int
    url: str
    """The path from which it is downloaded, with a token."""


class RejectionJson(TypedDict):
    id: str
    by: str
    at: str
    rationale: str


class EffectJson(TypedDict):
    kind: EffectKind
    target: str


class EffectsInWordsJson(TypedDict):
    does: str
    """All of the call's effects, in prose."""
    uncovered: str
    """Those of the effects that no rule covers, though one could."""
    needs_a_person: str
    """The effects that no rule can cover."""


class OfferJson(TypedDict, total=False):
    """A body for `POST /v1/rules`."""

    tool: str
    project: str
    repository: str
    agent: str
    preset: Preset
    prefix: str
    path: str
    domain: str
    any_args: bool
    args: dict[str, Any]


class BlockJson(TypedDict):
    id: str
    state: Literal["blocking", "held", "released"]
    in_beads: Literal["owed", "confirmed", "failed"] | None
    """Whether the block was copied into the Beads tracker. `owed` means not yet."""
    error: str | None


class CommentJson(TypedDict):
    by: str
    at: str
    text: str


class VoteJson(TypedDict):
    by: str
    at: str
    choice: int
    args: dict[str, Any] | None
    value: Any
    rationale: str
    release: bool | None
    authority: Authority
    on_behalf_of: str | None
    channel: Channel | None


class PremiseJson(TypedDict):
    id: str
    question: str
    status: Status
    answer: str | None
    reversed_to: str | None


class WordingJson(TypedDict):
    by: str
    question: str
    context: str


class SourceJson(TypedDict):
    name: str
    message_index: int
    quote: str
    certain: bool
    found_as: str | None
    marked_by: str | None
