"""Reading memories. Who may see which one is decided here."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from yoriai.ledger.database import marks, rows_in
from yoriai.ledger.records import COLUMNS, Record
from yoriai.ledger.tenant import View
from yoriai.model import clock
from yoriai.model.errors import NotFound

HOT_TIERS = ("long_term", "short_term")
ORDINARY_KINDS = ("memory", "summary")
DRAFTED = "drafted"
"""The `change` of an old version that was never verified."""

VISIBLE = """status <> 'deprecated'
    AND (status = 'active' OR coalesce(agent, '') = ?)
    AND (owner IS NULL OR owner = ?)
    AND (expires_at IS NULL OR expires_at > ?)"""
"""The condition for a current row that the agent may read. Bind `visible(view)` to it."""

_LIVE = "status <> 'deprecated' AND (expires_at IS NULL OR expires_at > ?)"
_PENDING = f"status = 'pending' AND owner IS NULL AND kind <> 'insight' AND {_LIVE}"
_SELECT = f"SELECT {COLUMNS} FROM memories WHERE tenant = ?"
_FIRST_PAGE = 64
_PAGE = 1_000


def visible(view: View) -> tuple[Any, ...]:
    return view.agent or "", view.agent or "", clock.now()


def readable_by(view: View, column: str, values: Sequence[Any]) -> list[Record]:
    """The readable memories whose `column` (seq, id, origin or digest) is among `values`."""
    sql = f"{_SELECT} AND {VISIBLE} AND {column} IN ({{}})"
    return list(map(Record._make, rows_in(view, sql, (view.tenant, *visible(view)), values)))


def require(view: View, id: str) -> Record:
    return require_all(view, [id])[0]


def require_all(view: View, ids: Sequence[str]) -> list[Record]:
    found = {record.id: record for record in readable_by(view, "id", ids)}
    for id in ids:
        if id not in found:
            raise NotFound(f"There is no memory {id!r} in tenant {view.tenant!r}. Check the id, tenant and agent.")
    return [found[id] for id in ids]


def versions(view: View, ids: Sequence[str]) -> list[Record]:
    """Every row of these memories, oldest version first, whoever may see them."""
    rows = rows_in(view, f"{_SELECT} AND id IN ({{}})", (view.tenant,), ids)
    return sorted(map(Record._make, rows), key=lambda record: record.version)


def current(view: View, column: str, values: Sequence[Any]) -> list[Record]:
    """The current rows whose `column` (seq or id) is among `values`, whoever may see them."""
    sql = f"{_SELECT} AND status <> 'deprecated' AND {column} IN ({{}})"
    return list(map(Record._make, rows_in(view, sql, (view.tenant,), values)))


def scan(
    view: View, tiers: Sequence[str] = HOT_TIERS, kinds: Sequence[str] = ORDINARY_KINDS, *, newest_first: bool = False
) -> Iterator[Record]:
    """Readable memories in the order first written."""
    return _paged(view, _among(tiers, kinds), lambda: (*visible(view), *tiers, *kinds), newest_first)


def scan_everyones(view: View, *, expiring_only: bool = False) -> Iterator[Record]:
    """Every current memory, whoever may see it. Rules that cover the whole tenant read this."""
    condition = f"{_LIVE} AND expires_at IS NOT NULL" if expiring_only else _LIVE
    return _paged(view, condition, lambda: (clock.now(),))


def written_before(view: View, moment: int) -> Iterator[Record]:
    """Readable long-term memories."""
    condition = f"created_at < ? AND {_among(['long_term'], ORDINARY_KINDS)}"
    return _paged(view, condition, lambda: (moment, *visible(view), "long_term", *ORDINARY_KINDS))


def pending(view: View) -> Iterator[Record]:
    """Shared memories that wait to be verified, oldest first, whoever wrote them."""
    return _paged(view, _PENDING, lambda: (clock.now(),))


def count_pending(view: View) -> int:
    sql = f"SELECT count(*) FROM memories WHERE tenant = ? AND {_PENDING}"
    return int(view.rows(sql, (view.tenant, clock.now()))[0][0])


def short_term(view: View, session: str) -> list[Record]:
    """What a session holds, in the order written, whoever may see it."""
    sql = f"{_SELECT} AND tier = 'short_term' AND session = ? AND {_LIVE}"
    rows = view.rows(sql, (view.tenant, session, clock.now()))
    return sorted(map(Record._make, rows), key=lambda record: record.origin)


def expired(view: View, before: int, limit: int) -> list[str]:
    sql = "SELECT id FROM memories WHERE tenant = ? AND expires_at <= ? AND status <> 'deprecated' LIMIT ?"
    return [id for (id,) in view.rows(sql, (view.tenant, before, limit))]


def count(view: View, tiers: Sequence[str] = HOT_TIERS, kinds: Sequence[str] = ORDINARY_KINDS) -> int:
    sql = f"SELECT count(*) FROM memories WHERE tenant = ? AND {_among(tiers, kinds)}"
    return int(view.rows(sql, (view.tenant, *visible(view), *tiers, *kinds))[0][0])


def current_between(view: View, after: int, until: int) -> list[Record]:
    """Current rows with after < seq <= until, whoever may see them. Indexes read this."""
    sql = f"{_SELECT} AND seq > ? AND seq <= ? AND status <> 'deprecated' ORDER BY seq"
    return list(map(Record._make, view.rows(sql, (view.tenant, after, until))))


def _among(tiers: Sequence[str], kinds: Sequence[str]) -> str:
    return f"{VISIBLE} AND tier IN ({marks(len(tiers))}) AND kind IN ({marks(len(kinds))})"


def _paged(
    view: View, condition: str, bound: Callable[[], tuple[Any, ...]], newest_first: bool = False
) -> Iterator[Record]:
    """A revision keeps its origin, so each memory comes once however others write meanwhile."""
    beyond, order, origin = ("<=", "DESC", 2**62) if newest_first else (">=", "ASC", 0)
    sql = f"{_SELECT} AND origin {beyond} ? AND {condition} ORDER BY origin {order} LIMIT ?"
    # A summary takes its first source's origin, so a page can end between two rows that share one.
    given: set[str] = set()
    size = _FIRST_PAGE
    while True:
        rows = view.rows(sql, (view.tenant, origin, *bound(), size + len(given)))
        page = [record for record in map(Record._make, rows) if record.id not in given]
        yield from page
        if len(page) < size:
            return
        given = given if page[-1].origin == origin else set()
        origin, size = page[-1].origin, _PAGE
        given.update(record.id for record in page if record.origin == origin)
