"""What a reader is told, and what it finds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from yoriai.model.transfer import Problem


@dataclass(frozen=True)
class Options:
    format: str | None = None
    encoding: str = "utf-8-sig"
    date_order: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    """The field that a column stands for, or "metadata"."""


class Row(NamedTuple):
    place: str
    entry: dict[str, Any]
    """The fields of a MemoryEntry."""
    user: str | None = None


class Entity(NamedTuple):
    place: str
    name: str
    type: str | None
    properties: dict[str, Any]


class Relation(NamedTuple):
    place: str
    subject: str
    predicate: str
    object: str


class Skipped(NamedTuple):
    reason: str
    number: int = 1


class Notice(NamedTuple):
    text: str


Item = Row | Entity | Relation | Skipped | Notice | Problem
