"""What sessions, review, retention and consolidation report."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

from yoriai.model import checks, limits


def named_ids(ids: object) -> list[str]:
    """One id, or several."""
    return checks.names([ids] if isinstance(ids, str) else ids, "ids", limits.FILTER_VALUES)


@dataclass(frozen=True, slots=True)
class Moved:
    """The memories that an operation changed."""

    ids: list[str]
    outcome: str
    """What was done to them, or "unchanged" if there are none."""

    @classmethod
    def of(cls, ids: list[str], outcome: str) -> Self:
        return cls(ids, outcome if ids else "unchanged")


@dataclass(frozen=True, slots=True)
class SessionInfo:
    id: str
    idle: float
    """Seconds without use after which it ends."""
    expires_at: datetime
    memories: int


@dataclass(frozen=True, slots=True)
class Task:
    id: str
    text: str
    done: bool


@dataclass(slots=True)
class Scratchpad:
    """An agent's working memory."""

    pins: dict[str, str] = field(default_factory=dict)
    """Each pinned text, under the id that unpins it."""
    state: dict[str, str] = field(default_factory=dict)
    earlier: str = ""
    """A summary of the turns that no longer fit."""
    turns: list[str] = field(default_factory=list)
    tokens: int = 0
    max_tokens: int = 0


@dataclass(frozen=True, slots=True)
class Verdict:
    version: int
    verdict: str
    """"verified" or "rejected"."""
    reviewer: str | None
    reason: str | None
    at: datetime


@dataclass(frozen=True, slots=True)
class Importance:
    id: str
    score: float
    """From 0 to 1: `stated`, moved by the rest."""
    stated: float
    retrieved: int
    useful: int
    not_useful: int
    idle_days: float
    """Since it was last written, restored or retrieved."""


@dataclass(slots=True)
class Maintenance:
    outcome: str = "unchanged"
    """"changed", "unchanged" or "dry run"."""
    expired: int = 0
    """Memories past their time, which no read showed any more, and which are now out of the files too."""
    archived: int = 0
    deleted: int = 0
    rescheduled: int = 0
    """Memories whose expiry moved because the policy did."""
    unreached: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Summary:
    id: str | None
    """None in a dry run."""
    content: str
    sources: list[str]


@dataclass(slots=True)
class Consolidation:
    id: str | None = None
    """Pass this to `consolidations.undo`. None if nothing was changed."""
    outcome: str = "unchanged"
    """"changed", "unchanged" or "dry run"."""
    hot_before: int = 0
    hot_after: int = 0
    merged: int = 0
    """The number of memories that were merged with others."""
    shortened: int = 0
    """The number of long texts that were summarised."""
    summaries: list[Summary] = field(default_factory=list)
    """What was written in their place, up to the first 1,000."""
    closed_facts: list[str] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)
    """Ids of the memories that were archived because they no longer hold."""
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class ConsolidationRun:
    id: str
    at: datetime
    agent: str | None
    cause: str
    """"request", "schedule", "writes" or "stale"."""


@dataclass(slots=True)
class Undone:
    summaries: int = 0
    """The number of summaries that were taken out of search."""
    restored: int = 0
    reopened_facts: int = 0
