"""A memory, and what writing one reports."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from yoriai.model.clock import Duration, When

TIERS = ("long_term", "short_term", "archive")

Progress = Callable[[int, int | None], None]
"""Called during long work with the number done and, where it is known, the total."""


@dataclass(slots=True)
class MemoryEntry:
    """One memory. Only `content` is required.

    Entries that come from the store hold `time` as an aware datetime and `ttl` in seconds.
    """

    content: str
    metadata: dict[str, Any] = field(default_factory=dict)
    embedding: Sequence[float] | None = field(default=None, repr=False, compare=False)
    importance_score: float = 0.5
    id: str | None = None
    title: str | None = None
    speaker: str | None = None
    session: str | None = None
    time: When | None = None
    """When it happened. Search and filters use `created_at` when this is not set."""
    agent: str | None = None
    private: bool = False
    source: str | None = None
    confidence: float = 1.0
    ttl: Duration | None = None
    tier: str = "long_term"
    sources: list[str] = field(default_factory=list)
    """Ids of the memories that this one was derived from."""

    # The store sets the rest, and ignores them on input.
    status: str = "active"
    version: int = 1
    kind: str = "memory"
    created_at: datetime | None = None
    expires_at: datetime | None = None
    outcome: str | None = field(default=None, compare=False)
    """What the write that returned this entry did: "added", "revised" or "unchanged"."""


@dataclass(slots=True)
class WriteReport:
    added: int = 0
    unchanged: int = 0
    unembedded: int = 0
    """How many of those added still wait for a vector, because the model failed."""


@dataclass(frozen=True, slots=True)
class Change:
    cursor: int
    """Pass this as `since` to get what came after."""
    kind: str
    id: str
    version: int
    agent: str | None
    at: datetime
