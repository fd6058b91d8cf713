"""Tenants, memories, their vectors, and the change feed. Times are microseconds in UTC."""

from yoriai.ledger.table import Table

TENANTS = Table(
    "tenants",
    {
        # The feed's counter. Writers lock this row, so numbers commit in order; a sequence's do not.
        "seq": "int",
        "clock": "int",  # the last write's time, which never steps back
        "epoch": "int",  # changes when indexes must start again from nothing
        "settings": "text",
        "space": "text?",  # the embedding model in use
        "next_space": "text?",  # the one that a re-embedding is moving to
        "texts": "int",
        "foreign_texts": "int",
    },
    key=(),
)

# One row a version. A row never changes under its `seq`: it is retired, or moves to a new one.
MEMORIES = Table(
    "memories",
    {
        "seq": "int",
        "id": "text",
        "version": "int",
        "origin": "int",  # the first version's first seq: a stable place in the order of writing
        "change": "text",  # what gave the row this seq
        "changed_at": "int",
        "content": "text",
        "title": "text?",
        "metadata": "text",
        "speaker": "text?",
        "session": "text?",
        "time": "int?",
        "utc_offset": "int?",
        "agent": "text?",
        "owner": "text?",  # set when private
        "source": "text?",
        "confidence": "real",
        "importance": "real",
        "ttl": "real?",
        "expires_at": "int?",
        "tier": "text",
        "status": "text",
        "kind": "text",
        "sources": "text?",
        "digest": "int?",  # set when a repeat should return this row
        "created_at": "int",
        "repeated_at": "int?",  # when it was last said again, which retention counts from
    },
    key=("seq",),
    indexes={
        "by_id": "id, version",
        "by_origin": "origin",
        "by_digest": "digest WHERE digest IS NOT NULL",
        "by_expiry": "expires_at WHERE expires_at IS NOT NULL",
        "short_term": "session WHERE tier = 'short_term'",
        "pending": "origin WHERE status = 'pending'",
    },
)

CITATIONS = Table(
    "citations",
    {"source_id": "text", "id": "text"},
    key=("source_id", "id"),
    indexes={"by_id": "id"},
    narrow=True,
    belongs_to={"id": "memories"},
)

# One row a memory: its passages' vectors, as little-endian float32.
VECTORS = Table("vectors", {"space": "int", "seq": "int", "data": "blob"}, key=("space", "seq"))

# The part of the feed that leaves no memory row behind.
EVENTS = Table(
    "events",
    {
        "seq": "int",
        "kind": "text",  # retired, erased or embedded
        "target": "int",  # the memory row's seq
        "id": "text?",  # the rest are set for an erasure
        "version": "int?",
        "agent": "text?",
        "owner": "text?",
        "at": "int",
    },
    key=("seq",),
    narrow=True,
)

# Indexed blocks of the feed, so that a new process need not read and tokenise every memory.
SNAPSHOTS = Table(
    "snapshots",
    {"block": "int", "layout": "text", "as_of": "int", "data": "blob"},
    key=("block",),
    disposable=True,
)
