"""Reading memories. Who may see which one is decided here."""

from collections.abc import Iterator, Sequence
from typing import Any

from yoriai.ledger.database import marks, rows_in
from yoriai.ledger.records import COLUMNS, Record
from yoriai.ledger.tenant import View
from yoriai.model import clock
from yoriai.model.errors import NotFound

HOT_TIERS = ("long_term", "short_term")
ORDINARY_KINDS = ("memory", "summary")

VISIBLE = """status <> 'deprecated'
    AND (status = 'active' OR (status = 'pending' AND coalesce(agent, '') = ?))
    AND (owner IS NULL OR owner = ?)
    AND (expires_at IS NULL OR expires_at > ?)"""
"""The condition for a current row that the agent may read. Bind `visible(view)` to it."""

_SELECT = f"SELECT {COLUMNS} FROM memories WHERE tenant = ?"
_PAGE = 1_000


def visible(view: View) -> tuple[Any, ...]:
    return view.agent or "", view.agent or "", clock.now()


def readable_by(view: View, column: str, values: Sequence[Any]) -> list[Record]:
    """The readable memories whose `column` (seq, id or digest) is among `values`."""
    sql = f"{_SELECT} AND {VISIBLE} AND {column} IN ({{}})"
    return list(map(Record._make, rows_in(view, sql, (view.tenant, *visible(view)), values)))


def require(view: View, id: str) -> Record:
    found = readable_by(view, "id", [id])
    if not found:
        raise NotFound(f"There is no memory {id!r} in tenant {view.tenant!r}. Check the id, tenant and agent.")
    return found[0]


def versions(view: View, ids: Sequence[str]) -> list[Record]:
    """Every row of these memories, oldest version first, whoever may see them."""
    rows = rows_in(view, f"{_SELECT} AND id IN ({{}})", (view.tenant,), ids)
    return sorted(map(Record._make, rows), key=lambda record: record.version)


def scan(
    view: View, tiers: Sequence[str] = HOT_TIERS, kinds: Sequence[str] = ORDINARY_KINDS, after: int = 0
) -> Iterator[Record]:
    """Readable memories in the order first written, from `origin` > `after`.

    A revision keeps its origin, so each memory comes once however others write meanwhile.
    """
    sql = f"{_SELECT} AND origin > ? AND {_among(tiers, kinds)} ORDER BY origin LIMIT {_PAGE}"
    while page := view.rows(sql, (view.tenant, after, *visible(view), *tiers, *kinds)):
        yield from map(Record._make, page)
        after = Record._make(page[-1]).origin


def count(view: View, tiers: Sequence[str] = HOT_TIERS, kinds: Sequence[str] = ORDINARY_KINDS) -> int:
    sql = f"SELECT count(*) FROM memories WHERE tenant = ? AND {_among(tiers, kinds)}"
    return int(view.rows(sql, (view.tenant, *visible(view), *tiers, *kinds))[0][0])


def current_between(view: View, after: int, until: int) -> list[Record]:
    """Current rows with after < seq <= until, whoever may see them. Indexes read this."""
    sql = f"{_SELECT} AND seq > ? AND seq <= ? AND status <> 'deprecated' ORDER BY seq"
    return list(map(Record._make, view.rows(sql, (view.tenant, after, until))))


def _among(tiers: Sequence[str], kinds: Sequence[str]) -> str:
    return f"{VISIBLE} AND tier IN ({marks(len(tiers))}) AND kind IN ({marks(len(kinds))})"
