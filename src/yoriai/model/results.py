"""What a search returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import overload

from yoriai.model.entry import MemoryEntry
from yoriai.model.facts import Fact


@dataclass(frozen=True, slots=True)
class Bridge:
    """How a hit was reached from another one, through a name that they share."""

    source: str
    """The id of the memory that led here."""
    link: str
    rarity: float
    """From 0 for a name that is everywhere, to 1 for one that only these two share."""
    coverage_gain: float
    """The share of the question that this hit explains and its source does not."""
    strength: float
    """From 0 to 1: how much the ranking trusted this bridge."""
    direct_rank: int | None
    """Where direct search alone ranked the hit, from 1. None if it was not a candidate."""


@dataclass(slots=True)
class Why:
    words: list[str] = field(default_factory=list)
    """The question's words that the memory contains."""
    signals: dict[str, float] = field(default_factory=dict)
    """Each signal's share of what lifted the hit. The shares sum to 1."""
    similarity: float | None = None
    coverage: float = 0.0
    """The share of the question's words that the memory contains, weighted by rarity."""
    bridge: Bridge | None = None


@dataclass(slots=True)
class Hit(MemoryEntry):
    """A memory, with how well it answers and why."""

    id: str = ""
    score: float = 0.0
    why: Why = field(default_factory=Why)
    passage: str = ""
    """The part of a long memory that matched, or all of a short one."""
    past: bool = False
    """The fact that this memory supports has been superseded."""
    branch: str | None = None
    """The context that it holds for, when a conflict was settled by keeping both sides."""


@dataclass(frozen=True, slots=True)
class Period:
    """A stretch of time that was read from a question: start <= t < end."""

    phrase: str
    start: datetime
    end: datetime


@dataclass(slots=True)
class Found(Sequence[Hit]):
    """The hits, best first, and what the search made of the question."""

    hits: list[Hit] = field(default_factory=list)
    query_id: str | None = None
    confidence: float = 0.0
    """The estimated chance that the store holds what was asked for."""
    is_miss: bool = True
    has_spike: bool = False
    facts: list[Fact] = field(default_factory=list)
    facts_answer: bool = False
    """The facts are of the kind asked for. Otherwise they are only about the entities that the question names."""
    period: Period | None = None
    unmatched: list[str] = field(default_factory=list)
    """The question's words that no searched memory contains."""
    notices: list[str] = field(default_factory=list)
    """Anything that made this search weaker than usual, such as a model that is down."""

    def __len__(self) -> int:
        return len(self.hits)

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    @overload
    def __getitem__(self, position: int) -> Hit: ...
    @overload
    def __getitem__(self, position: slice) -> list[Hit]: ...
    def __getitem__(self, position: int | slice) -> Hit | list[Hit]:
        return self.hits[position]


@dataclass(slots=True)
class Context:
    """A block of text for a prompt."""

    text: str
    tokens: int
    used: list[str]
    """The ids of the memories in it, best first."""
    shortened: list[str]
    """Those shown in part. Pass them as `expand`, or `get` them, for the rest."""
    left_out: list[str]
    """The hits that did not fit."""
    confidence: float
    is_miss: bool
    query_id: str | None = None
    notices: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return self.text
