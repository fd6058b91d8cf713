"""What backups, exports and imports report."""

from dataclasses import dataclass, field
from datetime import datetime

from yoriai.model.errors import InvalidInput

EXPORT_FORMAT = "yoriai-export"


@dataclass(frozen=True, slots=True)
class Problem:
    """A row that was not imported."""

    place: str
    """Such as "notes.csv, line 12", or "row 11" (from 0) where there is no file."""
    cause: str

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


@dataclass(slots=True)
class ImportReport:
    added: int = 0
    unchanged: int = 0
    revised: int = 0
    superseded: int = 0
    """Parts of a document's earlier import that were edited since, and are now marked as past."""
    unembedded: int = 0
    """How many of those added still wait for a vector."""
    others: dict[str, int] = field(default_factory=dict)
    """What was read besides memories, such as entities and facts."""
    skipped: dict[str, int] = field(default_factory=dict)
    """What was left out on purpose, by the reason."""
    problems: list[Problem] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


class BadRows(InvalidInput):
    """Some rows cannot be imported. The message names them, and says what was stored."""


@dataclass(slots=True)
class Copy:
    """A backup or an export that was written and checked."""

    path: str
    at: datetime
    tenants: list[str]
    rows: dict[str, int]
    withheld: bool = False
    """Other agents' private rows were left out, because an agent's handle made it."""


@dataclass(slots=True)
class Restored:
    tenants: list[str]
    backed_up_at: datetime
    rows: dict[str, int]
    erased_again: dict[str, int] = field(default_factory=dict)
    """What the backup held that has been erased since."""
