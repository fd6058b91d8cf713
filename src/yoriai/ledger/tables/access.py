"""What servers share, so that any of them can take any request."""

from yoriai.ledger.table import Table

TOKENS = Table(
    "tokens",
    {
        "id": "text",
        "agent": "text?",
        "role": "text",
        "label": "text?",
        "created_at": "int",
        "expires_at": "int?",
        "revoked_at": "int?",
        "digest": "text",
    },
    key=("id",),
    narrow=True,
    exported=False,
)

# One row for each write that came with an idempotency key.
REPLIES = Table(
    "replies",
    {
        "key": "text",
        "attempt": "text",  # tells the request that holds the key from a twin running beside it
        "created_at": "int",
        "reply": "blob?",  # empty until the write ends, and null after an erasure
    },
    key=("key",),
    indexes={"by_age": "created_at", "kept": "attempt WHERE reply IS NOT NULL"},
    exported=False,
)
