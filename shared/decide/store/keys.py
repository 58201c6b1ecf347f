"""The name of every key. docs/internals/storage.md describes what each holds."""

from decide.domain.handlers.ledger import Ref
from decide.domain.model.decision import ID_PREFIX

PREFIX = "decide:"

FORMAT = "decide:format"
COMMANDS = "decide:commands"
REQUESTS = "decide:requests"
EVENTS = "decide:events"
DEAD_LETTERS = "decide:dead-letters"
WORKERS = "decide:workers"
CREDENTIALS = "decide:credentials"
SECRET = "decide:secret"
PEOPLE = "decide:people"
ROSTER = "decide:roster"
ROSTER_VERSION = "decide:roster-version"
ACCESS_LOG = "decide:access-log"
MEMBERSHIP = "decide:membership"
PRIVATE_PROJECTS = "decide:private-projects"
POLICIES = "decide:policies"
POLICY_USES = "decide:policy-uses"
AWAY = "decide:away"
RULE_USES = "decide:rule-uses"
RULES_LAST_USED = "decide:rules-last-used"
NEW_RULES = "decide:new-rules"
GRAPH = "decide:graph"
GRAPH_VERSION = "decide:graph-version"
GRAPH_CHANGES = "decide:graph-changes"
BRIDGE_HEALTH = "decide:bridge-health"
TELEGRAM_POLLING = "decide:telegram-polling"
OUTBOX_CONTACTS = "decide:outbox-contacts"
OUTBOX_FAILED = "decide:outbox-failed"
OUTBOX_HEALTH = "decide:outbox-health"

FAULTS = "decide:faults"
PROBLEMS_NOTICED = "decide:problems-noticed"
LAST_SEEN = "decide:workers-last-seen"

STORE_ID = "decide:archive:store-id"
CHECKED_RUN = "decide:archive:checked-run"
CHANGES = "decide:archive:changes"
POSITIONS = "decide:archive:positions"
LAST_CHANGED = "decide:archive:last-changed"
EVICTED = "decide:archive:evicted"
DAMAGED = "decide:archive:damaged"
LOST_ENDINGS = "decide:archive:lost-endings"
SAVE_WANTED = "decide:archive:save-wanted"
BACKUP_LEASE = "decide:archive:backup-lease"
MAINTENANCE_LEASE = "decide:archive:maintenance-lease"
ARCHIVED_STREAMS = "decide:archived-streams"
FENCE = "decide:fence"
PAUSED = "decide:paused"
UPGRADING_FROM = "decide:upgrading-from"
SCRATCH = "decide:scratch:"

NOT_BACKED_UP = (
    WORKERS,
    FENCE,
    PAUSED,
    SCRATCH,
    BRIDGE_HEALTH,
    FAULTS,
    PROBLEMS_NOTICED,
    GRAPH_CHANGES,
    "decide:archive:",
    "decide:index:",
    "decide:outbox-gate:",
    "decide:bridge-lease:",
)
"""Keys that start with these are derived, or belong to running processes."""

REGISTRY_HASHES = (CREDENTIALS, ROSTER, PRIVATE_PROJECTS, AWAY)
REGISTRY_PREFIXES = ("decide:rule:", "decide:rule-list:", "decide:topic:", "decide:spending:")
"""The registry is what Redis keeps for ever and the archive copies: people, rules and so on."""

DECISION_PARTS = ("history", "deliveries", "attention", "pointers")
"""The kinds of key that lie beside a decision's record, and leave Redis with it."""

_SAVED_KEYS = frozenset((*REGISTRY_HASHES, PEOPLE, MEMBERSHIP, POLICIES))
_SAVED_PREFIXES = ("decide:decision:", "decide:work:", "decide:pointer:", *REGISTRY_PREFIXES)
_PART_PREFIXES = tuple(f"decide:{part}:{ID_PREFIX}" for part in DECISION_PARTS)

BEADS_GROUP = "beads"
NOTIFIER_GROUP = "notifier"
BRIDGE_GROUP = "bridge"


def record(ref: Ref) -> str:
    return f"decide:{ref[0].table}:{ref[1]}"


def id_in(record_key: str) -> str:
    return record_key.split(":", 2)[2]


def saved_as(key: str) -> str | None:
    """The key that the archive must save again after a write to this one, if there is any."""
    if key.startswith(_PART_PREFIXES):
        return f"decide:decision:{id_in(key)}"
    return key if key.startswith(_SAVED_PREFIXES) or key in _SAVED_KEYS else None


def index(name: str) -> str:
    return f"decide:index:{name}"


def history(decision_id: str) -> str:
    return f"decide:history:{decision_id}"


def deliveries(decision_id: str) -> str:
    return f"decide:deliveries:{decision_id}"


def pointers(decision_id: str) -> str:
    return f"decide:pointers:{decision_id}"


def activity(day: int | str) -> str:
    return f"decide:activity:{day}"


def attention(decision_id: str) -> str:
    return f"decide:attention:{decision_id}"


def reads_mail_directly(address: str) -> str:
    return f"decide:reads-mail-directly:{address}"


def mail(address: str) -> str:
    return f"decide:mail:{address}"


def outbox(contact: str) -> str:
    return f"decide:outbox:{contact}"


def outbox_gate(contact: str) -> str:
    return f"decide:outbox-gate:{contact}"


def told(contact: str) -> str:
    return f"decide:told:{contact}"


def chat_incoming(platform: str) -> str:
    return f"decide:chat-incoming:{platform}"


def chat_seen(platform: str, incoming_id: str) -> str:
    return f"{SCRATCH}chat-seen:{platform}:{incoming_id}"


def chat_code(hashed: str) -> str:
    return f"{SCRATCH}chat-code:{hashed}"


def chat_lease(platform: str) -> str:
    return f"{SCRATCH}chat-lease:{platform}"


def chat_bot(platform: str) -> str:
    return f"{SCRATCH}chat-bot:{platform}"


def chat_post(platform: str, conversation: str, message: str) -> str:
    return f"decide:chat-post:{platform}:{conversation}:{message}"


def chat_posts(platform: str, decision_id: str) -> str:
    return f"decide:chat-posts:{platform}:{decision_id}"


def chat_drafts(platform: str, decision_id: str) -> str:
    return f"decide:chat-drafts:{platform}:{decision_id}"


def chat_stale(platform: str) -> str:
    return f"decide:chat-stale:{platform}"


def bridge_owed(database: str) -> str:
    return f"decide:bridge-owed:{database}"


def bridge_lease(database: str) -> str:
    return f"decide:bridge-lease:{database}"


def upgraded(entry_id: str) -> str:
    return f"{SCRATCH}upgraded:{entry_id}"


def link_claim(link_id: str) -> str:
    return f"{SCRATCH}link-claim:{link_id}"


def link_requests(asker: str) -> str:
    return f"{SCRATCH}link-requests:{asker}"


def replies(process: str) -> str:
    return f"decide:replies:{process}"
