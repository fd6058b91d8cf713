"""What the store remembers about erasures, backups and imports."""

from yoriai.ledger.table import Table

# Lets a restore erase again what its backup still holds.
ERASURES = Table(
    "erasures",
    {"at": "int", "kind": "text", "target": "text"},  # the target is a hash, which names nobody
    key=("at", "kind", "target"),
    narrow=True,
    exported=False,
)

BACKUPS = Table("backups", {"path": "text", "at": "int"}, key=("path",), narrow=True, exported=False)

# Only a backup has this row.
MANIFESTS = Table(
    "manifests",
    {
        "at": "int",
        "clock": "int",  # the digest holds until a write moves the tenant's clock, or a migration the format
        "format": "int",
        "agent": "text?",  # set when other agents' private rows were left out
        "digest": "text",
    },
    key=(),
    exported=False,
)

# Recognises a row that had no id when its file is imported again. The key is a hash of the text, so it
# cannot serve as the id, which the change feed keeps after an erasure.
IMPORTED = Table(
    "imported",
    {"fingerprint": "text", "memory_id": "text"},
    key=("fingerprint",),
    indexes={"by_memory": "memory_id"},
    narrow=True,
    belongs_to={"memory_id": "memories"},
)
