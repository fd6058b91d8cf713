"""The change feed: memory rows and events, in the order of one counter."""

from collections.abc import Sequence

from yoriai.ledger.memories import DRAFTED
from yoriai.ledger.records import Record
from yoriai.ledger.tables.core import EVENTS
from yoriai.ledger.tenant import Transaction, View
from yoriai.model import clock
from yoriai.model.entry import Change


def announce(transaction: Transaction, kind: str, targets: Sequence[int]) -> None:
    """Tell indexes that these rows were "retired" or "embedded"."""
    rows = [
        (transaction.tenant, seq, kind, target, None, None, None, None, transaction.now)
        for seq, target in zip(transaction.take_seqs(len(targets)), targets, strict=True)
    ]
    transaction.many(EVENTS.insert, rows)


def announce_erasure(transaction: Transaction, records: Sequence[Record]) -> None:
    tenant, agent, now = transaction.tenant, transaction.agent, transaction.now
    rows = [
        (tenant, seq, "erased", record.seq, record.id, record.version, agent, record.owner, now)
        for seq, record in zip(transaction.take_seqs(len(records)), records, strict=True)
    ]
    transaction.many(EVENTS.insert, rows)


def events_between(view: View, after: int, until: int) -> list[tuple[str, int]]:
    """The kind and target of each event with after < seq <= until."""
    sql = "SELECT kind, target FROM events WHERE tenant = ? AND seq > ? AND seq <= ?"
    return view.rows(sql, (view.tenant, after, until))


def changes(view: View, since: int, limit: int) -> list[Change]:
    """What happened to the memories that this agent may know of."""
    # `+ 0` keeps SQLite from looking for a memory's latest version by its expiry instead of its id.
    mine = "tenant = ? AND seq > ? AND (owner IS NULL OR owner = ?)"
    bound = (view.tenant, since, view.agent or "")
    rows = view.rows(
        f"""SELECT seq, change, id, version, agent, changed_at FROM memories AS m
            WHERE {mine} AND (status IN ('active', 'deprecated') AND change <> '{DRAFTED}' OR coalesce(agent, '') = ?)
                AND NOT EXISTS (
                    SELECT 1 FROM memories AS latest WHERE latest.tenant = m.tenant AND latest.id = m.id
                        AND latest.status <> 'deprecated' AND latest.expires_at + 0 <= ?
                )
            UNION ALL
            SELECT seq, kind, id, version, agent, at FROM events WHERE {mine} AND kind = 'erased'
            ORDER BY 1 LIMIT ?""",
        (*bound, view.agent or "", clock.now(), *bound, limit),
    )
    return [Change(seq, kind, id, version, agent, clock.to_datetime(at)) for seq, kind, id, version, agent, at in rows]
