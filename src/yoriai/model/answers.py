"""What `ask` returns, and the insights that it leaves behind."""

from dataclasses import dataclass, field
from datetime import datetime

from yoriai.model.facts import Fact
from yoriai.model.results import Hit


@dataclass(frozen=True, slots=True)
class Spike:
    """A bridge that joined two memories which direct search did not, and explained more of the question."""

    source: str
    target: str
    link: str
    """The name that the two memories share."""
    delta_ig: float
    """The share of the question that the target explains and the source does not."""
    delta_ged: float
    """From 0 to -1: how much shorter the way from the question to the target became."""
    link_cost: float
    """From 0 for a name that only these two share, to 1 for one that is everywhere."""
    score: float
    """The estimated chance that direct search alone missed some of the evidence."""


@dataclass(frozen=True, slots=True)
class Attempt:
    """One round of searching and reasoning."""

    top_k: int
    radius: float
    """The greatest cosine distance from the question that a direct candidate could have."""
    retrieved: int
    confidence: float
    spike_score: float
    seconds: float


@dataclass(slots=True)
class Answer:
    response: str
    sources: list[Hit] = field(default_factory=list)
    """What the response draws on. It cites them as [1], [2] and so on. Empty when `is_miss` is set."""
    query_id: str | None = None
    confidence: float = 0.0
    is_miss: bool = True
    nearest: list[Hit] = field(default_factory=list)
    """After a miss, the memories that came closest."""
    facts: list[Fact] = field(default_factory=list)
    has_spike: bool = False
    spike_episode_id: str | None = None
    """The id of the insight that the spike is stored as."""
    spike: Spike | None = None
    bypassed: bool = False
    """One memory clearly answered, so the graph was not searched."""
    attempts: list[Attempt] = field(default_factory=list)
    llm: str | None = None
    """The model that worded the response. None when it is made of the sources' own passages."""
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Insight:
    id: str
    content: str
    link: str
    sources: list[str]
    spike_score: float
    created_at: datetime
