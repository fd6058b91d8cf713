"""One search, as the engine sees it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING

from yoriai.index.arrays import Array
from yoriai.ledger.memories import ORDINARY_KINDS
from yoriai.ledger.tenant import TenantState
from yoriai.model.filters import Filter

if TYPE_CHECKING:
    from yoriai.recall.field import Field
    from yoriai.recall.ranking import Ranking

EFFORTS = ("fast", "normal", "deep")


@dataclass(slots=True)
class Request:
    text: str
    limit: int = 10
    filter: Filter | None = None
    effort: str = "normal"
    now: datetime | None = None
    as_of: datetime | None = None
    recent: Sequence[str] = ()
    """The caller's latest turns, oldest first, for resolving pronouns."""
    vector: Array | None = None
    """The question's vector. The engine sets it if the caller did not, so later steps can reuse it."""
    archive: bool = False
    sensitive: bool = False
    """Include facts that are marked sensitive."""
    kinds: Sequence[str] = ORDINARY_KINDS
    pool: int = 48
    """How many candidates keywords and vectors each propose."""
    min_similarity: float | None = None
    """Candidates further than this from the question are left out."""
    bridges: bool = True
    worth_bridging: "Callable[[Field, Ranking], bool] | None" = None
    """Asked once direct search is done. False skips the bridges."""
    only: str | None = None
    """Rank by "keywords" or by "meaning" alone."""
    state: TenantState | None = None
    """The tenant's row, if the caller has just read it."""
    advise: "Callable[[Request], Mapping[str, float]] | None" = None
    """Gives `nudges`, once `vector` is set."""
    nudges: Mapping[str, float] = field(default_factory=dict)
    """What feedback says of memories, by id, from -1 to 1. Raised ones always become candidates."""
