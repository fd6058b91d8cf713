"""Entities, the statements made about them, and the links that settle conflicts."""

from yoriai.ledger.table import Table

GIST_CHARS = 64
GIST = f"coalesce({{0}}object, substr({{0}}value, 1, {GIST_CHARS}))"
"""Enough of a statement's object, entity or value, to look it up by."""

ENTITIES = Table(
    "entities",
    {
        "id": "text",
        "name": "text",
        "type": "text?",
        "declared": "int",  # 0 when it exists only because a fact names it, and is then as restricted as its facts
        "merged_into": "text?",
        "root": "text",  # the entity that it counts as: itself, unless merged
        "updated_at": "int",
    },
    key=("id",),
    indexes={"by_parent": "merged_into WHERE merged_into IS NOT NULL"},
    narrow=True,
)

ENTITY_NAMES = Table(
    "entity_names",
    {"key": "text", "entity": "text", "name": "text"},
    key=("key", "entity"),
    indexes={"by_entity": "entity, name"},
    narrow=True,
    belongs_to={"entity": "entities"},
)

# One row for each version of a statement. It holds only what was said. Where a later value cuts a
# fact short, that end is worked out on reading, so it depends on neither the order of writing nor
# on statements that the reader may not see.
FACTS = Table(
    "facts",
    {
        "id": "text",
        "recorded_at": "int",
        "retired_at": "int",  # believed while recorded_at <= t < retired_at
        "stated_at": "int",  # the first version's recorded_at, which orders values that start together
        "subject": "text",
        "predicate": "text",
        "object": "text?",
        "value": "text",  # JSON, or base64 when sealed; empty when the object is an entity
        "single": "int",
        "context": "text",  # empty outside a branch
        "valid_from": "int",
        "valid_until": "int",
        "from_text": "text?",  # the bounds in ISO form, as precise as they were given
        "until_text": "text?",
        "confidence": "real",
        "sources": "text?",
        "agent": "text?",
        "owner": "text?",
        "sensitive": "int",
        "sealed": "int",
        "named_subject": "text",  # the entities as named, which undoing a merge goes back to
        "named_object": "text?",
    },
    key=("id", "recorded_at"),
    indexes={
        "by_subject": "subject, predicate, valid_from, stated_at",
        "by_object": "object, predicate, valid_from, stated_at WHERE object IS NOT NULL",
        "by_gist": f"subject, predicate, ({GIST.format('')}), valid_from",
        "by_value": f"({GIST.format('')}), predicate WHERE object IS NULL",
        "sensitive": "subject, predicate, valid_from WHERE sensitive = 1",
        "single_values": "subject, predicate, valid_from, stated_at WHERE single = 1",
    },
    belongs_to={"subject": "entities", "object": "entities"},
)

FACT_SOURCES = Table(
    "fact_sources",
    {"fact": "text", "memory": "text"},
    key=("fact", "memory"),
    indexes={"by_memory": "memory"},
    narrow=True,
    belongs_to={"fact": "facts", "memory": "memories"},
)

# Pairs that are known to be two, so that merging them is not suggested again.
ENTITIES_APART = Table(
    "entities_apart",
    {"first": "text", "second": "text"},
    key=("first", "second"),
    indexes={"by_second": "second"},
    narrow=True,
    belongs_to={"first": "entities", "second": "entities"},
)

MEMORY_LINKS = Table(
    "memory_links",
    {
        "first": "text",
        "second": "text",
        "relation": "text",  # `second` "supersedes" all of `first`, "overrules" one of its facts, or is its "branch"
        "since": "int",  # when `second` happened
        "first_context": "text?",
        "second_context": "text?",
        "version": "int",  # of `first`; once it is revised, it is no longer what was superseded
        "agent": "text?",
    },
    key=("first", "second"),
    indexes={"by_second": "second"},
    belongs_to={"first": "memories", "second": "memories"},
)
