"""The tools. Every word of a docstring or an annotation here is sent with each of a model's turns."""

from typing import Annotated, Any

from yoriai.api.memory import Memory
from yoriai.interfaces.tools import replies
from yoriai.interfaces.tools.replies import DEFAULT_TOKENS
from yoriai.interfaces.tools.tool import tool
from yoriai.model import checks
from yoriai.model.entry import MemoryEntry
from yoriai.model.errors import InvalidInput

Metadata = dict[str, Any]

_NOTE_TOKENS = 100


@tool()
def remember(
    memory: Memory,
    content: str,
    metadata: Metadata | None = None,
    time: Annotated[str | None, "When it happened, ISO 8601"] = None,
    private: Annotated[bool, "Hide from other agents"] = False,
    ttl: Annotated[str | None, "Expire after, like 12h or 30d"] = None,
) -> str:
    """Store one thing worth knowing later. Make it stand alone, with names and dates."""
    entry = memory.add(checks.text(content, "content"), metadata, time=time, private=private, ttl=ttl)
    return f"{entry.outcome} [{entry.id}]{_status(entry)}"


@tool(read_only=True)
def recall(
    memory: Memory,
    query: Annotated[str, "A plain question"],
    filters: Annotated[Metadata | None, "Metadata to match; takes $gte, $lte, $in, $or"] = None,
    as_of: Annotated[str | None, "See what held on this date"] = None,
    limit: int = 10,
    max_tokens: int = DEFAULT_TOKENS,
) -> str:
    """Search the team's memories and facts. Use it before work that may depend on the past."""
    found = memory.context(query, replies.budget(max_tokens), limit=limit, filters=filters, as_of=as_of)
    notes = [f"confidence {found.confidence:.2f}" + (", probably not in memory" if found.is_miss else "")]
    if found.query_id:
        notes.append(f"query_id {found.query_id}")
    if found.shortened:
        notes.append("[…] marks a part: read gives the whole")
    if found.left_out:
        notes.append(f"{len(found.left_out)} more left out: raise max_tokens")
    return "\n".join((found.text, "; ".join(notes), *(replies.line(note, _NOTE_TOKENS) for note in found.notices)))


@tool(read_only=True)
def read(memory: Memory, id: str, offset: int = 0, max_tokens: int = 2 * DEFAULT_TOKENS) -> str:
    """Get one memory in full, with its version and metadata."""
    return replies.whole_memory(memory.get(id), checks.whole(offset, "offset", 0), replies.budget(max_tokens))


@tool()
def revise(
    memory: Memory,
    id: str,
    content: str | None = None,
    metadata: Metadata | None = None,
    expected_version: Annotated[int | None, "Fail if it has changed since"] = None,
) -> str:
    """Replace a memory's content or metadata. The old version is kept."""
    entry = memory.revise(id, content, metadata=metadata, expected_version=expected_version)
    return f"{entry.outcome}, at version {entry.version}{_status(entry)}"


@tool(destructive=True)
def forget(memory: Memory, id: str | None = None, fact_id: str | None = None) -> str:
    """Erase a memory and all derived from it, for good, or retract a fact that was never true."""
    if (id is None) == (fact_id is None):
        raise InvalidInput("Give either id or fact_id.")
    if fact_id is not None:
        return str(memory.facts.retract(fact_id).outcome)
    receipt = memory.erase(id)
    counts = ", ".join(f"{kind} {count}" for kind, count in receipt.erased.items())
    return f"erased: {counts}" + (f". Copies may remain in {len(receipt.unreached)} places." * bool(receipt.unreached))


@tool()
def set_fact(
    memory: Memory,
    subject: str,
    predicate: Annotated[str, "Like lives_in"],
    object: str,
    valid_from: Annotated[str | None, "Year, month or date"] = None,
    valid_until: str | None = None,
    accumulate: Annotated[bool, "Keep earlier values true too"] = False,
    sources: Annotated[list[str] | None, "Memory ids"] = None,
) -> str:
    """Record a fact about a person or thing. It ends the previous value, which stays in history."""
    state = memory.facts.add if checks.flag(accumulate, "accumulate") else memory.facts.set
    fact = state(subject, predicate, object, valid_from=valid_from, valid_until=valid_until, sources=sources or ())
    return replies.line(f"{fact.outcome} [{fact.id}] {fact}", _NOTE_TOKENS)


@tool(read_only=True)
def get_facts(
    memory: Memory,
    subject: str,
    predicate: str | None = None,
    as_of: Annotated[str | None, "A date; default now"] = None,
    history: Annotated[bool, "Include past values"] = False,
    sensitive: Annotated[bool, "Include those marked sensitive"] = False,
    offset: int = 0,
    max_tokens: int = DEFAULT_TOKENS,
) -> str:
    """List the facts about a person or thing."""
    start, tokens = checks.whole(offset, "offset", 0), replies.budget(max_tokens)
    if checks.flag(history, "history") and as_of is not None:
        raise InvalidInput("Give either as_of or history.")
    facts = memory.facts.timeline(subject, predicate) if history else memory.facts.get(subject, predicate, as_of=as_of)
    if not checks.flag(sensitive, "sensitive"):
        facts = [fact for fact in facts if not fact.sensitive]
    return replies.some_facts(facts, start, tokens)


@tool()
def feedback(
    memory: Memory,
    query_id: str,
    useful: list[str] | None = None,
    not_useful: list[str] | None = None,
    success: Annotated[bool | None, "Whether the task went well"] = None,
) -> str:
    """Say which memory ids from a recall helped. Later searches learn from it."""
    return memory.feedback(query_id, useful=useful or (), not_useful=not_useful or (), success=success).outcome


def _status(entry: MemoryEntry) -> str:
    return "; others find it once another agent verifies it" if entry.status == "pending" else ""


TOOLS = {tool.name: tool for tool in (remember, recall, read, revise, forget, set_fact, get_facts, feedback)}
