"""Entities and facts."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from yoriai.model.errors import InvalidInput
from yoriai.model.plain import to_json


class AmbiguousName(InvalidInput):
    """Several entities have this name. Use one of their ids."""

    def __init__(self, message: str, candidates: list[str] | None = None) -> None:
        super().__init__(message)
        self.candidates = candidates or []


@dataclass(slots=True)
class Fact:
    id: str
    subject: str
    predicate: str
    object: Any
    """An entity's name, or a value. None when it is encrypted and this handle lacks the key."""
    subject_id: str
    object_id: str | None
    valid_from: str | None
    """In ISO form, as precise as it was given: "1952", "2024-03", a day or a time. None is open."""
    valid_until: str | None
    start: datetime | None
    """The same bounds as instants: it holds while start <= t < end."""
    end: datetime | None
    past: bool
    superseded_by: str | None
    """The id of the later value that ended this one."""
    single: bool
    """It was stated with `set`, so it replaces the values before it."""
    context: str | None
    sources: list[str]
    confidence: float
    agent: str | None
    private: bool
    sensitive: bool
    recorded_at: datetime
    retired_at: datetime | None = None
    """When the store stopped believing this version."""
    outcome: str | None = field(default=None, compare=False)
    """What the write that returned it did: "added", "ended", "corrected", "retracted" or "unchanged"."""

    @property
    def object_text(self) -> str:
        if self.object is None:
            return "[encrypted]"
        return self.object if isinstance(self.object, str) else to_json(self.object).decode()

    @property
    def when(self) -> str:
        """Its validity in words, to the day."""
        first, last = (bound and bound[:10] for bound in (self.valid_from, self.valid_until))
        if first and last:
            return f"{'on' if len(first) == 10 else 'in'} {first}" if first == last else f"{first} to {last}"
        return f"since {first}" if first else f"until {last}" if last else ""

    def __str__(self) -> str:
        notes = ", ".join(
            filter(None, (self.when, self.context and f"for {self.context}", "past" if self.past else None))
        )
        line = f"{self.subject} {self.predicate} {self.object_text}{f' ({notes})' if notes else ''}"
        return " ".join(line.split())


@dataclass(slots=True)
class Entity:
    id: str
    name: str
    type: str | None
    aliases: list[str]
    properties: dict[str, Any]
    last_updated: datetime
    properties_updated: dict[str, datetime]
    """When each property last changed."""
    sensitive: list[str]
    """The properties that search and context leave out."""
    merged: list[str]
    """Ids of the entities that were merged into this one."""
    outcome: str | None = field(default=None, compare=False)
    """What the write that returned it did: "added", "revised" or "unchanged"."""


@dataclass(slots=True)
class MergeSuggestion:
    source: str
    """The id of the entity that would be merged into `target`."""
    target: str
    source_name: str
    target_name: str
    score: float
    """From 0 to 1, for ordering suggestions. It is not a probability."""
    evidence: list[str]
    against: list[str]


@dataclass(frozen=True, slots=True)
class Refusal:
    row: int
    """Its position in a list, from 0, or its line in a file, from 1."""
    reason: str


@dataclass(slots=True)
class FactReport:
    added: int = 0
    unchanged: int = 0
    refused: list[Refusal] = field(default_factory=list)
