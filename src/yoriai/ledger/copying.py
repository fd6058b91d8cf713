"""A tenant's rows as a whole: reading, copying and deleting them, whatever tables there are."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from graphlib import TopologicalSorter

import orjson

from yoriai.ledger.database import Connection, Reader, Row, marks
from yoriai.ledger.table import Table
from yoriai.ledger.tables import all_tables
from yoriai.ledger.tenant import View
from yoriai.model.entry import Progress
from yoriai.model.errors import StorageError

Sieve = Callable[[Table, list[Row]], list[Row]]
"""Gives the part of a page that is to be copied."""

_PAGE = 512


@dataclass
class Tally:
    """How many rows each table has, and a hash of them all that is the same on every database."""

    rows: dict[str, int] = field(default_factory=dict)
    digest: str = ""

    def add(self, table: Table, page: Sequence[Row]) -> None:
        self.rows[table.name] = self.rows.get(table.name, 0) + len(page)
        # A sum does not depend on the order of the rows, or on where the pages end.
        hashes = (hashlib.sha256(orjson.dumps((table.name, row), default=_blob)).digest() for row in page)
        self.digest = f"{sum(map(int.from_bytes, hashes), int(self.digest or '0', 16)) % 2**256:064x}"


def _blob(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@cache
def durable_tables() -> tuple[Table, ...]:
    """Every table that cannot be rebuilt, each after those that its rows belong to."""
    tables = {table.name: table for table in sorted(all_tables(), key=lambda table: table.name)}
    parents = {name: sorted(set(table.belongs_to.values()) - {name}) for name, table in tables.items()}
    return tuple(tables[name] for name in TopologicalSorter(parents).static_order() if not tables[name].disposable)


def exported_tables() -> list[Table]:
    return [table for table in durable_tables() if table.exported]


def pages(view: View, table: Table) -> Iterator[list[Row]]:
    """The tenant's rows in key order, without the tenant column."""
    select = f"SELECT {', '.join(table.columns)} FROM {table.name} WHERE tenant = ?"
    key = ", ".join(("tenant", *table.key))
    positions = [list(table.columns).index(column) for column in table.key]
    page = view.rows(f"{select} ORDER BY {key} LIMIT {_PAGE}", (view.tenant,))
    while page:
        yield page
        if len(page) < _PAGE:
            return
        page = view.rows(
            f"{select} AND ({', '.join(table.key)}) > ({marks(len(positions))}) ORDER BY {key} LIMIT {_PAGE}",
            (view.tenant, *(page[-1][position] for position in positions)),
        )


def tally(view: View, tables: Iterable[Table]) -> Tally:
    result = Tally()
    for table in tables:
        for page in pages(view, table):
            result.add(table, page)
    return result


def copy_rows(
    source: View,
    target: Connection,
    tenant: str,
    tables: Sequence[Table],
    sieve: Sieve | None = None,
    progress: Progress | None = None,
) -> Tally:
    """Write the source's rows as `tenant`'s, which must have none, and check them by reading them back."""
    sent = Tally()
    for table in tables:
        for page in pages(source, table):
            if kept := sieve(table, page) if sieve else page:
                target.many(table.insert, [(tenant, *row) for row in kept])
                sent.add(table, kept)
            if progress:
                progress(sum(sent.rows.values()), None)
    if tally(View(target, tenant, None), tables) != sent:
        raise StorageError(f"The copy of tenant {tenant!r} differs from its source, so it was undone. Try again.")
    return sent


def delete_rows(connection: Reader, tenant: str, tables: Iterable[Table]) -> dict[str, int]:
    """Delete the tenant's rows, and say how many each table had."""
    counts = {}
    for table in tables:
        where = f"FROM {table.name} WHERE tenant = ?"
        if count := connection.rows(f"SELECT count(*) {where}", (tenant,))[0][0]:
            connection.rows(f"DELETE {where}", (tenant,))
            counts[table.name] = count
    return counts
