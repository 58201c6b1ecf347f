"""The names of the keys in Redis, and which of them are copied elsewhere.

There are two kinds of copy. A backup has every key that is not in `NOT_BACKED_UP`. The archive (the
SQL database) has only those that `saved_as` accepts, so add a key there if it has to survive the
loss of Redis.
"""

from decide.domain.handlers.ledger import Ref
from decide.domain.model.decision import ID_PREFIX

PREFIX = "decide:"
SCRATCH = "decide:scratch:"
"""The prefix of short-lived keys."""

# Streams.
COMMANDS = "decide:commands"
REQUESTS = "decide:requests"
EVENTS = "decide:events"
DEAD_LETTERS = "decide:dead-letters"
ACCESS_LOG = "decide:access-log"

# People and access.
CREDENTIALS = "decide:credentials"
SECRET = "decide:secret"  # Signs links.
ROSTER = "decide:roster"  # Each person's record.
ROSTER_VERSION = "decide:roster-version"
PEOPLE = "decide:people"  # Every name that has ever been a person's.
MEMBERSHIP = "decide:membership"  # The settings' groups, as they were last logged.
PRIVATE_PROJECTS = "decide:private-projects"
AWAY = "decide:away"  # Each person's Away switch.

# Agents' sessions.
SESSIONS = "decide:session-list"  # Each one's key and ID, scored by its last change.
HEARTBEATS = "decide:session-heartbeats"  # Each watched session's key, scored by its last one.

# Policies and rules.
POLICIES = "decide:policies"
POLICY_USES = "decide:policy-uses"
RULE_USES = "decide:rule-uses"
RULES_LAST_USED = "decide:rules-last-used"
NEW_RULES = "decide:new-rules"  # Those that have yet to be applied to waiting calls.

# Which work depends on which.
GRAPH = "decide:graph"
GRAPH_VERSION = "decide:graph-version"
GRAPH_CHANGES = "decide:graph-changes"

# Notices to send.
OUTBOX_CONTACTS = "decide:outbox-contacts"
OUTBOX_FAILED = "decide:outbox-failed"
OUTBOX_HEALTH = "decide:outbox-health"
TELEGRAM_POLLING = "decide:telegram-polling"

# What `decide status` reports.
WORKERS = "decide:workers"
LAST_SEEN = "decide:workers-last-seen"
BRIDGE_HEALTH = "decide:bridge-health"
FAULTS = "decide:faults"
PROBLEMS_NOTICED = "decide:problems-noticed"

# Keeping the archive up to date. A position is a place in the change log.
STORE_ID = "decide:archive:store-id"  # The same in the archive that belongs to this Redis.
CHECKED_RUN = "decide:archive:checked-run"  # The Redis run_id last compared with the archive.
CHANGES = "decide:archive:changes"  # The change log.
POSITIONS = "decide:archive:positions"  # Of the last change written, saved and evicted.
LAST_CHANGED = "decide:archive:last-changed"  # The position of each key's last change.
EVICTED = "decide:archive:evicted"  # A Bloom filter of the keys that have left Redis.
DAMAGED = "decide:archive:damaged"  # Keys whose records cannot be parsed.
LOST_ENDINGS = "decide:archive:lost-endings"  # Questions to cancel, as their answer was lost.
SAVE_WANTED = "decide:archive:save-wanted"  # A channel on which readers hurry the archive worker.
CHAIN_HEAD = "decide:archive:chain-head"  # The last link of the history's hash chain.
HISTORY_KEYS = "decide:history-keys"  # They sign the links.
ARCHIVED_STREAMS = "decide:archived-streams"  # For each stream, the last entry that has left Redis.

# Upgrades, backups and recoveries.
FORMAT = "decide:format"
UPGRADING_FROM = "decide:upgrading-from"
PAUSED = "decide:paused"  # Set while the service is paused. Its value is the reason.
BACKUP_LEASE = "decide:archive:backup-lease"
MAINTENANCE_LEASE = "decide:archive:maintenance-lease"
FENCE = "decide:fence"  # Is written only so that there is a write to wait for on the replicas.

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
    "decide:session",
    "decide:rejections:",
    "decide:outbox-gate:",
    "decide:bridge-lease:",
)
"""Keys that start with these are derived, short-lived, or belong to running processes."""

# The registry: the keys that are archived and also stay in Redis for ever.
REGISTRY_HASHES = (CREDENTIALS, ROSTER, PRIVATE_PROJECTS, AWAY)
REGISTRY_KEYS = (*REGISTRY_HASHES, PEOPLE, MEMBERSHIP, POLICIES)
REGISTRY_PREFIXES = (
    "decide:rule:",
    "decide:rule-list:",
    "decide:topic:",
    "decide:spending:",
    "decide:restoration:",
)

DECISION_PARTS = ("history", "deliveries", "attention", "pointers")
"""Keys named `decide:PART:ID`, which are archived with their decision and leave Redis with it."""

_SAVED_PREFIXES = ("decide:decision:", "decide:work:", "decide:pointer:", *REGISTRY_PREFIXES)
_PART_PREFIXES = tuple(f"decide:{part}:{ID_PREFIX}" for part in DECISION_PARTS)

# The streams' consumer groups.
BEADS_GROUP = "beads"
NOTIFIER_GROUP = "notifier"
BRIDGE_GROUP = "bridge"


def record(ref: Ref) -> str:
    record_type, record_id = ref
    return f"decide:{record_type.table}:{record_id}"


def id_in(record_key: str) -> str:
    return record_key.split(":", 2)[2]


def saved_as(key: str) -> str | None:
    """The key that the archive must save again after a write to this one, if there is any."""
    if key.startswith(_PART_PREFIXES):
        return f"decide:decision:{id_in(key)}"
    return key if key.startswith(_SAVED_PREFIXES) or key in REGISTRY_KEYS else None


def index(name: str) -> str:
    return f"decide:index:{name}"


def history(decision_id: str) -> str:
    return f"decide:history:{decision_id}"


def deliveries(decision_id: str) -> str:
    return f"decide:deliveries:{decision_id}"


def pointers(decision_id: str) -> str:
    """The idempotency keys that lead to the decision."""
    return f"decide:pointers:{decision_id}"


def activity(day: int | str) -> str:
    return f"decide:activity:{day}"


def attention(decision_id: str) -> str:
    """Which agents wait for the decision, and which have fetched its answer."""
    return f"decide:attention:{decision_id}"


def reads_mail_directly(address: str) -> str:
    """Set for an agent that reads its mailbox's stream itself."""
    return f"decide:reads-mail-directly:{address}"


def mail(address: str) -> str:
    return f"decide:mail:{address}"


def outbox(contact: str) -> str:
    return f"decide:outbox:{contact}"


def outbox_gate(contact: str) -> str:
    """The lease of whoever is sending to the contact, and the pause after it."""
    return f"decide:outbox-gate:{contact}"


def told(contact: str) -> str:
    """Which questions the contact has been sent."""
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
    """The decisions whose chat messages have to be drawn again."""
    return f"decide:chat-stale:{platform}"


def bridge_owed(database: str) -> str:
    """The decisions that have yet to be copied to this Beads database."""
    return f"decide:bridge-owed:{database}"


def bridge_lease(database: str) -> str:
    return f"decide:bridge-lease:{database}"


def upgraded(entry_id: str) -> str:
    return f"{SCRATCH}upgraded:{entry_id}"


def last_use(sign_in_id: str) -> str:
    return f"{SCRATCH}last-use:{sign_in_id}"


def history_visit(person_key: str) -> str:
    return f"{SCRATCH}history-visit:{person_key}"


def link_claim(link_id: str) -> str:
    return f"{SCRATCH}link-claim:{link_id}"


def link_requests(asker: str) -> str:
    return f"{SCRATCH}link-requests:{asker}"


def replies(process: str) -> str:
    return f"decide:replies:{process}"
