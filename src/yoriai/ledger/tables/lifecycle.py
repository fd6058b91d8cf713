"""Sessions, scratchpads, verdicts, and the record of upkeep."""

from yoriai.ledger.table import Table

SESSIONS = Table("sessions", {"id": "text", "idle": "real", "expires_at": "int"}, key=("id",), narrow=True)

WORKING = Table(
    "working",
    {
        "id": "text",
        "owner": "text?",  # whose scratchpad it is; null for handles with no agent
        "kind": "text",  # pin, state, turn or earlier
        "label": "text?",  # a state's key, or a turn's speaker
        "text": "text?",
        "memory_id": "text?",  # a pinned memory is read afresh each time, so its text is not copied
        "at": "int",
    },
    key=("id",),
    indexes={"by_owner": "owner", "by_memory": "memory_id WHERE memory_id IS NOT NULL"},
    belongs_to={"memory_id": "memories"},
)

VERDICTS = Table(
    "verdicts",
    {"id": "text", "version": "int", "verdict": "text", "reviewer": "text?", "reason": "text?", "at": "int"},
    key=("id", "version"),
    belongs_to={"id": "memories"},
)

CONSOLIDATIONS = Table(
    "consolidations", {"id": "text", "agent": "text?", "cause": "text", "at": "int"}, key=("id",), narrow=True
)

# What an undo reverses.
CONSOLIDATED_MEMORIES = Table(
    "consolidated_memories",
    {"run": "text", "memory_id": "text", "step": "text"},  # written, or archived as outdated
    key=("run", "memory_id"),
    indexes={"by_memory": "memory_id"},
    belongs_to={"memory_id": "memories"},
)

CONSOLIDATED_FACTS = Table(
    "consolidated_facts",
    {"run": "text", "fact_id": "text", "valid_until": "int"},
    key=("run", "fact_id"),
    narrow=True,
    belongs_to={"fact_id": "facts"},
)

# Importance reads use from the query log, which forgets. This keeps the one thing that must outlast it.
LAST_USES = Table(
    "last_uses",
    {"memory_id": "text", "at": "int"},
    key=("memory_id",),
    narrow=True,
    belongs_to={"memory_id": "memories"},
)

CONSOLIDATED_UP_TO = Table(
    "consolidated_up_to", {"agent": "text", "seq": "int"}, key=("agent",), narrow=True, exported=False
)

# When each automatic chore last began. Processes claim a chore here, so that only one runs it.
CHORES = Table("chores", {"name": "text", "at": "int", "texts": "int"}, key=("name",), narrow=True, exported=False)
