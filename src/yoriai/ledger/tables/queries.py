"""The query log, the feedback on it, and experiments."""

from yoriai.ledger.table import Table

_RECORD = {
    "namespace": "text",
    "id": "text",  # starts with `at`, so the key is in time order
    "at": "int",
    "kind": "text",
    "agent": "text?",
    "owner": "text?",  # set when the question met something private
    "outcome": "text",
    "has_spike": "int",
    "bypassed": "int",
    "confidence": "real",
    "seconds": "real",
    "hits": "int",
    "attempts": "int",
    # These three are null once withheld. inquiry/log/packing.py gives their format.
    "question": "text?",
    "response": "text?",
    "vec": "blob?",
    "space": "int?",
    # JSON: {relation: [[memory id, weight, rank], ...]}. As rows of their own, with an index by
    # memory, a query's ten edges would take several times as long to write as all the rest.
    "edges": "text",
    "quoted": "text?",  # JSON: the ids of the memories that the response draws on
    "success": "int?",
    "rated_at": "int?",
}

QUERIES = Table(
    "queries",
    _RECORD,
    key=("namespace", "id"),
    indexes={
        "with_spike": "namespace, id WHERE has_spike = 1",
        "retried": "namespace, id WHERE attempts > 1",
        "by_rating": "namespace, rated_at WHERE rated_at IS NOT NULL",
    },
)

ARCHIVED_QUERIES = Table("archived_queries", _RECORD, key=("namespace", "id"))

# A rating holds no text, so it outlives its query's retention and keeps counting towards importance.
RATINGS = Table(
    "query_ratings",
    {"query_id": "text", "memory_id": "text", "useful": "int", "owner": "text?", "at": "int"},
    key=("query_id", "memory_id"),
    indexes={"by_memory": "memory_id"},
    belongs_to={"memory_id": "memories"},
)

# Records that never reached the log, because its buffer overflowed while the store was failing.
LOSSES = Table(
    "query_losses", {"namespace": "text", "at": "int", "records": "int"}, key=("namespace", "at"), narrow=True
)

EXPERIMENTS = Table("experiments", {"name": "text", "arms": "text"}, key=("name",), narrow=True)

TRIALS = Table(
    "experiment_trials",
    {"experiment": "text", "unit": "text", "arm": "text", "success": "int?"},
    key=("experiment", "unit"),
    narrow=True,
)
