"""Help for derived options. A parameter means the same in every operation, unless it is listed with one."""

_DATE = "a date or a time, such as 2024-03-01"

MEANINGS = {
    "aliases": "Another name for it.",
    "all_tenants": "The whole store, instead of one tenant.",
    "archive": "Read the archive instead.",
    "as_of": f"See what held at {_DATE}.",
    "confidence": "How far to trust it, from 0 to 1.",
    "context": "The branch that it holds for, such as staging.",
    "dry_run": "Report what would happen, and change nothing.",
    "effort": "fast, normal or deep.",
    "embedding": "Its vector, from the tenant's model.",
    "expand": "The id of a memory to put first and in full.",
    "expected_version": "Fail if the memory is no longer at this version.",
    "filters": """Such as '{"prio": {"$gte": 2}}'.""",
    "ids": "An id.",
    "importance_score": "From 0 to 1.",
    "known_at": f"See what the store believed at {_DATE}.",
    "limit": "The most to list.",
    "literal": "The object is a plain value, and names no entity.",
    "metadata": """Such as '{"project": "qc"}'.""",
    "not_useful": "The id of a memory that did not help.",
    "now": 'The date that words such as "last Tuesday" count from.',
    "overwrite": "Replace what is there.",
    "private": "Only this agent sees it.",
    "recent": "A recent turn, for resolving pronouns.",
    "sensitive": "Include sensitive facts.",
    "session": "The conversation that it belongs to.",
    "since": f"From {_DATE}.",
    "source": "Where it came from.",
    "sources": "The id of a memory that it rests on.",
    "speaker": "Who said it.",
    "success": "Whether the task went well.",
    "tier": "long_term, short_term or archive.",
    "time": f"When it happened: {_DATE}.",
    "title": "What it is about.",
    "ttl": "How long it lasts, such as 12h or 30d.",
    "until": f"Up to {_DATE}.",
    "useful": "The id of a memory that helped.",
    "valid_from": "The year, month, day or time when it became true.",
    "valid_until": "The year, month, day or time when it stopped being true.",
    "vector": "Stands in for embedding the question.",
    "add id": "Its id, if the store is not to make one.",
    "changes since": "The cursor of the last change seen.",
    "entities.remember sensitive": "A property to keep out of search and context.",
    "scrub ids": "Drop erased ids from the change feed.",
    **dict.fromkeys(
        ("facts.add sensitive", "facts.correct sensitive", "facts.set sensitive"), "Keep it out of search and context."
    ),
}


def meaning(operation: str, parameter: str) -> str | None:
    return MEANINGS.get(f"{operation} {parameter}") or MEANINGS.get(parameter)
