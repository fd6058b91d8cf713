"""What the ledger needs from a SQL database."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

T = TypeVar("T")
Row = tuple[Any, ...]

# Well under both engines' limits on parameters, and few enough shapes to stay cached.
_PARAMETERS = 1_000


class Reader(Protocol):
    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        """Run one statement, with `?` placeholders, and return all its rows."""


class Connection(Reader, Protocol):
    """A connection inside a transaction."""

    def many(self, sql: str, parameters: Sequence[Sequence[Any]]) -> None: ...


class Database(Reader, Protocol):
    dialect: str
    """"sqlite" or "postgres"."""
    location: str
    """Where the data is, fit to show: it holds no password."""
    timeline: str
    """Changes when a replica is promoted, which may lack the last writes that this process saw."""

    def write(self, work: Callable[[Connection], T]) -> T:
        """Run `work` in one durable transaction.

        It may run more than once, so it must change nothing outside the connection.
        """

    def snapshot(self, work: Callable[[Reader], T]) -> T:
        """Run `work` on one unchanging view of the data, without blocking writers."""

    def scrub(self) -> bool:
        """Remove deleted data from logs and free space, and say whether that is now certain."""

    def close(self) -> None: ...


def marks(count: int) -> str:
    return ",".join("?" * count)


def rows_in(reader: Reader, sql: str, parameters: Sequence[Any], values: Sequence[Any]) -> Iterator[Row]:
    """Run `sql` over any number of `values`. Its last placeholder is written `IN ({})`."""
    for start in range(0, len(values), _PARAMETERS):
        some = values[start : start + _PARAMETERS]
        yield from reader.rows(sql.format(marks(len(some))), (*parameters, *some))
