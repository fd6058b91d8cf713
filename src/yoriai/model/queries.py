"""Logged questions, and their edges to the memories that served them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

SPIKE, RETRIEVAL, CONTEXT, BYPASS = "query_spike", "query_retrieval", "query_context", "query_bypass"
MOST_EDGES = {SPIKE: 1, RETRIEVAL: 10, CONTEXT: 5, BYPASS: 5}
"""How many edges of each relation one query can have."""

WITHHELD, ENCRYPTED = "[withheld]", "[encrypted]"
"""What stands in for wording that was erased, or that this handle has no key to."""


@dataclass(slots=True)
class QueryRecord:
    id: str
    text: str
    timestamp: datetime
    kind: str
    """"search", "context", "ask", or "saved" for a caller's own record."""
    outcome: str
    """"hit", "miss" or "error"."""
    agent: str | None = None
    has_spike: bool = False
    spike_episode_id: str | None = None
    bypassed: bool = False
    response: str | None = None
    success: bool | None = None
    """What feedback said of the task, if anything."""
    metadata: dict[str, Any] = field(default_factory=dict)
    vec: Sequence[float] | None = field(default=None, repr=False)


@dataclass(slots=True)
class QueryEdge:
    memory_id: str
    relation: str = RETRIEVAL
    weight: float = 1.0
    rank: int | None = None
    """The memory's place in the results, from 1."""
    led_to_spike: bool = False
    bypass_confidence: float | None = None
    useful: bool | None = None
    """What feedback said of this memory, if anything."""


@dataclass(frozen=True, slots=True)
class QueryMatch:
    query: QueryRecord
    score: float
    shared: list[str]
    """The memories that served both questions."""


@dataclass(frozen=True, slots=True)
class Rated:
    query_id: str
    outcome: str
    """"recorded", or "unchanged" if the same feedback had been given."""


@dataclass(frozen=True, slots=True)
class Pruned:
    deleted: int = 0
    archived: int = 0
