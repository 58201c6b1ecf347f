"""The name of every key. docs/storage.md describes what each holds."""

from decide.domain.handlers.ledger import Ref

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
AWAY = "decide:away"
RULE_USES = "decide:rule-uses"
RULES_LAST_USED = "decide:rules-last-used"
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

ARCHIVE = "decide:archive:state"
ARCHIVED = "decide:archive:markers"
ARCHIVED_SIZES = "decide:archive:sizes"
IN_BOTH = "decide:archive:in-both"
"""The decisions in Redis that also have a row in the archive, which does not count."""
ADOPTING = "decide:archive:adopting"
OF_THE_ARCHIVE = (ARCHIVE, ARCHIVED, ARCHIVED_SIZES, IN_BOTH, ADOPTING)
ARCHIVED_STREAMS = "decide:archived-streams"
ARCHIVE_LEASE = "decide:archive:lease"

FENCE = "decide:fence"
RESTORING = "decide:restoring"
SCRATCH = "decide:scratch:"
PASSING = (
    *(
        WORKERS,
        FENCE,
        RESTORING,
        SCRATCH,
        BRIDGE_HEALTH,
        FAULTS,
        PROBLEMS_NOTICED,
        "decide:archive:",
    ),
    *("decide:index:", "decide:outbox-gate:", "decide:bridge-lease:", GRAPH_CHANGES),
)
"""The starts of keys that no backup holds: they are derived, or belong to running processes."""

BEADS_GROUP = "beads"
NOTIFIER_GROUP = "notifier"
BRIDGE_GROUP = "bridge"


def record(ref: Ref) -> str:
    return f"decide:{ref[0].table}:{ref[1]}"


def index(name: str) -> str:
    return f"decide:index:{name}"


def history(decision_id: str) -> str:
    return f"decide:history:{decision_id}"


def deliveries(decision_id: str) -> str:
    return f"decide:deliveries:{decision_id}"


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
