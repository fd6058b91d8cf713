"""What `stats` and `doctor` report."""

import datetime
from dataclasses import dataclass, field

from yoriai.model.lifecycle import Importance


@dataclass(frozen=True, slots=True)
class TierSize:
    tier: str
    memories: int
    bytes: int
    """Of text, metadata and vectors."""


@dataclass(frozen=True, slots=True)
class Day:
    date: datetime.date
    added: int


@dataclass(frozen=True, slots=True)
class Forecast:
    days: int
    memories: int
    bytes: int


@dataclass(frozen=True, slots=True)
class Growth:
    days: list[Day]
    """The last 30 days in the tenant's time zone, or those since its first memory."""
    per_day: float | None
    """None until there are three days to judge by."""
    forecast: list[Forecast]
    """The size of all tiers together, if that rate holds and nothing is removed."""


@dataclass(frozen=True, slots=True)
class Stats:
    tiers: list[TierSize]
    growth: Growth
    queries: int
    hit_rate: float | None
    latency_p50_ms: float | None
    latency_p95_ms: float | None
    index_lag: int
    """Changes that this process's index, or the vector service, has yet to apply. A search applies them first."""
    unembedded: int
    """Memories that are found only by keyword, because they wait for a vector."""
    pending: int
    retention: str
    """The policy in words, or "none"."""
    due_for_review: int
    least_important: list[Importance]
    """The first few of those."""
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    status: str
    """"ok", "notice", "problem" or "repaired"."""
    detail: str


@dataclass(frozen=True, slots=True)
class Checkup:
    healthy: bool
    """No finding is a problem."""
    findings: list[Finding]
