"""What walks over the graph, and the review of conflicts, return."""

from dataclasses import dataclass, field
from typing import Any

from yoriai.model.entry import MemoryEntry
from yoriai.model.facts import Fact


@dataclass(frozen=True, slots=True)
class Neighbour:
    id: str
    name: str
    type: str | None
    distance: int


@dataclass(slots=True)
class Neighbourhood:
    entities: list[Neighbour]
    """Nearest first, starting with the entity itself."""
    facts: list[Fact]
    truncated: bool
    """The limit was reached, so there may be more."""


@dataclass(slots=True)
class Path:
    entities: list[str]
    """The names along the way, from one end to the other."""
    facts: list[Fact]


@dataclass(slots=True)
class Paths:
    paths: list[Path]
    truncated: bool
    """The limit was reached, or a hub was not searched in full, so there may be others."""


@dataclass(slots=True)
class Match:
    values: dict[str, Any]
    """What each variable stands for: an entity's name, or a value."""
    ids: dict[str, str]
    """The ids of those that are entities."""
    facts: list[Fact]


@dataclass(slots=True)
class Matches:
    matches: list[Match]
    truncated: bool


@dataclass(slots=True)
class GraphData:
    nodes: list[dict[str, Any]] = field(default_factory=list)
    """Each has an `id`, a `node_type` and a `label`."""
    edges: list[dict[str, Any]] = field(default_factory=list)
    """Each has a `source`, a `target`, an `edge_type` and a `relation`."""


@dataclass(slots=True)
class Disagreement:
    """Two facts, or two memories, that cannot both be right. The earlier is first."""

    kind: str
    """"fact", or what the memories differ in: "number", "date" or "negation"."""
    first: str
    second: str
    reason: str
    facts: list[Fact] = field(default_factory=list)
    memories: list[MemoryEntry] = field(default_factory=list)
    """The two memories, or the two facts' sources."""
    retrieved_together: int = 0
    """How many logged queries returned both."""


@dataclass(frozen=True, slots=True)
class Resolution:
    first: str
    second: str
    relation: str
    """"supersedes" when `second` replaced `first`, or "branch"."""
    outcome: str
    """"added" or "unchanged"."""
