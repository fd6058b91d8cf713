"""Moving a tenant to another store, while processes that use it keep running.

1. The source's rows are fenced as "leaving": writes wait, and reads go on.
2. They are copied and verified. The copy is fenced too, as "arriving".
3. The source is marked "departed". This is the moment of the move: before it, a failure undoes it.
4. After a pause, every process reads from the copy. Its fence is lifted, and the source's rows are deleted.

Each step is one transaction, and running the move again goes on from the last one.
"""

import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from yoriai.ledger import copying, departures, erasures
from yoriai.ledger.database import Connection, Database, Reader
from yoriai.ledger.departures import FENCE
from yoriai.ledger.tables import all_tables
from yoriai.ledger.tenant import Transaction, View
from yoriai.model.entry import Progress
from yoriai.model.errors import Conflict, NotFound, StorageError
from yoriai.store.storage import SingleStore


class Fence(NamedTuple):
    move: str
    stage: str
    to: str


@dataclass(frozen=True, slots=True)
class Moved:
    tenant: str
    source: str
    destination: str
    outcome: str
    """"moved", "cancelled" if an interrupted move was called off, or "unchanged"."""
    rows: dict[str, int]
    """How many rows of each table were moved."""
    unreached: list[str]
    """What may still hold the source's copy."""


def fence_of(view: View) -> Fence | None:
    fence = view.state().settings.get(FENCE)
    return Fence(**fence) if fence else None


def move(tenant: str, source: SingleStore, target: SingleStore, progress: Progress | None = None) -> Moved:
    origin, destination = source.database, target.database
    if not source.has_tenant(tenant):
        departures.refuse_if_gone(origin, tenant)
        raise NotFound(f"There is no tenant {tenant!r} in {origin.location}. Check --db and --tenant.")
    fence = origin.write(lambda connection: _leave(connection, origin, tenant, destination.location))
    if fence.stage == "departed":
        tally = origin.snapshot(lambda reader: copying.tally(View(reader, tenant, None), copying.durable_tables()))
    else:
        try:
            tally = origin.snapshot(
                lambda reader: destination.write(
                    lambda connection: _arrive(reader, connection, destination, tenant, fence, progress)
                )
            )
            _restage(origin, tenant, fence, "departed")
        except BaseException:
            with suppress(StorageError):  # the fence then stands until the move is run again
                _cancel(tenant, origin, [destination])
            raise
    time.sleep(2 * departures.ROUTE_SECONDS)
    if not target.has_tenant(tenant):
        raise StorageError(f"{destination.location} has lost its copy of {tenant!r}, so the source's is kept.")
    with suppress(Conflict):  # an earlier run lifted it
        _restage(destination, tenant, fence._replace(stage="arriving"), None)
    origin.write(lambda connection: _vacate(connection, origin, tenant, fence))
    unreached = source.erase_from_services(source.ledger(tenant, None))
    if not origin.scrub():
        unreached.append(f"The log and free space of {origin.location}")
    return Moved(tenant, origin.location, destination.location, "moved", tally.rows, unreached)


def stay(tenant: str, source: Database, others: Iterable[Database]) -> Moved:
    """The answer to a move to where the tenant already is."""
    outcome = "cancelled" if _cancel(tenant, source, others) else "unchanged"
    return Moved(tenant, source.location, source.location, outcome, {}, [])


def _cancel(tenant: str, source: Database, others: Iterable[Database]) -> bool:
    """Call off a move that has not reached its moment, and delete any copy that it made."""
    fence = fence_of(View(source, tenant, None))
    if fence is None or fence.stage != "leaving":
        return False
    _restage(source, tenant, fence, None)
    for other in others:
        if other.write(lambda connection: _discard_copy(connection, tenant, fence.move)):
            other.scrub()
    return True


def _leave(connection: Connection, database: Database, tenant: str, to: str) -> Fence:
    transaction = Transaction(connection, database.dialect, tenant, None, is_move=True)
    fence = fence_of(transaction) or Fence(secrets.token_hex(8), "leaving", to)
    if fence.to != to or fence.stage == "arriving":
        raise Conflict(f"Tenant {tenant!r} is already being moved to {fence.to}. Run that move again to finish it.")
    _set_fence(transaction, fence)
    return fence


def _arrive(
    reader: Reader, connection: Connection, database: Database, tenant: str, fence: Fence, progress: Progress | None
) -> copying.Tally:
    _discard_copy(connection, tenant)
    if View(connection, tenant, None).state().epoch:
        raise Conflict(f"{database.location} already has a tenant {tenant!r}. Erase it there first.")
    departures.forget(connection, tenant)
    tables = copying.durable_tables()
    tally = copying.copy_rows(View(reader, tenant, None), connection, tenant, tables, progress=progress)
    # What is remembered of an earlier, erased tenant of this name keeps a restore from bringing it back.
    remains = View(reader, erasures.successor(tenant), None)
    for table in tables:
        for page in copying.pages(remains, table):
            connection.many(f"{table.insert} ON CONFLICT DO NOTHING", [(remains.tenant, *row) for row in page])
    _set_fence(Transaction(connection, database.dialect, tenant, None, is_move=True), fence._replace(stage="arriving"))
    return tally


def _vacate(connection: Connection, database: Database, tenant: str, fence: Fence) -> None:
    if View(connection, tenant, None).state().epoch:
        transaction = Transaction(connection, database.dialect, tenant, None, is_move=True)
        if fence_of(transaction) == fence._replace(stage="departed"):
            copying.delete_rows(connection, tenant, all_tables())
            departures.record(connection, tenant, fence.to)


def _discard_copy(connection: Connection, tenant: str, move: str | None = None) -> bool:
    """Delete what an unfinished move copied here: that one's, or any."""
    fence = fence_of(View(connection, tenant, None))
    is_copy = fence is not None and fence.stage == "arriving" and move in (None, fence.move)
    return is_copy and bool(copying.delete_rows(connection, tenant, all_tables()))


def _restage(database: Database, tenant: str, expected: Fence, stage: str | None) -> None:
    def work(connection: Connection) -> None:
        transaction = Transaction(connection, database.dialect, tenant, None, is_move=True)
        if fence_of(transaction) != expected:
            raise Conflict(f"Another process took over the move of tenant {tenant!r}. Check where it is now.")
        _set_fence(transaction, None if stage is None else expected._replace(stage=stage))

    database.write(work)


def _set_fence(transaction: Transaction, fence: Fence | None) -> None:
    transaction.save_setting(FENCE, fence and fence._asdict())
    transaction.save_state()
