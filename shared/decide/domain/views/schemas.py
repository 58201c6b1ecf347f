"""The JSON that users see. These types document the HTTP API and type the client.

The largest, a decision's record, is in `record.py`.
"""

from typing import Any, Generic, Literal, NotRequired, TypeVar, final

from typing_extensions import TypedDict

from decide.domain.model.kinds import Authority, SessionState, Status, Urgency, Verdict
from decide.domain.model.names import Role
from decide.domain.tool_calls.findings import Preset
from decide.domain.views.record import DecisionJson
from decide.domain.views.record_parts import EffectJson, EffectsInWordsJson, OfferJson

Row = TypeVar("Row")


class EventJson(TypedDict):
    type: str
    at: str
    actor: str
    decision_id: str
    format: int
    data: dict[str, Any]
    detail: NotRequired[str]


class AnswerJson(TypedDict):
    decision_id: str
    status: Status
    question: str
    answer: str | None
    approved: bool | None
    args: dict[str, Any] | None
    value: Any
    rationale: str | None
    resolved_by: str | None


class ResultJson(TypedDict):
    """What became of one question of a batch."""

    id: str
    error: str | None
    """Why it was not answered."""
    code: str | None
    decision: DecisionJson | None


class ImpactJson(TypedDict):
    """What a reversal of an answer would touch."""

    work: list[str]
    """The work that the new answer releases or holds."""
    decisions: list[AnswerJson]
    """Those that reused the answer, and those that follow it or one of them."""
    agents: list[str]
    rules: list[str]
    """The standing rules that were made with the answer, and would be revoked."""
    further_work: list[str]
    """The work of the decisions that follow it. A reversal leaves that as it is."""
    further_decisions: list[AnswerJson]
    """Those that follow its followers. A reversal leaves them as they are."""


AuditType = Literal[
    "pending", "vote", "withdrawn vote", "edit", "hand-over", "answer", "tie-break", "cancellation",
    "release request", "release", "use", "outcome", "correction", "redaction",
]  # fmt: skip


class AuditEntryJson(TypedDict):
    type: AuditType
    by: str
    at: str
    on_behalf_of: NotRequired[str]
    authority: NotRequired[Authority]
    channel: NotRequired[str]
    rule: NotRequired[str]
    answer: NotRequired[str]
    rationale: NotRequired[str]
    args_approved: NotRequired[dict[str, Any]]
    detail: NotRequired[str]
    """To whom it was handed, which work was released, or how a call or a correction came out."""


class WorkJson(TypedDict):
    id: str
    title: str | None
    blocked_by: list[str]
    held_by: list[str]
    answers: list[AnswerJson]
    answers_total: int


class MailJson(TypedDict):
    id: NotRequired[str]
    at: str
    decision_id: str | None
    event: str
    subject: str
    body: str
    status: NotRequired[Status]
    answer: NotRequired[str | None]
    chosen_index: NotRequired[int]
    approved: NotRequired[bool | None]
    args: NotRequired[dict[str, Any] | None]
    value: NotRequired[Any]
    metadata: NotRequired[dict[str, Any] | None]
    key: NotRequired[str | None]
    error: NotRequired[str]


class DeliveryJson(TypedDict):
    decision_id: str
    event: str
    revision: int
    channel: str
    to: str
    state: str
    at: str
    attempts: int
    error: str | None


class DeliveriesJson(TypedDict):
    planned: bool
    """Whether a notifier has dealt with the event yet."""
    deliveries: list[DeliveryJson]
    unreached: list[str]
    """The people who are asked, but have no external channel and so see it only in the inbox."""


class Page(TypedDict, Generic[Row]):
    items: list[Row]
    next_cursor: str | None
    total: int | None


class ScopeJson(TypedDict):
    tool: str | None
    project: str | None
    all_projects: bool
    repository: str | None
    preset: Preset | None
    prefix: str | None
    path: str | None
    domain: str | None
    any_args: bool
    args: dict[str, Any] | None
    branch: str | None


@final
class RuleJson(ScopeJson):
    id: str
    agent: str | None
    deny: bool
    status: Literal["active", "revoked", "expired", "ended"]
    """It has `ended` if its maker's access was revoked."""
    by: str
    created_at: str
    expires_at: str | None
    source: str | None
    revoked_by: str | None
    revoked_at: str | None
    uses: int
    last_used_at: str | None


class BudgetJson(TypedDict):
    sum: str | None
    max: float
    per: float
    """The length of its sliding window, in seconds."""
    left: float


@final
class PolicyJson(TypedDict):
    name: str
    tool: list[str]
    agents: list[str]
    project: list[str]
    when: str | None
    then: Verdict
    assignees: list[str]
    quorum: int
    valid_for: float | None
    budget: BudgetJson | None
    uses: int
    """How many calls have been asked under it."""


class EvidenceJson(TypedDict):
    decision_id: str
    call: str
    by: str
    at: str


class SuggestionJson(ScopeJson):
    id: str
    approvals: int
    evidence: list[EvidenceJson]
    """The latest of those approvals."""


class DismissedJson(TypedDict):
    dismissed: str


class VerdictJson(TypedDict):
    """What would come of a call."""

    verdict: Verdict
    effects: list[EffectJson]
    effects_in_words: EffectsInWordsJson | None
    destructive: str | None
    """What makes it destructive, if anything does."""
    by: list[RuleJson | PolicyJson]
    policy: str | None
    policy_is_fallback: bool
    assignees: list[str]
    quorum: int | None
    offers: list[OfferJson]


class ChangedCallJson(TypedDict):
    decision_id: str
    call: str
    at: str
    was: Literal["approved", "rejected", "unanswered"]
    verdict: Verdict
    policy: NotRequired[str | None]
    """In a trial of policies: the one that would apply, and the people whom it would ask."""
    assignees: NotRequired[list[str]]
    quorum: NotRequired[int | None]


class ReplayJson(TypedDict):
    """What a rule, or new policies, would have changed about past calls."""

    calls: int
    """How many were looked at, the latest first."""
    more: bool
    """Whether the period has older calls that were not examined."""
    changed: list[ChangedCallJson]


class GroupJson(TypedDict):
    """Decisions that one rule, one policy, one precedent, one agent or deadlines answered."""

    authority: Authority
    agent: str | None
    rule: RuleJson | None
    policy: str | None
    precedent: str | None
    project: str | None
    count: int
    last_at: str
    latest: list[AnswerJson]


class ReachJson(TypedDict):
    """Whose Away switch the caller follows, and where a question of the caller's would go."""

    person: str
    away: bool
    has_agents: bool
    """Whether any agent's token follows that switch."""
    recipients: list[str]
    inbox: str | None


class DashboardJson(TypedDict):
    pending: list[DecisionJson]
    pending_total: int
    recently_resolved: list[DecisionJson]
    stale: list[DecisionJson]
    stale_total: int
    stale_after: dict[Urgency, float]
    held_total: int
    decided_without_you: list[GroupJson]


class AgendaJson(TypedDict):
    open: list[DecisionJson]
    settled: list[DecisionJson]
    unread: list[str]


class OpenQuestionJson(TypedDict):
    id: str
    title: str


class SessionJson(TypedDict):
    id: str
    key: str
    """Names it uniquely, even if another person's agent uses the same `id`."""
    name: str
    agent: str
    person: str
    project: str | None
    branch: str | None
    host: str | None
    session_name: str | None
    task: str
    last_words: str
    state: SessionState
    since: str
    questions: list[OpenQuestionJson]
    takes_instructions: bool
    """Whether it reports, as an agent with hooks does. Others get instructions only as mail."""
    can_be_stopped: bool
    unread: int
    """How many instructions it has yet to read."""
    unreachable: str | None
    """Why it cannot be told anything now."""


class HeartbeatJson(TypedDict):
    state: SessionState | None
    """The state that it last reported, or `lost`. None if the service has no record of it."""
    has_questions: bool
    last_unread: str | None
    """The ID of the latest instruction that it has yet to read."""
    is_a_stop: bool
    """Whether that is a stop."""
    away: bool


class UploadJson(TypedDict):
    id: str
    name: str
    type: str
    size: int


class CoverJson(TypedDict):
    by: str
    until: str
    uncovered_projects: list[str]
    """The person's private projects that the cover cannot see."""


class PersonJson(TypedDict):
    name: str
    role: Role
    status: Literal["active", "contact", "removed"]
    """A `contact` is only in the settings: they get notices and links, and cannot sign in."""
    email: str | None
    slack: str | None
    """The ID of their Slack account. A button press from that account is attributed to them."""
    telegram: str | None
    timezone: str | None
    channels: list[str]
    """The channels on which a notice would reach them."""
    groups: list[str]
    quiet_hours: dict[str, str] | None
    cover: CoverJson | None


class ChatJson(TypedDict):
    is_set_up: bool
    """Whether the settings have the platform's tokens."""
    bot: str | None
    """The bot's name, while a chat worker is connected as it."""
    problem: str | None
    linked: bool
    """Whether the person has linked an account."""


class ChatCodeJson(TypedDict):
    code: str
    """A one-time code. Sending it to the bot in a direct message links the sender's account."""
    url: str | None
    """For Telegram, a link that sends the code."""
    bot: str


class HandedOnJson(TypedDict):
    id: str
    question: str
    assignees: list[str]


class InvitedJson(PersonJson):
    invitation: str | None
    """A link that signs them in, if they have no way in yet. With no public URL, only its path."""
    invitation_sent: bool
    questions: list[HandedOnJson]
    """Those that the change would have stranded, and that were handed on."""


class RemovedJson(PersonJson):
    questions: list[HandedOnJson]
    denials: "list[RuleJson]"
    """Their rules that deny, which stay in force."""


class AccessChangeJson(TypedDict):
    type: str
    at: str
    actor: str
    subject: str
    detail: str


class IdentityJson(TypedDict):
    name: str
    role: str
    token: str


class TokenJson(TypedDict):
    name: str
    role: Role
    use: str
    pattern: str | None
    project: str | None
    created_at: str
    token: NotRequired[str]


class ProblemJson(TypedDict):
    """An error, in the form that RFC 9457 gives."""

    type: str
    title: str
    status: int
    detail: str
    code: str
    decision: NotRequired[DecisionJson]


class QueuedJson(TypedDict):
    status: Literal["queued"]
    command: str
    detail: str


class QueueJson(TypedDict):
    stream: str
    group: str
    depth: int
    lag: int
    in_progress: int
    oldest_seconds: float | None


class WorkerJson(TypedDict):
    role: str
    name: str
    seen_seconds_ago: float


class ContactStatusJson(TypedDict):
    contact: str
    owed: int
    """How many notices are queued for the contact."""
    last_sent_at: str | None
    failing_since: str | None
    error: str | None


class DatabaseJson(TypedDict):
    database: str
    lag: int
    error: str | None


class BucketJson(TypedDict):
    up_to_seconds: int | None
    count: int


class ActivityJson(TypedDict):
    """Counts of the last 24 hours' questions and answers."""

    asked_by_hour: dict[str, int]
    time_to_answer: list[BucketJson]
    answered: int
    automatically: int
    with_recommendation: int
    as_recommended: int


class DeadLetterJson(TypedDict):
    id: str
    at: str
    stream: str
    reason: str
    json: str


class StrandedJson(TypedDict):
    """Pending questions that nobody can answer, for one reason."""

    decision_ids: list[str]
    """The IDs of the first few."""
    count: int
    why: str


class ProblemDetailJson(TypedDict):
    what: str
    since: str
    next_step: str


class ArchiveJson(TypedDict):
    decisions: int | None
    """How many settled decisions it holds. None while it cannot be read."""
    seconds_behind: float
    head: str | None
    """The last link of the history's hash chain. None until a decision has been saved."""


class MemoryJson(TypedDict):
    """Redis's memory."""

    used_bytes: int
    limit_bytes: int | None
    room_for_decisions: int | None
    """Roughly how many more decisions fit before new questions are refused."""


class StatusJson(TypedDict):
    ok: bool
    at: str
    problems: list[str]
    problem_details: list[ProblemDetailJson]
    archive: ArchiveJson
    memory: MemoryJson
    decisions: dict[Status, int]
    queues: list[QueueJson]
    workers: list[WorkerJson]
    outbox: list[ContactStatusJson]
    failed_deliveries: int
    failures: list[DeliveryJson]
    dead_letters: int
    bridge: list[DatabaseJson]
    activity: ActivityJson
    stranded: list[StrandedJson]
