"""Stored vectors. A memory has one row in a space, which holds a vector for each of its passages."""

from collections.abc import Mapping, Sequence

from yoriai.ledger.database import rows_in
from yoriai.ledger.records import COLUMNS, Record
from yoriai.ledger.tables.core import VECTORS
from yoriai.ledger.tenant import Transaction, View

_HOT = """FROM vectors AS v WHERE tenant = ? AND space = ?
    AND (SELECT tier FROM memories AS m WHERE m.tenant = v.tenant AND m.seq = v.seq) <> 'archive'"""


def save(transaction: Transaction, space: int, data_by_seq: Mapping[int, bytes]) -> None:
    rows = [(transaction.tenant, space, seq, data) for seq, data in data_by_seq.items()]
    transaction.many(VECTORS.insert, rows)


def between(view: View, space: int, after: int, until: int) -> dict[int, bytes]:
    sql = "SELECT seq, data FROM vectors WHERE tenant = ? AND space = ? AND seq > ? AND seq <= ?"
    return dict(view.rows(sql, (view.tenant, space, after, until)))


def of(view: View, space: int, seqs: Sequence[int]) -> dict[int, bytes]:
    sql = "SELECT seq, data FROM vectors WHERE tenant = ? AND space = ? AND seq IN ({})"
    return dict(rows_in(view, sql, (view.tenant, space), seqs))


def hot(view: View, space: int, seqs: Sequence[int]) -> dict[int, bytes]:
    """As `of`, but in order, and without the archive."""
    return dict(sorted(rows_in(view, f"SELECT seq, data {_HOT} AND seq IN ({{}})", (view.tenant, space), seqs)))


def first_and_last_hot(view: View, space: int, until: int) -> list[int]:
    sql = f"SELECT seq {_HOT} AND seq <= ? ORDER BY seq {{}} LIMIT 1"
    return [seq for order in ("ASC", "DESC") for (seq,) in view.rows(sql.format(order), (view.tenant, space, until))]


def present(view: View, space: int, seqs: Sequence[int]) -> set[int]:
    sql = "SELECT seq FROM vectors WHERE tenant = ? AND space = ? AND seq IN ({})"
    return {seq for (seq,) in rows_in(view, sql, (view.tenant, space), seqs)}


def embedded_late(view: View, after: int, until: int) -> list[int]:
    """The rows that were given vectors in this stretch of the feed, having been stored without."""
    sql = "SELECT target FROM events WHERE tenant = ? AND seq > ? AND seq <= ? AND kind = 'embedded' ORDER BY seq"
    return [seq for (seq,) in view.rows(sql, (view.tenant, after, until))]


def lacking(view: View, space: int, after: int, limit: int) -> list[Record]:
    """The next current memories that have no vector in this space."""
    rows = view.rows(
        f"""SELECT {COLUMNS} FROM memories AS m WHERE tenant = ? AND seq > ? AND status <> 'deprecated'
            AND NOT EXISTS (SELECT 1 FROM vectors AS v WHERE v.tenant = m.tenant AND v.space = ? AND v.seq = m.seq)
            ORDER BY seq LIMIT ?""",
        (view.tenant, after, space, limit),
    )
    return list(map(Record._make, rows))


def move(transaction: Transaction, moves: Sequence[tuple[int, int]]) -> None:
    transaction.many(
        "UPDATE vectors SET seq = ? WHERE tenant = ? AND space = ? AND seq = ?",
        [(new, transaction.tenant, space, old) for space in _spaces(transaction) for old, new in moves],
    )


def delete(transaction: Transaction, seqs: Sequence[int]) -> None:
    transaction.many(
        "DELETE FROM vectors WHERE tenant = ? AND space = ? AND seq = ?",
        [(transaction.tenant, space, seq) for space in _spaces(transaction) for seq in seqs],
    )


def delete_space(transaction: Transaction, space: int) -> None:
    transaction.rows("DELETE FROM vectors WHERE tenant = ? AND space = ?", (transaction.tenant, space))


def _spaces(transaction: Transaction) -> list[int]:
    state = transaction.state()
    return [space.number for space in (state.space, state.next_space) if space]
